import Foundation
internal import SurefootGlue

/// Stands in for the network in your own tests. Keys, retries and errors work as they really do.
public struct MockServer: Sendable {
    /// One scripted answer.
    public struct Reply: Sendable {
        fileprivate let record: JSON

        public static func json(_ body: JSON, status: Int = 200, headers: [String: String] = [:])
            -> Self
        {
            let given = headers.map { ($0.key.lowercased(), $0.value) }
            let headers = ["content-type": "application/json"].merging(given) { $1 }
            return text(body.description, status: status, headers: headers)
        }

        public static func text(_ body: String, status: Int = 200, headers: [String: String] = [:])
            -> Self
        {
            Self(record: .record(["status": status, "headers": headers, "body": body]))
        }

        /// The request arrives, and the connection breaks before any answer.
        public static let lost = Self(record: ["fault": "lost"])
        /// No connection can be made.
        public static let refused = Self(record: ["fault": "refused"])
    }

    /// What the mock was sent.
    public struct Request: Sendable {
        public let method: String
        public let path: String
        /// As it was encoded, without the `?`.
        public let query: String
        /// By name in lower case.
        public let headers: [String: String]
        public let text: String

        public var json: JSON? { try? JSON(fromJSONData: Data(text.utf8)) }
    }

    let core = CoreMock()

    public init() {}

    /// Answers with each reply in turn, and then repeats the last. `{id}` stands for any segment.
    public func on(_ method: String, _ path: String, _ replies: Reply...) throws {
        let script = JSON.array(replies.map(\.record))
        try callCore { try core.on(method: method, path: path, replies: script.text) }
    }

    /// Every attempt so far, retries included.
    public var requests: [Request] {
        (JSON(record: core.requests()).array ?? []).map { seen in
            Request(
                method: seen["method"]?.string ?? "", path: seen["path"]?.string ?? "",
                query: seen["query"]?.string ?? "",
                headers: seen["headers"]?.object?.dictionary.compactMapValues(\.string) ?? [:],
                text: seen["body"]?.string ?? "")
        }
    }
}
