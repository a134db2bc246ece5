import Foundation

// Decoding is recursive, and a task's stack may be as small as 512 kB. In a debug build, 128 levels
// of a union within itself take about 700 kB. So the rare deep value gets a thread of its own.
extension _Reader {
    /// The most levels that are decoded on the caller's stack.
    static let shallowDepth = 32

    mutating func read<T: JSONConvertible>(_ json: JSON, isDeep: Bool) throws -> T {
        guard isDeep else { return try T._read(json, &self) }
        let (reader, done) = (Locked(self), DispatchSemaphore(value: 0))
        let result = Locked<Result<T, any Error>>(.failure(MisfitError("was not read")))
        let thread = Thread {
            let value = Result { try reader.with { try T._read(json, &$0) } }
            result.with { $0 = value }
            done.signal()
        }
        thread.stackSize = 8 << 20
        thread.start()
        done.wait()
        self = reader.with { $0 }
        return try result.with { $0 }.get()
    }
}

extension JSON {
    func isDeeper(than levels: Int) -> Bool {
        guard let children = array ?? object?.map(\.value) else { return false }
        return levels == 0 || children.contains { $0.isDeeper(than: levels - 1) }
    }
}
