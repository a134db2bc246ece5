/// Any JSON value. Numbers keep their digits, and objects the order of their members.
public enum JSON: Sendable, Hashable {
    case null
    case bool(Bool)
    case number(JSONNumber)
    case string(String)
    case array([JSON])
    case object(JSONObject)

    public var bool: Bool? { if case .bool(let value) = self { value } else { nil } }
    public var number: JSONNumber? { if case .number(let value) = self { value } else { nil } }
    public var string: String? { if case .string(let value) = self { value } else { nil } }
    public var array: [JSON]? { if case .array(let value) = self { value } else { nil } }
    public var object: JSONObject? { if case .object(let value) = self { value } else { nil } }
    /// The number, if it is whole and fits.
    public var int: Int? { number?.exactly() }

    /// A member, if this is an object that has it.
    public subscript(name: String) -> JSON? { object?[name] }

    /// An item, if this is an array that has it.
    public subscript(index: Int) -> JSON? {
        array.flatMap { $0.indices.contains(index) ? $0[index] : nil }
    }

    var isNull: Bool { if case .null = self { true } else { false } }
}

extension JSON: ExpressibleByBooleanLiteral, ExpressibleByIntegerLiteral, ExpressibleByFloatLiteral,
    ExpressibleByStringInterpolation, ExpressibleByArrayLiteral, ExpressibleByDictionaryLiteral
{
    public init(booleanLiteral value: Bool) { self = .bool(value) }
    public init(integerLiteral value: Int) { self = .number(JSONNumber(value)) }
    public init(floatLiteral value: Double) { self = .number(JSONNumber(value)) }
    public init(stringLiteral value: String) { self = .string(value) }
    public init(arrayLiteral items: JSON...) { self = .array(items) }
    public init(dictionaryLiteral members: (String, JSON)...) {
        self = .object(JSONObject(members))
    }
}

extension JSON: CustomStringConvertible {
    /// Compact JSON text.
    public var description: String {
        var writer = JSONWriter()
        writer.write(self)
        return String(decoding: writer.bytes, as: UTF8.self)
    }
}

/// The members of a JSON object, in order. Their order does not count towards equality.
public struct JSONObject: Sendable {
    public typealias Element = (name: String, value: JSON)

    /// A name that a server repeated is repeated here, and its last value counts.
    var members: [Element]

    public init() { members = [] }
    public init(_ members: [(String, JSON)]) { self.members = members.map { ($0.0, $0.1) } }
    init(members: [Element]) { self.members = members }

    /// Setting a member to `nil` removes it.
    public subscript(name: String) -> JSON? {
        get { members.last { $0.name == name }?.value }
        set {
            let place = members.firstIndex { $0.name == name }
            members.removeAll { $0.name == name }
            if let newValue { members.insert((name, newValue), at: place ?? members.endIndex) }
        }
    }

    var dictionary: [String: JSON] { Dictionary(members.lazy.map { ($0.name, $0.value) }) { $1 } }
}

extension JSONObject: RandomAccessCollection {
    public var startIndex: Int { 0 }
    public var endIndex: Int { members.endIndex }
    public subscript(position: Int) -> Element { members[position] }
}

extension JSONObject: Hashable, ExpressibleByDictionaryLiteral, CustomStringConvertible {
    public init(dictionaryLiteral members: (String, JSON)...) { self.init(members) }
    public var description: String { JSON.object(self).description }
    public static func == (one: Self, other: Self) -> Bool { one.dictionary == other.dictionary }
    public func hash(into hasher: inout Hasher) { hasher.combine(dictionary) }
}
