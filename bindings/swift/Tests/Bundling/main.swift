// Pays through a bundled runtime and the plain one. Each must reach its own callbacks.

import Bundled
import Payments

let (url, token) = (CommandLine.arguments[1], CommandLine.arguments[2])
let bundled = try Bundled.Client(baseURL: url, credential: .callback { [token] _ in .init(token) })
let plain = try Payments.Client(baseURL: url, credential: .callback { [token] _ in .init(token) })
print(try await bundled.payments.create(amount: 1, currency: "usd").amount)
print(try await plain.payments.create(amount: 2, currency: "usd").amount)
