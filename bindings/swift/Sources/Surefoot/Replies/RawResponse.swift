import Foundation
internal import SurefootGlue

/// A reply's status, headers, envelope and body. A stream's or a download's body is empty.
public struct RawResponse: Sendable, CustomStringConvertible {
    /// A reply's headers, by name in any case.
    public struct Headers: Sendable, CustomReflectable {
        /// Names are in lower case, and may repeat.
        public let all: [(name: String, value: String)]

        init(_ all: [CoreHeader]) { self.all = all.map { ($0.name, $0.value) } }

        /// Repeated values are joined with commas.
        public subscript(name: String) -> String? {
            let values = all.filter { $0.name == name.lowercased() }.map(\.value)
            return values.isEmpty ? nil : values.joined(separator: ", ")
        }

        /// Only the names, because a value may be a cookie.
        public var customMirror: Mirror {
            Mirror(self, unlabeledChildren: all.map(\.name), displayStyle: .collection)
        }
    }

    let core: CoreReply

    init(_ core: CoreReply) { self.core = core }

    public var status: Int { Int(core.status()) }
    public var headers: Headers { Headers(core.headers()) }
    public var meta: ResponseMeta { ResponseMeta(record: JSON(record: core.meta())) }
    public var body: Data { core.body() }
    /// The body, by its declared charset. Bytes that are not valid in it are an error.
    public var text: String { get throws { try callCore(core.text) } }
    public var description: String { "RawResponse(\(status))" }

    public func json() throws -> JSON { try decode(JSON.self) }

    /// The body as one of an SDK's types, such as that of a write which was resumed.
    public func decode<T: JSONConvertible>(_ type: T.Type = T.self) throws -> T {
        try core.decode(callCore(core.value), status: status)
    }

    /// Where `withResponse` collects the reply.
    @TaskLocal static var last: Locked<RawResponse?>?

    static func keep(_ reply: @autoclosure () -> CoreReply) { last?.with { $0 = Self(reply()) } }
}

/// A call's value, with the members of its ``RawResponse``.
@dynamicMemberLookup
public struct APIResponse<Value: Sendable>: Sendable {
    public let value: Value
    public let raw: RawResponse

    public subscript<T>(dynamicMember member: KeyPath<RawResponse, T>) -> T { raw[keyPath: member] }
}

extension CoreReply {
    /// Decodes some JSON that came in this reply. `status` is given if it is the whole value.
    func decode<T: JSONConvertible>(_ data: Data, status: Int? = nil) throws -> T {
        try decoding { try read(JSONParser.parse(data), status: status) }
    }

    /// Turns a ``MisfitError`` into this reply's error of kind `decode`.
    func decoding<T>(_ read: () throws -> T) throws -> T {
        do { return try read() } catch let misfit as MisfitError {
            throw callError(undecodable(reason: misfit.message(about: "the reply")))
        }
    }

    /// Reads a value and reports its misfits.
    func read<T: JSONConvertible>(_ parsed: JSONParser.Parsed, status: Int? = nil) throws -> T {
        var reader = _Reader(status: status)
        let value: T = try reader.read(parsed)
        try report(reader.misfits)
        return value
    }

    /// The core makes an event of each misfit. If it is strict, this throws the first.
    func report(_ all: [MisfitError]) throws {
        guard let first = all.first else { return }
        let records = all.map { CoreMisfit(path: $0.path, reason: $0.problem) }
        do { try misfits(misfits: records) } catch { throw first }
    }
}

extension CoreItem {
    func decode<T: JSONConvertible>() throws -> T { try reply.decode(data) }
}

extension MisfitError {
    func message(about subject: String) -> String {
        "\(path.isEmpty ? subject : "\(subject)'s `\(path)`") \(problem)"
    }
}
