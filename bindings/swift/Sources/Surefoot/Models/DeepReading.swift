import Foundation

// A task's stack may be as small as 512 kB, and each level of a union within itself takes several
// kilobytes of it in a debug build. So the rare deep value is read on a thread of its own.
extension _Reader {
    /// The most levels that are read on the caller's stack.
    static let shallow = 24

    mutating func read<T: JSONConvertible>(_ json: JSON, isDeep: Bool) throws -> T {
        guard isDeep else { return try T._read(json, &self) }
        let (shared, done) = (Locked(self), DispatchSemaphore(value: 0))
        let result = Locked<Result<T, any Error>>(.failure(MisfitError("was not read")))
        let thread = Thread {
            let value = Result { try shared.with { try T._read(json, &$0) } }
            result.with { $0 = value }
            done.signal()
        }
        thread.stackSize = 8 << 20
        thread.start()
        done.wait()
        self = shared.with { $0 }
        return try result.with { $0 }.get()
    }
}

extension JSON {
    func isDeeper(than levels: Int) -> Bool {
        switch self {
        case .array(let items):
            levels == 0 || items.contains { $0.isDeeper(than: levels - 1) }
        case .object(let object):
            levels == 0 || object.members.contains { $0.value.isDeeper(than: levels - 1) }
        default:
            false
        }
    }
}
