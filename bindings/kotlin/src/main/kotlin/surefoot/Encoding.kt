package surefoot

import kotlinx.serialization.ExperimentalSerializationApi
import kotlinx.serialization.SerializationException
import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonNull
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonPrimitive
import kotlinx.serialization.json.JsonUnquotedLiteral
import java.math.BigDecimal
import kotlin.math.abs

/** Doubles below this are whole numbers exactly when they look it. */
private const val EXACT_INTEGERS = 1e15

/** Beyond these, a number is mostly zeros without its exponent. */
private val PLAIN_SCALES = -20..64

/** An idempotency key lies near the top of a body. */
private const val KEY_DEPTH = 8

/** Any value that an SDK can send. The result's `toString` is its JSON, with each number's own digits. */
internal fun encode(value: Any?): JsonElement = when (value) {
    null -> JsonNull
    is JsonElement -> value
    is String -> JsonPrimitive(value)
    is Boolean -> JsonPrimitive(value)
    is Double, is Float -> encodeFloating(value.toString().toDouble())
    is BigDecimal -> encodeDecimal(value)
    is Number -> JsonPrimitive(value)
    is ULong -> JsonPrimitive(value.toString().toBigInteger())
    is Model -> encode(value.members())
    is OpenEnum<*> -> encode(value.value)
    is Variant -> encode(value.value)
    is Formatted -> JsonPrimitive(value.text)
    is Map<*, *> -> JsonObject(value.entries.associate { it.key.toString() to encode(it.value) })
    is Collection<*> -> JsonArray(value.map(::encode))
    else -> throw invalid("a ${value.javaClass.name} has no JSON form; give a model, a JsonElement or a plain value")
}

/** As much of a value as JSON and UTF-8 can hold, with null for the rest. */
internal fun salvage(value: Any?): String = salvage(value, emptyList()).toString().encodeToByteArray().decodeToString()

private fun salvage(value: Any?, parents: List<Any?>): JsonElement {
    if (parents.size > KEY_DEPTH || parents.any { it === value }) return JsonNull
    val path = parents + listOf(value)
    return when (value) {
        is Model -> salvage(value.uncheckedMembers(), parents)
        is Variant -> salvage(value.value, parents)
        is Map<*, *> -> JsonObject(value.entries.associate { it.key.toString() to salvage(it.value, path) })
        is Collection<*> -> JsonArray(value.map { salvage(it, path) })
        else -> runCatching { encode(value) }.getOrNull()?.takeIf(::isTextOrNumber) ?: JsonNull
    }
}

private fun isTextOrNumber(json: JsonElement) = json is JsonPrimitive && (json.isString || json.number != null)

private fun encodeFloating(number: Double) = when {
    !number.isFinite() -> throw invalid("JSON has no NaN or infinity")
    number % 1 == 0.0 && abs(number) < EXACT_INTEGERS -> JsonPrimitive(number.toLong())
    else -> encodeDecimal(BigDecimal.valueOf(number).stripTrailingZeros())
}

/** Java would write `1.23456785E7` or `1E-8`, which a server may misread in a query or a form. */
@OptIn(ExperimentalSerializationApi::class)
private fun encodeDecimal(number: BigDecimal) =
    JsonUnquotedLiteral(if (number.scale() in PLAIN_SCALES) number.toPlainString() else number.toString())

/** Whether [exact] differs from [value] only by digits that a `Double` cannot hold. */
internal fun isRoundedFrom(value: JsonElement, exact: JsonElement): Boolean = when {
    value is JsonArray && exact is JsonArray ->
        value.size == exact.size && value.indices.all { isRoundedFrom(value[it], exact[it]) }

    value is JsonObject && exact is JsonObject ->
        value.keys == exact.keys && value.all { isRoundedFrom(it.value, exact.getValue(it.key)) }

    else -> value == exact || value.number?.let { it.toDouble() == exact.number?.toDouble() } == true
}

/** Null if the bytes are not JSON. */
internal fun parse(bytes: ByteArray): JsonElement? = try {
    // The parser takes any bare word for a value.
    Json.parseToJsonElement(bytes.decodeToString().removePrefix("\uFEFF")).takeIf {
        it !is JsonPrimitive || it.isString || it.number != null || it.content in listOf("true", "false", "null")
    }
} catch (_: SerializationException) {
    null
} catch (_: StackOverflowError) {
    null
}

/** The text of a number, if this is one. */
internal val JsonElement.number: String?
    get() = (this as? JsonPrimitive)?.takeUnless { it.isString }?.content?.takeIf { text ->
        text.all { it in '0'..'9' } || NUMBER.matches(text)
    }

private val NUMBER = Regex("""-?\d+(\.\d+)?([eE][-+]?\d+)?""")
