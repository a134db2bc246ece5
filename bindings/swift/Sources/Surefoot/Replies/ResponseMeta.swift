import Foundation

/// What a reply says beside its body. What is missing or malformed is `nil`.
public struct ResponseMeta: Sendable {
    public struct RateLimit: Sendable {
        public let name: String?
        public let limit: Int?
        public let remaining: Int?
        public let reset: Duration?
        public let window: Duration?
        /// What is counted, such as `work`. `nil` means requests.
        public let unit: String?
        public let cost: Int?
    }

    /// One entry of `Server-Timing`.
    public struct Timing: Sendable {
        public let name: String
        public let duration: Duration?
        public let description: String?
    }

    public struct Deprecation: Sendable {
        public let since: Date?
        public let sunset: Date?
        public let link: String?
    }

    /// What the server thinks of this version of the SDK.
    public struct ClientSupport: Sendable {
        public let status: String
        public let current: String?
        public let upgradeRequired: Bool
    }

    public let status: Int
    public let attempts: Int
    public let idempotencyKey: String?
    /// The server marked this as the stored reply to an earlier attempt.
    public let replayed: Bool
    public let requestID: String?
    /// How fresh the view was. Give it to another client to read what this call wrote.
    public let stateToken: String?
    public let region: String?
    public let rateLimits: [RateLimit]
    public let serverTiming: [Timing]
    /// The units of work that the server measured.
    public let cost: Double?
    public let deprecation: Deprecation?
    public let clientSupport: ClientSupport?
    public let traceParent: String?

    init(record: JSON) {
        status = record["status"]?.int ?? 0
        attempts = record["attempts"]?.int ?? 0
        idempotencyKey = record["idempotency_key"]?.string
        replayed = record["replayed"] == true
        requestID = record["request_id"]?.string
        stateToken = record["state_token"]?.string
        region = record["region"]?.string
        cost = record["cost"]?.double
        traceParent = record["trace_parent"]?.string
        rateLimits = (record["rate_limits"]?.array ?? []).map {
            RateLimit(
                name: $0["name"]?.string, limit: $0["limit"]?.int, remaining: $0["remaining"]?.int,
                reset: $0["reset_ms"]?.duration, window: $0["window_ms"]?.duration,
                unit: $0["unit"]?.string, cost: $0["cost"]?.int)
        }
        serverTiming = (record["server_timing"]?.array ?? []).map {
            Timing(
                name: $0["name"]?.string ?? "", duration: $0["duration_ms"]?.duration,
                description: $0["description"]?.string)
        }
        deprecation = record["deprecation"]?.object.map {
            Deprecation(
                since: $0["since_ms"]?.date, sunset: $0["sunset_ms"]?.date, link: $0["link"]?.string
            )
        }
        clientSupport = record["client_support"]?.object.map {
            ClientSupport(
                status: $0["status"]?.string ?? "", current: $0["current"]?.string,
                upgradeRequired: $0["upgrade_required"] == true)
        }
    }
}
