/// One entry of a model's table.
public struct _Field: Sendable {
    let name: String
    let isSecret: Bool
    let integerFormat: _IntegerFormat?
    /// The value when the member is left out. A required field has none.
    let absent: (any JSONConvertible)?
    /// It stands for every member that the schema does not name.
    var isAdditional = false
    /// Takes the member's value and its name.
    let read: @Sendable (JSON, String, inout _Reader) throws -> any JSONConvertible

    var isRequired: Bool { absent == nil }

    /// A property of type `T`.
    public static func required<T: JSONConvertible>(
        _ name: String, _ type: T.Type, format: _IntegerFormat? = nil, secret: Bool = false
    ) -> Self {
        Self(name: name, isSecret: secret, integerFormat: format, absent: nil) {
            try $2.read($0, at: $1) as T
        }
    }

    /// A property of type `T?`, which may not be null.
    public static func optional<T: JSONConvertible>(
        _ name: String, _ type: T.Type, format: _IntegerFormat? = nil, secret: Bool = false
    ) -> Self {
        Self(name: name, isSecret: secret, integerFormat: format, absent: .some(T?.none)) {
            T?.some(try $2.read($0, at: $1) as T)
        }
    }

    /// A property of type `Maybe<T>`.
    public static func maybe<T: JSONConvertible>(
        _ name: String, _ type: T.Type, format: _IntegerFormat? = nil, secret: Bool = false
    ) -> Self {
        Self(name: name, isSecret: secret, integerFormat: format, absent: Maybe<T>.absent) {
            if $0.isNull { return Maybe<T>.null }
            return Maybe<T>.value(try $2.read($0, at: $1))
        }
    }

    /// The type of the members that the schema does not name.
    public static func additional<T: JSONConvertible>(
        _ type: T.Type, format: _IntegerFormat? = nil
    ) -> Self {
        var field = optional("", type, format: format)
        field.isAdditional = true
        return field
    }
}

/// A model's table of fields, by which it is read.
public final class _Fields: Sendable {
    let all: [_Field]
    let indices: [String: Int]
    private let additional: _Field?
    private let required: [Int]
    /// The values of an empty object. `Missing` marks the required ones.
    private let defaults: [any JSONConvertible]

    public init(_ entries: [_Field]) {
        let all = entries.filter { !$0.isAdditional }
        (self.all, additional) = (all, entries.first(where: \.isAdditional))
        indices = Dictionary(all.indices.map { (all[$0].name, $0) }) { first, _ in first }
        required = all.indices.filter { all[$0].isRequired }
        defaults = all.map { $0.absent ?? Missing() }
    }

    func read(_ json: JSON, _ reader: inout _Reader) throws -> _Storage {
        var values = defaults
        var extra = JSONObject()
        // This object keeps the JSON of a lossy field, so nothing around it need keep it too.
        let wasLossy = reader.isLossy
        defer { reader.isLossy = wasLossy }
        var expected = 0
        for member in try expect(json.object, "an object").members {
            // Servers mostly send members in the document's order, which saves hashing the name.
            let isExpected = expected < all.count && all[expected].name == member.name
            guard let index = isExpected ? expected : indices[member.name] else {
                // It is read only to find its misfits. `additionalProperties` reads it on request.
                _ = try additional?.value(of: member, &reader)
                extra.members.append(member)
                continue
            }
            expected = index + 1
            let value = try all[index].value(of: member, &reader)
            if let value { values[index] = value }
            if value == nil || reader.isLossy { extra.members.append(member) }
        }
        if let missing = required.first(where: { type(of: values[$0]) == Missing.self }) {
            throw MisfitError("is missing").within(all[missing].name)
        }
        return _Storage(self, values, extra: extra)
    }
}

extension _Field {
    /// `nil` if the field is optional and the member does not fit it.
    fileprivate func value(of member: JSONObject.Element, _ reader: inout _Reader) throws
        -> (any JSONConvertible)?
    {
        reader.isLossy = false
        reader.integerFormat = integerFormat
        do {
            return try read(member.value, member.name, &reader)
        } catch let misfit as MisfitError where !isRequired {
            reader.misfits.append(misfit)
            return nil
        }
    }
}

private struct Missing: JSONConvertible {
    static func _read(_: JSON, _: inout _Reader) -> Self { Self() }
    var _json: JSON? { nil }
}
