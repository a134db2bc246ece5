package surefoot

import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.FlowCollector
import kotlinx.coroutines.flow.flow
import surefoot.ffi.CoreItem
import surefoot.ffi.CoreSequence

/** The items of a listing, across its pages. Each collection starts again, and fetches a page only when it needs it. */
class Pager<out Item, out Body> internal constructor(
    private val open: () -> CoreSequence,
    private val items: Codec<List<Item>>,
    private val body: Codec<Body>,
) : Flow<Item> {
    fun pages(): Flow<Page<Item, Body>> = flow {
        open().use { sequence ->
            do {
                val page = Page(awaitNative { sequence.next(null) } ?: break, items, body)
                emit(page)
            } while (!page.isLast)
        }
    }

    override suspend fun collect(collector: FlowCollector<Item>) {
        pages().collect { page ->
            // Nobody else has the page, and the garbage collector cannot see how much it holds.
            page.response.core.destroy()
            page.items.forEach { collector.emit(it) }
        }
    }
}

class Page<out Item, out Body> internal constructor(part: CoreItem, items: Codec<List<Item>>, body: Codec<Body>) {
    private val record = Record(part.info)
    val items: List<Item> = part.reply.decode(part.data, items)
    val response: Response = Response(part.reply)

    /** The whole reply, with whatever it has beside its items. */
    val value: Body by lazy { response.decode(body) }
    val isLast: Boolean get() = record.flag("last")

    /** Text to store, with which `Options(startAt = …)` goes on after this page. For a change feed, its checkpoint. */
    val cursor: String get() = record.text("cursor").orEmpty()

    /** The release that a change feed's page belongs to. */
    val release: String? get() = record.text("release")
}
