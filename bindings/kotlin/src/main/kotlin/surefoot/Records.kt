package surefoot

import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonNull
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonPrimitive
import kotlinx.serialization.json.jsonObject
import java.time.Instant
import kotlin.time.Duration
import kotlin.time.Duration.Companion.milliseconds
import kotlin.time.DurationUnit

/** One of the bridge's JSON records, as it is read. */
internal class Record(val members: JsonObject) {
    constructor(json: String) : this(parseRecord(json).jsonObject)

    fun json(name: String): JsonElement? = members[name].takeUnless { it is JsonNull }

    fun text(name: String): String? = (json(name) as? JsonPrimitive)?.content

    fun flag(name: String): Boolean = text(name) == "true"

    fun double(name: String): Double? = text(name)?.toDouble()

    fun long(name: String): Long? = text(name)?.let { it.toLongOrNull() ?: it.toDouble().toLong() }

    fun duration(name: String): Duration? = double(name)?.milliseconds

    fun instant(name: String): Instant? = long(name)?.let(Instant::ofEpochMilli)

    fun record(name: String): Record? = (json(name) as? JsonObject)?.let(::Record)

    fun records(name: String): List<Record> = recordsOf(json(name))

    inline fun <reified E : Enum<E>> word(name: String): E? =
        text(name)?.let { word -> enumValues<E>().find { it.name.equals(word, ignoreCase = true) } }
}

/** A record may hold a server's value. If that is too deep, the rest of the record is still needed. */
private fun parseRecord(json: String) = Json.parseToJsonElement(if (isTooDeep(json)) clipped(json, MAX_DEPTH) else json)

internal fun recordsOf(list: JsonElement?): List<Record> = (list as? JsonArray).orEmpty().map { Record(it.jsonObject) }

/** A record to write, without the members that are null. */
internal fun recordOf(vararg members: Pair<String, Any?>): JsonObject {
    val given = LinkedHashMap<String, JsonElement>()
    for ((name, value) in members) {
        given[name] = when (value) {
            null -> continue
            is Duration -> JsonPrimitive(value.millis)
            is Enum<*> -> JsonPrimitive(value.name.lowercase())
            else -> encode(value)
        }
    }
    return JsonObject(given)
}

/** JSON has no infinity. */
internal val Duration.millis: Double get() = toDouble(DurationUnit.MILLISECONDS).coerceIn(-1e300, 1e300)
