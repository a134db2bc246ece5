// An API team's own code, for its SDK's `Custom` folder.

public func shout(_ text: String) -> String { text.uppercased() }

extension ApplicationResource {
    public func names() async throws -> [String] {
        try await list().reduce(into: []) { $0.append($1.name) }
    }
}
