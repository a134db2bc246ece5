package surefoot

import kotlinx.serialization.ExperimentalSerializationApi
import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonNull
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonPrimitive
import kotlinx.serialization.json.JsonUnquotedLiteral
import java.math.BigDecimal
import kotlin.math.abs

/** A whole double below this is written as an integer. */
private const val EXACT_INTEGERS = 1e15

/** A number with one of these scales is written with no exponent. Any other would be mostly zeros. */
private val PLAIN_SCALES = -20..64

/** Enough to send back any reply, in which each level may also be wrapped as a union's [Variant]. */
private const val MAX_SENT_DEPTH = 2 * MAX_DEPTH + 64

/** An idempotency key lies near the top of a body. */
private const val KEY_DEPTH = 8

/** Any value that an SDK can send. The result's `toString` is its JSON, with each number's own digits. */
internal fun encode(value: Any?, depth: Int = 0): JsonElement = when (value) {
    null -> JsonNull
    is JsonPrimitive -> value
    is String -> JsonPrimitive(value)
    is Boolean -> JsonPrimitive(value)
    is Double, is Float -> encodeFloating(value.toString().toDouble())
    is BigDecimal -> encodeDecimal(value)
    is Number -> JsonPrimitive(value)
    is ULong -> JsonPrimitive(value.toString().toBigInteger())
    is Model -> encode(value.members(depth), depth)
    is OpenEnum<*> -> encode(value.value)
    is Variant -> encode(value.value, deeper(depth))
    is Formatted -> JsonPrimitive(value.text)
    is Map<*, *> -> JsonObject(value.entries.associate { it.key.toString() to encode(it.value, deeper(depth)) })
    is Collection<*> -> JsonArray(value.map { encode(it, deeper(depth)) })
    else -> throw invalid("a ${value.javaClass.name} has no JSON form; give a model, a JsonElement or a plain value")
}

internal fun deeper(depth: Int): Int =
    if (depth < MAX_SENT_DEPTH) depth + 1 else throw invalid("an argument holds itself, or is nested too deeply")

/** Replaces each half of a surrogate pair that stands alone, since only UTF-8 can be passed to the core. */
internal fun String.toValidUnicode(): String = encodeToByteArray().decodeToString()

/** As much of a value as JSON and UTF-8 can hold, with null for the rest. */
internal fun encodeLeniently(value: Any?): String = encodeLeniently(value, emptyList()).toString().toValidUnicode()

private fun encodeLeniently(value: Any?, parents: List<Any?>): JsonElement {
    if (parents.size > KEY_DEPTH || parents.any { it === value }) return JsonNull
    val path = parents + listOf(value)
    return when (value) {
        is Model -> encodeLeniently(value.uncheckedMembers(), parents)
        is Variant -> encodeLeniently(value.value, parents)
        is Map<*, *> -> JsonObject(value.entries.associate { it.key.toString() to encodeLeniently(it.value, path) })
        is Collection<*> -> JsonArray(value.map { encodeLeniently(it, path) })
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
