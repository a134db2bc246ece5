import Conformance
import Foundation

actor Clients {
    private var all: [JSON?: any APIClient] = [:]

    func get(_ name: JSON?) throws -> any APIClient { try need(all[name], "an open client") }
    func set(_ name: JSON?, _ client: any APIClient) { all[name] = client }
}

/// One command of the protocol. What it has put in `answer` is kept beside an error.
final class Command {
    let given: JSON
    var answer: JSONObject = [:]
    private let clients: Clients

    init(_ given: JSON, _ clients: Clients) { (self.given, self.clients) = (given, clients) }

    var options: CallOptions {
        var options = CallOptions(given["options"] ?? [:])
        options.startAt = given["from"]?.string
        return options
    }

    func text(_ name: String) throws -> String { try need(given[name]?.string, name) }

    func play() async {
        do {
            try await run()
        } catch let error as CallError {
            answer["error"] = report(error)
        } catch is CancellationError {
            answer["error"] = ["kind": "cancelled"]
        } catch {
            answer = ["failed": "\(String(describing: error))"]
        }
        answer["id"] = given["id"]
        say(.object(answer))
    }

    private func run() async throws {
        if given["do"] == "open" {
            return await clients.set(given["client"], try open(given["options"] ?? [:]))
        }
        let client = try await clients.get(given["client"])
        var sdk: Conformance.Client {
            get throws { try need(client as? Conformance.Client, "an SDK") }
        }
        switch try text("do") {
        case "copy":
            await clients.set(given["to"], try client.withOptions(options))
        case "call":
            try await call(sdk)
        case "iterate":
            try await iterate(sdk)
        case "decode":
            try await decode(sdk.samples)
        case "follow":
            try await follow(sdk)
        case "round_trip":
            let thing = try await sdk.things.get(id: text("thing"))
            try await sdk.things.replace(id: text("thing"), body: thing)
        case "request":
            let json = given["json"] == .null ? nil : given["json"]
            show(
                try await client.request(text("method"), text("path"), json: json, options: options)
            )
        case "resume":
            show(try await client.withOptions(options).resume(Intent(exported: text("intent"))))
        case "pending":
            answer["intents"] = .array(try await client.pending().map(report))
        case "dismiss":
            try await client.dismiss(Intent(exported: text("intent")))
        case "failover":
            try await failover(client)
        case "export_session":
            answer["session"] = .string(client.exportSession())
        case "import_session":
            await clients.set(given["to"], try client.withSession(text("session")))
        case "reset_session":
            client.resetSession()
        case "rotate":
            try client.rotateCredential(need(credential(given["credential"]), "a credential"))
        case let other:
            throw DriverFault(lacks: other)
        }
    }

    private func failover(_ client: some APIClient) async throws {
        let moved = try await client.failover(to: given["region"]?.string)
        await clients.set(given["to"], moved.client)
        answer["intents"] = .array(moved.unresolved.map(report))
    }

    private func show(_ response: RawResponse) {
        answer["value"] = try? response.json()
        answer["meta"] = report(response.meta)
    }
}
