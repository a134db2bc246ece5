// Pays, lists and exports. Run `surefoot sandbox`, and give this the URL and the token that it
// prints: `swift run pay URL TOKEN`.

import Payments

func pay(_ client: Client, order: String, amount: Int, currency: String) async throws -> Payment {
    do {
        return try await client.payments.create(
            amount: amount, currency: currency, reference: order)
    } catch let error as UnknownOutcomeError {
        // The server may have done it. This sends the same key and bytes, now or after a restart.
        return try await client.resume(error.intent).decode(Payment.self)
    }
}

guard CommandLine.arguments.count == 3 else { fatalError("usage: pay URL TOKEN") }
let client = try Client(baseURL: CommandLine.arguments[1], token: CommandLine.arguments[2])

let payment = try await pay(client, order: "order-1", amount: 2500, currency: "usd")
print("paid \(payment.amount) \(payment.currency) as \(payment.id)")

do {
    _ = try await pay(client, order: "order-2", amount: 900, currency: "xxx")
} catch let error as APIError where ErrorCode(error) == .paymentDeclined {
    print("declined: \(error.outcome)")
}

// The listing shows the payment, however far behind the replica is.
for try await listed in client.payments.list() {
    print("listed \(listed.id) for \(listed.reference ?? "no order")")
}

let export = try await client.exports.create(format: .csv).wait { print($0.state) }
if let file = export.result {
    print(String(decoding: try await client.files.download(id: file.id).data(), as: UTF8.self))
}
