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
        self = try reader.read(json, isDeep: json.isDeeper(than: _Reader.shallowDepth))
    }

    /// Reads JSON text, such as a webhook's body, with every number exact.
    public init(fromJSONData data: Data) throws {
        var reader = _Reader()
        self = try reader.read(JSONParser.parse(data))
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

    /// The same misfit, as seen from the list or object that has the value at `step`.
    func within(_ step: String) -> Self {
        var outer = self
        let escaped = step.replacingOccurrences(of: "~", with: "~0")
        outer.path = "/" + escaped.replacingOccurrences(of: "/", with: "~1") + path
        return outer
    }
}

/// The limits of an integer whose Swift type is wider than its format.
public enum _IntegerFormat: Sendable {
    /// An `Int` of 32 bits.
    case int32
    /// A `JSONNumber` that is whole.
    case big
}

/// The state of decoding one value.
public struct _Reader {
    /// The reply's status, while the value at hand is the whole reply.
    var status: Int?
    /// That of the field or variant at hand.
    var integerFormat: _IntegerFormat?
    /// The departures from the schema that did not stop the decoding.
    var misfits: [MisfitError] = []
    /// Something was read that would be written back changed, so its field must keep the JSON.
    var isLossy = false
    /// How many unions around this value are trying a variant.
    var trials = 0
    var choices: [ChoiceKey: Choice] = [:]

    mutating func reportLoss(_ problem: String) {
        misfits.append(MisfitError(problem))
        isLossy = true
    }

    mutating func read<T: JSONConvertible>(_ parsed: JSONParser.Parsed) throws -> T {
        if parsed.isTooDeep { throw MisfitError("has over \(JSONParser.maxDepth) levels") }
        if parsed.hasLoneSurrogate { misfits.append(MisfitError("has text that is not Unicode")) }
        return try read(parsed.json, isDeep: parsed.depth > Self.shallowDepth)
    }

    /// Reads an item or a member. If that fails, the misfits within it are dropped.
    mutating func read<T: JSONConvertible>(_ json: JSON, at step: @autoclosure () -> String) throws
        -> T
    {
        let (known, wasLossy) = (misfits.count, isLossy)
        status = nil
        do {
            let value = try T._read(json, &self)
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
