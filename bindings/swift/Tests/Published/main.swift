// Two bundled SDKs in one program. Each has a callback, which only its own runtime must call.

import Payments
import Svix

let svix = try Svix(settings: .init(onEvent: { if $0.type == "retry" { print("svix retries") } }))
let (url, token) = (CommandLine.arguments[1], CommandLine.arguments[2])
let payments = try Payments.Client(
    baseURL: url, credential: .callback { [token] _ in .init(token) })

do {
    print(shout(try await svix.application.create(name: "made", costCentre: 7).name))
    print("paid", try await payments.payments.create(amount: 2500, currency: "usd").amount)
    print(try await svix.application.names())
} catch let error as SvixError {
    print("failed:", error)
}
