package surefoot

import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.serialization.json.jsonObject
import surefoot.ffi.CoreItem
import surefoot.ffi.CoreOperation
import kotlin.time.Duration

/**
 * Work that goes on at the server after the call that started it has returned.
 *
 * Its properties are as last seen, and fetch nothing. Cancelling a coroutine that waits for it does not stop it.
 */
class OperationHandle<out Resource, out Detail, out Result> internal constructor(
    private val core: CoreOperation,
    private val resourceType: Codec<Resource>,
    private val progressType: Codec<Detail>,
    private val resultType: Codec<Result>,
) {
    val id: String? get() = native { core.id() }
    val resource: Resource get() = read(status())
    val state: String? get() = details().text("state")
    val isSettled: Boolean get() = details().flag("settled")

    /** Null until it has settled. */
    val succeeded: Boolean? get() = details().text("succeeded")?.toBoolean()

    /** Whether starting another may succeed where this one failed. */
    val isRetryable: Boolean get() = details().flag("retryable")
    val progress: Detail? get() = part("progress", progressType)
    val result: Result? get() = part("result", resultType)

    /** The status and headers of the reply that made this handle. */
    val response: Response get() = Response(status().reply)

    /** Text to store. The resource's `attach…` method takes it up, in any process. */
    fun export(): String = native { core.export() }

    /**
     * Waits until it settles, and throws [OperationFailedError] unless it succeeded. If the timeout
     * passes first, this returns with [isSettled] false, and the operation goes on.
     */
    suspend fun await(
        timeout: Duration? = null,
        pollInterval: Duration? = null,
        streaming: Boolean = true,
        onProgress: (suspend (Resource) -> Unit)? = null,
    ): Resource {
        changes(timeout, pollInterval, streaming).collect { onProgress?.invoke(read(it)) }
        return read(native { core.result() })
    }

    /**
     * The operation as it is now and after each change, until it settles either way. Without
     * [streaming] it only polls, even where the API has a stream.
     */
    fun watch(timeout: Duration? = null, pollInterval: Duration? = null, streaming: Boolean = true): Flow<Resource> =
        flow { changes(timeout, pollInterval, streaming).collect { emit(read(it)) } }

    suspend fun poll(): Resource = read(awaitNative { core.poll(null) })

    /** Asks the server to stop it. */
    suspend fun cancel(): Resource = read(awaitNative { core.requestStop(null) })

    override fun toString(): String = "OperationHandle(id=$id, state=$state)"

    private fun changes(timeout: Duration?, interval: Duration?, streaming: Boolean) = flow {
        native { core.watch(timeout?.millis, interval?.millis, streaming) }.use { changes ->
            while (true) emit(awaitNative { changes.next(null) } ?: break)
        }
    }

    private fun status() = native { core.status() }

    private fun details() = Record(status().info)

    /** A server may accept the work with only a `Location`, and then nothing is known of it until it is polled. */
    private fun read(status: CoreItem) = status.reply.decode(status.data, resourceType)

    private fun <T> part(name: String, type: Codec<T>): T? = status().run {
        val parts = reply.decode(info.encodeToByteArray(), Codecs.json).jsonObject
        Record(parts).json(name)?.let { reply.decode(it, type) }
    }
}
