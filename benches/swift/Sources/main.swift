// The payments SDK beside URLSession and Codable, as client CPU per call: all threads, user and
// system. Usage: `bench URL`. Each comparison is printed as a line of JSON.

import Foundation
import Payments

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

typealias Call = @Sendable () async throws -> Void

/// What an application would write by hand. Like the SDK, it leaves the time as text.
struct Bare: Sendable {
    struct NewPayment: Encodable {
        let amount: Int
        let currency: String
    }

    struct Payment: Decodable {
        enum CodingKeys: String, CodingKey {
            case id, amount, currency, reference, status
            case createdAt = "created_at"
        }

        let id: String
        let amount: Int
        let currency: String
        let reference: String?
        let status: String
        let createdAt: String
    }

    struct Page: Decodable {
        enum CodingKeys: String, CodingKey {
            case data
            case nextCursor = "next_cursor"
        }

        let data: [Payment]
        let nextCursor: String?
    }

    private let session: URLSession
    private let request: URLRequest
    private let encoder = JSONEncoder()
    private let decoder = JSONDecoder()

    init(_ server: String) {
        let configuration = URLSessionConfiguration.ephemeral
        configuration.httpMaximumConnectionsPerHost = 64
        configuration.urlCache = nil
        session = URLSession(configuration: configuration)
        var request = URLRequest(url: URL(string: "\(server)/payments")!)
        request.setValue("Bearer t", forHTTPHeaderField: "Authorization")
        self.request = request
    }

    func create(_ payment: NewPayment) async throws -> Payment {
        var post = request
        post.httpMethod = "POST"
        post.httpBody = try encoder.encode(payment)
        post.setValue("application/json", forHTTPHeaderField: "Content-Type")
        return try decoder.decode(Payment.self, from: await session.data(for: post).0)
    }

    func list() async throws -> Page {
        try decoder.decode(Page.self, from: await session.data(for: request).0)
    }
}

func cpuMicroseconds() -> Double {
    var time = timespec()
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
    return Double(time.tv_sec) * 1e6 + Double(time.tv_nsec) / 1e3
}

func round(of call: @escaping Call, atOnce: Int) async throws -> (cpu: Double, rate: Double) {
    let calls = 320
    let (cpu, start) = (cpuMicroseconds(), ContinuousClock.now)
    try await withThrowingTaskGroup(of: Void.self) { group in
        for _ in 0..<atOnce {
            group.addTask { for _ in 0..<calls / atOnce { try await call() } }
        }
        try await group.waitForAll()
    }
    let seconds = (ContinuousClock.now - start) / .seconds(1)
    return ((cpuMicroseconds() - cpu) / Double(calls), Double(calls) / seconds)
}

/// The two take turns, and turns at going first. The first round only warms them up.
func compare(_ name: String, _ sides: [Call], atOnce: Int) async throws {
    var (cpu, rates): ([[Double]], [[Double]]) = ([[], []], [[], []])
    for number in 0...11 {
        for side in number.isMultiple(of: 2) ? [0, 1] : [1, 0] {
            let measured = try await round(of: sides[side], atOnce: atOnce)
            guard number > 0 else { continue }
            cpu[side].append(measured.cpu)
            rates[side].append(measured.rate)
        }
    }
    let line: JSON = [
        "case": .string(atOnce == 1 ? name : "\(name), \(atOnce) at once"),
        "peer": "URLSession + Codable", "unit": "µs", "target": 1,
        "ours": cpu[0].toJSON(), "theirs": cpu[1].toJSON(),
        "our_rates": rates[0].toJSON(), "their_rates": rates[1].toJSON(),
    ]
    print(line)
}

let sdk = try Client(baseURL: CommandLine.arguments[1], token: "t")
let bare = Bare(CommandLine.arguments[1])
let posts: [Call] = [
    { [sdk] in try await sdk.payments.create(amount: 2500, currency: "usd") },
    { [bare] in _ = try await bare.create(.init(amount: 2500, currency: "usd")) },
]
// Each side reads a field of every item, since the SDK's properties are not stored ones.
let pages: [Call] = [
    { [sdk] in
        let items = try await sdk.payments.list().firstPage()?.items
        precondition(items?.reduce(0) { $0 + $1.amount } == 250_000)
    },
    { [bare] in
        let items = try await bare.list().data
        precondition(items.reduce(0) { $0 + $1.amount } == 250_000)
    },
]
for (name, sides) in [("POST", posts), ("Page of 100", pages)] {
    for atOnce in [1, 64] { try await compare(name, sides, atOnce: atOnce) }
}
