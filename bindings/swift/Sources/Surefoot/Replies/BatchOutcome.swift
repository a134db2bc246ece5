internal import SurefootGlue

/// The results of a batch, in the order of its request. An item that failed throws nothing by itself.
public struct BatchOutcome<Value: JSONConvertible>: Sendable {
    public struct Item: Sendable {
        public let key: String
        public let outcome: WriteOutcome
        public let replayed: Bool
        private let result: Result<Value, any Error>

        public var value: Value? { try? get() }

        public var error: (any CallError)? {
            if case .failure(let error) = result { error as? any CallError } else { nil }
        }

        /// The value, or else throws the error.
        public func get() throws -> Value { try result.get() }

        init(_ item: CoreBatchItem, of reply: CoreReply) {
            (key, outcome, replayed) = (item.key, WriteOutcome(item.outcome), item.replayed)
            result = Result {
                if let problem = item.problem { throw callError(problem) }
                return try reply.decode(item.value ?? .init("null".utf8))
            }
        }
    }

    public let items: [Item]
    /// The items whose outcome is still unknown, for `resumeBatch`.
    public let intent: Intent?
    public let response: RawResponse

    init(_ batch: CoreBatch) {
        items = batch.items.map { Item($0, of: batch.reply) }
        intent = batch.intent.map(Intent.init)
        response = RawResponse(batch.reply)
        RawResponse.keep(batch.reply)
    }
}
