// The driver for the Swift SDK that is generated from `conformance/openapi.yaml`.

import Conformance
import Foundation

let (lines, input) = AsyncStream.makeStream(of: String.self)
Thread.detachNewThread { [input] in
    while let line = readLine() { input.yield(line) }
    input.finish()
}

var clients = Clients()
var running: [JSON: Task<Void, Never>] = [:]
for await line in lines {
    let given = try JSON(fromJSONData: Data(line.utf8))
    let id = given["id"] ?? .null
    switch given["do"] {
    case "hello":
        let name: JSON = overURLSession ? "Swift (URLSession)" : "Swift"
        say([
            "id": id, "protocol": 1, "name": name,
            "lacks": overURLSession ? ["tls", "unsent"] : [],
        ])
    case "cancel":
        running[given["target"] ?? .null]?.cancel()
        say(["id": id])
    case "reset":
        for task in running.values { task.cancel() }
        for task in running.values { await task.value }
        (clients, running) = (Clients(), [:])
        say(["id": id])
    default:
        running[id] = Task.detached { [clients] in await Command(given, clients).play() }
    }
}
