import Foundation

/// A string with a format. It holds the server's own text, and parses it on request.
public protocol FormattedText: JSONConvertible, Codable, Hashable, ExpressibleByStringLiteral,
    CustomStringConvertible
{
    var text: String { get }
    init(text: String)
}

extension FormattedText {
    public init(stringLiteral text: String) { self.init(text: text) }
    public init(from decoder: any Decoder) throws { self.init(text: try String(from: decoder)) }
    public func encode(to encoder: any Encoder) throws { try text.encode(to: encoder) }
    public var description: String { text }
    public var _json: JSON? { .string(text) }

    public static func _read(_ json: JSON, _ reader: inout _Reader) throws -> Self {
        Self(text: try String._read(json, &reader))
    }
}

/// An RFC 3339 date and time. Its offset and all its digits are sent back as they came.
public struct Timestamp: FormattedText {
    public let text: String

    public init(text: String) { self.text = text }

    /// In UTC, to the nearest millisecond.
    public init(_ date: Date) {
        let millis = (date.timeIntervalSince1970 * 1000).rounded()
        let seconds = (millis / 1000).rounded(.down)
        let whole = Date(timeIntervalSince1970: seconds).formatted(.iso8601)
        let rest = millis - seconds * 1000
        text = rest == 0 ? whole : whole.dropLast() + String(format: ".%03.0fZ", rest)
    }

    /// `nil` if the text is not a date and time with an offset.
    public var date: Date? {
        // Foundation's parser takes 30 February, ignores trailing text and refuses large offsets.
        let (hour, minute) = ("([01][0-9]|2[0-3])", "[0-5][0-9]")
        let clock = #"\#(hour):\#(minute):(\#(minute)|60)(\.[0-9]+)?"#
        guard text.matches("[0-9-]{10}[Tt ]\(clock)([Zz]|[+-]\(hour):?\(minute))"),
            var day = CalendarDate(text: String(text.prefix(10))).components
        else { return nil }
        day.timeZone = .gmt
        let time = text.dropFirst(11).prefix { !"Zz+-".contains($0) }
        let seconds = time.split(separator: ":").reduce(0.0) { $0 * 60 + (Double($1) ?? 0) }
        // `-01:30` gives -130.
        let offset = Int(text[time.endIndex...].filter { $0 != ":" }) ?? 0
        let shift = Double(offset / 100 * 3600 + offset % 100 * 60)
        return day.date?.addingTimeInterval(seconds - shift)
    }
}

/// An RFC 3339 date, such as `2030-01-31`, which belongs to no time zone.
public struct CalendarDate: FormattedText {
    public let text: String

    public init(text: String) { self.text = text }

    public init(year: Int, month: Int, day: Int) {
        text = String(format: "%04ld-%02ld-%02ld", year, month, day)
    }

    /// The Gregorian year, month and day, or `nil` if the text is not a date.
    public var components: DateComponents? {
        guard text.matches("[0-9]{4}-[0-9]{2}-[0-9]{2}") else { return nil }
        let parts = text.split(separator: "-").map { Int($0) }
        let calendar = Calendar(identifier: .gregorian)
        let day = DateComponents(calendar: calendar, year: parts[0], month: parts[1], day: parts[2])
        return day.isValidDate ? day : nil
    }
}

/// Bytes in base64.
public struct Base64Data: FormattedText {
    public let text: String

    public init(text: String) { self.text = text }
    public init(_ data: Data) { text = data.base64EncodedString() }

    /// `nil` if the text is not base64. Either alphabet will do, with or without padding.
    public var data: Data? {
        var bytes = Array(text.utf8)
        if bytes.count % 4 == 0 {
            for _ in 0..<2 where bytes.last == UInt8(ascii: "=") { bytes.removeLast() }
        }
        // Foundation takes some misplaced padding, and drops what follows it.
        guard bytes.count % 4 != 1, !bytes.contains(UInt8(ascii: "=")) else { return nil }
        for index in bytes.indices {
            if bytes[index] == UInt8(ascii: "-") { bytes[index] = UInt8(ascii: "+") }
            if bytes[index] == UInt8(ascii: "_") { bytes[index] = UInt8(ascii: "/") }
        }
        while bytes.count % 4 != 0 { bytes.append(UInt8(ascii: "=")) }
        return Data(base64Encoded: Data(bytes))
    }
}

extension String {
    /// Whether the whole string matches a regular expression.
    fileprivate func matches(_ pattern: String) -> Bool {
        range(of: #"\A\#(pattern)\z"#, options: .regularExpression) != nil
    }
}
