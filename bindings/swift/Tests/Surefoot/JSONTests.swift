import Foundation
import Surefoot
import Testing

func parse<T: JSONConvertible>(_ text: String, as type: T.Type = JSON.self) throws -> T {
    try T(fromJSONData: Data(text.utf8))
}

@Suite struct JSONTests {
    @Test func textComesBackAsItWas() throws {
        let text =
            #"{"z":[1.50,-0,1E+400,123456789012345678901234567890],"a":"\"\\\n\u0001é😀","":{}}"#
        #expect(try parse(text).description == text)
        #expect(try parse("\u{feff} [\t\"\\ud83d\\ude00\\/\"\r\n] ") == ["😀/"])
        #expect(try parse(#""\ud83dx\ud83d\u0041""#) == "\u{fffd}x\u{fffd}A")
    }

    @Test(arguments: [
        "", "01", "1.", "-", "1e", "+1", "[1,]", "{\"a\"}", "{a:1}", "\"a", "\"\\", "\"\\x\"",
        "\"\\u12", "\"\n\"", "tru", "1 1", "[",
    ])
    func whatIsNotJSONIsRefused(text: String) {
        #expect(throws: MisfitError.self) { try parse(text) }
    }

    @Test func endlessNestingIsRefusedBeforeTheStackEnds() {
        #expect(throws: MisfitError.self) { try parse(String(repeating: "[", count: 100_000)) }
    }

    @Test func numbersAreEqualByValueAndConvertOnlyExactly() {
        #expect(Set<JSONNumber>(["1.50", "15e-1", "0.0150E2"]).count == 1)
        #expect(JSONNumber("-0.0") == 0 && JSONNumber("9007199254740993") != "9007199254740992")
        let integers = [
            "1.0", "12e2", "-9223372036854775808", "9223372036854775808", "1.5", "1e999999999",
        ]
        #expect(
            integers.map { JSONNumber($0).exactly(Int.self) } == [1, 1200, .min, nil, nil, nil])
        #expect(JSONNumber("19.99").decimal == Decimal(string: "19.99"))
        #expect(JSONNumber("1.\(String(repeating: "3", count: 50))").decimal == nil)
    }

    @Test func aNumberThatJSONLacksIsNotWritten() {
        for number in [JSONNumber(Double.nan), JSONNumber(-Double.infinity), #"1,"admin":true"#] {
            #expect(throws: MisfitError.self) { try number.toJSONData() }
        }
    }

    @Test func aDictionaryIsWrittenInOneOrder() {
        let letters = "abcdefghijklmnop".map(String.init)
        let written = Dictionary(uniqueKeysWithValues: letters.map { ($0, 1) }).toJSON()
        #expect(written.object?.map(\.name) == letters)
    }

    @Test func foundationsCodersKeepANumberOrRefuseIt() throws {
        let exact =
            "[9007199254740993,18446744073709551615,0.10000000000000000000001,0.1,true,\"1\",null]"
        let decoded = try JSONDecoder().decode(JSON.self, from: Data(exact.utf8))
        #expect(try decoded == parse(exact))
        #expect(try JSON(fromJSONData: JSONEncoder().encode(decoded)) == decoded)

        let long = "[0.\(String(repeating: "3", count: 60))]"
        #expect(throws: DecodingError.self) {
            try JSONDecoder().decode(JSON.self, from: Data(long.utf8))
        }
        #expect(throws: EncodingError.self) { try JSONEncoder().encode(parse(long)) }
    }

    @Test func aNumberPastADecimalsRangeIsNotOne() {
        let zeros = String(repeating: "0", count: 400)
        for text in ["1e999", "1e-999", "1e99999999999999999999", "1" + zeros, "0.\(zeros)1"] {
            #expect(JSONNumber(text).decimal == nil)
        }
    }

    @Test(arguments: [
        "2030-02-30T00:00:00Z", "2030-13-01T00:00:00Z", "2030-01-31T25:00:00Z",
        "2030-01-31T00:00:00Zebra", "2030-01-31T00:00:00+99:00", "9999999999-01-01T00:00:00Z",
        "2030-01-31T9999999999:00:00Z",
    ])
    func anImpossibleTimeIsNotTakenForAnother(text: String) {
        #expect(Timestamp(text: text).date == nil)
    }

    @Test func aHugeYearIsNotADate() {
        #expect(CalendarDate(text: "\(Int.max)-01-01").components == nil)
        #expect(CalendarDate(text: "2030-\(Int.max)-\(Int.max)").components == nil)
    }

    @Test func timesAreParsedOnRequest() {
        let moment = Date(timeIntervalSince1970: 1_896_078_600.5)
        #expect(Timestamp(text: "2030-01-31T09:30:00.500000000+01:00").date == moment)
        #expect(Timestamp(text: "2030-01-31t08:30:00z").date == moment - 0.5)
        #expect(Timestamp(moment).text == "2030-01-31T08:30:00.500Z")
        #expect(Timestamp(moment + 0.4999).text == "2030-01-31T08:30:01Z")
        #expect(Timestamp(text: "2030-01-31T09:30:00").date == nil)
        #expect(CalendarDate(year: 2030, month: 1, day: 2).components?.day == 2)
        #expect(CalendarDate(text: "2030-02-30").components == nil)
        #expect(Base64Data(text: "AQI=").data == Data([1, 2]))
    }
}
