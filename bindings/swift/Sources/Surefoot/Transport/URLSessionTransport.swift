import Foundation

#if canImport(FoundationNetworking)
    import FoundationNetworking
#endif

/// Sends through URLSession, for its proxy settings and for certificate pinning.
///
/// The configuration's cache, cookies and request timeout are not used. It cannot be a background
/// configuration.
public final class URLSessionTransport: HTTPTransport {
    public typealias Authenticate = @Sendable (URLAuthenticationChallenge) -> (
        URLSession.AuthChallengeDisposition, URLCredential?
    )

    private let session: URLSession
    private let delegate: Delegate

    /// `authenticate` answers the session's challenges, such as whether to trust a server. Linux
    /// never asks that, so there a transport that has one refuses HTTPS.
    public init(
        configuration: URLSessionConfiguration = .ephemeral, authenticate: Authenticate? = nil
    ) {
        // Linux heeds only the session's settings for these, and not a request's.
        let own = configuration.copy() as! URLSessionConfiguration
        (own.httpCookieStorage, own.httpShouldSetCookies, own.urlCache) = (nil, false, nil)
        delegate = Delegate(authenticate)
        session = URLSession(configuration: own, delegate: delegate, delegateQueue: nil)
    }

    deinit { session.finishTasksAndInvalidate() }

    public func send(_ request: TransportRequest) async throws -> TransportResponse {
        guard let url = URL(string: Self.strict(request.url)) else {
            throw TransportError.notSent("Foundation refuses the URL")
        }
        #if canImport(FoundationNetworking)
            guard delegate.authenticate == nil || url.scheme != "https" else {
                throw TransportError.certificate(
                    "URLSession on Linux would not call `authenticate`; leave it out there")
            }
        #endif
        // The client has its own limits on time.
        var outgoing = URLRequest(
            url: url, cachePolicy: .reloadIgnoringLocalCacheData, timeoutInterval: 1_000_000)
        outgoing.httpMethod = request.method
        outgoing.httpShouldHandleCookies = false
        for (name, value) in request.headers { outgoing.addValue(value, forHTTPHeaderField: name) }

        let task: URLSessionTask
        let exchange: URLSessionExchange
        switch request.body {
        case .whole(let data):
            outgoing.httpBody = data.isEmpty ? nil : data
            task = session.dataTask(with: outgoing)
            exchange = URLSessionExchange(spool: nil)
        case .streamed(_, let next):
            let spool = try await Spool(next)
            task = session.uploadTask(with: outgoing, fromFile: spool.file)
            exchange = URLSessionExchange(spool: spool)
        }
        delegate.exchanges.with { $0[task.taskIdentifier] = exchange }
        task.resume()
        let response = try await exchange.response(of: task)
        let headers = response.allHeaderFields.map { (name: "\($0.key)", value: "\($0.value)") }
        return TransportResponse(status: response.statusCode, headers: headers) {
            try await exchange.piece(of: task)
        } close: {
            task.cancel()
        }
    }

    /// Given a bracket or a stray `%`, as servers write in links, Foundation either refuses a URL
    /// or encodes its escapes a second time.
    private static func strict(_ url: String) -> String {
        let parts = url.split(separator: "/", maxSplits: 3, omittingEmptySubsequences: false)
        guard parts.count == 4 else { return url }
        var target = String(parts[3])
        for (pattern, escape) in [("%(?![0-9A-Fa-f]{2})", "%25"), ("\\[", "%5B"), ("\\]", "%5D")] {
            target = target.replacingOccurrences(
                of: pattern, with: escape, options: .regularExpression)
        }
        return url[..<parts[3].startIndex] + target
    }
}

/// The session's delegate. Linux does not call a task's own.
private final class Delegate: NSObject, URLSessionDataDelegate, Sendable {
    let exchanges = Locked<[Int: URLSessionExchange]>([:])
    let authenticate: URLSessionTransport.Authenticate?

    init(_ authenticate: URLSessionTransport.Authenticate?) { self.authenticate = authenticate }

    func urlSession(
        _: URLSession, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?)
            -> Void
    ) {
        let (disposition, credential) = authenticate?(challenge) ?? (.performDefaultHandling, nil)
        completionHandler(disposition, credential)
    }

    /// A 401 is the client's to answer. URLSession would send the request again with a stored
    /// password or, on Linux, wait for ever.
    func urlSession(
        _ session: URLSession, task: URLSessionTask,
        didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?)
            -> Void
    ) {
        if challenge.protectionSpace.isProxy() {
            return urlSession(session, didReceive: challenge, completionHandler: completionHandler)
        }
        #if canImport(FoundationNetworking)
            // On Linux the whole reply has arrived, and a refusal would cancel the task.
            urlSession(session, task: task, didCompleteWithError: nil)
        #endif
        completionHandler(.rejectProtectionSpace, nil)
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
        _: URLSession, dataTask: URLSessionDataTask, didReceive response: URLResponse,
        completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
    ) {
        exchanges.with { $0[dataTask.taskIdentifier] }?.receive(response)
        completionHandler(.allow)
    }

    func urlSession(_: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
        exchanges.with { $0[dataTask.taskIdentifier] }?.receive(data, of: dataTask)
    }

    // Linux collects no metrics.
    #if !canImport(FoundationNetworking)
        func urlSession(
            _: URLSession, task: URLSessionTask, didFinishCollecting metrics: URLSessionTaskMetrics
        ) {
            let tries = metrics.transactionMetrics
            guard !tries.isEmpty, tries.allSatisfy({ $0.requestStartDate == nil }) else { return }
            exchanges.with { $0[task.taskIdentifier] }?.noteUnsent()
        }
    #endif

    func urlSession(_: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        exchanges.with { $0.removeValue(forKey: task.taskIdentifier) }?.end(task, error)
    }
}
