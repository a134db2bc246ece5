import Foundation

/// Reads JSON text. Foundation's readers cannot give a number's digits, so they cannot be used.
struct JSONParser {
    /// Values are read by recursion, and a task's stack may be as small as 512 kB.
    private static let deepest = 128

    private let bytes: UnsafeRawBufferPointer
    private var clips = false
    private var at = 0
    private var depth = 0
    private var repaired = false
    private var isDeep = false

    /// With `clipping`, what is too deep is read as null. `repaired` says that something which no
    /// `String` can hold, such as half of a surrogate pair, became U+FFFD.
    static func parse(_ data: Data, clipping: Bool = false) throws
        -> (json: JSON, repaired: Bool, isDeep: Bool)
    {
        try data.withUnsafeBytes { bytes in
            var parser = Self(bytes: bytes, clips: clipping)
            if bytes.starts(with: [0xEF, 0xBB, 0xBF]) { parser.at = 3 }
            let json = try parser.value()
            parser.skipSpace()
            guard parser.at == bytes.count else { throw parser.malformed }
            return (json, parser.repaired, parser.isDeep)
        }
    }

    static func isNumber(_ text: String) -> Bool {
        var text = text
        return text.withUTF8 { bytes in
            var parser = Self(bytes: UnsafeRawBufferPointer(bytes))
            return parser.skipNumber() && parser.at == bytes.count
        }
    }

    /// Zero at the end, which is valid nowhere.
    private var next: UInt8 { at < bytes.count ? bytes[at] : 0 }

    private var malformed: MisfitError {
        MisfitError(bytes.isEmpty ? "is empty" : "is not JSON at byte \(at)")
    }

    private mutating func take(_ character: Unicode.Scalar) -> Bool {
        guard next == UInt8(ascii: character) else { return false }
        at += 1
        return true
    }

    private mutating func skipSpace() {
        while next == 0x20 || next == 0x0A || next == 0x0D || next == 0x09 { at += 1 }
    }

    private func text(from start: Int, to end: Int) -> String {
        String(decoding: UnsafeRawBufferPointer(rebasing: bytes[start..<end]), as: UTF8.self)
    }

    private mutating func value() throws -> JSON {
        skipSpace()
        switch Unicode.Scalar(next) {
        case "\"": return .string(try string())
        case "{" where clips && depth == Self.deepest, "[" where clips && depth == Self.deepest:
            try skipNested()
            return .null
        case "{": return .object(JSONObject(members: try list(until: "}") { try $0.member() }))
        case "[": return .array(try list(until: "]") { try $0.value() })
        case "t": return try word("true", .bool(true))
        case "f": return try word("false", .bool(false))
        case "n": return try word("null", .null)
        default:
            let start = at
            guard skipNumber() else { throw malformed }
            return .number(JSONNumber(text(from: start, to: at)))
        }
    }

    private mutating func word(_ word: String, _ value: JSON) throws -> JSON {
        guard bytes[at...].starts(with: word.utf8) else { throw malformed }
        at += word.utf8.count
        return value
    }

    private mutating func list<T>(until end: Unicode.Scalar, _ item: (inout Self) throws -> T)
        throws -> [T]
    {
        guard depth < Self.deepest else { throw MisfitError("has over \(Self.deepest) levels") }
        depth += 1
        if depth > _Reader.shallow { isDeep = true }
        defer { depth -= 1 }
        at += 1
        skipSpace()
        if take(end) { return [] }
        var items: [T] = []
        items.reserveCapacity(8)
        repeat {
            items.append(try item(&self))
            skipSpace()
        } while take(",")
        guard take(end) else { throw malformed }
        return items
    }

    private mutating func skipNested() throws {
        var open = 0
        repeat {
            switch Unicode.Scalar(next) {
            case "\"": _ = try string()
            case "{", "[": (open, at) = (open + 1, at + 1)
            case "}", "]": (open, at) = (open - 1, at + 1)
            case "\0": throw malformed
            default: at += 1
            }
        } while open > 0
    }

    private mutating func member() throws -> JSONObject.Element {
        skipSpace()
        let name = try string()
        skipSpace()
        guard take(":") else { throw malformed }
        return (name, try value())
    }

    private mutating func skipNumber() -> Bool {
        _ = take("-")
        guard take("0") || skipDigits() else { return false }
        if take("."), !skipDigits() { return false }
        guard take("e") || take("E") else { return true }
        _ = take("+") || take("-")
        return skipDigits()
    }

    private mutating func skipDigits() -> Bool {
        let start = at
        while next &- UInt8(ascii: "0") < 10 { at += 1 }
        return at > start
    }

    private mutating func string() throws -> String {
        guard take("\"") else { throw malformed }
        var string = plainRun()
        while !take("\"") {
            guard take("\\") else { throw malformed }
            string.unicodeScalars.append(try escape())
            string += plainRun()
        }
        return string
    }

    private mutating func plainRun() -> String {
        let start = at
        var bits: UInt8 = 0
        while next >= 0x20, next != UInt8(ascii: "\""), next != UInt8(ascii: "\\") {
            bits |= next
            at += 1
        }
        let run = text(from: start, to: at)
        if bits >= 0x80, !run.utf8.elementsEqual(bytes[start..<at]) { repaired = true }
        return run
    }

    private mutating func escape() throws -> Unicode.Scalar {
        let letter = Unicode.Scalar(next)
        at += 1
        switch letter {
        case "\"", "\\", "/": return letter
        case "b": return "\u{8}"
        case "f": return "\u{c}"
        case "n": return "\n"
        case "r": return "\r"
        case "t": return "\t"
        case "u": break
        default: throw malformed
        }
        var code = try codeUnit()
        var ahead = self
        if 0xD800..<0xDC00 ~= code, ahead.take("\\"), ahead.take("u"),
            let low = try? ahead.codeUnit(), 0xDC00..<0xE000 ~= low
        {
            code = 0x10000 + (code - 0xD800) << 10 + (low - 0xDC00)
            at = ahead.at
        }
        if let scalar = Unicode.Scalar(code) { return scalar }
        repaired = true
        return "\u{fffd}"
    }

    private mutating func codeUnit() throws -> UInt32 {
        var code: UInt32 = 0
        for _ in 0..<4 {
            guard let digit = Character(Unicode.Scalar(next)).hexDigitValue else { throw malformed }
            code = code << 4 | UInt32(digit)
            at += 1
        }
        return code
    }
}
