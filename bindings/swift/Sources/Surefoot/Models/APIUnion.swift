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
    /// In the union of an operation's successes, the statuses that have this variant.
    let statuses: [Int]
    /// The discriminator's values for the variant.
    let tags: [JSON]
    /// If there are any, the value is one of them.
    let values: [JSON]
    let required: [String]
    /// Members that, where the object has them, have these values.
    let constants: JSONObject

    public init(
        _ kind: Kind, statuses: [Int] = [], tags: [JSON] = [], values: [JSON] = [],
        required: [String] = [], constants: JSONObject = [:]
    ) {
        (self.kind, self.statuses, self.tags, self.values) = (kind, statuses, tags, values)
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
        _ wrap: @escaping @Sendable (T) -> Union, format: _IntegerFormat? = nil, _ fit: _Fit
    ) -> Self {
        Self(fit: fit, type: T.self) { json, reader in
            reader.integerFormat = format
            return wrap(try T._read(json, &reader))
        }
    }

    public static func constant(_ value: Union, _ fit: _Fit) -> Self {
        Self(fit: fit, type: JSON.self) { json, _ in
            try expect(fit.admits(json) ? value : nil, "its constant")
        }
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

    private enum Candidates {
        /// The status or the tag names this variant, so its failure is the value's.
        case named(_Variant<Union>)
        /// Those that declare most of the value's members come first.
        case ranked([[_Variant<Union>]])
    }

    /// Follows the steps in `docs/decoding.md`. `nil` means that no variant takes the value.
    func read(_ json: JSON, _ reader: inout _Reader) throws -> Union? {
        switch candidates(for: json, status: reader.status) {
        case .named(let variant):
            return try variant.read(json, &reader)
        case .ranked(let ranks):
            let key = reader.trials > 0 ? _Reader.ChoiceKey(Union.self, json) : nil
            if let key, let known = reader.choices[key] { return reader.adopt(known, for: nil) }
            let choice = choose(from: ranks, json, &reader)
            return reader.adopt(choice, for: key)
        }
    }

    private func candidates(for json: JSON, status: Int?) -> Candidates {
        var candidates = all.filter { status.map($0.fit.statuses.contains) == true }
        if candidates.count == 1 { return .named(candidates[0]) }
        if candidates.isEmpty { candidates = all }
        if let tag = discriminator.flatMap({ json[$0] }) {
            let tagged = candidates.filter { $0.fit.tags.contains(tag) }
            if tagged.count == 1 { return .named(tagged[0]) }
            candidates.removeAll { $0.fit.kind != .object || !$0.fit.tags.isEmpty }
            if !tagged.isEmpty { candidates = tagged }
        }
        candidates.removeAll { !$0.fit.admits(json) }
        if candidates.count == 1 { return .ranked([candidates]) }
        let byScore = Dictionary(grouping: candidates) { $0.score(json) }
        return .ranked(byScore.sorted { $0.key > $1.key }.map(\.value))
    }

    /// Within a rank, the first with no misfit wins, and failing that the first that decodes.
    private func choose(from ranks: [[_Variant<Union>]], _ json: JSON, _ reader: inout _Reader)
        -> _Reader.Choice
    {
        let outer = reader.takeChoice(nil)
        reader.trials += 1
        var best: _Reader.Choice?
        for rank in ranks where best == nil {
            for variant in rank where best?.misfits.isEmpty != true {
                let value = try? variant.read(json, &reader)
                let choice = reader.takeChoice(value)
                if value != nil, best == nil || choice.misfits.isEmpty { best = choice }
            }
        }
        reader.trials -= 1
        (reader.misfits, reader.isLossy) = (outer.misfits, outer.isLossy)
        return best ?? .init(misfits: ranks.isEmpty ? [] : [MisfitError("fits no variant")])
    }
}

// Each variant that is tried reads the unions within it again. Without a record of their choices,
// the work would double at every level of a union that contains itself.
extension _Reader {
    struct ChoiceKey: Hashable {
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

    /// A variant's value, with what was noticed while reading it.
    struct Choice {
        var value: Any?
        var misfits: [MisfitError]
        var isLossy = false
    }

    /// Moves all that has been noticed into a choice.
    fileprivate mutating func takeChoice(_ value: Any?) -> Choice {
        defer { (misfits, isLossy) = ([], false) }
        return Choice(value: value, misfits: misfits, isLossy: isLossy)
    }

    /// Makes a choice's misfits the reader's own, and remembers it if there is a key.
    fileprivate mutating func adopt<Union>(_ choice: Choice, for key: ChoiceKey?) -> Union? {
        if let key { choices[key] = choice }
        misfits += choice.misfits
        isLossy = isLossy || choice.isLossy
        return choice.value as? Union
    }
}
