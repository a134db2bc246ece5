import Foundation
internal import SurefootGlue

/// A file to upload, with the name and the media type that the server should see.
public struct UploadSource: Sendable {
    public var name: String?
    public var mediaType: String?
    private let content: @Sendable () throws -> CoreContent
    private let id = UUID()

    /// Bytes in memory. The call can be retried and journalled.
    public static func data(_ data: Data, name: String? = nil, mediaType: String? = nil) -> Self {
        Self(name: name, mediaType: mediaType) { .memory(bytes: data) }
    }

    /// A file on disk, which is read as it is sent. The call can be retried and journalled.
    public static func file(_ url: URL, name: String? = nil, mediaType: String? = nil) -> Self {
        Self(name: name, mediaType: mediaType) { .path(path: try url.localPath) }
    }

    /// The same, by its path.
    public static func path(_ path: String, name: String? = nil, mediaType: String? = nil) -> Self {
        Self(name: name, mediaType: mediaType) { .path(path: path) }
    }

    /// Pieces that can be read only once, so the call is never retried.
    public static func once<Pieces: AsyncSequence & Sendable>(
        _ pieces: Pieces, length: Int64? = nil, name: String? = nil, mediaType: String? = nil
    ) -> Self where Pieces.Element == Data {
        let isUsed = Locked(false)
        return Self(name: name, mediaType: mediaType) {
            // What was left of the pieces would be sent as if it were the whole file.
            try isUsed.with { isUsed in
                if isUsed { throw APIError.invalid("this upload can be sent only once") }
                isUsed = true
            }
            return .once(reader: PieceReader(pieces), length: length)
        }
    }

    /// Pieces that `open` gives afresh for each attempt. It must not block.
    public static func replayable<Pieces: AsyncSequence>(
        name: String? = nil, mediaType: String? = nil,
        open: @escaping @Sendable () -> Pieces
    ) -> Self where Pieces.Element == Data {
        let source = PieceSource { PieceReader(open()) }
        return Self(name: name, mediaType: mediaType) { .replayable(source: source) }
    }

    var core: CoreFile {
        get throws { CoreFile(content: try content(), name: name, mediaType: mediaType) }
    }
}

/// This lets a file be a field of a multipart body. Its JSON is never sent, and serves only `==`.
extension UploadSource: JSONConvertible, CustomStringConvertible {
    public static func _read(_: JSON, _: inout _Reader) throws -> Self {
        throw MisfitError("is a file, which JSON cannot hold")
    }

    public var _json: JSON? { .string(description) }
    public var description: String { "<upload \(id)>" }
}

extension URL {
    var localPath: String {
        get throws {
            guard isFileURL else { throw APIError.invalid("give the URL of a local file") }
            return path
        }
    }
}

/// The core reads one piece at a time.
private final class PieceReader<Pieces: AsyncSequence>: CoreReader, @unchecked Sendable
where Pieces.Element == Data {
    private var iterator: Pieces.AsyncIterator

    init(_ pieces: Pieces) { iterator = pieces.makeAsyncIterator() }

    func read() async throws -> Data? { try await callApp { try await iterator.next() } }

    /// Releasing the iterator is what ends a sequence.
    func finish() {}
}

private final class PieceSource: CoreSource {
    private let open: @Sendable () -> any CoreReader

    init(_ open: @escaping @Sendable () -> any CoreReader) { self.open = open }

    func begin() -> any CoreReader { open() }
}
