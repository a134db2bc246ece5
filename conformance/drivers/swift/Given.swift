// From the driver protocol's words to the SDK's.

import Conformance
import Foundation
import Surefoot

/// `Driver urlsession` sends through URLSession, which hides some of what the built-in client knows.
let overURLSession = CommandLine.arguments.dropFirst().first == "urlsession"

struct DriverFault: Error {
    let lacks: String
}

func need<T>(_ value: T?, _ what: String) throws -> T {
    guard let value else { throw DriverFault(lacks: what) }
    return value
}

/// A list that callbacks share.
final class Queue<Item>: @unchecked Sendable {
    private let lock = NSLock()
    private var items: [Item]

    init(_ items: [Item]) { self.items = items }

    var all: [Item] { lock.withLock { items } }
    func add(_ item: Item) { lock.withLock { items.append(item) } }
    /// The last is given again and again.
    func next() -> Item { lock.withLock { items.count > 1 ? items.removeFirst() : items[0] } }
}

func duration(_ millis: JSON?) -> Duration? { millis?.int.map { .milliseconds($0) } }

extension CallOptions {
    init(_ given: JSON) {
        self.init(
            idempotencyKey: given["idempotency_key"]?.string,
            deadline: duration(given["deadline_ms"]),
            attemptTimeout: duration(given["attempt_timeout_ms"]),
            idleTimeout: duration(given["idle_timeout_ms"]),
            retry: given["retry"].map {
                Retry(
                    maxAttempts: $0["max_attempts"]?.int, base: duration($0["base_ms"]),
                    cap: duration($0["cap_ms"]))
            },
            retryClass: given["retry_class"]?.string.flatMap(RetryClass.init),
            tenant: given["tenant"]?.string,
            headers: try? [String: String](fromJSON: given["headers"] ?? .null),
            stateToken: given["state_token"]?.string,
            traceParent: given["trace_parent"]?.string,
            traceState: given["trace_state"]?.string,
            maxReplyBytes: given["max_reply_bytes"]?.int,
            maxEventBytes: given["max_event_bytes"]?.int,
            provoke: given["provoke"]?.string,
            strict: given["strict"]?.bool)
    }
}

func open(_ given: JSON) throws -> any APIClient {
    let (url, retry) = (try need(given["base_url"]?.string, "a base URL"), given["retry"] ?? [:])
    let (credential, options) = (try credential(given["credential"]), CallOptions(given))
    let settings = ClientSettings(
        journal: given["journal"]?.string.map { URL(fileURLWithPath: $0) },
        budget: .init(
            reserve: retry["budget_reserve"]?.int, window: duration(retry["budget_window_ms"])),
        network: given["root_certificate"]?.string.map { .init(rootCertificates: [$0]) },
        transport: overURLSession ? URLSessionTransport() : nil,
        onEvent: { say(["event": $0.details]) })

    let contract: Surefoot.Client.Contract
    switch given["contract"] ?? .null {
    case .null:
        return try Conformance.Client(
            baseURL: url, credential: credential, options: options, settings: settings)
    case "standard": contract = .standard
    case "plain": contract = .plain
    case let whole: contract = .custom(whole)
    }
    return try Surefoot.Client(
        baseURL: url, contract: contract, credential: credential, options: options,
        settings: settings)
}

func credential(_ given: JSON?) throws -> ClientCredential? {
    func text(_ name: String) throws -> String { try need(given?[name]?.string, name) }
    switch given?["type"] {
    case "bearer":
        return .token(try text("token"))
    case "callback":
        let tokens = Queue(try [String](fromJSON: given?["tokens"] ?? []))
        return .callback { _ in .init(tokens.next()) }
    case "oauth":
        let key = given?["dpop"] == true ? try DPoPKey() : nil
        return try .oauth(
            clientID: text("client_id"), clientSecret: text("client_secret"),
            options: .init(tokenURL: given?["token_url"]?.string, dpop: key))
    case "exchange":
        return try .tokenExchange(
            subject: .token(text("subject_token")), actor: .token(text("actor_token")),
            clientID: text("client_id"), clientSecret: text("client_secret"))
    default:
        return nil
    }
}

func upload(_ given: JSON) -> UploadSource {
    let content = Data((given["text"]?.string ?? "").utf8)
    switch given["type"] {
    case "path":
        return .path(given["path"]?.string ?? "")
    case "once":
        return .once(
            AsyncStream { pieces in
                pieces.yield(content)
                pieces.finish()
            })
    default:
        return .data(content)
    }
}
