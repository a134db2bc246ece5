package surefoot.sdk

import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonObject
import surefoot.Batch
import surefoot.Capture
import surefoot.Codec
import surefoot.Codecs
import surefoot.Download
import surefoot.EventStream
import surefoot.HostedTracer
import surefoot.InvalidInputError
import surefoot.Model
import surefoot.NOT_UNICODE
import surefoot.OperationHandle
import surefoot.Options
import surefoot.Pager
import surefoot.ProgressListener
import surefoot.Response
import surefoot.UnknownOutcomeError
import surefoot.Upload
import surefoot.awaitNative
import surefoot.awaitWrite
import surefoot.captured
import surefoot.decode
import surefoot.encode
import surefoot.ffi.CoreBody
import surefoot.ffi.CoreCall
import surefoot.ffi.CoreClient
import surefoot.ffi.CoreItem
import surefoot.ffi.CorePart
import surefoot.ffi.CoreTarget
import surefoot.invalid
import surefoot.native
import surefoot.observed
import surefoot.text
import java.nio.charset.CharacterCodingException

/** One call, as a generated method puts it together. An argument or a body that is null is left out. */
class Call internal constructor(
    private val engine: Engine,
    private val options: Options?,
    private val onlyReads: () -> Boolean,
    private val target: (arguments: String) -> CoreTarget,
) {
    private val arguments = LinkedHashMap<String, JsonElement>()
    private var body: CoreBody = CoreBody.Empty

    /** The first. It waits for the core, since under the caller's own key an earlier run may have sent the write. */
    private var mistake: String? = null

    fun argument(name: String, value: Any?): Call = noting { value?.let { arguments[name] = encode(it) } }

    fun json(value: Any?): Call = noting { value?.let { body = CoreBody.Json(encode(it).toString()) } }

    fun text(text: String?): Call = file(text?.let { Upload(it.encodeToByteArray()) })

    fun file(upload: Upload?): Call = noting { upload?.let { body = CoreBody.Raw(it.core()) } }

    fun form(model: Model?): Call = noting { parts(model?.members()) }

    fun parts(members: Map<String, Any?>?): Call = noting {
        val fields = LinkedHashMap<String, JsonElement>()
        val files = ArrayList<CorePart>()
        for ((name, value) in members ?: return this) {
            val items = (value as? List<*> ?: listOf(value)).filterNotNull()
            val uploads = items.filterIsInstance<Upload>()
            if (uploads.size in 1..<items.size) throw invalid("`$name` mixes files with other values")
            uploads.mapTo(files) { CorePart(name, it.core()) }
            if (uploads.isEmpty()) fields[name] = encode(value)
        }
        body = CoreBody.Multipart(JsonObject(fields).toString(), files)
    }

    suspend fun send(): Unit = whole {}

    suspend fun <T> value(type: Codec<T>): T = whole { it.reply.decode(it.data, type) }

    suspend fun <T> optionalValue(type: Codec<T>): T? = value(Codecs.nullable(type))

    suspend fun textValue(): String = whole { it.reply.text(it.data) }

    fun <Item, Body> pages(item: Codec<Item>, body: Codec<Body>): Pager<Item, Body> =
        Pager({ native { engine.core.pages(toRead()) } }, Codecs.list(item), body)

    suspend fun <T> stream(type: Codec<T>): EventStream<T> = events { it.reply.decode(it.data, type) }

    suspend fun textStream(): EventStream<String> = events { it.reply.text(it.data) }

    suspend fun download(): Download = Download(made { download(it) }).captured { response }

    suspend fun <T> batch(type: Codec<T>): Batch<T> = Batch(made { batch(it) }, type).captured { response }

    suspend fun <R, P, T> start(resource: Codec<R>, progress: Codec<P>, result: Codec<T>): OperationHandle<R, P, T> =
        OperationHandle(made { start(it) }, resource, progress, result).captured { response }

    suspend fun <R, P, T> attach(
        saved: String?,
        resumed: Response?,
        id: String?,
        resource: Codec<R>,
        progress: Codec<P>,
        result: Codec<T>,
    ): OperationHandle<R, P, T> {
        val given = listOfNotNull(saved, resumed, id)
        if (given.size != 1) throw invalid("give one of `saved`, `resumed` and `operationId`")
        val call = toRead()
        val operation = awaitNative {
            when {
                saved != null -> engine.core.attach(call, saved)
                id != null -> engine.core.attachId(call, id)
                else -> engine.core.attachReply(call, checkNotNull(resumed).core)
            }
        }
        return OperationHandle(operation, resource, progress, result).captured { response }
    }

    internal suspend fun response(): Response = Response(made { send(it) }.reply).captured { this }

    internal fun refuse(message: String) {
        mistake = mistake ?: message
    }

    private suspend fun <T> events(read: (CoreItem) -> T) = EventStream(made { stream(it) }, read).captured { response }

    private suspend inline fun <T> whole(read: (CoreItem) -> T): T {
        val item = made { send(it) }
        // The garbage collector cannot see how much a reply holds, so one that is not wanted is freed at once.
        val capture = currentCoroutineContext()[Capture] ?: return item.reply.use { read(item) }
        capture.reply = item.reply
        return read(item)
    }

    private suspend fun <T : Any> made(make: suspend CoreClient.(CoreCall) -> T): T {
        if (onlyReads()) {
            val call = toRead()
            // A read loses nothing by being dropped, so it never returns to a coroutine that was cancelled.
            currentCoroutineContext().ensureActive()
            return awaitNative { engine.core.make(call) }
        }
        val call = core()
        return awaitWrite { cancel ->
            try {
                judged(call.copy(cancel = cancel), make)
            } catch (_: CharacterCodingException) {
                judged(CoreCall(target(""), identifyingOptions(), CoreBody.Empty, refusal = NOT_UNICODE), make)
            }
        }
    }

    private suspend fun <T : Any> judged(call: CoreCall, make: suspend CoreClient.(CoreCall) -> T): T =
        engine.ifOpen { it.make(call) } ?: try {
            native { engine.standIn().use { it.make(call.copy(refusal = CLOSED)) } }
        } catch (inDoubt: UnknownOutcomeError) {
            // The stand-in has no journal, and so cannot see whether the key is pending.
            throw inDoubt.apply { isCatchableByKind = false }
        }

    private fun toRead(): CoreCall = core().also { call -> call.refusal?.let { throw invalid(it) } }

    private fun core(): CoreCall {
        var tracer: HostedTracer? = null
        observed("the tracer") { tracer = engine.tracer?.invoke()?.let(::HostedTracer) }
        var (given, record) = "" to ""
        noting { if (arguments.isNotEmpty()) given = JsonObject(arguments).toString() }
        noting { if (options != null) record = options.record().toString() }
        return CoreCall(
            target = target(given),
            options = record.ifEmpty(::identifyingOptions),
            body = body,
            progress = (options?.onProgress ?: engine.onProgress)?.let(::ProgressListener),
            tracer = tracer,
            refusal = mistake,
        )
    }

    /** Those by which the core tells whether an earlier run may have sent this write. */
    private fun identifyingOptions() =
        options?.run { Options(idempotencyKey, retryClass = retryClass, tenant = tenant).record().toString() }.orEmpty()

    private inline fun noting(step: () -> Unit): Call = apply {
        try {
            step()
        } catch (refusal: InvalidInputError) {
            refuse(refusal.message.orEmpty().encodeToByteArray().decodeToString())
        } catch (_: StackOverflowError) {
            refuse("an argument holds itself, or is nested too deeply")
        }
    }
}
