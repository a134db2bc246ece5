import Foundation
import Shapes
import Testing

private let everything = """
    {"day":"2030-01-31","moment":"2030-01-31T09:30:00.123456789+01:00","bytes":"AQI=",\
    "big":123456789012345678901234,"exact":0.10000000000000000000001,"ratio":0.5,"level":-1,\
    "limit":"unlimited","tree":["a",["b",[]]],"counts":{"total":3,"red":1},"any":{"a":[null]},\
    "labels":{"a":"b"},"grid":[[1,null]],"maybe":null,"version":2,"new":1.000000000000000000001}
    """

@Suite struct ModelTests {
    let mock = MockServer()
    let events = Recorded<ClientEvent>()

    func client(strict: Bool = false) throws -> Client {
        let settings = ClientSettings(mock: mock, onEvent: events.add)
        return try Client(token: "t", options: .init(strict: strict), settings: settings)
    }

    var misfits: [JSON?] { events.all.filter { $0.type == "misfit" }.map { $0.details["path"] } }

    @Test func everyKindOfTypeIsReadAndSentBackUnchanged() async throws {
        try mock.on("PUT", "/everything", .text(everything))
        let all = try await client().everything.set(body: parse(everything, as: Everything.self))

        #expect(mock.requests.map(\.text) == [everything] && misfits == [])
        #expect(all.big == "123456789012345678901234" && all.level.rawValue == -1)
        #expect(all.limit == .unlimited && all.tree == .list(["a", .list(["b", .list([])])]))
        #expect(all.counts.additionalProperties == ["red": 1] && all.grid == [[1, nil]])
        #expect(all.extraFields == ["new": .number("1.000000000000000000001")])
        #expect(try JSONDecoder().decode(Everything.self, from: JSONEncoder().encode(all)) == all)
    }

    @Test func aNumberThatADoubleRoundsIsReportedAndKept() async throws {
        let precise = everything.replacingOccurrences(of: ":0.5,", with: ":0.50000000000000000001,")
        try mock.on("PUT", "/everything", .text(precise))
        var all = try await client().everything.set(body: parse(everything, as: Everything.self))

        #expect(all.ratio == 0.5 && misfits == ["/ratio"])
        #expect(try all.toJSON() == parse(precise))
        all.ratio = 0.25
        #expect(all.toJSON()["ratio"] == 0.25 && all.extraFields["ratio"] == nil)
    }

    @Test func unknownMembersAndVariantsAreKept() throws {
        let cat: JSON = ["kind": "cat", "name": "Tom", "size": "huge", "friend": ["kind": "owl"]]
        guard case .cat(let read) = try Pet(fromJSON: cat) else { throw TestError() }
        #expect(read.size == .unrecognised("huge") && read.friend == .unrecognised(["kind": "owl"]))
        #expect(read.toJSON() == cat)
        #expect(
            try JSONDecoder().decode([Size].self, from: Data(#"["small","huge"]"#.utf8)) == [
                .small, .unrecognised("huge"),
            ])
    }

    @Test func absentNullAndAValueAreThreeThings() async throws {
        try mock.on("PATCH", "/pets/1", .text("", status: 204))
        for name: Maybe<String> in [.absent, .null, "Tom"] {
            #expect(try await client().pets.update(id: 1, name: name) == nil)
            #expect(try Update(fromJSON: Update(name: name).toJSON()).name == name)
        }
        #expect(mock.requests.map(\.text) == ["", #"{"name":null}"#, #"{"name":"Tom"}"#])
    }

    @Test func anOptionalFieldThatDoesNotFitIsAbsentButKept() async throws {
        let cat: JSON = ["kind": "cat", "name": "Tom", "lives": "nine", "size": .null]
        try mock.on("GET", "/pets/1", .json(cat))
        guard case .cat(let read) = try await client().pets.get(id: 1) else { throw TestError() }
        #expect(read.lives == nil && read.extraFields["lives"] == "nine" && read.toJSON() == cat)
        #expect(misfits == ["/lives", "/size"])

        let error = try await thrown(APIError.self) {
            try await client(strict: true).pets.get(id: 1)
        }
        #expect(error.kind == .decode)
    }

    @Test func aMissingRequiredFieldIsAnErrorWithItsPathAndOutcome() async throws {
        let broken = everything.replacingOccurrences(of: "[[1,null]]", with: "[[1,1e30]]")
        try mock.on("PUT", "/everything", .text(broken), .text("{}"), .text("<p>"))
        for problem in ["`/grid/0/1` is not a whole number", "`/day` is missing", "is not JSON"] {
            let error = try await thrown(APIError.self) {
                try await client().everything.set(body: parse(everything, as: Everything.self))
            }
            #expect(error.kind == .decode && error.outcome == .applied && !error.body.isEmpty)
            #expect(error.description.contains(problem))
        }
    }

    @Test func aCopyIsChangedAlone() {
        let mother = Dog(name: "Bess")
        var pup = mother
        pup.name = "Rex"
        pup.mother = mother
        pup.extraFields["tail"] = true
        #expect(mother.toJSON() == ["name": "Bess", "kind": "dog"])
        #expect(pup.mother == mother && Set([mother, pup, Dog(name: "Bess")]).count == 2)
        #expect(MemoryLayout<Everything>.size == MemoryLayout<Int>.size)
    }

    @Test func aPasswordIsNotPrinted() {
        let login = Login(user: "ann", password: "s3cret")
        var printed = "\(login) \([login]) \(String(reflecting: Optional(login)))"
        dump(login, to: &printed)
        #expect(printed.hasPrefix(#"Login(user: "ann", password: "<redacted>")"#))
        #expect(!printed.contains("s3cret"))
    }

    @Test func argumentsReachTheServerInTheirStyles() async throws {
        try mock.on("GET", "/pets/7", .json(["kind": "dog", "name": "Rex"]))
        try mock.on("POST", "/login", .text("hello"))
        try mock.on("POST", "/pets/photos", .text("", status: 204))
        let client = try client()
        _ = try await client.pets.get(
            id: 7, fields: ["a", "b"], sizes: [.small], weight: 2, tags: ["k": "v"],
            limit: .unlimited)
        #expect(try await client.login(user: "a b", password: "&") == "hello")
        let photos = ["one", "two"].map { UploadSource.data(Data($0.utf8), name: "\($0).png") }
        try await client.pets.photos.add(body: Photos(files: photos, caption: "Rex"))

        let (get, login, upload) = (mock.requests[0], mock.requests[1], mock.requests[2])
        #expect(
            get.query.removingPercentEncoding
                == "fields=a,b&sizes=small&weight=2&tags[k]=v&limit=unlimited")
        #expect(get.headers["x-beta"] == "pets=v2" && get.headers["x-key"] == "t")
        #expect(login.text.replacingOccurrences(of: "%20", with: "+") == "user=a+b&password=%26")
        for part in [#"filename="one.png""#, "\r\n\r\ntwo\r\n", "\r\n\r\nRex\r\n"] {
            #expect(upload.text.contains(part))
        }
        #expect(!upload.text.contains("<upload"))
    }

    @Test func anArgumentThatJSONCannotHoldIsRefusedUnsent() async throws {
        let error = try await thrown(APIError.self) {
            try await client().pets.get(id: 1, weight: .nan)
        }
        #expect(error.kind == .invalidInput && mock.requests.isEmpty)
    }
}
