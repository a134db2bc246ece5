package surefoot

import surefoot.ffi.CoreBatch
import surefoot.ffi.CoreBatchItem
import surefoot.ffi.CoreReply

/** The results of a batch, in the order of its items. An item that failed throws nothing by itself. */
class Batch<out T> internal constructor(core: CoreBatch, type: Codec<T>) : AbstractList<BatchItem<T>>() {
    private val items = core.items.map { itemOf(it, core.reply, type) }

    /** The items whose outcome is still unknown, for `resumeBatch`. */
    val intent: Intent? = core.intent?.let(::Intent)
    val response: Response = Response(core.reply)

    override val size: Int get() = items.size

    override fun get(index: Int): BatchItem<T> = items[index]
}

/** What became of one item. It has a [value] or an [error]. */
data class BatchItem<out T>(
    val key: String,
    val outcome: Outcome,
    /** The server marked the result as that of an earlier attempt. */
    val replayed: Boolean,
    val value: T?,
    val error: Error?,
) {
    @Suppress("UNCHECKED_CAST")
    fun getOrThrow(): T = if (error == null) value as T else throw error
}

private fun <T> itemOf(core: CoreBatchItem, reply: CoreReply, type: Codec<T>): BatchItem<T> {
    val item = BatchItem<T>(core.key, outcomeOf(core.outcome), core.replayed, null, core.problem?.let(::errorOf))
    return try {
        item.copy(value = core.value?.let { reply.decode(it, type) })
    } catch (undecodable: Error) {
        item.copy(error = undecodable)
    }
}
