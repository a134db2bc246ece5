package surefoot

import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonNull
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonPrimitive
import java.math.BigDecimal
import java.math.BigInteger
import java.math.MathContext

/** The codecs of types that are not models, as in `response.decode(Codecs.list(Payment))`. */
object Codecs {
    val json: Codec<JsonElement> = scalar("JSON") { it }
    val string: Codec<String> = scalar("a string") { it.text }
    val boolean: Codec<Boolean> = scalar("a boolean") { json ->
        (json as? JsonPrimitive)?.takeUnless { it.isString }?.content?.toBooleanStrictOrNull()
    }
    val int: Codec<Int> = scalar("a 32-bit integer") { it.integer?.toIntOrNull() }
    val long: Codec<Long> = scalar("a 64-bit integer") { it.integer?.toLongOrNull() }
    val unsignedLong: Codec<ULong> = scalar("an unsigned 64-bit integer") { it.integer?.toULongOrNull() }
    val bigInteger: Codec<BigInteger> = scalar("an integer") { it.integer?.takeIf(::isModest)?.toBigInteger() }
    val decimal: Codec<BigDecimal> = scalar("a number") { it.number?.takeIf(::isModest)?.toBigDecimalOrNull() }
    val date: Codec<Date> = scalar("a string") { it.text?.let(::Date) }
    val dateTime: Codec<DateTime> = scalar("a string") { it.text?.let(::DateTime) }
    val base64: Codec<Base64> = scalar("a string") { it.text?.let(::Base64) }
    val upload: Codec<Upload> = scalar("a file") { null }

    val double: Codec<Double> = codec { json, misfits ->
        val text = json.number ?: throw Misfit("expected a number")
        val number = text.toDouble().takeIf { it.isFinite() } ?: throw Misfit("the number is too large")
        if (text.length > SURE_DIGITS || text.contains('e', ignoreCase = true)) noteRounding(text, number, misfits)
        number
    }

    fun <T> list(item: Codec<T>): Codec<List<T>> = codec { json, misfits ->
        val items = json as? JsonArray ?: throw Misfit("expected a list")
        items.mapIndexed { index, one -> misfits.read(index, one, item) }
    }

    fun <T> map(value: Codec<T>): Codec<Map<String, T>> = codec { json, misfits ->
        val members = json as? JsonObject ?: throw Misfit("expected an object")
        members.mapValues { misfits.read(it.key, it.value, value) }
    }

    fun <T> nullable(value: Codec<T>): Codec<T?> =
        codec { json, misfits -> if (json is JsonNull) null else value.read(json, misfits) }
}

/** A `Double` gives back any number of this many digits. */
private const val SURE_DIGITS = 15

/** Arithmetic on a longer number would let a reply take the client's time. */
private const val MOST_DIGITS = 4096

private fun isModest(number: String) = number.length <= MOST_DIGITS

private fun noteRounding(text: String, number: Double, misfits: Misfits) {
    val exact = text.takeIf(::isModest)?.toBigDecimalOrNull()
    if (exact?.compareTo(BigDecimal.valueOf(number)) == 0) return
    misfits.hasRounded = true
    // A server may print more digits of the same double than Java does.
    if (exact == null || BigDecimal(number).round(MathContext(exact.precision())).compareTo(exact) != 0) {
        misfits.all += Misfit("the number has more digits than a Double holds")
    }
}

private val JsonElement.text get() = (this as? JsonPrimitive)?.takeIf { it.isString }?.content

/** The digits of a whole number, however it is written. */
internal val JsonElement.integer: String?
    get() {
        val text = number ?: return null
        if (text.none { it == '.' || it == 'e' || it == 'E' }) return text
        val exact = text.takeIf(::isModest)?.toBigDecimalOrNull()?.stripTrailingZeros()
        return exact?.takeIf { it.scale() in -MOST_DIGITS..0 }?.toPlainString()
    }

private inline fun <T> codec(crossinline decode: (JsonElement, Misfits) -> T) = object : Codec<T>() {
    override fun read(json: JsonElement, misfits: Misfits): T = decode(json, misfits)
}

private inline fun <T : Any> scalar(expected: String, crossinline decode: (JsonElement) -> T?) =
    codec { json, _ -> decode(json) ?: throw Misfit("expected $expected") }
