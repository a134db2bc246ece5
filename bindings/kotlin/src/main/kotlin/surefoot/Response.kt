package surefoot

import kotlinx.coroutines.currentCoroutineContext
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonNull
import kotlinx.serialization.json.JsonObject
import surefoot.ffi.CoreReply
import kotlin.coroutines.AbstractCoroutineContextElement
import kotlin.coroutines.CoroutineContext

/** A successful reply. */
open class Response internal constructor(internal val core: CoreReply) {
    val status: Int get() = native { core.status() }.toInt()
    val headers: Headers by lazy { Headers(native { core.headers() }.map { it.name to it.value }) }
    val meta: Meta by lazy { metaOf(Record(native { core.meta() })) }

    /** Empty for a stream or a download. */
    val body: ByteArray by lazy { native { core.body() } }

    fun text(): String = core.text(body)

    fun json(): JsonElement = decode(Codecs.json)

    /** The body as one of the API's types, as in `decode(Payment)`. */
    fun <T> decode(type: Codec<T>): T = core.decode(body, type)

    override fun toString(): String = "Response(status=$status)"
}

/** What a method returned, with the reply that it came from. */
class TypedResponse<out T> internal constructor(core: CoreReply, val value: T) : Response(core)

/** Where a call inside `withResponse` leaves its reply. */
internal class Capture : AbstractCoroutineContextElement(Capture) {
    @Volatile var reply: CoreReply? = null

    companion object : CoroutineContext.Key<Capture>
}

/** Leaves this result's reply for the `withResponse` around the call, if there is one. */
internal suspend inline fun <T> T.captured(response: T.() -> Response): T {
    currentCoroutineContext()[Capture]?.reply = response().core
    return this
}

/** Decodes this reply's body, or a part of it. */
internal fun <T> CoreReply.decode(data: ByteArray, type: Codec<T>): T = reading {
    if (data.all { it.toInt().toChar().isWhitespace() }) {
        // A success without a body is still a success, if the type can do without one. A 303 or a
        // 304 says that the value is elsewhere, so an empty object must not stand for it.
        val isElsewhere = native { status() }.toInt() in 300..399
        for (nothing in listOfNotNull(JsonNull, JsonObject(emptyMap()).takeUnless { isElsewhere })) {
            try {
                return type.read(nothing, Misfits())
            } catch (_: Misfit) {
                continue
            }
        }
        throw undecodableError("the reply has no body")
    }
    decode(parse(data) ?: throw undecodableError("the reply is not JSON"), type)
}

internal fun <T> CoreReply.decode(json: JsonElement, type: Codec<T>): T = reading {
    val misfits = Misfits()
    type.read(json, misfits).also { misfits.all.forEach { native { misfit(it.path, it.reason) } } }
}

internal fun CoreReply.text(data: ByteArray): String = reading { data.decodeToString() }

/** Whatever goes wrong with a reply is an error of ours, which says whether it answered a write. */
private inline fun <T> CoreReply.reading(read: () -> T): T = try {
    read()
} catch (thrown: Throwable) {
    throw when (thrown) {
        is Error -> thrown
        is Misfit -> undecodableError("the reply does not fit its schema ${thrown.message}")
        is StackOverflowError -> undecodableError("the reply is nested too deeply")
        else -> undecodableError("reading the reply threw ${thrown.javaClass.name}")
    }
}

private fun CoreReply.undecodableError(reason: String): Error = errorOf(native { undecodable(reason) })
