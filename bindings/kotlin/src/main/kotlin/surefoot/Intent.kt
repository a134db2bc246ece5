package surefoot

import surefoot.ffi.CoreIntent
import java.io.Serializable
import java.time.Instant

/**
 * All that is needed to send a write again: its key, URL, bytes and region.
 *
 * The URL and the body may hold secrets, so only [export] writes them out. A printed or serialised
 * intent has neither.
 */
class Intent internal constructor(internal val core: CoreIntent) : Serializable {
    private val record = Record(native { core.summary() })

    val id: String get() = record.text("id").orEmpty()
    val operation: String get() = record.text("operation").orEmpty()
    val method: String get() = record.text("method").orEmpty()
    val key: String? get() = record.text("key")
    val retryClass: RetryClass get() = checkNotNull(record.word<RetryClass>("retry_class"))
    val tenant: String? get() = record.text("tenant")
    val region: String? get() = record.text("region")
    val firstSent: Instant get() = checkNotNull(record.instant("first_sent_ms"))

    /** It has no URL or body. To resolve it, make the call again with [key] as its idempotency key. */
    val isRedacted: Boolean get() = record.flag("redacted")

    /** Text to store, which an SDK in any language can resume. Guard it as you would the request. */
    fun export(): String = native { core.export() }

    override fun equals(other: Any?): Boolean = other is Intent && other.id == id

    override fun hashCode(): Int = id.hashCode()

    override fun toString(): String = "Intent(operation=$operation, key=$key, region=$region)"

    private fun writeReplace(): Any = Redacted(native { core.redacted().export() })

    private class Redacted(private val exported: String) : Serializable {
        private fun readResolve(): Any = load(exported)
    }

    companion object {
        /** Reads what [export] wrote. */
        fun load(exported: String): Intent = Intent(native { CoreIntent(exported) })
    }
}
