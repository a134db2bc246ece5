/// One of several types. A value that no variant takes is `unrecognised`, and is kept.
public protocol APIUnion: JSONConvertible, Codable, Hashable {
    static var _variants: _Variants<Self> { get }
    static func unrecognised(_ json: JSON) -> Self
}

extension APIUnion {
    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        try _variants.read(json, &reader) ?? .unrecognised(json)
    }

    public init(from decoder: any Decoder) throws { self = try decodeThroughJSON(decoder) }
    public func encode(to encoder: any Encoder) throws { try toJSON().encode(to: encoder) }
    public static func == (one: Self, other: Self) -> Bool { one._json == other._json }
    public func hash(into hasher: inout Hasher) { hasher.combine(_json) }
}

/// A shallow test that a value must pass to be a variant.
public struct _Fit: Sendable {
    public enum Kind: Sendable {
        case boolean, integer, number, string, array, object
    }

    let kind: Kind
    /// The discriminator's values for the variant.
    let tags: [JSON]
    /// If there are any, the value is one of them.
    let values: [JSON]
    let required: [String]
    /// Members that, where the object has them, have these values.
    let constants: JSONObject

    public init(
        _ kind: Kind, tags: [JSON] = [], values: [JSON] = [], required: [String] = [],
        constants: JSONObject = [:]
    ) {
        (self.kind, self.tags, self.values) = (kind, tags, values)
        (self.required, self.constants) = (required, constants)
    }

    func admits(_ json: JSON) -> Bool {
        guard values.isEmpty || values.contains(json) else { return false }
        switch (kind, json) {
        case (.boolean, .bool), (.number, .number), (.string, .string), (.array, .array):
            return true
        case (.integer, .number(let number)):
            return number.isWhole
        case (.object, .object(let object)):
            return required.allSatisfy { object[$0] != nil }
                && constants.allSatisfy { (object[$0.name] ?? $0.value) == $0.value }
        default:
            return false
        }
    }
}

/// One entry of a union's table.
public struct _Variant<Union: Sendable>: Sendable {
    let fit: _Fit
    let type: any JSONConvertible.Type
    let read: @Sendable (JSON, inout _Reader) throws -> Union

    public static func variant<T: JSONConvertible>(
        _ wrap: @escaping @Sendable (T) -> Union, _ fit: _Fit
    ) -> Self {
        Self(fit: fit, type: T.self) { wrap(try T._read($0, &$1)) }
    }

    public static func constant(_ value: Union, _ fit: _Fit) -> Self {
        Self(fit: fit, type: JSON.self) { _, _ in value }
    }

    /// How many of the value's members it declares.
    func score(_ json: JSON) -> Int {
        guard let object = json.object, let model = type as? any APIModel.Type else { return 0 }
        let indices = model._fields.indices
        return object.filter { indices[$0.name] != nil }.count
    }
}

/// A union's table of variants, by which it is read.
public struct _Variants<Union: Sendable>: Sendable {
    private let discriminator: String?
    private let all: [_Variant<Union>]

    public init(discriminator: String? = nil, _ all: [_Variant<Union>]) {
        (self.discriminator, self.all) = (discriminator, all)
    }

    func read(_ json: JSON, _ reader: inout _Reader) throws -> Union? {
        var candidates = all
        if let tag = discriminator.flatMap({ json[$0] }) {
            candidates = all.filter { $0.fit.tags.contains(tag) }
            if candidates.count == 1 { return try candidates[0].read(json, &reader) }
            if candidates.isEmpty {
                candidates = all.filter { $0.fit.kind == .object && $0.fit.tags.isEmpty }
            }
        }
        candidates.removeAll { !$0.fit.admits(json) }
        if candidates.count > 1 {
            // The sort is stable, so the first wins a tie.
            candidates = candidates.map { ($0.score(json), $0) }.sorted { $0.0 > $1.0 }.map(\.1)
        }
        guard let place = _Reader.Place(Union.self, json), reader.trials > 0 else {
            return first(of: candidates, json, &reader).adopt(by: &reader)
        }
        let choice = reader.choices[place] ?? first(of: candidates, json, &reader)
        reader.choices[place] = choice
        return choice.adopt(by: &reader)
    }

    private func first(of candidates: [_Variant<Union>], _ json: JSON, _ reader: inout _Reader)
        -> _Reader.Choice
    {
        let (misfits, isLossy) = (reader.misfits, reader.isLossy)
        reader.trials += 1
        defer {
            reader.trials -= 1
            (reader.misfits, reader.isLossy) = (misfits, isLossy)
        }
        for candidate in candidates {
            (reader.misfits, reader.isLossy) = ([], false)
            if let value = try? candidate.read(json, &reader) {
                return .init(value: value, misfits: reader.misfits, isLossy: reader.isLossy)
            }
        }
        return .init(value: nil, misfits: [], isLossy: false)
    }
}

// Each variant that is tried reads the unions within it again. Without a record of their choices,
// the work would double at every level of a union that contains itself.
extension _Reader {
    struct Place: Hashable {
        let union: ObjectIdentifier
        /// Of a list's or an object's storage, which stays where it is while the value is read.
        let address: Int

        init?(_ union: Any.Type, _ json: JSON) {
            self.union = ObjectIdentifier(union)
            switch json {
            case .array(let items) where !items.isEmpty:
                address = items.withUnsafeBufferPointer { Int(bitPattern: $0.baseAddress) }
            case .object(let object) where !object.isEmpty:
                address = object.members.withUnsafeBufferPointer { Int(bitPattern: $0.baseAddress) }
            default:
                return nil
            }
        }
    }

    struct Choice {
        let value: Any?
        let misfits: [MisfitError]
        let isLossy: Bool

        func adopt<Union>(by reader: inout _Reader) -> Union? {
            reader.misfits += misfits
            reader.isLossy = reader.isLossy || isLossy
            return value as? Union
        }
    }
}
