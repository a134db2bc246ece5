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

    val double: Codec<Double> = codec { json, reader ->
        val text = json.number ?: throw reader.misfit("expected a number")
        val number = text.toDouble().takeIf { it.isFinite() } ?: throw reader.misfit("the number is too large")
        if (text.length > SURE_DIGITS || text.contains('e', ignoreCase = true)) noteRounding(text, number, reader)
        number
    }

    fun <T> list(item: Codec<T>): Codec<List<T>> = codec { json, reader ->
        val items = json as? JsonArray ?: throw reader.misfit("expected a list")
        items.mapIndexed { index, one -> reader.read(index, one, item) }
    }

    fun <T> map(value: Codec<T>): Codec<Map<String, T>> = codec { json, reader ->
        val members = json as? JsonObject ?: throw reader.misfit("expected an object")
        members.mapValues { reader.read(it.key, it.value, value) }
    }

    fun <T> nullable(value: Codec<T>): Codec<T?> =
        codec { json, reader -> if (json is JsonNull) null else value.read(json, reader) }
}

/** A `Double` gives back any number of this many digits. */
private const val SURE_DIGITS = 15

/** Arithmetic on a longer number would let a reply take the client's time. */
private const val MOST_DIGITS = 4096

private fun isModest(number: String) = number.length <= MOST_DIGITS

private fun exactly(number: String) = number.takeIf(::isModest)?.toBigDecimalOrNull()?.stripTrailingZeros()

/** Whether two values are equal, with numbers compared by value. */
internal fun isSame(one: JsonElement, other: JsonElement): Boolean =
    one == other || one.number?.let(::exactly)?.let { it == other.number?.let(::exactly) } == true

private fun noteRounding(text: String, number: Double, reader: Reader) {
    val exact = exactly(text)
    if (exact?.compareTo(BigDecimal.valueOf(number)) == 0) return
    reader.hasRounded = true
    if (exact?.compareTo(shortest(number)) != 0) {
        reader.misfits += reader.misfit("the number has more digits than a Double holds")
    }
}

/** The fewest digits that give this double. Java before 19 may print more, as it does for `2e23`. */
private fun shortest(number: Double): BigDecimal {
    val exact = BigDecimal(number)
    return generateSequence(1) { it + 1 }.map { exact.round(MathContext(it)) }.first { it.toDouble() == number }
}

private val JsonElement.text get() = (this as? JsonPrimitive)?.takeIf { it.isString }?.content

/** The digits of a whole number, however it is written. */
internal val JsonElement.integer: String?
    get() {
        val text = number ?: return null
        if (text != "-0" && text.none { it == '.' || it == 'e' || it == 'E' }) return text
        return exactly(text)?.takeIf { it.scale() in -MOST_DIGITS..0 }?.toPlainString()
    }

private inline fun <T> codec(crossinline decode: (JsonElement, Reader) -> T) = object : Codec<T>() {
    override fun read(json: JsonElement, reader: Reader): T = decode(json, reader)
}

private inline fun <T : Any> scalar(expected: String, crossinline decode: (JsonElement) -> T?) =
    codec { json, reader -> decode(json) ?: throw reader.misfit("expected $expected") }
