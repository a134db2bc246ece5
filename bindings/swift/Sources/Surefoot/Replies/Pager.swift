internal import SurefootGlue

/// The items of a listing or a change feed, across its pages.
///
/// Nothing is fetched before it is needed, and each loop over a pager begins again.
public struct Pager<Item: JSONConvertible, Body: JSONConvertible>: AsyncSequence, Sendable {
    public struct Page: Sendable {
        public let items: [Item]
        /// Where the listing goes on after this page, for `startAt`. A change feed's checkpoint.
        public let cursor: String
        public let isLast: Bool
        /// The high water of a change feed's pass.
        public let release: String?
        public let response: RawResponse

        /// The whole reply, with whatever it has beside the items.
        public var body: Body { get throws { try response.decode() } }

        init(_ page: CoreItem) throws {
            let info = JSON(record: page.info)
            items = try page.decode()
            cursor = info["cursor"]?.string ?? ""
            isLast = info["last"] == true
            release = info["release"]?.string
            response = RawResponse(page.reply)
        }
    }

    public struct Pages: AsyncSequence, Sendable {
        /// After an error it can be asked again. After the end of a change feed's pass, asking
        /// again begins the next.
        public struct AsyncIterator: AsyncIteratorProtocol {
            fileprivate let sequence: Result<CoreSequence, any Error>
            /// A page that failed to decode stays here, so that asking again cannot skip it.
            private var fetched: CoreItem?
            /// Where to go on, for `startAt`. It is `nil` only if the call's arguments are unusable.
            public private(set) var cursor: String?

            fileprivate init(_ call: _Call) {
                sequence = Result { try call.client.pages(call: call.core(nil)) }
                cursor = try? sequence.get().cursor()
            }

            public mutating func next() async throws -> Page? {
                if fetched == nil {
                    fetched = try await cancellable { [sequence] in
                        try await sequence.get().next(cancel: $0)
                    }
                }
                guard let item = fetched else { return nil }
                RawResponse.keep(item.reply)
                let page = try Page(item)
                (fetched, cursor) = (nil, page.cursor)
                return page
            }
        }

        fileprivate let call: _Call

        public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(call) }
    }

    /// After an error it can be asked again.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate var pages: Pages.AsyncIterator
        fileprivate var left: ArraySlice<Item> = []
        fileprivate var pageStart: String?

        /// Where to go on, for `startAt`. A page that is only partly read is given again.
        public var cursor: String? { left.isEmpty ? pages.cursor : pageStart }

        public mutating func next() async throws -> Item? {
            while left.isEmpty {
                pageStart = pages.cursor
                guard let page = try await pages.next() else { return nil }
                left = page.items[...]
            }
            return left.removeFirst()
        }
    }

    /// The listing a page at a time, empty pages included.
    public let pages: Pages

    init(call: _Call) { pages = Pages(call: call) }

    public func makeAsyncIterator() -> AsyncIterator {
        AsyncIterator(pages: pages.makeAsyncIterator())
    }

    /// One page. It is `nil` only when `startAt` is the cursor of the last.
    public func firstPage() async throws -> Page? {
        var iterator = pages.makeAsyncIterator()
        return try await iterator.next()
    }
}
