import Foundation

/// Reads JSON text. Foundation's readers cannot give a number's digits, so they cannot be used.
struct JSONParser {
    /// Values are read by recursion, and a task's stack may be as small as 512 kB.
    static let maxDepth = 128

    /// A value, and what had to be changed in order to read it.
    struct Parsed {
        var json = JSON.null
        /// How many levels of lists and objects it has.
        var depth = 0
        /// Lists and objects past the deepest level were read as null.
        var isTooDeep = false
        /// Half of a surrogate pair, which no `String` can hold, was read as U+FFFD.
        var hasLoneSurrogate = false
    }

    private let bytes: UnsafeRawBufferPointer
    private var at = 0
    private var depth = 0
    private var current = Parsed()

    static func parse(_ data: Data) throws -> Parsed { try parse(data) { try $0.parsed() } }

    /// Parses a list, so that one item which had to be changed can be told from the others.
    static func parseItems(_ data: Data) throws -> [Parsed] {
        try parse(data) { try $0.list(until: "]") { try $0.parsed() } }
    }

    private static func parse<T>(_ data: Data, _ read: (inout Self) throws -> T) throws -> T {
        try data.withUnsafeBytes { bytes in
            var parser = Self(bytes: bytes)
            if bytes.starts(with: [0xEF, 0xBB, 0xBF]) { parser.at = 3 }
            parser.skipSpace()
            let value = try read(&parser)
            parser.skipSpace()
            guard parser.at == bytes.count else { throw parser.malformed }
            return value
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

    private mutating func parsed() throws -> Parsed {
        current = Parsed()
        current.json = try value()
        return current
    }

    private mutating func value() throws -> JSON {
        skipSpace()
        switch Unicode.Scalar(next) {
        case "\"": return .string(try string())
        case "{" where depth == Self.maxDepth, "[" where depth == Self.maxDepth:
            current.isTooDeep = true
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
        depth += 1
        current.depth = max(current.depth, depth)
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
        var string = try plainRun()
        while !take("\"") {
            guard take("\\") else { throw malformed }
            string.unicodeScalars.append(try escape())
            string += try plainRun()
        }
        return string
    }

    private mutating func plainRun() throws -> String {
        let start = at
        var bits: UInt8 = 0
        while next >= 0x20, next != UInt8(ascii: "\""), next != UInt8(ascii: "\\") {
            bits |= next
            at += 1
        }
        let run = text(from: start, to: at)
        // `String` replaces bytes that are not UTF-8, where this must refuse them.
        if bits >= 0x80, !run.utf8.elementsEqual(bytes[start..<at]) { throw malformed }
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
        current.hasLoneSurrogate = true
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
