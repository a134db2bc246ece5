/// Writes compact JSON. Equal input gives equal bytes, as a repeated idempotency key demands.
struct JSONWriter {
    private(set) var bytes: [UInt8] = []
    private var isValid = true

    static func bytes(of json: JSON) throws -> [UInt8] {
        var writer = Self()
        writer.bytes.reserveCapacity(128)
        writer.write(json)
        guard writer.isValid else {
            throw MisfitError("holds a number that JSON lacks, such as NaN or infinity")
        }
        return writer.bytes
    }

    mutating func write(_ json: JSON) {
        switch json {
        case .null: bytes += "null".utf8
        case .bool(let value): bytes += (value ? "true" : "false").utf8
        case .string(let value): write(string: value)
        case .number(let number):
            isValid = isValid && JSONParser.isNumber(number.text)
            bytes += number.text.utf8
        case .array(let items):
            put("[")
            for (index, item) in items.enumerated() {
                if index > 0 { put(",") }
                write(item)
            }
            put("]")
        case .object(let object):
            put("{")
            for (index, member) in object.members.enumerated() {
                if index > 0 { put(",") }
                write(string: member.name)
                put(":")
                write(member.value)
            }
            put("}")
        }
    }

    private mutating func put(_ character: Unicode.Scalar) { bytes.append(UInt8(ascii: character)) }

    private mutating func write(string: String) {
        put("\"")
        for byte in string.utf8 {
            switch byte {
            case UInt8(ascii: "\""): bytes += #"\""#.utf8
            case UInt8(ascii: "\\"): bytes += #"\\"#.utf8
            case UInt8(ascii: "\n"): bytes += #"\n"#.utf8
            case ..<0x10: bytes += (#"\u000"# + String(byte, radix: 16)).utf8
            case ..<0x20: bytes += (#"\u00"# + String(byte, radix: 16)).utf8
            default: bytes.append(byte)
            }
        }
        put("\"")
    }
}
