import Foundation
internal import SurefootGlue

/// All that is needed to send a write again: its key, URL, bytes and region.
///
/// The URL and the body may hold secrets, so only ``export()`` writes them out.
public struct Intent: Sendable, Identifiable, Hashable, CustomStringConvertible {
    let core: CoreIntent
    private let summary: JSON

    init(_ core: CoreIntent) { (self.core, summary) = (core, JSON(record: core.summary())) }

    /// Reads what ``export()`` wrote, in this language or another.
    public init(exported: String) throws {
        self.init(try callCore { try CoreIntent(exported: exported) })
    }

    /// Text to store. Guard it as you would the request.
    public func export() -> String { core.export() }

    /// A copy without the URL and the body, which is safe to log.
    public func redacted() -> Self { Self(core.redacted()) }

    public var id: String { summary["id"]?.string ?? "" }
    public var operation: String { summary["operation"]?.string ?? "" }
    public var method: String { summary["method"]?.string ?? "" }
    public var key: String? { summary["key"]?.string }
    public var tenant: String? { summary["tenant"]?.string }
    public var region: String? { summary["region"]?.string }
    public var firstSent: Date { summary["first_sent_ms"]?.date ?? .distantPast }

    public var retryClass: CallOptions.RetryClass {
        summary["retry_class"]?.string.flatMap(CallOptions.RetryClass.init) ?? .unprotected
    }

    /// It has no URL or body. To resolve it, make the call again with ``key`` as its key.
    public var isRedacted: Bool { summary["redacted"] == true }

    public var description: String { "Intent(\(operation), key: \(key ?? "none"))" }
    public static func == (one: Self, other: Self) -> Bool { one.id == other.id }
    public func hash(into hasher: inout Hasher) { hasher.combine(id) }
}
