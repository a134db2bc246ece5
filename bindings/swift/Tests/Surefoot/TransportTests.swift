import Foundation
import Payments
import Testing

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

extension ClientSettings {
    /// The application's session marks its requests, so the server can tell that it was used.
    static var urlSession: Self {
        let configuration = URLSessionConfiguration.ephemeral
        configuration.httpAdditionalHeaders = ["tracestate": "app=urlsession"]
        return Self(transport: URLSessionTransport(configuration: configuration))
    }
}

@Suite(.timeLimit(.minutes(2))) struct TransportTests {
    @Test func aLostReplyOverURLSessionIsChargedOnce() async throws {
        try await Sandbox.run(["lose_replies": 1]) { sandbox in
            let reply = try await sandbox.client(nil, .urlSession).withResponse {
                try await $0.payments.create(amount: 900, currency: "usd")
            }
            #expect(reply.value.amount == 900 && reply.meta.replayed)
            #expect(try await sandbox.charges().count == 1)
            let seen = try await sandbox.requests(to: "payments.create")
            #expect(
                seen.map { $0["envelope"]?["tracestate"] }
                    == Array(repeating: "app=urlsession", count: 2))
        }
    }

    @Test func filesAndEventsStreamOverURLSession() async throws {
        try await Sandbox.run { sandbox in
            let client = try sandbox.client(nil, .urlSession)
            let content = (0..<256).reduce(into: Data()) {
                $0 += Data(repeating: UInt8($1), count: 16_384)
            }
            try await withFile { file in
                try content.write(to: file)
                let stored = try await client.files.upload(file: .file(file))
                let download = try await client.files.download(id: stored.id)
                // A slow reader must get each byte once.
                try await Task.sleep(for: .milliseconds(200))
                let received = try await download.data()
                #expect(received.count == content.count && received.elementsEqual(content))
            }
            try await client.payments.create(amount: 900, currency: "usd")
            #expect(try await client.changes.subscribe().events.next()?.data.payment.amount == 900)
        }
    }

    @Test func theBuiltInTransportTakesItsBounds() async throws {
        try await Sandbox.run(["reply_delay_ms": 600_000]) { sandbox in
            let network = ClientSettings.Network(
                maxConnections: 1, maxIdleConnections: 1, idleConnectionTimeout: .seconds(60))
            let payments = try sandbox.client(nil, .init(network: network)).payments
            let first = Task { try await payments.create(amount: 1, currency: "usd") }
            defer { first.cancel() }
            try await sandbox.charged()
            let queued = try await thrown(APIError.self) {
                try await payments.create(
                    amount: 2, currency: "usd", options: .init(deadline: .milliseconds(300)))
            }
            #expect(queued.kind == .timeout && queued.outcome == .notApplied)
            #expect(try await sandbox.charges().count == 1)
        }
    }

    @Test func urlSessionKeepsNoCookie() async throws {
        let (url, seen) = try serve((200, "Set-Cookie: user=ann", ""), (200, "Age: 0", ""))
        let client = try plainClient(url, .urlSession)
        for _ in 0..<2 { try await client.request("GET", "/") }
        #expect(seen.all.map { $0.contains("ann") } == [false, false])
    }

    @Test func urlSessionLeavesARefusedPasswordToTheClient() async throws {
        let (url, seen) = try serve((401, #"WWW-Authenticate: Basic realm="api""#, "wrong"))
        let error = try await thrown(APIError.self) {
            try await plainClient(url, .urlSession).request("GET", "/")
        }
        #expect(error.kind == .unauthenticated && error.body == Data("wrong".utf8))
        #expect(seen.all.count == 1)
    }

    @Test func urlSessionEncodesNothingTwice() async throws {
        let (url, seen) = try serve((200, "Age: 0", ""))
        try await plainClient(url, .urlSession).request("GET", "/a[%20]?page[after]=x%3D&b=5%")
        let line = seen.all.first?.prefix { !$0.isNewline }
        #expect(line == "GET /a%5B%20%5D?page%5Bafter%5D=x%3D&b=5%25 HTTP/1.1")
    }

    #if canImport(FoundationNetworking)
        @Test func aPinThatWouldNotBeCheckedRefusesToSend() async throws {
            try await Sandbox.run { sandbox in
                let transport = URLSessionTransport { _ in (.cancelAuthenticationChallenge, nil) }
                let url = sandbox.url.replacingOccurrences(of: "http:", with: "https:")
                let error = try await thrown(APIError.self) {
                    try await plainClient(url, .init(transport: transport)).request("POST", "/")
                }
                #expect(error.kind == .certificate && error.description.contains("Linux"))
            }
        }
    #endif

    @Test func aTransportsErrorLeavesAWriteInDoubtUnlessItSaysUnsent() async throws {
        struct Failing: HTTPTransport {
            let error: any Error
            let mayResend = false

            func send(_ request: TransportRequest) async throws -> TransportResponse { throw error }
        }
        func write(_ error: any Error) async throws {
            let client = try plainClient(
                "http://127.0.0.1:9", .init(transport: Failing(error: error)))
            try await client.request("POST", "/", options: .init(retry: .init(maxAttempts: 1)))
        }
        let lost = URLError(
            .timedOut, userInfo: [NSURLErrorFailingURLStringErrorKey: "?key=s3cret"])
        let unknown = try await thrown(UnknownOutcomeError.self) { try await write(lost) }
        #expect(unknown.kind == .connection && !unknown.description.contains("s3cret"))
        let pinned = try await thrown(APIError.self) {
            try await write(TransportError.certificate("pin"))
        }
        #expect(pinned.kind == .certificate && pinned.outcome == .notApplied)
    }
}
