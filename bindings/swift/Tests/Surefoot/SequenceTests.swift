import Conformance
import Foundation
import Testing

@Suite struct SequenceTests {
    let mock = MockServer()
    let events = Recorded<ClientEvent>()

    func client() throws -> Client {
        let settings = ClientSettings(mock: mock, onEvent: events.add)
        return try Client(baseURL: "http://127.0.0.1:9", token: "t", settings: settings)
    }

    @Test func anIteratorsCursorPassesABadItemOnlyWhenItIsReadOn() async throws {
        let page: JSON = ["data": [["id": "t1", "count": "x"], ["name": "bad"], ["id": "t3"]]]
        try mock.on("GET", "/things", .json(page))
        let things = try client().things
        var items = things.list().makeAsyncIterator()
        let start = items.cursor
        #expect(try await items.next()?.id == "t1" && items.cursor == start)

        let error = try await thrown(APIError.self) { try await items.next() }
        #expect(error.description.contains("`/1/id` is missing"))
        #expect(items.cursor != nil && items.cursor == error.cursorBefore)
        #expect(try await items.next()?.id == "t3")
        #expect(mock.requests.filter { $0.path == "/things" }.count == 1)
        #expect(events.all.compactMap { $0.details["path"] } == ["/0/count"])
    }

    @Test func anItemThatIsTooDeepCostsNoOther() async throws {
        let deep = String(repeating: "[", count: 200) + String(repeating: "]", count: 200)
        let page = #"{"data":[{"id":"t1"},{"id":"t2","a":\#(deep)},{"id":"t3"}]}"#
        try mock.on("GET", "/things", .text(page))
        var items = try client().things.list().makeAsyncIterator()
        #expect(try await items.next()?.id == "t1")
        let error = try await thrown(APIError.self) { try await items.next() }
        #expect(error.kind == .decode && error.description.contains("128 levels"))
        #expect(try await items.next()?.id == "t3")
    }
}
