package surefoot.sdk

import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonPrimitive
import surefoot.Codec
import surefoot.Reader
import surefoot.Record
import surefoot.Trial
import surefoot.integer
import surefoot.isSame
import surefoot.number

/** The companion of a generated union. It chooses a variant by the steps in the manual's "Decoding replies". */
abstract class UnionCodec<T>(private val discriminator: String? = null) : Codec<T>() {
    // Lazy, since variants refer to each other.
    private val choices by lazy(LazyThreadSafetyMode.PUBLICATION) { Choices<T>().also(::declare).all }

    protected abstract fun declare(choices: Choices<T>)

    protected abstract fun unrecognised(value: JsonElement): T

    final override fun read(json: JsonElement, reader: Reader): T {
        var candidates: List<Choice<T>> = choices
        reader.statusHere?.let { status ->
            candidates = candidates.filter { status in it.statuses }.ifEmpty { choices }
            if (candidates.size == 1) return candidates[0].read(json, reader)
        }
        discriminator?.let { (json as? JsonObject)?.get(it) }?.let { tag ->
            val tagged = candidates.filter { it.hasTag(tag) }
            if (tagged.size == 1) return tagged[0].read(json, reader)
            candidates = tagged.ifEmpty { candidates.filter { it.isUntaggedObject } }
        }
        val fitting = candidates.filter { it.fits(json) }
        if (fitting.isEmpty()) return unrecognised(json)
        return reader.accept(reader.remember(this, json) { best(fitting, json, reader) })
    }

    private fun best(fitting: List<Choice<T>>, json: JsonElement, reader: Reader): Trial<T> {
        for (rank in fitting.groupBy { it.declaredMembers(json) }.toSortedMap(reverseOrder()).values) {
            var withMisfits: Trial<T>? = null
            for (choice in rank) {
                val trial = reader.trial { choice.read(json, reader) } ?: continue
                if (trial.misfits.isEmpty()) return trial
                withMisfits = withMisfits ?: trial
            }
            if (withMisfits != null) return withMisfits
        }
        return Trial(unrecognised(json), listOf(reader.misfit("the value fits no variant")), hasRounded = false)
    }
}

class Choices<T> internal constructor() {
    internal val all = ArrayList<Choice<T>>()

    /** [fit] is JSON: the variant's statuses and tags, and the shallow test that a value must pass. */
    fun add(type: Codec<out T>, fit: String) {
        all += Choice(Record(fit), type::read)
    }

    fun <V> add(type: Codec<V>, fit: String, wrap: (V) -> T) {
        all += Choice(Record(fit)) { json, reader -> wrap(type.read(json, reader)) }
    }
}

internal class Choice<out T>(fit: Record, val read: (JsonElement, Reader) -> T) {
    private val kind = fit.text("kind")
    private val tags = fit.list("tags")
    private val values = fit.list("values")
    private val required = fit.names("required")
    private val declares = fit.names("declares")
    private val constants = fit.record("constants")?.members.orEmpty()

    val statuses = fit.names("statuses").map(String::toInt)
    val isUntaggedObject get() = kind == "object" && tags.isEmpty()

    fun hasTag(tag: JsonElement) = tags.any { isSame(it, tag) }

    fun declaredMembers(json: JsonElement) = if (json is JsonObject) declares.count { it in json } else 0

    fun fits(json: JsonElement): Boolean = when (json) {
        is JsonArray -> kind == "array"

        is JsonObject ->
            kind == "object" &&
                required.all { it in json } &&
                constants.all { (name, value) -> isSame(value, json[name] ?: value) }

        is JsonPrimitive -> isKind(json) && (values.isEmpty() || values.any { isSame(it, json) })
    }

    private fun isKind(json: JsonPrimitive) = when (kind) {
        "string" -> json.isString
        "integer" -> json.integer != null
        "number" -> json.number != null
        "boolean" -> !json.isString && json.content.toBooleanStrictOrNull() != null
        else -> false
    }

    private fun Record.list(name: String) = (json(name) as? JsonArray).orEmpty()

    private fun Record.names(name: String) = list(name).map { (it as JsonPrimitive).content }
}
