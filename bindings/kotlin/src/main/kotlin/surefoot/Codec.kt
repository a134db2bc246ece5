package surefoot

import kotlinx.serialization.ExperimentalSerializationApi
import kotlinx.serialization.KSerializer
import kotlinx.serialization.SerializationException
import kotlinx.serialization.descriptors.SerialDescriptor
import kotlinx.serialization.encoding.Decoder
import kotlinx.serialization.encoding.Encoder
import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonUnquotedLiteral

/** Reads and writes one type as JSON. A model's is its companion, which is also its serializer. */
abstract class Codec<T> internal constructor() : KSerializer<T> {
    /**
     * [onMisfit] is given a JSON Pointer and a reason for each optional value that did not fit.
     *
     * @throws SerializationException if a required one does not
     */
    fun fromJson(json: JsonElement, onMisfit: (path: String, reason: String) -> Unit = { _, _ -> }): T {
        val misfits = Misfits()
        return read(json, misfits).also { misfits.all.forEach { onMisfit(it.path, it.reason) } }
    }

    fun toJson(value: T): JsonElement = encode(value)

    final override val descriptor: SerialDescriptor get() = JsonElement.serializer().descriptor

    final override fun deserialize(decoder: Decoder): T =
        fromJson(decoder.decodeSerializableValue(JsonElement.serializer()))

    final override fun serialize(encoder: Encoder, value: T) {
        encoder.encodeSerializableValue(JsonElement.serializer(), verbatim(toJson(value)))
    }

    /** Throws a [Misfit] for a value that cannot be read at all. */
    internal abstract fun read(json: JsonElement, misfits: Misfits): T
}

/** kotlinx.serialization would pass any other number through a `Double`. */
@OptIn(ExperimentalSerializationApi::class)
private fun verbatim(json: JsonElement): JsonElement = when (json) {
    is JsonObject -> JsonObject(json.mapValues { verbatim(it.value) })
    is JsonArray -> JsonArray(json.map(::verbatim))
    else -> json.number?.let(::JsonUnquotedLiteral) ?: json
}

/** A value that departs from its schema. The reason never quotes it. */
internal class Misfit(val reason: String) : SerializationException() {
    /** A JSON Pointer, which grows as decoding returns from the value. */
    var path = ""

    override val message: String get() = "at `$path`: $reason"

    override fun fillInStackTrace(): Throwable = this

    fun under(step: Any): Misfit = apply {
        // A member's name may hold half of a surrogate pair, which could not cross to the core.
        val name = step.toString().encodeToByteArray().decodeToString()
        path = "/${name.replace("~", "~0").replace("/", "~1")}$path"
    }
}

/** The misfits that decoding has passed over so far. */
internal class Misfits {
    val all = ArrayList<Misfit>(0)

    /** A number lost digits, so the field around it must keep its text. */
    var hasRounded = false

    /** Reads a member or an item. If that fails, whatever was noted of its parts is forgotten. */
    fun <T> read(step: Any, json: JsonElement, type: Codec<T>): T {
        val known = all.size
        val value = try {
            type.read(json, this)
        } catch (misfit: Misfit) {
            forgetFrom(known)
            throw misfit.under(step)
        }
        for (index in known until all.size) all[index].under(step)
        return value
    }

    fun forgetFrom(index: Int) {
        all.subList(index, all.size).clear()
    }
}
