import Conformance
import Testing

@Suite(.timeLimit(.minutes(2))) struct OwnKeyTests {
    @Test func theCallersKeyIsFoundInABodyThatCannotBeEncoded() async throws {
        let client = try Client(
            baseURL: "http://127.0.0.1:9", token: "t", settings: .init(mock: MockServer()))
        func options(key: JSON?) -> CallOptions {
            var extra = JSONObject()
            extra["amount"] = Double.nan.toJSON()
            extra["request_id"] = key
            var options = CallOptions()
            options.extraBody = extra
            return options
        }
        let (withKey, without) = (options(key: "mine"), options(key: nil))
        let keyed = try await thrown(UnknownOutcomeError.self) {
            try await client.holds.create(name: "a", options: withKey)
        }
        #expect(keyed.kind == .invalidInput && keyed.intent.key == "mine")
        let plain = try await thrown(APIError.self) {
            try await client.holds.create(name: "a", options: without)
        }
        #expect(plain.kind == .invalidInput && plain.outcome == .notApplied)
    }
}
