// Converts errors, cancellation and JSON records between Swift and the core.

import Foundation
internal import SurefootGlue

/// Calls the core, and throws its failure as a ``CallError``.
func callCore<T>(_ work: () throws -> T) throws -> T {
    do { return try work() } catch { throw translate(error) }
}

/// The same for async work. uniffi ignores a task's cancellation, so a handle passes it on.
func cancellable<T>(_ work: (CoreCancel) async throws -> T) async throws -> T {
    let handle = CoreCancel()
    // A task group drops what a cancelled child gives, so a write that was applied must stay pending.
    defer { if Task.isCancelled { handle.keepPending() } }
    do {
        return try await withTaskCancellationHandler {
            try await work(handle)
        } onCancel: {
            handle.cancel()
        }
    } catch {
        throw translate(error)
    }
}

func translate(_ error: any Error) -> any Error {
    switch error {
    case CoreFailure.Failed(let problem):
        let error = callError(problem)
        // `CancellationError` cannot say that a write was, or may have been, applied.
        return error.kind == .cancelled && error.outcome == .notApplied
            ? CancellationError() : error
    case CoreFailure.Interrupted:
        return CancellationError()
    case CoreFailure.Broken(let reason):
        return APIError.broken(reason)
    case let misfit as MisfitError:
        return APIError.invalid("an argument \(misfit.problem)")
    case is any CallError:
        return error
    default:
        // A panic outside any call. One within a call comes as `Failed`, with its outcome.
        return APIError.broken(reason(for: error))
    }
}

/// Describes an error from the application's code, for the core's messages.
func reason(for error: any Error) -> String {
    // Describing one of Foundation's errors would quote its URL, which may hold a credential.
    error is any LocalizedError || error is any CustomNSError || type(of: error) is NSError.Type
        ? error.localizedDescription : String(describing: error)
}

/// Runs one of the application's callbacks, and converts its error for the core.
func callApp<T>(_ work: () async throws -> T) async throws -> T {
    do {
        return try await work()
    } catch TransportError.notSent(let reason) {
        throw CoreHostFailure.NotSent(reason: reason)
    } catch TransportError.certificate(let reason) {
        throw CoreHostFailure.Certificate(reason: reason)
    } catch {
        throw CoreHostFailure.Broken(reason: reason(for: error))
    }
}

typealias Members = KeyValuePairs<String, any JSONConvertible>

extension JSON {
    /// Parses a record from the core. A server's value in it that is too deep is read as null.
    init(record: String) {
        self = (try? JSONParser.parse(Data(record.utf8)).json) ?? .null
    }

    /// An object without the members that are absent.
    init(members: some Sequence<Members.Element>) {
        self = .object(
            JSONObject(
                members: members.compactMap { name, value in value._json.map { (name, $0) } }))
    }

    static func record(_ members: Members) -> Self { Self(members: members) }

    var text: String {
        get throws { String(decoding: try JSONWriter.bytes(of: self), as: UTF8.self) }
    }

    var double: Double? { number?.nearestDouble }

    /// From milliseconds. A server's huge wait saturates, where `Duration` would trap.
    var duration: Duration? { double.map { .milliseconds(Swift.min($0, 1e18)) } }

    /// From milliseconds since 1970.
    var date: Date? { double.map { Date(timeIntervalSince1970: $0 / 1000) } }
}

extension Duration {
    var milliseconds: Double { self / .milliseconds(1) }
}

/// A value that several threads share. `Mutex` would need iOS 18.
final class Locked<Value>: @unchecked Sendable {
    private let lock = NSLock()
    private var value: Value

    init(_ value: Value) { self.value = value }

    func with<T>(_ use: (inout Value) throws -> T) rethrows -> T {
        lock.lock()
        defer { lock.unlock() }
        return try use(&value)
    }
}
