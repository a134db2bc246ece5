import Foundation
import Payments
import Testing

/// Starts the program that an environment variable names, and returns its standard output.
func launch(_ variable: String, _ arguments: [String]) throws -> (Process, FileHandle) {
    let (process, output) = (Process(), Pipe())
    process.executableURL = URL(
        fileURLWithPath: try #require(ProcessInfo.processInfo.environment[variable]))
    process.arguments = arguments
    process.standardOutput = output
    process.standardError = FileHandle.nullDevice
    try process.run()
    return (process, output.fileHandleForReading)
}

/// A sandbox of one test's own, which ends with the test.
final class Sandbox: Sendable {
    let url: String
    let token: String
    private let info: JSON
    private let process: Process

    private init(_ conditions: JSON) throws {
        let output: FileHandle
        (process, output) = try launch(
            "SUREFOOT_BINARY", ["sandbox", "--conditions", "\(conditions)"])
        var line = Data()
        while line.last != UInt8(ascii: "\n") {
            line += try #require(try output.read(upToCount: 1))
        }
        info = try JSON(fromJSONData: line)
        (url, token) = (try #require(info["url"]?.string), try #require(info["token"]?.string))
    }

    static func run(_ conditions: JSON = [:], _ test: (Sandbox) async throws -> Void) async throws {
        let sandbox = try Sandbox(conditions)
        // A child inherits its thread's blocked signals, so `terminate` may not end it.
        defer { kill(sandbox.process.processIdentifier, SIGKILL) }
        try await test(sandbox)
    }

    func client(_ options: CallOptions? = nil, _ settings: ClientSettings? = nil) throws -> Client {
        try Client(baseURL: url, token: token, options: options, settings: settings)
    }

    @discardableResult
    func control(_ method: String, _ path: String, _ body: JSON? = nil) async throws -> JSON? {
        let reply = try await plainClient(#require(info["control"]?.string)).request(
            method, path, json: body)
        return try? reply.json()
    }

    func charges() async throws -> [JSON] {
        try #require(await control("GET", "/ledger")?["payments"]?.array)
    }

    func requests(to operation: String) async throws -> [JSON] {
        let all = try #require(await control("GET", "/requests")?.array)
        return all.filter { $0["operation"] == .string(operation) }
    }

    /// Returns once the server has committed a payment.
    func charged() async throws {
        while try await charges().isEmpty { try await Task.sleep(for: .milliseconds(20)) }
    }
}

/// Answers requests that have no body, each with the next status, header and text. The status 0
/// hangs up. Returns its URL and the requests' heads.
func serve(_ replies: (status: Int, header: String, text: String)...) throws -> (
    url: String, seen: Recorded<String>
) {
    #if canImport(Glibc)
        let listener = socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
    #else
        let listener = socket(AF_INET, SOCK_STREAM, 0)
    #endif
    var (address, size) = (sockaddr_in(), socklen_t(MemoryLayout<sockaddr_in>.size))
    (address.sin_family, address.sin_addr.s_addr) = (sa_family_t(AF_INET), inet_addr("127.0.0.1"))
    let isBound = withUnsafeMutablePointer(to: &address) {
        $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
            bind(listener, $0, size) == 0 && getsockname(listener, $0, &size) == 0
        }
    }
    guard isBound, listen(listener, 4) == 0 else { throw TestError() }

    let seen = Recorded<String>()
    Thread.detachNewThread {
        defer { close(listener) }
        for (status, header, text) in replies {
            let peer = FileHandle(fileDescriptor: accept(listener, nil, nil), closeOnDealloc: true)
            var head = ""
            while !head.hasSuffix("\r\n\r\n"), let byte = try? peer.read(upToCount: 1) {
                head += String(decoding: byte, as: UTF8.self)
            }
            seen.add(head)
            if status == 0 { continue }
            let lines = [
                "HTTP/1.1 \(status) Said", header, "Connection: close",
                "Content-Length: \(text.utf8.count)", "", text,
            ]
            try? peer.write(contentsOf: Data(lines.joined(separator: "\r\n").utf8))
        }
    }
    return ("http://127.0.0.1:\(address.sin_port.bigEndian)", seen)
}

/// Runs a sample of the manual.
func runSample(_ sample: (Client, String, String) async throws -> Void) async throws {
    try await Sandbox.run { try await sample($0.client(), $0.url, $0.token) }
}

/// The error that the work must throw.
func thrown<E: Error, T>(
    _ type: E.Type, sourceLocation: SourceLocation = #_sourceLocation,
    by work: () async throws -> T
) async throws -> E {
    var caught: E?
    do { _ = try await work() } catch let error as E { caught = error }
    return try #require(caught, "nothing was thrown", sourceLocation: sourceLocation)
}

/// A file's URL in a folder that is removed afterwards.
func withFile(_ use: (URL) async throws -> Void) async throws {
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent(UUID().uuidString)
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: false)
    defer { try? FileManager.default.removeItem(at: folder) }
    try await use(folder.appendingPathComponent("file"))
}

func pieces(_ texts: String..., failing: (any Error)? = nil) -> AsyncThrowingStream<Data, any Error>
{
    AsyncThrowingStream { stream in
        for text in texts { stream.yield(Data(text.utf8)) }
        stream.finish(throwing: failing)
    }
}

struct TestError: Error {}

/// What callbacks were given.
final class Recorded<Item>: @unchecked Sendable {
    private let lock = NSLock()
    private var items: [Item] = []

    var all: [Item] { lock.withLock { items } }
    func add(_ item: Item) { lock.withLock { items.append(item) } }
}
