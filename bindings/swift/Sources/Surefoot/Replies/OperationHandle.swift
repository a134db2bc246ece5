import Foundation
internal import SurefootGlue

/// How an `attach…` method finds a long-running operation.
public enum OperationReference: Sendable {
    /// What a handle's `export()` gave, in any process.
    case exported(String)
    /// Its id. Give the arguments of its path too.
    case id(String)
    /// What `resume` returned for the call that started it.
    case resumed(RawResponse)
}

/// Work that goes on at the server. Cancelling a task that waits for it does not stop it.
///
/// Its properties are as last seen, by any copy, and fetch nothing.
public struct OperationHandle<
    Resource: JSONConvertible, Progress: JSONConvertible, Result: JSONConvertible
>: Sendable {
    private let core: CoreOperation

    init(_ core: CoreOperation) {
        self.core = core
        RawResponse.keep(core.status().reply)
    }

    public var id: String? { core.id() }
    public var resource: Resource { get throws { try core.status().decode() } }
    public var state: String? { info["state"]?.string }
    public var isSettled: Bool { info["settled"] == true }
    /// `nil` until it has settled.
    public var succeeded: Bool? { info["succeeded"]?.bool }
    /// Whether starting another may succeed where this one failed.
    public var isRetryable: Bool { info["retryable"] == true }
    public var progress: Progress? { get throws { try part("progress") } }
    public var result: Result? { get throws { try part("result") } }
    /// The status and headers of the reply that made this handle.
    public var response: RawResponse { RawResponse(core.status().reply) }

    /// Text to store, for ``OperationReference/exported(_:)``.
    public func export() -> String { core.export() }

    /// Waits until it settles, and throws an error of kind `operationFailed` unless it succeeded.
    ///
    /// If the timeout passes first, this returns and ``isSettled`` is false. The operation goes on.
    @discardableResult
    public func wait(
        timeout: Duration? = nil, pollInterval: Duration? = nil, streaming: Bool = true,
        onProgress: (@Sendable (Resource) async throws -> Void)? = nil
    ) async throws -> Resource {
        let changes = try changes(timeout, pollInterval, streaming) { $0 }
        for try await change in changes { try await onProgress?(change.decode()) }
        return try decode(callCore { try core.result() })
    }

    /// The operation as it is now and after each change, until it settles either way.
    public func watch(
        timeout: Duration? = nil, pollInterval: Duration? = nil, streaming: Bool = true
    ) throws -> PartSequence<Resource> {
        try changes(timeout, pollInterval, streaming) { try $0.decode() }
    }

    /// Fetches it once.
    @discardableResult
    public func poll() async throws -> Resource {
        try await decode(cancellable { try await core.poll(cancel: $0) })
    }

    /// Asks the server to stop it.
    @discardableResult
    public func cancel() async throws -> Resource {
        try await decode(cancellable { try await core.requestStop(cancel: $0) })
    }

    private func decode(_ item: CoreItem) throws -> Resource {
        RawResponse.keep(item.reply)
        return try item.decode()
    }

    private var info: JSON { JSON(record: core.status().info) }

    private func part<T: JSONConvertible>(_ name: String) throws -> T? {
        let status = core.status()
        return try status.reply.decoding {
            var parsed = try JSONParser.parse(Data(status.info.utf8))
            parsed.json = parsed.json[name] ?? .null
            return try status.reply.read(parsed) as T?
        }
    }

    private func changes<T>(
        _ timeout: Duration?, _ interval: Duration?, _ streaming: Bool,
        _ read: @escaping @Sendable (CoreItem) throws -> T
    ) throws -> PartSequence<T> {
        let sequence = try callCore {
            try core.watch(
                timeoutMs: timeout?.milliseconds, pollIntervalMs: interval?.milliseconds,
                streaming: streaming)
        }
        return PartSequence(core: sequence, read: read)
    }
}
