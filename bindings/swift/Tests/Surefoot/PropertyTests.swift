// Seeded random input for each parser, judged by Foundation or the C library where they can.

import Foundation
import Surefoot
import Testing

@Suite struct PropertyTests {
    private let random = Random(seed: 0x5EED)

    @Test func jsonMeansWhatItDoesToFoundation() throws {
        for _ in 0..<500 {
            let value = JSON.array([random.json(depth: 4)])
            let text = random.spelling(of: value)
            #expect(try parse(text).description == value.description, "\(text)")
            let theirs = try JSONSerialization.jsonObject(with: value.toJSONData())
            #expect(value.matches(theirs), "\(value)")
            let rewritten = try JSONSerialization.data(withJSONObject: theirs)
            #expect(try JSON(fromJSONData: rewritten).matches(theirs), "\(value)")
        }
    }

    /// Foundation takes some text that is not JSON, so it cannot say what must be refused.
    @Test func damagedJSONIsRefusedOrElseIsJSONToFoundation() throws {
        var (read, refused) = (0, 0)
        for _ in 0..<2000 {
            var bytes = Array(random.spelling(of: random.json(depth: 2)).utf8)
            let at = random.int(0...bytes.count - 1)
            let byte = random.pick(Array(#"{}[]",:\-.0 tu"#.utf8) + [0, 0x0A, 0x80, 0xE2, 0xFF])
            bytes.replaceSubrange(at..<at + random.int(0...1), with: random.pick([[], [byte]]))
            let data = Data("[".utf8 + bytes + "]".utf8)
            guard let value = try? JSON(fromJSONData: data) else {
                refused += 1
                continue
            }
            read += 1
            #expect(try JSON(fromJSONData: value.toJSONData()) == value)
            // Foundation refuses half of a surrogate pair, and a number past its range.
            let text = String(decoding: data, as: UTF8.self)
            if text.range(of: #"\\u[dD]|[0-9][eE]"#, options: .regularExpression) == nil {
                let theirs = try? JSONSerialization.jsonObject(with: data)
                #expect(theirs.map(value.matches) == true, "\(text.debugDescription)")
            }
        }
        #expect(read > 200 && refused > 200)
    }

    @Test func anIntegerIsExactHoweverItIsSpelt() {
        for _ in 0..<2000 {
            let integer = random.int(.min ... .max) >> random.int(0...63)
            let (sign, digits) = (integer < 0 ? "-" : "", String(integer.magnitude))
            let zeros = String(repeating: "0", count: random.int(1...30))
            let scaled = "\(sign)0.\(zeros)\(digits)E+\(zeros.count + digits.count)"
            for number in ["\(integer).\(zeros)", scaled].map({ JSONNumber($0) }) {
                #expect(number.exactly(Int.self) == integer, "\(number)")
                #expect(number.exactly(Int32.self) == Int32(exactly: integer), "\(number)")
                #expect(Set([number, JSONNumber(integer)]).count == 1, "\(number)")
            }
            #expect(JSONNumber("\(integer).\(zeros)1").exactly(Int.self) == nil)
        }
    }

    @Test func aDoubleIsWrittenAndReadWithEveryBit() throws {
        for _ in 0..<2000 {
            let double = Double(bitPattern: UInt64(truncatingIfNeeded: random.int(.min ... .max)))
            guard double.isFinite else { continue }
            #expect(try Double(fromJSONData: double.toJSONData()) == double)
            #expect(strtod(double.toJSON().description, nil) == double)
        }
    }

    @Test func aDateAndTimeIsTheMomentThatTheCLibrarySays() {
        for _ in 0..<1000 {
            let (year, month) = (random.int(1900...9999), random.int(1...12))
            let (day, hour) = (random.int(1...31), random.int(0...23))
            let (minute, second) = (random.int(0...59), random.int(0...59))
            let offset = random.pick([0, random.int(-1439...1439)])
            let digits = (0..<random.int(0...15)).map { _ in String(random.int(0...9)) }.joined()
            let date = CalendarDate(year: year, month: month, day: day)
            let sign = offset < 0 ? "-" : "+"
            let zone = sign + String(format: "%02ld:%02ld", abs(offset) / 60, abs(offset) % 60)
            let text = [
                date.text, random.pick(["T", "t", " "]),
                String(format: "%02ld:%02ld:%02ld", hour, minute, second),
                digits.isEmpty ? "" : ".\(digits)",
                offset == 0 ? random.pick(["Z", "z", "+00:00", "-00:00"]) : zone,
            ].joined()

            var parts = tm()
            (parts.tm_year, parts.tm_mon) = (Int32(year - 1900), Int32(month - 1))
            (parts.tm_mday, parts.tm_hour) = (Int32(day), Int32(hour))
            (parts.tm_min, parts.tm_sec) = (Int32(minute), Int32(second))
            let seconds = Double(timegm(&parts) - offset * 60) + strtod("0.\(digits)", nil)
            // `timegm` moves a day that the month lacks into the next month.
            let exists = parts.tm_mday == day
            #expect((date.components != nil) == exists, "\(date)")
            let error = Timestamp(text: text).date.map { abs($0.timeIntervalSince1970 - seconds) }
            #expect(error.map { $0 < 0.001 } == (exists ? true : nil), "\(text)")

            let stray = text.index(text.startIndex, offsetBy: random.int(0...18))
            let wrong = text[stray].isNumber ? random.pick(["+", " ", "\u{663}"]) : "_"
            let damaged = text.replacingCharacters(in: stray...stray, with: wrong)
            #expect(Timestamp(text: damaged).date == nil, "\(damaged)")
        }
    }

    @Test func base64IsReadInEitherAlphabetPaddedOrNot() {
        for _ in 0..<1000 {
            let data = Data((0..<random.int(0...12)).map { _ in UInt8(random.int(0...255)) })
            let standard = data.base64EncodedString()
            let urlSafe = String(standard.map { $0 == "+" ? "-" : $0 == "/" ? "_" : $0 })
            var text = random.pick([standard, urlSafe])
            if random.int(0...1) == 0 { text.removeAll { $0 == "=" } }
            #expect(Base64Data(text: text).data == data, "\(text)")
            for damaged in ["*" + text, "=" + text, text + "===", "AAAA=" + text] {
                #expect(Base64Data(text: damaged).data == nil, "\(damaged)")
            }
        }
    }
}

extension JSON {
    /// Whether `JSONSerialization` has the same value. Its numbers may be a little out.
    fileprivate func matches(_ theirs: Any) -> Bool {
        switch (self, theirs) {
        case (.null, is NSNull): return true
        case (.bool(let ours), let theirs as Bool): return ours == theirs
        case (.string(let ours), let theirs as String): return ours.utf8.elementsEqual(theirs.utf8)
        case (.number(let ours), let theirs as NSNumber):
            let ours = strtod(ours.text, nil)
            return abs(ours - theirs.doubleValue) <= abs(ours) / 1e14
        case (.array(let ours), let theirs as [Any]):
            return ours.elementsEqual(theirs) { $0.matches($1) }
        case (.object(let ours), let theirs as [String: Any]):
            return Set(ours.map(\.name)) == Set(theirs.keys)
                && theirs.allSatisfy { ours[$0.key]?.matches($0.value) == true }
        default: return false
        }
    }
}

/// A xorshift generator, which gives the same values on every platform.
private final class Random {
    private var state: UInt64

    init(seed: UInt64) { state = seed }

    func int(_ range: ClosedRange<Int>) -> Int {
        state ^= state << 13
        state ^= state >> 7
        state ^= state << 17
        let (span, isAll) = UInt(bitPattern: range.upperBound &- range.lowerBound)
            .addingReportingOverflow(1)
        return range.lowerBound &+ Int(bitPattern: isAll ? UInt(state) : UInt(state) % span)
    }

    func pick<T>(_ items: [T]) -> T { items[int(0...items.count - 1)] }

    func string() -> String {
        let ranges = [0...0x1F, 0x20...0x7E, 0x20...0x7E, 0x80...0xD7FF, 0x10000...0x10FFFF]
        let scalars = (0..<int(0...6)).compactMap { _ in Unicode.Scalar(int(pick(ranges))) }
        return String(String.UnicodeScalarView(scalars))
    }

    func json(depth: Int) -> JSON {
        switch int(0...(depth == 0 ? 3 : 7)) {
        case 0: return pick([.null, true, false])
        case 1: return .string(string())
        case 2: return .number(JSONNumber(int(.min ... .max) >> int(0...63)))
        case 3: return .number(JSONNumber("\(int(-99...99)).\(int(0...999))e\(int(-20...20))"))
        case 4, 5: return .array((0..<int(0...4)).map { _ in json(depth: depth - 1) })
        default:
            let members = (0..<int(0...4)).map { ("\($0)" + string(), json(depth: depth - 1)) }
            return .object(JSONObject(members))
        }
    }

    /// JSON text, with white space and escapes at random.
    func spelling(of json: JSON) -> String {
        let text: String
        switch json {
        case .string(let string): text = "\"" + string.unicodeScalars.map(spelling).joined() + "\""
        case .array(let items): text = "[" + items.map(spelling).joined(separator: ",") + "]"
        case .object(let object):
            let members = object.map { spelling(of: .string($0)) + ":" + spelling(of: $1) }
            text = "{" + members.joined(separator: ",") + "}"
        default: text = json.description
        }
        return pick(["", "", " ", "\r\n"]) + text + pick(["", "", "\t"])
    }

    private func spelling(of scalar: Unicode.Scalar) -> String {
        if scalar >= " ", scalar != "\"", scalar != "\\", int(0...2) > 0 { return String(scalar) }
        return scalar.utf16.map { String(format: pick([#"\u%04x"#, #"\u%04X"#]), $0) }.joined()
    }
}
