import Foundation

/// A value that an API sends or takes: every generated type, and the scalars and collections in them.
public protocol JSONConvertible: Sendable {
    static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self
    /// `nil` for a member that is left out.
    var _json: JSON? { get }
}

extension JSONConvertible {
    /// Reads a value as a reply would be read.
    ///
    /// - Throws: ``MisfitError`` if something required is missing or does not fit.
    public init(fromJSON json: JSON) throws {
        var reader = _Reader()
        self = try reader.read(json, isDeep: json.isDeeper(than: _Reader.shallow))
    }

    /// Reads JSON text, such as a webhook's body, with every number exact.
    public init(fromJSONData data: Data) throws {
        var reader = _Reader()
        let (json, _, isDeep) = try JSONParser.parse(data)
        self = try reader.read(json, isDeep: isDeep)
    }

    /// The value as it would be sent.
    public func toJSON() -> JSON { _json ?? .null }

    /// The text that would be sent.
    public func toJSONData() throws -> Data { Data(try JSONWriter.bytes(of: toJSON())) }
}

/// A value that departs from its type. It never quotes the value.
public struct MisfitError: LocalizedError, Hashable, CustomStringConvertible {
    /// A JSON Pointer.
    public internal(set) var path = ""
    public let problem: String

    init(_ problem: String) { self.problem = problem }

    public var description: String { "\(path.isEmpty ? "the value" : path) \(problem)" }
    public var errorDescription: String? { description }

    func within(_ step: String) -> Self {
        var outer = self
        let escaped = step.replacingOccurrences(of: "~", with: "~0")
        outer.path = "/" + escaped.replacingOccurrences(of: "/", with: "~1") + path
        return outer
    }
}

/// What was noticed while reading a value, short of failing.
public struct _Reader {
    var misfits: [MisfitError] = []
    /// Something was read that would be written back changed, so its field must keep the JSON.
    var isLossy = false
    /// How many unions around this value are trying a variant.
    var trials = 0
    var choices: [Place: Choice] = [:]

    mutating func lose(_ problem: String) {
        misfits.append(MisfitError(problem))
        isLossy = true
    }

    /// Reads a part. Its path is made only if something is wrong, and a failure leaves no trace.
    @inline(__always)
    mutating func within<T>(_ step: @autoclosure () -> String, _ read: (inout Self) throws -> T)
        throws -> T
    {
        let (known, wasLossy) = (misfits.count, isLossy)
        do {
            let value = try read(&self)
            for index in known..<misfits.count { misfits[index] = misfits[index].within(step()) }
            return value
        } catch let misfit as MisfitError {
            misfits.removeSubrange(known...)
            isLossy = wasLossy
            throw misfit.within(step())
        }
    }
}

/// Unwraps what was read, or else says what was wanted.
@inline(__always)
func expect<T>(_ value: T?, _ wanted: StaticString) throws -> T {
    guard let value else { throw MisfitError("is not \(wanted)") }
    return value
}
