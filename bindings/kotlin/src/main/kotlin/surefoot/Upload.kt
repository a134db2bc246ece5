package surefoot

import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.launch
import kotlinx.coroutines.sync.Mutex
import kotlinx.coroutines.sync.withLock
import kotlinx.coroutines.withContext
import surefoot.ffi.CoreContent
import surefoot.ffi.CoreFile
import surefoot.ffi.CoreReader
import surefoot.ffi.CoreSource
import java.io.File
import java.io.InputStream
import java.util.concurrent.atomic.AtomicBoolean

/** Content to send, with the name and the media type that the server should see. */
class Upload private constructor(val name: String?, val mediaType: String?, private val content: () -> CoreContent) {
    constructor(bytes: ByteArray, name: String? = null, mediaType: String? = null) :
        this(name, mediaType, { CoreContent.Memory(bytes) })

    /** It is read as it is sent. Only this and bytes can be journalled. */
    constructor(file: File, name: String? = file.name, mediaType: String? = null) :
        this(name, mediaType, { CoreContent.Path(file.absolutePath) })

    /** It is read once and closed, so the call is never retried. */
    constructor(stream: InputStream, name: String? = null, mediaType: String? = null, length: Long? = null) :
        this(name, mediaType, once(stream, length))

    internal fun core(): CoreFile = CoreFile(content(), name, mediaType)

    override fun toString(): String = "Upload(name=$name)"

    companion object {
        /** [open] gives the same bytes for each attempt, as Android's `ContentResolver.openInputStream` does. */
        fun reopening(name: String? = null, mediaType: String? = null, open: () -> InputStream): Upload {
            val source = object : CoreSource {
                override fun open() = StreamReader("reading the upload", lazy(open))
            }
            return Upload(name, mediaType) { CoreContent.Replayable(source) }
        }

        private fun once(stream: InputStream, length: Long?): () -> CoreContent {
            val isTaken = AtomicBoolean()
            return {
                if (isTaken.getAndSet(true)) throw invalid("this upload's stream has already been given to a call")
                CoreContent.Once(StreamReader("reading the upload", lazyOf(stream)), length)
            }
        }
    }
}

/** Reads a blocking stream for the core, away from its thread. [abandon] ends a read that is waiting. */
internal class StreamReader(
    private val what: String,
    private val stream: Lazy<InputStream>,
    private val abandon: () -> Unit = {},
) : CoreReader {
    private val buffer = ByteArray(PIECE)
    private val reading = Mutex()

    @Volatile private var hasEnded = false

    override suspend fun read(): ByteArray? = runCallback(what) {
        withContext(THREADS) {
            reading.withLock {
                val count = stream.value.read(buffer)
                hasEnded = count < 0
                if (hasEnded) null else buffer.copyOf(count)
            }
        }
    }

    override fun finish() {
        CoroutineScope(THREADS).launch {
            runListener("closing a stream") {
                if (!hasEnded) abandon()
                reading.withLock { if (stream.isInitialized()) stream.value.close() }
            }
        }
    }

    private companion object {
        const val PIECE = 64 * 1024

        /** Each open stream holds a thread. Within the 64 of `Dispatchers.IO`, they could stall all other I/O. */
        val THREADS = Dispatchers.IO.limitedParallelism(Int.MAX_VALUE)
    }
}
