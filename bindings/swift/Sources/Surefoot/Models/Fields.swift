/// One entry of a model's table.
public struct _Field: Sendable {
    let name: String
    let isSecret: Bool
    /// The value when the member is left out. A required field has none.
    let absent: (any JSONConvertible)?
    let read: @Sendable (JSON, inout _Reader) throws -> any JSONConvertible

    var isRequired: Bool { absent == nil }

    /// A property of type `T`.
    public static func required<T: JSONConvertible>(
        _ name: String, _ type: T.Type, secret: Bool = false
    ) -> Self {
        Self(name: name, isSecret: secret, absent: nil) { try T._read($0, &$1) }
    }

    /// A property of type `T?`, which may not be null.
    public static func optional<T: JSONConvertible>(
        _ name: String, _ type: T.Type, secret: Bool = false
    ) -> Self {
        Self(name: name, isSecret: secret, absent: .some(T?.none)) { T?.some(try T._read($0, &$1)) }
    }

    /// A property of type `Maybe<T>`.
    public static func maybe<T: JSONConvertible>(
        _ name: String, _ type: T.Type, secret: Bool = false
    ) -> Self {
        Self(name: name, isSecret: secret, absent: Maybe<T>.absent) { try Maybe<T>._read($0, &$1) }
    }
}

/// A model's table of fields, by which it is read.
public final class _Fields: Sendable {
    let all: [_Field]
    let indices: [String: Int]
    private let required: [Int]
    /// The values of an empty object. `Unread` marks the required ones.
    private let blank: [any JSONConvertible]

    public init(_ all: [_Field]) {
        self.all = all
        indices = Dictionary(all.indices.map { (all[$0].name, $0) }) { first, _ in first }
        required = all.indices.filter { all[$0].isRequired }
        blank = all.map { $0.absent ?? Unread() }
    }

    func read(_ object: JSONObject, _ reader: inout _Reader) throws -> _Storage {
        var values = blank
        var extra = JSONObject()
        // What a field would lose is kept in this object, so nothing around it need keep it too.
        let wasLossy = reader.isLossy
        defer { reader.isLossy = wasLossy }
        var expected = 0
        for (name, json) in object.members {
            // Servers mostly send members in the document's order, which saves hashing the name.
            let isExpected = expected < all.count && all[expected].name == name
            guard let index = isExpected ? expected : indices[name] else {
                extra.members.append((name, json))
                continue
            }
            expected = index + 1
            reader.isLossy = false
            do {
                values[index] = try reader.within(name) { try all[index].read(json, &$0) }
                if reader.isLossy { extra.members.append((name, json)) }
            } catch let misfit as MisfitError where !all[index].isRequired {
                reader.misfits.append(misfit)
                extra.members.append((name, json))
            }
        }
        if let missing = required.first(where: { type(of: values[$0]) == Unread.self }) {
            throw MisfitError("is missing").within(all[missing].name)
        }
        return _Storage(self, values, extra: extra)
    }
}

private struct Unread: JSONConvertible {
    static func _read(_: JSON, _: inout _Reader) -> Self { Self() }
    var _json: JSON? { nil }
}
