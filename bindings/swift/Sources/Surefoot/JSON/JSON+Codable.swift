import Foundation

/// For coders other than the SDK's own, which see numbers only as Swift's types.
extension JSON: Codable {
    public init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        if value.decodeNil() {
            self = .null
        } else if let string = try? value.decode(String.self) {
            self = .string(string)
        } else if let bool = try? value.decode(Bool.self) {
            self = .bool(bool)
        } else if (try? decoder.unkeyedContainer()) != nil {
            self = .array(try value.decode([JSON].self))
        } else if (try? decoder.container(keyedBy: NoKey.self)) != nil {
            self = try value.decode([String: JSON].self).toJSON()
        } else {
            self = .number(try JSONNumber(from: decoder))
        }
    }

    public func encode(to encoder: any Encoder) throws {
        var value = encoder.singleValueContainer()
        switch self {
        case .null: try value.encodeNil()
        case .bool(let bool): try value.encode(bool)
        case .number(let number): try value.encode(number)
        case .string(let string): try value.encode(string)
        case .array(let items): try value.encode(items)
        // A coder's key strategy leaves a dictionary's keys alone.
        case .object(let object): try value.encode(object.dictionary)
        }
    }

    private enum NoKey: CodingKey {}
}

/// A number that would be rounded is an error.
extension JSONNumber: Codable {
    private static let tooPrecise = "This coder would round the number. Use the model's own JSON."

    public init(from decoder: any Decoder) throws {
        let value = try decoder.singleValueContainer()
        if let decimal = try? value.decode(Decimal.self) {
            self.init(decimal)
            // A full `Decimal` may have dropped further digits.
            guard significantDigits < 38 else {
                throw DecodingError.dataCorruptedError(in: value, debugDescription: Self.tooPrecise)
            }
        } else if let integer = try? value.decode(Int64.self) {
            self.init(integer)
        } else if let integer = try? value.decode(UInt64.self) {
            self.init(integer)
        } else {
            self.init(try value.decode(Double.self))
        }
    }

    public func encode(to encoder: any Encoder) throws {
        var value = encoder.singleValueContainer()
        if let integer = exactly(Int64.self) {
            try value.encode(integer)
        } else if let integer = exactly(UInt64.self) {
            try value.encode(integer)
        } else if let double = nearestDouble, roundTrips(as: double) {
            try value.encode(double)
        } else if let decimal {
            try value.encode(decimal)
        } else {
            let place = encoder.codingPath
            throw EncodingError.invalidValue(
                self, .init(codingPath: place, debugDescription: Self.tooPrecise))
        }
    }
}
