package surefoot

import java.time.Instant
import kotlin.time.Duration

/** Header lines, by name in any case. */
class Headers internal constructor(private val lines: List<Pair<String, String>>) : Iterable<Pair<String, String>> {
    /** Its value, with those of a repeated header joined by commas. */
    operator fun get(name: String): String? = values(name).ifEmpty { null }?.joinToString(", ")

    fun values(name: String): List<String> = lines.filter { it.first.equals(name, ignoreCase = true) }.map { it.second }

    override fun iterator(): Iterator<Pair<String, String>> = lines.iterator()

    /** Only the names, since a value may be a credential. */
    override fun toString(): String = lines.joinToString(prefix = "Headers(", postfix = ")") { it.first }
}

data class Region(val name: String, val endpoint: String)

data class RateLimit(
    val name: String?,
    val limit: Long?,
    val remaining: Long?,
    val reset: Duration?,
    val window: Duration?,
    /** What is counted, such as `work`. Null means requests. */
    val unit: String?,
    val cost: Long?,
)

/** One entry of `Server-Timing`. */
data class Timing(val name: String, val duration: Duration?, val description: String?)

data class Deprecation(val since: Instant?, val sunset: Instant?, val link: String?)

/** What the server thinks of this version of the SDK. */
data class ClientSupport(val status: String, val current: String?, val upgradeRequired: Boolean)

/** A reply's envelope. What is missing or malformed is null. */
data class Meta(
    val status: Int,
    val attempts: Int,
    val idempotencyKey: String?,
    /** The server marked this as the stored reply to an earlier attempt. */
    val replayed: Boolean,
    val requestId: String?,
    /** How fresh the view was. Give it to another client to read what this call wrote. */
    val stateToken: String?,
    val region: String?,
    val rateLimits: List<RateLimit>,
    val serverTiming: List<Timing>,
    /** The units of work that the server measured. */
    val cost: Double?,
    val deprecation: Deprecation?,
    val clientSupport: ClientSupport?,
    val traceParent: String?,
)

internal fun regionOf(record: Record) = Region(record.text("region").orEmpty(), record.text("endpoint").orEmpty())

internal fun metaOf(record: Record) = Meta(
    status = record.long("status")?.toInt() ?: 0,
    attempts = record.long("attempts")?.toInt() ?: 0,
    idempotencyKey = record.text("idempotency_key"),
    replayed = record.flag("replayed"),
    requestId = record.text("request_id"),
    stateToken = record.text("state_token"),
    region = record.text("region"),
    rateLimits = record.records("rate_limits").map(::rateLimitOf),
    serverTiming = record.records("server_timing").map {
        Timing(it.text("name").orEmpty(), it.duration("duration_ms"), it.text("description"))
    },
    cost = record.double("cost"),
    deprecation = record.record("deprecation")?.run {
        Deprecation(instant("since_ms"), instant("sunset_ms"), text("link"))
    },
    clientSupport = record.record("client_support")?.run {
        ClientSupport(text("status").orEmpty(), text("current"), flag("upgrade_required"))
    },
    traceParent = record.text("trace_parent"),
)

private fun rateLimitOf(record: Record) = RateLimit(
    name = record.text("name"),
    limit = record.long("limit"),
    remaining = record.long("remaining"),
    reset = record.duration("reset_ms"),
    window = record.duration("window_ms"),
    unit = record.text("unit"),
    cost = record.long("cost"),
)
