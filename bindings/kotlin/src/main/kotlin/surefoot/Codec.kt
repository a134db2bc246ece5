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
        val reader = Reader()
        return read(json, reader).also { reader.misfits.forEach { onMisfit(it.path, it.reason) } }
    }

    fun toJson(value: T): JsonElement = encode(value)

    final override val descriptor: SerialDescriptor get() = JsonElement.serializer().descriptor

    final override fun deserialize(decoder: Decoder): T =
        fromJson(decoder.decodeSerializableValue(JsonElement.serializer()))

    final override fun serialize(encoder: Encoder, value: T) {
        encoder.encodeSerializableValue(JsonElement.serializer(), verbatim(toJson(value)))
    }

    /** Throws a [Misfit] for a value that cannot be read at all. */
    internal abstract fun read(json: JsonElement, reader: Reader): T
}

/** kotlinx.serialization would pass any other number through a `Double`. */
@OptIn(ExperimentalSerializationApi::class)
private fun verbatim(json: JsonElement): JsonElement = when (json) {
    is JsonObject -> JsonObject(json.mapValues { verbatim(it.value) })
    is JsonArray -> JsonArray(json.map(::verbatim))
    else -> json.number?.let(::JsonUnquotedLiteral) ?: json
}
