/// An enum of an API. A value that this version does not know is `unrecognised`, and is kept.
public protocol APIEnum: JSONConvertible, RawRepresentable, CaseIterable, Codable, Hashable
where RawValue: JSONConvertible & Hashable, AllCases == [Self] {
    static func unrecognised(_ value: RawValue) -> Self
}

extension APIEnum {
    public init(rawValue: RawValue) {
        self = Self.allCases.first { $0.rawValue == rawValue } ?? .unrecognised(rawValue)
    }

    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        Self(rawValue: try RawValue._read(json, &reader))
    }

    public var _json: JSON? { rawValue._json }
}
