import Foundation
import Payments
import Testing

import struct Awkward.Awkward

@Suite struct CallTests {
    @Test func aWriteInDoubtIsResumedFromTheJournalWithOneCharge() async throws {
        try await Sandbox.run(["lose_replies": 1]) { sandbox in
            try await withFile { journal in
                let once = CallOptions(retry: .init(maxAttempts: 1))
                let error = try await thrown(UnknownOutcomeError.self) {
                    try await sandbox.client(once, .init(journal: journal)).payments
                        .create(amount: 900, currency: "usd", reference: "s3cret")
                }
                var printed = "\(error)"
                dump(error, to: &printed)
                #expect(error.outcome == .unknown && !printed.contains("s3cret"))
                let redacted = error.intent.redacted()
                #expect(redacted.isRedacted && redacted.key == error.idempotencyKey)

                let restarted = try sandbox.client(nil, .init(journal: journal))
                #expect(try await restarted.pending() == [error.intent])
                let reply = try await restarted.resume(Intent(exported: error.intent.export()))
                #expect(try reply.meta.replayed && reply.decode(Payment.self).amount == 900)
                #expect(try await restarted.pending() == [])
                #expect(try await sandbox.charges().count == 1)
            }
        }
    }

    @Test func aRefusalHasItsCodeAndItsTypedBody() async throws {
        try await Sandbox.run { sandbox in
            let error = try await thrown(APIError.self) {
                try await sandbox.client().payments.create(amount: 1, currency: "xxx")
            }
            #expect(error.outcome == .notApplied && ErrorCode(error) == .paymentDeclined)
            #expect(error.decode(Problem.self)?.status == 402 && error.decode(Payment.self) == nil)
        }
    }

    @Test func concurrentCallsEachGetTheirOwnResponse() async throws {
        try await Sandbox.run { sandbox in
            let client = try sandbox.client()
            try await withThrowingTaskGroup(of: Void.self) { group in
                for amount in 1...64 {
                    group.addTask {
                        let reply = try await client.withResponse {
                            try await $0.payments.create(amount: amount, currency: "usd")
                        }
                        #expect(reply.status == 201 && reply.value.amount == amount)
                        #expect(try reply.raw.json()["amount"]?.int == amount)
                    }
                }
                try await group.waitForAll()
            }
            #expect(try await sandbox.charges().count == 64)
        }
    }

    @Test func aListingGoesOnFromACursorWithoutSkipping() async throws {
        try await Sandbox.run { sandbox in
            try await sandbox.control("POST", "/regions/eu-west/seed", ["count": 5])
            let payments = try sandbox.client().payments
            var items = payments.list(limit: 2).makeAsyncIterator()
            for _ in 0..<3 { _ = try await items.next() }
            #expect(try await sandbox.requests(to: "payments.list").count == 2)

            let rest = payments.list(limit: 2, options: .init(startAt: items.cursor))
            let references = try await rest.reduce(into: []) { $0.append($1.reference) }
            #expect(references == ["seed-3", "seed-2", "seed-1"])
            #expect(try await rest.firstPage()?.body.nextCursor != nil)
        }
    }

    @Test func aStreamGoesOnFromItsCursor() async throws {
        try await Sandbox.run { sandbox in
            let client = try sandbox.client()
            for amount in 1...2 {
                try await client.payments.create(amount: amount, currency: "usd")
            }
            let stream = try await client.changes.subscribe()
            #expect(try await stream.events.next()?.data.payment.amount == 1)
            let rest = try await client.changes.subscribe(options: .init(startAt: stream.cursor))
            #expect(try await rest.events.next()?.data.payment.amount == 2)
        }
    }

    @Test func aCallThatIsNotYetMadePrintsNoSecret() throws {
        let options = CallOptions(
            tenant: "acme", headers: ["X-Key": "s3cret"], extraQuery: ["key": "s3cret"],
            extraBody: ["pin": "s3cret"])
        var printed = "\(options)"
        dump(try Client(token: "t").payments.list(options: options), to: &printed)
        dump(ClientCredential.OAuthOptions(parameters: ["password": "s3cret"]), to: &printed)
        let cookie = [(name: "set-cookie", value: "s3cret")]
        dump(TransportResponse(status: 200, headers: cookie, body: Data()), to: &printed)
        #expect(printed.contains("acme") && !printed.contains("s3cret"))
    }

