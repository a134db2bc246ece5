import Foundation
internal import SurefootGlue

/// A reply's status, headers, envelope and body. A stream's or a download's body is empty.
public struct RawResponse: Sendable, CustomStringConvertible {
    /// A reply's headers, by name in any case.
    public struct Headers: Sendable, CustomReflectable {
        /// Names are in lower case, and may repeat.
        public let all: [(name: String, value: String)]

        init(_ all: [CoreHeader]) { self.all = all.map { ($0.name, $0.value) } }

        /// Repeated values are joined with commas.
        public subscript(name: String) -> String? {
            let values = all.filter { $0.name == name.lowercased() }.map(\.value)
            return values.isEmpty ? nil : values.joined(separator: ", ")
        }

        /// Only the names, because a value may be a cookie.
        public var customMirror: Mirror {
            Mirror(self, unlabeledChildren: all.map(\.name), displayStyle: .collection)
        }
    }

    let core: CoreReply

    init(_ core: CoreReply) { self.core = core }

    public var status: Int { Int(core.status()) }
    public var headers: Headers { Headers(core.headers()) }
    public var meta: ResponseMeta { ResponseMeta(record: JSON(record: core.meta())) }
    public var body: Data { core.body() }
    public var text: String { String(decoding: body, as: UTF8.self) }
    public var description: String { "RawResponse(\(status))" }

    public func json() throws -> JSON { try decode(JSON.self) }

    /// The body as one of an SDK's types, such as that of a write which was resumed.
    public func decode<T: JSONConvertible>(_ type: T.Type = T.self) throws -> T {
        try core.decode(body)
    }

    /// Where `withResponse` collects the reply.
    @TaskLocal static var last: Locked<RawResponse?>?

    static func keep(_ reply: @autoclosure () -> CoreReply) { last?.with { $0 = Self(reply()) } }
}

/// A call's value, with the members of its ``RawResponse``.
@dynamicMemberLookup
public struct APIResponse<Value: Sendable>: Sendable {
    public let value: Value
    public let raw: RawResponse

    public subscript<T>(dynamicMember member: KeyPath<RawResponse, T>) -> T { raw[keyPath: member] }
}

extension CoreReply {
    func decode<T: JSONConvertible>(_ data: Data) throws -> T {
        // A success without a body is still a success, if the type can do without one.
        if data.isEmpty, let nothing = try? T(fromJSON: .null) { return nothing }
        return try decode { reader in
            let (json, repaired, isDeep) = try JSONParser.parse(data)
            if repaired { reader.misfits.append(MisfitError("has text that is not Unicode")) }
            return try reader.read(json, isDeep: isDeep)
        }
    }

    /// A misfit becomes an event or, in strict mode, an error.
    func decode<T>(_ read: (inout _Reader) throws -> T) throws -> T {
        var reader = _Reader()
        do {
            let value = try read(&reader)
            for misfit in reader.misfits {
                try callCore { try self.misfit(path: misfit.path, reason: misfit.problem) }
            }
            return value
        } catch let misfit as MisfitError {
            let place = misfit.path.isEmpty ? "the reply" : "the reply's `\(misfit.path)`"
            throw callError(undecodable(reason: "\(place) \(misfit.problem)"))
        }
    }
}

extension CoreItem {
    func decode<T: JSONConvertible>() throws -> T { try reply.decode(data) }

    var text: String { String(decoding: data, as: UTF8.self) }
}
