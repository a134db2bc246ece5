import Foundation
import Payments
import Testing

import struct Awkward.Awkward

@Suite(.timeLimit(.minutes(2))) struct OutcomeTests {
    /// Each is stopped in another place before it is sent.
    private let stopped: [@Sendable (Client, CallOptions) async throws -> Void] = [
        { try await $0.files.uploadRaw(body: .path("/no/such/file"), options: $1) },
        { try await $0.files.uploadRaw(body: .file(URL(string: "x:y")!), options: $1) },
        { try await $0.request("POST", "/payments", json: Double.nan.toJSON(), options: $1) },
        { client, options in
            var options = options
            options.deadline = .seconds(-1)
            try await client.payments.create(amount: 5, currency: "usd", options: options)
        },
        { client, options in
            var options = options
            options.extraQuery = ["n": Double.nan.toJSON()]
            try await client.payments.create(amount: 5, currency: "usd", options: options)
        },
    ]

    @Test func aWriteThatIsStoppedBeforeSendingIsInDoubtOnlyUnderTheCallersKey() async throws {
        try await Sandbox.run { sandbox in
            let client = try sandbox.client()
            for (index, call) in stopped.enumerated() {
                let plain = try await thrown(APIError.self) { try await call(client, .init()) }
                #expect(plain.matches(.invalidInput) && plain.outcome == .notApplied, "\(index)")
                #expect(plain.outcomeReason == "never sent", "\(index)")

                let keyed = try await thrown(UnknownOutcomeError.self) {
                    try await call(client, .init(idempotencyKey: "order-\(index)"))
                }
                #expect(keyed.matches(.invalidInput) && keyed.intent.key == "order-\(index)")
                // Its request was never made whole, so resuming must not send a part of it.
                let resumed = try await thrown(UnknownOutcomeError.self) {
                    try await client.resume(keyed.intent)
                }
                #expect(!resumed.matches(resumed.kind), "\(index)")
            }
            #expect(try await sandbox.requests(to: "payments.create") == [])
            #expect(try await sandbox.requests(to: "files.upload_raw") == [])
        }
    }

    @Test func aHandlerForAKindNeverTakesAWriteThatThisCallMayHaveMade() async throws {
        func failure(_ replies: MockServer.Reply...) async throws -> UnknownOutcomeError {
            let mock = MockServer()
            try mock.on("POST", "/payments", replies[0], replies[replies.count - 1])
            let options = CallOptions(idempotencyKey: "order-1", retry: .init(maxAttempts: 2))
            return try await thrown(UnknownOutcomeError.self) {
                try await Client(token: "t", settings: .init(mock: mock)).payments
                    .create(amount: 5, currency: "usd", options: options)
            }
        }
        let refused = try await failure(.text("", status: 429))
        #expect(refused.matches(.rateLimited) && !refused.matches(.timeout))
        let lostFirst = try await failure(.lost, .text("", status: 429))
        #expect(lostFirst.kind == .rateLimited && !lostFirst.matches(.rateLimited))
    }

    @Test func aBadArgumentToAHandleDoesNotDenyTheWriteThatMadeIt() async throws {
        try await Sandbox.run { sandbox in
            let handle = try await sandbox.client().exports.create(format: .csv)
            let error = try await thrown(APIError.self) {
                try await handle.wait(timeout: .seconds(-1))
            }
            #expect(error.kind == .invalidInput && error.outcome == .applied)
        }
    }

    @Test(arguments: [false, true]) func aSuccessMayHaveNoBody(overURLSession: Bool) async throws {
        let (url, seen) = try serve(
            (303, "Location: /notes/1", "<a>See other</a>"), (200, "Age: 0", #"{"id":"made"}"#),
            (303, "Age: 0", "<a>See other</a>"),
            (304, "Age: 0", ""), (0, "", ""), (404, "Content-Type: application/json", "{}"),
            (304, "Age: 0", ""))
        let client = try Awkward(
            baseURL: url, token: "t", settings: overURLSession ? .urlSession : nil)
        #expect(try await client.notes.create()?.id == "made")
        let made = try await client.withResponse { try await $0.notes.create() }
        #expect(try made.status == 303 && made.value == nil && made.raw.json() == .null)
        let touched = try await client.withResponse { try await $0.notes.touch() }
        #expect(touched.status == 304 && touched.value == nil)
        let deleted = try await client.withResponse { try await $0.notes.delete() }
        #expect(deleted.status == 404 && deleted.meta.attempts == 2)
        // This method promises a note, and must not invent an empty one.
        let unchanged = try await thrown(APIError.self) { try await client.notes.get() }
        #expect(unchanged.kind == .decode && unchanged.status == 304)
        #expect(try await client.pending() == [] && seen.all.count == 7)
    }

    @Test func aJournalForgetsSettledKeysAndNeverAPendingWrite() async throws {
        try await Sandbox.run { sandbox in
            try await withFile { journal in
                let once = CallOptions(retry: .init(maxAttempts: 1))
                let client = try sandbox.client(once, .init(journal: journal))
                for key in ["order-1", "order-2"] {
                    try await client.payments.create(
                        amount: 5, currency: "usd", options: .init(idempotencyKey: key))
                }
                try await sandbox.control("PATCH", "/conditions", ["lose_replies": 1])
                let error = try await thrown(UnknownOutcomeError.self) {
                    try await client.payments.create(amount: 5, currency: "usd")
                }
                #expect(try await client.forgetSettled(olderThan: .seconds(86_400)) == 0)
                #expect(try await client.forgetSettled(olderThan: .zero) == 2)
                #expect(try await client.pending() == [error.intent])
            }
        }
    }
}