    @Test func anExportIsTakenUpElsewhereAndSaved() async throws {
        try await Sandbox.run(["export_step_ms": 10]) { sandbox in
            let client = try sandbox.client()
            let batch = try await client.payments.createBatch(items: [
                PaymentBatchItem(amount: 7, currency: "usd"),
                PaymentBatchItem(amount: 8, currency: "xxx"),
            ])
            #expect(batch.items.map(\.value?.amount) == [7, nil])
            #expect(batch.items.map(\.error?.code) == [nil, "payment_declined"])

            let started = try await client.exports.create(format: .csv)
            let handle = try await sandbox.client().exports.attachCreate(.id(#require(started.id)))
            let states = Recorded<ExportState>()
            try await handle.wait { states.add($0.state) }
            #expect(states.all.last == .complete && handle.succeeded == true)

            let result = try #require(try handle.result)
            try await withFile { file in
                let length = try await client.files.download(id: result.id).save(to: file)
                #expect(length == result.size)
                #expect(try String(contentsOf: file, encoding: .utf8).contains(",7,usd,"))
            }
        }
    }

    @Test func withResponseDoesNotDisownAnOperationsCalls() async throws {
        try await Sandbox.run(["export_step_ms": 600_000]) { sandbox in
            let client = try sandbox.client()
            let handle = try await client.exports.create(format: .csv)
            let polled = try await client.withResponse { _ in try await handle.poll() }
            let waited = try await client.withResponse { _ in
                try await handle.wait(timeout: .milliseconds(50))
            }
            #expect(polled.value.id == handle.id && waited.value.id == handle.id)
            let stopped = try await client.withResponse { _ in try await handle.cancel() }
            #expect(stopped.value.state == .cancelled)
            #expect(stopped.status == handle.response.status)
            #expect(try await client.exports.attachCreate(.id(#require(handle.id))).isSettled)
        }
    }

    @Test func withResponseClaimsNoOutcomeForAWriteThatItCouldNotSee() async throws {
        try await Sandbox.run(["lose_replies": 0]) { sandbox in
            do {
                _ = try await sandbox.client().withResponse { client in
                    let payments = client.payments
                    let task = Task.detached {
                        try await payments.create(amount: 1, currency: "usd")
                    }
                    return try await task.value
                }
                Issue.record("it had no response to give")
            } catch {
                #expect(!(error is any CallError) && "\(error)".contains("detached task"))
            }
            let charges = try await sandbox.charges()
            #expect(charges.count == 1)
        }
    }

    @Test func anUploadIsRetriedOnlyIfItCanBeReadAgain() async throws {
        try await Sandbox.run(["lose_replies": 2]) { sandbox in
            let (files, sent) = (try sandbox.client().files, Recorded<Int64>())
            let once = UploadSource.once(pieces("ab", "cd"))
            let lost = try await thrown(UnknownOutcomeError.self) {
                try await files.uploadRaw(body: once)
            }
            #expect(lost.stop == .notReplayable)
            let again = try await thrown(APIError.self) { try await files.uploadRaw(body: once) }
            #expect(again.kind == .invalidInput)

            let stored = try await files.upload(
                file: .replayable(name: "a.txt") { pieces("ab", "cd") }, purpose: "test",
                options: .init(onProgress: { sent.add($0.bytes) }))
            #expect(stored.size == 4 && stored.name == "a.txt" && stored.purpose == "test")
            #expect(try await sandbox.requests(to: "files.upload").count == 2 && !sent.all.isEmpty)
        }
    }

    @Test func anUploadHasItsOwnMediaTypeOrElseTheFirstThatIsDeclared() async throws {
        let mock = MockServer()
        try mock.on("PUT", "/avatar", .text("", status: 204))
        let client = try Awkward(environment: .default, settings: .init(mock: mock))
        for type in ["image/jpeg", nil] {
            try await client.avatar.set(body: .data(Data([1]), mediaType: type))
        }
        #expect(mock.requests.map { $0.headers["content-type"] } == ["image/jpeg", "image/png"])
    }

    @Test func aCallbackThatThrowsFailsOnlyItsCall() async throws {
        try await Sandbox.run { sandbox in
            let asked = Recorded<Bool>()
            let credential = ClientCredential.callback { rejected in
                asked.add(rejected)
                if asked.all.count == 1 { throw TestError() }
                return .init(sandbox.token, expiresIn: .seconds(300))
            }
            let client = try Client(baseURL: sandbox.url, credential: credential)
            let error = try await thrown(APIError.self) {
                try await client.payments.create(amount: 1, currency: "usd")
            }
            #expect(error.kind == .credentials && error.description.contains("TestError"))
            try await client.payments.create(amount: 2, currency: "usd")
            #expect(try await sandbox.charges().map { $0["amount"] } == [2])

            do {
                try await client.files.uploadRaw(body: .once(pieces("ab", failing: TestError())))
                Issue.record("half of a file was accepted")
            } catch let error as CallError {
                #expect(error.description.contains("TestError"))
            }
        }
    }

    @Test func aKeyStoreThatThrowsIsACredentialsError() async throws {
        try await Sandbox.run { sandbox in
            let key = DPoPKey(publicKey: Data([4] + [UInt8](repeating: 1, count: 64))) { _ in
                throw TestError()
            }
            let client = try Client(
                baseURL: sandbox.url, credential: .callback(dpop: key) { _ in .init("t") })
            let error = try await thrown(APIError.self) { try await client.payments.get(id: "p") }
            #expect(error.kind == .credentials && error.description.contains("TestError"))
        }
    }

    @Test func theExampleRuns() async throws {
        try await Sandbox.run(["lose_replies": 1]) { sandbox in
            let (_, output) = try launch("SUREFOOT_EXAMPLE", [sandbox.url, sandbox.token])
            let printed = String(decoding: try output.readToEnd() ?? Data(), as: UTF8.self)
            for line in ["paid 2500 usd", "declined: notApplied", "for order-1", ",2500,usd,"] {
                #expect(printed.contains(line))
            }
            #expect(try await sandbox.charges().count == 1)
        }
    }
}
