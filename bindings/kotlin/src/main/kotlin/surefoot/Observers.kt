package surefoot

import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.jsonArray
import kotlinx.serialization.json.jsonPrimitive
import surefoot.ffi.CoreListener
import surefoot.ffi.CoreProgress
import surefoot.ffi.CoreSpan
import surefoot.ffi.CoreStartedSpan
import surefoot.ffi.CoreTracer
import java.util.logging.Level

/** Something that a client did or saw. No event holds a URL, a body or a credential. */
class Event internal constructor(private val record: Record, private val line: String) {
    /** Such as `attempt`, `retry`, `outcome_unknown` or `misfit`. */
    val type: String get() = record.text("type").orEmpty()

    /** The rest, by names that are the same in every language. */
    val details: JsonObject get() = JsonObject(record.members - "type")

    override fun toString(): String = line
}

/** Starts a span for each HTTP request. It runs on the runtime's thread, and must not block. */
fun interface Tracer {
    /** The name and the attributes follow OpenTelemetry's conventions. A value is a `String` or a `Long`. */
    fun start(name: String, attributes: Map<String, Any>): Span
}

interface Span {
    /** What is sent as `traceparent`. */
    val traceParent: String?
    val traceState: String? get() = null

    fun end(attributes: Map<String, Any>, failed: Boolean)
}

internal class EventListener(private val listener: ((Event) -> Unit)?) : CoreListener {
    override fun onEvent(level: String, line: String, record: String) {
        runListener("the event listener") {
            log.log(LEVELS[level], line)
            listener?.invoke(Event(Record(record), line))
        }
    }

    private companion object {
        // Java prints INFO by default, which is too loud for a retry.
        val LEVELS = mapOf("warn" to Level.WARNING, "info" to Level.FINE, "debug" to Level.FINER)
    }
}

internal class ProgressListener(private val listener: (Progress) -> Unit) : CoreProgress {
    override fun onProgress(upload: Boolean, bytes: Long, total: Long?) {
        runListener("the progress listener") { listener(Progress(upload, bytes, total)) }
    }
}

internal class HostedTracer(private val tracer: Tracer) : CoreTracer {
    override fun start(name: String, attributes: String): CoreStartedSpan = runCallback("the tracer") {
        val span = tracer.start(name, attributesOf(attributes))
        val ending = object : CoreSpan {
            override fun end(attributes: String, failed: Boolean) {
                runListener("the tracer") { span.end(attributesOf(attributes), failed) }
            }
        }
        CoreStartedSpan(ending, span.traceParent, span.traceState)
    }

    private fun attributesOf(json: String) = Json.parseToJsonElement(json).jsonArray.associate { pair ->
        val (name, value) = pair.jsonArray.map { it.jsonPrimitive }
        name.content to if (value.isString) value.content else value.content.toLong()
    }
}
