/// A field that may be left out, may be null, or may have a value.
public enum Maybe<Value> {
    case absent
    case null
    case value(Value)

    /// Null for `nil`.
    public init(orNull value: Value?) { self = value.map(Self.value) ?? .null }

    /// Absent for `nil`.
    public init(orAbsent value: Value?) { self = value.map(Self.value) ?? .absent }

    /// `nil` if it is absent or null.
    public var value: Value? { if case .value(let value) = self { value } else { nil } }
}

extension Maybe: Sendable where Value: Sendable {}
extension Maybe: Equatable where Value: Equatable {}
extension Maybe: Hashable where Value: Hashable {}

extension Maybe: JSONConvertible where Value: JSONConvertible {
    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        Self(orNull: try Value?._read(json, &reader))
    }

    public var _json: JSON? { if case .absent = self { nil } else { value.toJSON() } }
}

extension Maybe: ExpressibleByUnicodeScalarLiteral, ExpressibleByExtendedGraphemeClusterLiteral,
    ExpressibleByStringLiteral, ExpressibleByStringInterpolation
where Value == String {
    public init(stringLiteral value: String) { self = .value(value) }
}

extension Maybe: ExpressibleByIntegerLiteral where Value: ExpressibleByIntegerLiteral {
    public init(integerLiteral value: Value.IntegerLiteralType) {
        self = .value(Value(integerLiteral: value))
    }
}

extension Maybe: ExpressibleByFloatLiteral where Value == Double {
    public init(floatLiteral value: Double) { self = .value(value) }
}

extension Maybe: ExpressibleByBooleanLiteral where Value == Bool {
    public init(booleanLiteral value: Bool) { self = .value(value) }
}
