/// An object of an API. It keeps what it does not know, and writes that back unchanged.
///
/// A model is one pointer to its values and a table of its fields. So it can contain itself, is
/// cheap to copy, and leaves the compiler nothing to synthesise for each of thousands of types.
public protocol APIModel: JSONConvertible, Codable, Hashable, CustomReflectable {
    static var _fields: _Fields { get }
    var _storage: _Storage { get set }
    init(_storage: _Storage)
}

extension APIModel {
    /// The members that the API's document does not declare, and those that did not fit it.
    public var extraFields: JSONObject {
        get { _storage.extra }
        set { _storage.extra = newValue }
    }

    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        Self(_storage: try _fields.read(json, &reader))
    }

    public var _json: JSON? { .object(_storage.object) }

    public init(from decoder: any Decoder) throws { self = try decodeThroughJSON(decoder) }
    public func encode(to encoder: any Encoder) throws { try toJSON().encode(to: encoder) }
    public static func == (one: Self, other: Self) -> Bool { one._json == other._json }
    public func hash(into hasher: inout Hasher) { hasher.combine(_json) }

    /// What `print` and `dump` show: the members by their names in JSON, without any secret.
    public var customMirror: Mirror {
        Mirror(self, children: _storage.mirrored, displayStyle: .struct)
    }
}

func decodeThroughJSON<T: JSONConvertible>(_ decoder: any Decoder) throws -> T {
    do {
        return try T(fromJSON: JSON(from: decoder))
    } catch let misfit as MisfitError {
        throw DecodingError.dataCorrupted(
            .init(
                codingPath: decoder.codingPath, debugDescription: misfit.description,
                underlyingError: misfit))
    }
}

/// A model's values, in the order of its fields. They are copied on write.
public struct _Storage: @unchecked Sendable {
    private final class Box {
        let fields: _Fields
        var values: [any JSONConvertible]
        var extra: JSONObject

        init(_ fields: _Fields, _ values: [any JSONConvertible], _ extra: JSONObject) {
            (self.fields, self.values, self.extra) = (fields, values, extra)
        }
    }

    private var box: Box

    public init(_ fields: _Fields, _ values: [any JSONConvertible], extra: JSONObject = .init()) {
        box = Box(fields, values, extra)
    }

    /// `T` is the type that the field's table entry reads.
    public subscript<T: JSONConvertible>(index: Int) -> T {
        get { box.values[index] as! T }
        set {
            makeUnique()
            box.values[index] = newValue
            box.extra[box.fields.all[index].name] = nil
        }
    }

    /// The undeclared members that are of the type which the schema gives them.
    public func additional<T: JSONConvertible>() -> [String: T] {
        let undeclared = box.extra.dictionary.filter { box.fields.indices[$0.key] == nil }
        return undeclared.compactMapValues { try? T(fromJSON: $0) }
    }

    public mutating func setAdditional<T: JSONConvertible>(_ new: [String: T]) {
        let old: [String: T] = additional()
        for name in old.keys where new[name] == nil { extra[name] = nil }
        for (name, value) in new.toJSON().object ?? [:] where old[name]?.toJSON() != value {
            extra[name] = value
        }
    }

    var extra: JSONObject {
        get { box.extra }
        set {
            makeUnique()
            box.extra = newValue
        }
    }

    /// A member of `extra` is written in place of the field of its name, which could not hold it.
    var object: JSONObject {
        var members: [JSONObject.Element] = []
        members.reserveCapacity(box.values.count + box.extra.count)
        for (field, value) in zip(box.fields.all, box.values) where box.extra[field.name] == nil {
            if let json = field.isRequired ? value.toJSON() : value._json {
                members.append((field.name, json))
            }
        }
        return JSONObject(members: members + box.extra.members)
    }

    var declared: [Members.Element] { zip(box.fields.all, box.values).map { ($0.name, $1) } }

    var mirrored: [Mirror.Child] {
        object.map { name, json in
            guard let index = box.fields.indices[name] else { return (name, json) }
            if box.fields.all[index].isSecret { return (name, "<redacted>") }
            // What did not fit may be an object with secrets of its own.
            let isUnread = box.values[index]._json == nil && !json.isNull
            return (name, isUnread ? "<in extraFields>" : box.values[index])
        }
    }

    private mutating func makeUnique() {
        if !isKnownUniquelyReferenced(&box) { box = Box(box.fields, box.values, box.extra) }
    }
}
