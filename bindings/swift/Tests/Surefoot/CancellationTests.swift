import Foundation
import Payments
import Testing

@Suite(.timeLimit(.minutes(2))) struct CancellationTests {
    @Test(arguments: [false, true])
    func aCancelledWriteIsInDoubtAndIsResumedWithOneCharge(overURLSession: Bool) async throws {
        try await Sandbox.run(["reply_delay_ms": 600_000]) { sandbox in
            let client = try sandbox.client(nil, overURLSession ? .urlSession : nil)
            let paying = Task { try await client.payments.create(amount: 900, currency: "usd") }
            try await sandbox.charged()
            paying.cancel()
            let error = try await thrown(UnknownOutcomeError.self) { try await paying.value }
            #expect(error.kind == .cancelled)
            #expect(try await client.pending() == [error.intent])

            try await sandbox.control("PATCH", "/conditions", ["reply_delay_ms": 0])
            #expect(try await client.resume(error.intent).meta.replayed)
            #expect(try await sandbox.charges().count == 1)
        }
    }

    @Test func aTaskThatIsAlreadyCancelledSendsNothing() async throws {
        try await Sandbox.run { sandbox in
            let client = try sandbox.client()
            let paying = Task {
                withUnsafeCurrentTask { $0?.cancel() }
                return try await client.payments.create(amount: 900, currency: "usd")
            }
            _ = try await thrown(CancellationError.self) { try await paying.value }
            #expect(try await client.pending() == [])
            #expect(try await sandbox.requests(to: "payments.create") == [])
        }
    }

    @Test func aWriteThatIsCancelledAsItSucceedsReturnsItsResult() async throws {
        try await Sandbox.run { sandbox in
            let tasks = Recorded<Task<Payment, any Error>>()
            let settings = ClientSettings(onEvent: { event in
                if event.type == "attempt_ended", event.details["status"] == 201 {
                    tasks.all[0].cancel()
                }
            })
            let client = try sandbox.client(nil, settings)
            tasks.add(
                Task {
                    while tasks.all.isEmpty { await Task.yield() }
                    return try await client.payments.create(amount: 900, currency: "usd")
                })
            #expect(try await tasks.all[0].value.amount == 900 && tasks.all[0].isCancelled)
        }
    }

    /// Cancels a task at one of the steps of its exchange.
    private struct Cancelling: HTTPTransport {
        let inner = URLSessionTransport()
        let step: @Sendable (String) -> Void

        func send(_ request: TransportRequest) async throws -> TransportResponse {
            step("sending")
            let response = try await inner.send(request)
            step("headers")
            return TransportResponse(status: response.status, headers: response.headers) {
                let piece = try await nextPiece(of: response)
                step(piece == nil ? "end" : "body")
                return piece
            } close: {
            }
        }
    }

    @Test func aWriteThatRanIsPendingWheneverItsTaskWasCancelled() async throws {
        try await Sandbox.run { sandbox in
            let doomed = Recorded<(at: String, task: Task<Payment, any Error>)>()
            let step: @Sendable (String) -> Void = { step in
                if let last = doomed.all.last, last.at == step { last.task.cancel() }
            }
            let settings = ClientSettings(transport: Cancelling(step: step)) { step($0.type) }
            let client = try sandbox.client(nil, settings)
            try await client.payments.create(amount: 1, currency: "usd")

            var (seed, kept, dropped): (UInt64, Set<Int>, Set<Int>) = (11, [1], [])
            let steps = ["sending", "headers", "body", "end", "attempt_ended", "never"]
            for amount in 2...60 {
                seed = seed &* 6_364_136_223_846_793_005 &+ 1
                let paying = Task {
                    while doomed.all.count < amount - 1 { await Task.yield() }
                    return try await client.payments.create(amount: amount, currency: "usd")
                }
                doomed.add((steps[Int(seed >> 33) % steps.count], paying))
                // As a task group does, this drops whatever a cancelled task gives.
                let isPaid = (try? await paying.value) != nil
                if !paying.isCancelled {
                    kept.insert(amount)
                } else if isPaid {
                    dropped.insert(amount)
                }
            }
            let ran = Set(try await sandbox.charges().compactMap { $0["amount"]?.int })
            var pending = Set<Int>()
            for intent in try await client.pending() {
                pending.insert(try await client.resume(intent).decode(Payment.self).amount)
            }
            #expect(kept.count > 1 && !dropped.isEmpty)
            #expect(ran.subtracting(kept).subtracting(pending) == [])
            #expect(pending.isDisjoint(with: kept))
            let charged = try await sandbox.charges().compactMap { $0["amount"]?.int }
            #expect(charged.sorted() == kept.union(pending).sorted())
        }
    }

    @Test func aPageThatArrivesAsItsReaderIsCancelledIsNotLost() async throws {
        let (mock, tasks) = (MockServer(), Recorded<Task<Bool, any Error>>())
        try mock.on("GET", "/payments", .json(["data": [], "next_cursor": "c"]))
        let settings = ClientSettings(mock: mock) { event in
            guard event.type == "attempt_ended", event.details["operation"] == "payments.list"
            else { return }
            tasks.all[0].cancel()
            // The task hears of that before the core has handed over the page.
            Thread.sleep(forTimeInterval: 0.2)
        }
        let listing = try Client(token: "t", settings: settings).payments.list()
        tasks.add(
            Task {
                while tasks.all.isEmpty { await Task.yield() }
                return try await listing.firstPage() != nil
            })
        #expect(try await tasks.all[0].value && tasks.all[0].isCancelled)
    }

    @Test func aCancelledReaderLeavesItsStreamUsable() async throws {
        try await Sandbox.run { sandbox in
            let client = try sandbox.client()
            let stream = try await client.changes.subscribe()
            let reading = Task { try await stream.makeAsyncIterator().next() }
            try await Task.sleep(for: .milliseconds(50))
            reading.cancel()
            _ = try await thrown(CancellationError.self) { try await reading.value }

            try await client.payments.create(amount: 900, currency: "usd")
            let event = try await stream.events.next()
            #expect(event?.data.payment.amount == 900 && event?.id != nil)
            stream.close()
            #expect(try await stream.events.next() == nil)
        }
    }

    @Test func cancellingAWaitLeavesTheOperationRunning() async throws {
        try await Sandbox.run(["export_step_ms": 600_000]) { sandbox in
            let handle = try await sandbox.client().exports.create(format: .csv)
            let waiting = Task {
                try await handle.wait { _ in withUnsafeCurrentTask { $0?.cancel() } }
            }
            _ = try await thrown(CancellationError.self) { try await waiting.value }
            #expect(try await handle.poll().settled == false)
            #expect(try await handle.cancel().state == .cancelled)
        }
    }

    @Test func cancellingACallCancelsItsTransport() async throws {
        struct Silent: HTTPTransport {
            let steps: AsyncStream<String>.Continuation

            func send(_ request: TransportRequest) async throws -> TransportResponse {
                steps.yield("sending")
                defer { steps.yield("stopped") }
                try await Task.sleep(for: .seconds(600))
                throw TestError()
            }
        }
        let (steps, input) = AsyncStream.makeStream(of: String.self)
        let client = try plainClient("http://127.0.0.1:9", .init(transport: Silent(steps: input)))
        let reading = Task { try await client.request("GET", "/") }
        var step = steps.makeAsyncIterator()
        #expect(await step.next() == "sending")
        reading.cancel()
        _ = try await thrown(CancellationError.self) { try await reading.value }
        #expect(await step.next() == "stopped")
    }
}
