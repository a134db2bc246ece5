// Replies that arrive in parts. Nothing is read ahead, and the connection closes with the last copy.

import Foundation
internal import SurefootGlue

/// The parts of one reply. They can be read only once.
public struct PartSequence<Element: Sendable>: AsyncSequence, AsyncIteratorProtocol, Sendable {
    let core: CoreSequence
    let read: @Sendable (CoreItem) throws -> Element

    public func makeAsyncIterator() -> Self { self }

    public func next() async throws -> Element? {
        try await cancellable { try await core.next(cancel: $0) }.map(read)
    }
}

/// The data of each event of a subscription or a streamed reply.
///
/// An event that cannot be decoded is an error of kind `decode`. Reading on goes past it.
public struct EventStream<Element: Sendable>: AsyncSequence, Sendable {
    public struct Event: Sendable {
        public let data: Element
        /// The event's type, which is `message` unless the server gives another.
        public let name: String
        public let id: String?
    }

    /// The reply's status and headers.
    public let response: RawResponse
    private let parts: PartSequence<Element>

    init(_ core: CoreSequence, _ read: @escaping @Sendable (CoreItem) throws -> Element) throws {
        response = try core.response()
        parts = PartSequence(core: core) { item in
            do { return try read(item) } catch let misfit as MisfitError {
                let reason = misfit.message(about: "the event")
                throw callError(core.reject(index: 0, delivered: true, reason: reason))
            }
        }
    }

    public func makeAsyncIterator() -> PartSequence<Element> { parts }

    /// The events with their names and ids.
    public var events: PartSequence<Event> {
        PartSequence(core: parts.core) { [read = parts.read] item in
            let info = JSON(record: item.info)
            return Event(
                data: try read(item), name: info["name"]?.string ?? "", id: info["id"]?.string)
        }
    }

    /// Where a stream that can be resumed goes on after the last event it gave, for `startAt`.
    public var cursor: String { parts.core.cursor() ?? "" }

    /// Closes the connection. Whoever is waiting for more sees the end.
    public func close() { parts.core.stop() }
}

/// A file, in pieces. A broken transfer continues by itself.
public struct FileDownload: AsyncSequence, Sendable {
    /// The reply's status and headers.
    public let response: RawResponse
    private let core: CoreSequence

    init(_ core: CoreSequence) throws { (self.core, response) = (core, try core.response()) }

    public func makeAsyncIterator() -> PartSequence<Data> { PartSequence(core: core) { $0.data } }

    /// All of it, up to `maxReplyBytes`.
    public func data() async throws -> Data {
        try await cancellable { try await core.bytes(cancel: $0) }
    }

    /// Writes it to a file, which appears only when it is whole. Returns its length.
    @discardableResult
    public func save(to file: URL) async throws -> Int64 {
        guard file.isFileURL else {
            throw callError(response.core.refusal(reason: "give the URL of a local file"))
        }
        return try await cancellable { try await core.save(path: file.path, cancel: $0) }
    }

    /// Closes the connection.
    public func close() { core.stop() }
}

extension CoreSequence {
    fileprivate func response() throws -> RawResponse {
        guard let reply = reply() else { throw APIError.broken("a stream has no reply") }
        RawResponse.keep(reply)
        return RawResponse(reply)
    }
}
