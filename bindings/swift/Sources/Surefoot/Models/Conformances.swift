// How Swift's own types, and JSON itself, are read and written.

extension JSON: JSONConvertible {
    public static func _read(_ json: JSON, _: inout _Reader) -> Self { json }
    public var _json: JSON? { self }
}

extension JSONNumber: JSONConvertible {
    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        let number = try expect(json.number, "a number")
        guard reader.integerFormat == .big else { return number }
        return try expect(number.isWhole ? number : nil, "a whole number")
    }

    public var _json: JSON? { .number(self) }
}

extension Bool: JSONConvertible {
    public static func _read(_ json: JSON, _: inout _Reader) throws -> Self {
        try expect(json.bool, "true or false")
    }

    public var _json: JSON? { .bool(self) }
}

extension String: JSONConvertible {
    public static func _read(_ json: JSON, _: inout _Reader) throws -> Self {
        try expect(json.string, "a string")
    }

    public var _json: JSON? { .string(self) }
}

extension Int: JSONConvertible {
    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        reader.integerFormat == .int32
            ? Int(try expect(json.number?.exactly(Int32.self), "a whole number that fits 32 bits"))
            : try expect(json.number?.exactly(), "a whole number that fits an Int")
    }

    public var _json: JSON? { .number(JSONNumber(self)) }
}

extension UInt64: JSONConvertible {
    public static func _read(_ json: JSON, _: inout _Reader) throws -> Self {
        try expect(json.number?.exactly(), "a whole number that fits a UInt64")
    }

    public var _json: JSON? { .number(JSONNumber(self)) }
}

extension Double: JSONConvertible {
    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        let number = try expect(json.number, "a number")
        let nearest = try expect(number.nearestDouble, "a number that fits a Double")
        if !number.roundTrips(as: nearest) { reader.reportLoss("does not fit a Double exactly") }
        return nearest
    }

    public var _json: JSON? { .number(JSONNumber(self)) }
}

extension Optional: JSONConvertible where Wrapped: JSONConvertible {
    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        json.isNull ? nil : try Wrapped._read(json, &reader)
    }

    public var _json: JSON? { self?.toJSON() }
}

extension Array: JSONConvertible where Element: JSONConvertible {
    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        let items = try expect(json.array, "a list")
        var all = Self()
        all.reserveCapacity(items.count)
        for item in items { all.append(try reader.read(item, at: String(all.count))) }
        return all
    }

    public var _json: JSON? { .array(map { $0.toJSON() }) }
}

extension Dictionary: JSONConvertible where Key == String, Value: JSONConvertible {
    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        let members = try expect(json.object, "an object").members
        var all = Self(minimumCapacity: members.count)
        for (name, value) in members {
            all.updateValue(try reader.read(value, at: name), forKey: name)
        }
        // Swift also takes two spellings of an accented letter for one key.
        if all.count < members.count { reader.reportLoss("has two members of one name") }
        return all
    }

    /// Sorted, because a dictionary's own order differs in each process.
    public var _json: JSON? {
        .object(JSONObject(members: sorted { $0.key < $1.key }.map { ($0, $1.toJSON()) }))
    }
}
