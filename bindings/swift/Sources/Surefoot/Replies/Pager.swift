internal import SurefootGlue

/// The items of a listing or a change feed, across its pages.
///
/// Nothing is fetched before it is needed, and each loop over a pager begins again. An item that
/// cannot be decoded is an error of kind `decode`, and asking the same iterator again goes past it.
public struct Pager<Item: JSONConvertible, Body: JSONConvertible>: AsyncSequence, Sendable {
    public struct Page: Sendable {
        public let items: [Item]
        /// Where the listing goes on after this page, for `startAt`. A change feed's checkpoint.
        public let cursor: String
        public let isLast: Bool
        /// The high water of a change feed's pass.
        public let release: String?
        public let response: RawResponse
        /// Why the item that follows `items` was not decoded. Callers never get such a page.
        fileprivate let misfit: MisfitError?

        /// The whole reply, with whatever it has beside the items.
        public var body: Body { get throws { try response.decode() } }

        init(_ page: CoreItem) {
            let info = JSON(record: page.info)
            (items, misfit) = Self.items(of: page)
            cursor = info["cursor"]?.string ?? ""
            isLast = info["last"] == true
            release = info["release"]?.string
            response = RawResponse(page.reply)
        }

        /// Decodes as far as the first item that fails or, in strict mode, has a misfit.
        private static func items(of page: CoreItem) -> (items: [Item], misfit: MisfitError?) {
            var (items, misfits) = ([Item](), [MisfitError]())
            var failure: MisfitError?
            var cleanCount = 0
            do {
                for parsed in try JSONParser.parseItems(page.data) {
                    var reader = _Reader()
                    items.append(try reader.read(parsed))
                    misfits += reader.misfits.map { $0.within(String(items.count - 1)) }
                    if misfits.isEmpty { cleanCount = items.count }
                }
            } catch {
                failure = (error as? MisfitError ?? .init("is unreadable")).within("\(items.count)")
            }
            do { try page.reply.report(misfits) } catch {
                return (Array(items[..<cleanCount]), misfits.first)
            }
            return (items, failure)
        }
    }

    public struct Pages: AsyncSequence, Sendable {
        /// After an error it can be asked again. After the end of a change feed's pass, asking
        /// again begins the next.
        public struct AsyncIterator: AsyncIteratorProtocol {
            fileprivate let sequence: Result<CoreSequence, any Error>

            /// Where to go on, for `startAt`. It is `nil` only if the call's arguments are unusable.
            public var cursor: String? { try? sequence.get().cursor() }

            public mutating func next() async throws -> Page? {
                let page = try await fetch()
                try rejectBadItem(of: page, delivered: false)
                return page
            }

            fileprivate func fetch() async throws -> Page? {
                let fetched = try await cancellable { try await sequence.get().next(cancel: $0) }
                guard let fetched else { return nil }
                RawResponse.keep(fetched.reply)
                return Page(fetched)
            }

            /// `delivered` says whether the caller has had the items before it.
            fileprivate func rejectBadItem(of page: Page?, delivered: Bool) throws {
                guard let page, let reason = page.misfit?.message(about: "the page") else { return }
                let index = Int32(clamping: page.items.count)
                throw callError(
                    try sequence.get().reject(index: index, delivered: delivered, reason: reason))
            }
        }

        fileprivate let call: _Call

        public func makeAsyncIterator() -> AsyncIterator {
            AsyncIterator(sequence: Result { try call.client.pages(call: call.core(nil)) })
        }
    }

    /// After an error it can be asked again.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let pages: Pages.AsyncIterator
        fileprivate var page: Page?
        fileprivate var left: ArraySlice<Item> = []
        fileprivate var pageStart: String?

        /// Where to go on, for `startAt`. A page that is only partly read is given again.
        public var cursor: String? {
            left.isEmpty && page?.misfit == nil ? pages.cursor : pageStart
        }

        public mutating func next() async throws -> Item? {
            while left.isEmpty {
                let finished = page.take()
                try pages.rejectBadItem(of: finished, delivered: true)
                pageStart = pages.cursor
                guard let fetched = try await pages.fetch() else { return nil }
                (page, left) = (fetched, fetched.items[...])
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
