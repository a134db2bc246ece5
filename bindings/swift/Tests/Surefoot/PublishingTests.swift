import Awkward
import Foundation
import Testing

@Suite struct PublishingTests {
    let mock = MockServer()

    @Test func theTeamsNamesAreUsed() async throws {
        struct Recorder: HTTPTransport {
            let seen = Recorded<TransportRequest>()

            func send(_ request: TransportRequest) -> TransportResponse {
                seen.add(request)
                return .init(status: seen.all.count == 1 ? 204 : 400, headers: [], body: Data())
            }
        }
        let recorder = Recorder()
        let settings = ClientSettings(transport: recorder)
        try await Awkward(environment: .noneValue, token: "given", settings: settings).requestAPI()
        // `cargo xtask test` sets AWKWARD_URL and AWKWARD_TOKEN.
        do {
            try await Awkward(settings: settings).requestAPI(body: "hi")
            Issue.record("nothing was thrown")
        } catch let error as AwkwardError {
            #expect(error.kind == .badRequest)
        }

        func sent(_ name: String) -> [String?] {
            recorder.seen.all.map { $0.headers.first { $0.name == name }?.value }
        }
        let urls = ["http://127.0.0.1:9/test/messages", "http://127.0.0.1:9/elsewhere/messages"]
        #expect(recorder.seen.all.map(\.url) == urls)
        #expect(sent("authorization") == ["Bearer given", "Bearer from-the-environment"])
        #expect(sent("user-agent")[0]?.hasPrefix("awkward-swift/2.0.0-beta.3") == true)
        #expect(Awkward.serverURL(in: "1") == #"http://127.0.0.1:1/\("é"#)
    }

    @Test func aBundledRuntimeWorksBesideAnother() async throws {
        try await Sandbox.run { sandbox in
            let (_, output) = try launch("SUREFOOT_BUNDLING", [sandbox.url, sandbox.token])
            #expect(try output.readToEnd() == Data("1\n2\n".utf8))
            #expect(try await sandbox.charges().map { $0["amount"] } == [1, 2])
        }
    }

    @Test func awkwardNamesAndTextKeepTheirSpellingOnTheWire() async throws {
        let sent: JSON = [
            "type": 0.5, "class": "none", "quote": "\"#\\(1)\n\u{202e}", "ratio": 1.5,
            "nothing": .null, "self": "a", "self_value": "b", "task": "none",
        ]
        try mock.on("PUT", "/records", .json(sent))
        let client = try Awkward(environment: .default, settings: .init(mock: mock))
        let reply = try await client.class.initAPI.engine(
            type: TypeModel(rawValue: 0.5), class: .noneValue, nothing: nil, selfValueValue: "a",
            selfValue: "b", task: .noneValue)
        #expect(mock.requests.map(\.json) == [sent])
        #expect(
            reply.selfValueValue == "a" && reply.class == .noneValue && reply.task == .noneValue)
    }
}
