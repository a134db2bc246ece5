import Awkward
import Foundation
import Testing

@Suite struct DepthTests {
    /// Apple's platforms give a task this much stack.
    @Test func theDeepestReplyIsReadWithin512Kilobytes() async throws {
        let text =
            String(repeating: #"{"is":"x","and":"#, count: 127) + #"{"is":"x"}"#
            + String(repeating: "}", count: 127)
        let written = await withCheckedContinuation { done in
            let thread = Thread {
                done.resume(returning: try? Filter(fromJSONData: Data(text.utf8)).toJSONData())
            }
            thread.stackSize = 512 << 10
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
