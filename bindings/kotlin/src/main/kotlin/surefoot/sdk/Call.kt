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
import surefoot.Model
import surefoot.OperationHandle
import surefoot.Options
import surefoot.Pager
import surefoot.ProgressListener
import surefoot.Response
import surefoot.Upload
import surefoot.awaitNative
import surefoot.awaitOutcome
import surefoot.captured
import surefoot.decode
import surefoot.encode
import surefoot.ffi.CoreBody
import surefoot.ffi.CoreCall
import surefoot.ffi.CoreItem
import surefoot.ffi.CorePart
import surefoot.ffi.CoreTarget
import surefoot.invalid
import surefoot.native
import surefoot.observed

/** One call, as a generated method puts it together. An argument or a body that is null is left out. */
class Call internal constructor(
    private val engine: Engine,
    private val options: Options?,
    private val onlyReads: () -> Boolean,
    private val target: (arguments: String) -> CoreTarget,
) {
    private val arguments = LinkedHashMap<String, JsonElement>()
    private var body: CoreBody = CoreBody.Empty

    fun argument(name: String, value: Any?): Call = apply { value?.let { arguments[name] = encode(it) } }

    fun json(value: Any?): Call = apply { value?.let { body = CoreBody.Json(encode(it).toString()) } }

    fun text(text: String?): Call = file(text?.let { Upload(it.encodeToByteArray()) })

    fun file(upload: Upload?): Call = apply { upload?.let { body = CoreBody.Raw(it.core()) } }

    fun form(model: Model?): Call = parts(model?.members())

    fun parts(members: Map<String, Any?>?): Call = apply {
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

    suspend fun textValue(): String = whole { it.data.decodeToString() }

    fun <Item, Body> pages(item: Codec<Item>, body: Codec<Body>): Pager<Item, Body> =
        Pager({ native { engine.core.pages(core()) } }, Codecs.list(item), body)

    suspend fun <T> stream(type: Codec<T>): EventStream<T> = events { it.reply.decode(it.data, type) }

    suspend fun textStream(): EventStream<String> = events { it.data.decodeToString() }

    suspend fun download(): Download = Download(made { engine.core.download(it) }).captured { response }

    suspend fun <T> batch(type: Codec<T>): Batch<T> = Batch(made { engine.core.batch(it) }, type).captured { response }

    suspend fun <R, P, T> start(resource: Codec<R>, progress: Codec<P>, result: Codec<T>): OperationHandle<R, P, T> =
        OperationHandle(made { engine.core.start(it) }, resource, progress, result).captured { response }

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
        val call = core()
        val operation = awaitNative {
            when {
                saved != null -> engine.core.attach(call, saved)
                id != null -> engine.core.attachId(call, id)
                else -> engine.core.attachReply(call, checkNotNull(resumed).core)
            }
        }
        return OperationHandle(operation, resource, progress, result).captured { response }
    }

    internal suspend fun response(): Response = Response(made { engine.core.send(it) }.reply).captured { this }

    private suspend fun <T> events(read: (CoreItem) -> T) =
        EventStream(made { engine.core.stream(it) }, read).captured { response }

    private suspend inline fun <T> whole(read: (CoreItem) -> T): T {
        val item = made { engine.core.send(it) }
        // The garbage collector cannot see how much a reply holds, so one that is not wanted is freed at once.
        val capture = currentCoroutineContext()[Capture] ?: return item.reply.use { read(item) }
        capture.reply = item.reply
        return read(item)
    }

    private suspend fun <T> made(make: suspend (CoreCall) -> T): T {
        val call = core()
        if (!onlyReads()) return awaitOutcome { make(call.copy(cancel = it)) }
        // A read loses nothing by being dropped, so it never returns to a coroutine that was cancelled.
        currentCoroutineContext().ensureActive()
        return awaitNative { make(call) }
    }

    private fun core(): CoreCall {
        var tracer: HostedTracer? = null
        observed("the tracer") { tracer = engine.tracer?.invoke()?.let(::HostedTracer) }
        return CoreCall(
            target = target(if (arguments.isEmpty()) "" else JsonObject(arguments).toString()),
            options = options?.record()?.toString().orEmpty(),
            body = body,
            progress = (options?.onProgress ?: engine.onProgress)?.let(::ProgressListener),
            tracer = tracer,
        )
    }
}
