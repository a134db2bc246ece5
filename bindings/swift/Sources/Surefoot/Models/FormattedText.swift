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
        // Foundation's parser takes 30 February for 2 March, and ignores what follows the offset.
        let clock = "([01][0-9]|2[0-3]):?[0-5][0-9]"
        let shape = #"^.{10}[Tt]\#(clock):([0-5][0-9]|60)(\.[0-9]+)?([Zz]|[+-]\#(clock))\z"#
        guard text.range(of: shape, options: .regularExpression) != nil,
            CalendarDate(text: String(text.prefix(10))).components != nil
        else { return nil }
        // Foundation's parser wants to be told whether there is a fraction, and cuts it short.
        let tail = text.drop { $0 != "." }
        let fraction = tail.dropFirst().prefix(while: \.isNumber)
        let whole = text[..<tail.startIndex] + text[fraction.endIndex...]
        let date = try? Date(whole.uppercased(), strategy: .iso8601)
        return date.map { $0 + (Double("0.\(fraction)0") ?? 0) }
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
        let parts = text.split(separator: "-", omittingEmptySubsequences: false).map { Int($0) }
        guard text.utf8.count == 10, parts.count == 3, !parts.contains(nil) else { return nil }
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

    /// `nil` if the text is not base64.
    public var data: Data? { Data(base64Encoded: text) }
}
