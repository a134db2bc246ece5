import Foundation

/// A number of any size or precision, held as its JSON text.
///
/// Write one as `"19.99"`, since a floating-point literal would pass through a `Double`. A call
/// refuses text that is not a number.
public struct JSONNumber: Sendable, CustomStringConvertible {
    public let text: String

    public init(_ text: String) { self.text = text }
    public init(_ value: some BinaryInteger) { text = String(value) }
    public init(_ value: Decimal) { text = value.description }

    public init(_ value: Double) {
        let shortest = value.description
        text = shortest.hasSuffix(".0") ? String(shortest.dropLast(2)) : shortest
    }

    public var description: String { text }

    /// The nearest `Double`, if the number is within their range.
    public var nearestDouble: Double? { Double(text).flatMap { $0.isFinite ? $0 : nil } }

    /// The number as a `Decimal`, unless that would change it.
    public var decimal: Decimal? { Decimal(string: text).flatMap { Self($0) == self ? $0 : nil } }

    /// The number as an integer, unless that would change it.
    public func exactly<T: FixedWidthInteger>(_ type: T.Type = T.self) -> T? {
        if let plain = T(text) { return plain }
        guard let value = Canonical(text), (0...40).contains(value.exponent) else { return nil }
        let digits = value.digits + repeatElement(UInt8(ascii: "0"), count: value.exponent)
        return T((value.isNegative ? "-0" : "0") + String(decoding: digits, as: UTF8.self))
    }

    var isWhole: Bool { Canonical(text).map { $0.exponent >= 0 } ?? false }

    var significantDigits: Int { Canonical(text)?.digits.count ?? 0 }

    /// Whether writing `double` gives this number again.
    func roundTrips(as double: Double) -> Bool {
        (text.utf8.count <= 15 && double.isNormal) || Self(double) == self
    }
}

extension JSONNumber: ExpressibleByIntegerLiteral, ExpressibleByStringLiteral {
    public init(integerLiteral value: Int) { self.init(value) }
    public init(stringLiteral text: String) { self.text = text }
}

/// Numbers are equal by value: `1.50` is `15e-1`.
extension JSONNumber: Hashable {
    public static func == (one: Self, other: Self) -> Bool {
        one.text == other.text || Canonical(one.text).map { $0 == Canonical(other.text) } ?? false
    }

    public func hash(into hasher: inout Hasher) { hasher.combine(Canonical(text)) }
}

/// `digits` times ten to the `exponent`, with no zero at either end of the digits.
private struct Canonical: Hashable {
    var isNegative = false
    var digits: [UInt8] = []
    var exponent = 0

    init?(_ text: String) {
        guard JSONParser.isNumber(text) else { return nil }
        let parts = text.utf8.split { $0 | 0x20 == UInt8(ascii: "e") }
        guard let power = parts.count == 1 ? 0 : Int32(Substring(parts[1])) else { return nil }
        let fraction = parts[0].drop { $0 != UInt8(ascii: ".") }.dropFirst().count
        let all = parts[0].filter { $0 >= UInt8(ascii: "0") }.drop { $0 == UInt8(ascii: "0") }
        guard let last = all.lastIndex(where: { $0 != UInt8(ascii: "0") }) else { return }
        isNegative = text.hasPrefix("-")
        digits = Array(all[...last])
        exponent = Int(power) - fraction + (all.count - digits.count)
    }
}
