import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Turns one task's callbacks into a reply and its pieces.
final class URLSessionExchange: Sendable {
    #if canImport(FoundationNetworking)
        /// On Linux a suspended task resumes by sending its request again, so none may be paused.
        private static let maxUnread = Int.max
    #else
        /// The task is suspended while this much is unread.
        private static let maxUnread = 1 << 20
    #endif

    private struct State {
        var response: HTTPURLResponse?
        var unread = Data()
        var isSuspended = false
        var isUnsent = false
        var end: Result<Void, any Error>?
        var waiter: CheckedContinuation<Void, Never>?
    }

    private let state = Locked(State())
    private let spool: Spool?

    init(spool: Spool?) { self.spool = spool }

    func response(of task: URLSessionTask) async throws -> HTTPURLResponse {
        await wait(for: task) { $0.response != nil }
        return try state.with { state in
            if let response = state.response { return response }
            try state.end?.get()
            throw URLError(.badServerResponse)
        }
    }

    func piece(of task: URLSessionTask) async throws -> Data? {
        await wait(for: task) { !$0.unread.isEmpty }
        return try state.with { state in
            guard !state.unread.isEmpty else {
                try state.end?.get()
                return nil
            }
            if state.isSuspended { task.resume() }
            defer { (state.unread, state.isSuspended) = (Data(), false) }
            return state.unread
        }
    }

    /// Returns when `isReady`, or at the task's end, which cancelling brings about.
    private func wait(for task: URLSessionTask, until isReady: (State) -> Bool) async {
        await withTaskCancellationHandler {
            while !state.with({ isReady($0) || $0.end != nil }) {
                await withCheckedContinuation { waiter in
                    state.with { state in
                        if isReady(state) || state.end != nil {
                            waiter.resume()
                        } else {
                            state.waiter = waiter
                        }
                    }
                }
            }
        } onCancel: {
            task.cancel()
        }
    }

    private func change(_ change: (inout State) -> Void) {
        state.with { state in
            change(&state)
            return state.waiter.take()
        }?.resume()
    }

    func receive(_ response: URLResponse) { change { $0.response = response as? HTTPURLResponse } }

    func receive(_ data: Data, of task: URLSessionTask) {
        change { state in
            state.unread += data
            if state.unread.count >= Self.maxUnread, !state.isSuspended {
                state.isSuspended = true
                task.suspend()
            }
        }
    }

    /// Records that no try began to send. The task's error tells only of URLSession's last try.
    func noteUnsent() { change { $0.isUnsent = true } }

    func end(_ task: URLSessionTask, _ error: (any Error)?) {
        change { state in
            let isUnsent = state.isUnsent
            state.response = state.response ?? task.response as? HTTPURLResponse
            state.end =
                error.map { .failure(isUnsent ? Self.beforeSending($0) : $0) } ?? .success(())
        }
    }

    private static func beforeSending(_ error: any Error) -> any Error {
        switch (error as? URLError)?.code {
        case .cannotFindHost?, .cannotConnectToHost?, .dnsLookupFailed?, .notConnectedToInternet?,
            .secureConnectionFailed?:
            TransportError.notSent(reason(for: error))
        case .serverCertificateUntrusted?, .serverCertificateHasBadDate?,
            .serverCertificateHasUnknownRoot?, .serverCertificateNotYetValid?,
            .clientCertificateRejected?, .clientCertificateRequired?:
            TransportError.certificate(reason(for: error))
        default:
            error
        }
    }
}

/// An upload in a temporary file, from which URLSession can send it more than once.
final class Spool: Sendable {
    private let folder = FileManager.default.temporaryDirectory / UUID().uuidString

    var file: URL { folder / "body" }

    init(_ next: () async throws -> Data?) async throws {
        do {
            try FileManager.default.createDirectory(
                at: folder, withIntermediateDirectories: false,
                attributes: [.posixPermissions: 0o700])
            try Data().write(to: file)
            let handle = try FileHandle(forWritingTo: file)
            while let piece = try await next() {
                try Task.checkCancellation()
                try handle.write(contentsOf: piece)
            }
            try handle.close()
        } catch {
            throw TransportError.notSent("the upload cannot be prepared: \(reason(for: error))")
        }
    }

    deinit { try? FileManager.default.removeItem(at: folder) }
}

private func / (folder: URL, name: String) -> URL { folder.appendingPathComponent(name) }
