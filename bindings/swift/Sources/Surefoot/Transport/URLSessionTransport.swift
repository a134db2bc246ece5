import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Sends through your `URLSession`, so that its proxy and its delegate's certificate pinning apply.
///
/// The session's cache, cookies, redirects and request timeout are not used. It cannot be a
/// background session.
public struct URLSessionTransport: HTTPTransport {
    private let session: URLSession

    public init(_ session: URLSession) { self.session = session }

    public func send(_ request: TransportRequest) async throws -> TransportResponse {
        guard let url = URL(string: request.url) else {
            throw TransportError.notSent("Foundation refuses the URL")
        }
        // The client has its own limits on time.
        var outgoing = URLRequest(
            url: url, cachePolicy: .reloadIgnoringLocalCacheData, timeoutInterval: 1_000_000)
        outgoing.httpMethod = request.method
        outgoing.httpShouldHandleCookies = false
        for (name, value) in request.headers { outgoing.addValue(value, forHTTPHeaderField: name) }

        let task: URLSessionTask
        let exchange: Exchange
        switch request.body {
        case .whole(let data):
            outgoing.httpBody = data.isEmpty ? nil : data
            task = session.dataTask(with: outgoing)
            exchange = Exchange(showsSending: !data.isEmpty || request.method == "GET", spool: nil)
        case .streamed(_, let next):
            let spool = try await Spool(next)
            task = session.uploadTask(with: outgoing, fromFile: spool.file)
            exchange = Exchange(showsSending: true, spool: spool)
        }
        task.delegate = exchange
        task.resume()
        let response = try await exchange.response(of: task)
        let headers = response.allHeaderFields.map { (name: "\($0.key)", value: "\($0.value)") }
        return TransportResponse(status: response.statusCode, headers: headers) {
            try await exchange.piece(of: task)
        } close: {
            task.cancel()
        }
    }
}

/// An upload in a temporary file, from which URLSession can send it more than once.
private final class Spool: Sendable {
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

/// Turns one task's callbacks into a reply and its pieces.
private final class Exchange: NSObject, URLSessionDataDelegate, Sendable {
    /// The task is suspended while this much is unread.
    private static let mostUnread = 1 << 20

    private struct State {
        var response: HTTPURLResponse?
        var unread = Data()
        var isSuspended = false
        var end: Result<Void, any Error>?
        var waiter: CheckedContinuation<Void, Never>?
    }

    private let state = Locked(State())
    /// Whether a count of no bytes sent proves that no write left.
    private let showsSending: Bool
    private let spool: Spool?

    init(showsSending: Bool, spool: Spool?) {
        (self.showsSending, self.spool) = (showsSending, spool)
    }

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

    func urlSession(
        _: URLSession, task: URLSessionTask, willPerformHTTPRedirection _: HTTPURLResponse,
        newRequest _: URLRequest, completionHandler: @escaping @Sendable (URLRequest?) -> Void
    ) {
        completionHandler(nil)
    }

    func urlSession(
        _: URLSession, dataTask _: URLSessionDataTask, willCacheResponse _: CachedURLResponse,
        completionHandler: @escaping @Sendable (CachedURLResponse?) -> Void
    ) {
        completionHandler(nil)
    }

    func urlSession(
        _: URLSession, dataTask _: URLSessionDataTask, didReceive response: URLResponse,
        completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
    ) {
        change { $0.response = response as? HTTPURLResponse }
        completionHandler(.allow)
    }

    func urlSession(_: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
        change { state in
            state.unread += data
            if state.unread.count >= Self.mostUnread, !state.isSuspended {
                state.isSuspended = true
                dataTask.suspend()
            }
        }
    }

    func urlSession(_: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        let isUnsent = showsSending && task.countOfBytesSent == 0 && task.response == nil
        change { state in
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
