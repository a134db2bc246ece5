import Awkward
import Foundation
import Testing

@Suite struct DepthTests {
    /// Each has 128 levels: of a union's models, of a union's lists, and of a union's maps.
    static let deepest = [
        (#"{"is":"x","and":"#, #"{"is":"x"}"#, "}"), (#"{"is":"x","or":"#, #"{"is":"x"}"#, "}"),
        ("[", "[]", "]"), (#"{"a":"#, "{}", "}"),
    ].map { String(repeating: $0, count: 127) + $1 + String(repeating: $2, count: 127) }

    /// Apple's platforms give a task 512 kB, and a quarter of that is left here for its callers.
    @Test(arguments: deepest) func theDeepestValueIsReadOnASmallStack(text: String) async {
        let written = await withCheckedContinuation { done in
            let thread = Thread {
                done.resume(returning: try? Filter(fromJSONData: Data(text.utf8)).toJSONData())
            }
            thread.stackSize = 384 << 10
            thread.start()
        }
        #expect(written?.count == text.utf8.count)
    }

    @Test(.timeLimit(.minutes(1))) func aUnionWithinItselfIsNotTriedExponentially() throws {
        let deep = (0..<100).reduce(["is": "x"] as JSON) { inner, _ in ["and": inner, "is": "x"] }
        var (filter, depth) = (Optional(try Filter(fromJSON: deep)), 0)
        while case .byText(let text) = filter { (filter, depth) = (text.and, depth + 1) }
        #expect(depth == 101)
    }
}
