package surefoot.sdk

import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonNull
import kotlinx.serialization.json.JsonObject
import kotlinx.serialization.json.JsonPrimitive
import surefoot.Codec
import surefoot.Misfit
import surefoot.Misfits
import surefoot.Record
import surefoot.integer
import surefoot.isRoundedFrom
import surefoot.number

/** The companion of a generated union. It chooses a variant by the rule that the generator settled for every language. */
abstract class UnionCodec<T>(private val discriminator: String? = null) : Codec<T>() {
    // Lazy, since variants refer to each other.
    private val choices by lazy(LazyThreadSafetyMode.PUBLICATION) { Choices<T>().also(::declare).all }

    protected abstract fun declare(choices: Choices<T>)

    protected abstract fun unrecognised(value: JsonElement): T

    final override fun read(json: JsonElement, misfits: Misfits): T {
        if (json is JsonNull) throw Misfit("expected a value")
        val candidates = candidates(json)
        val known = misfits.all.size
        for (choice in candidates.dropLast(1)) {
            try {
                return choice.read(json, misfits)
            } catch (_: Misfit) {
                misfits.forgetFrom(known)
            }
        }
        return if (candidates.isEmpty()) unrecognised(json) else candidates.last().read(json, misfits)
    }

    /** The best comes first. */
    private fun candidates(json: JsonElement): List<Choice<T>> {
        if (json !is JsonObject) return choices.filter { it.fits(json) }
        var candidates: List<Choice<T>> = choices
        discriminator?.let(json::get)?.let { tag ->
            candidates = choices.filter { it.hasTag(tag) }.ifEmpty { choices.filter { it.isUntaggedObject } }
            if (candidates.size == 1) return candidates
        }
        return candidates.filter { it.fits(json) }.sortedByDescending { it.declared(json) }
    }
}

class Choices<T> internal constructor() {
    internal val all = ArrayList<Choice<T>>()

    /** [fit] is JSON: the shallow test that a value must pass to be this variant. */
    fun add(type: Codec<out T>, fit: String) {
        all += Choice(Record(fit), type::read)
    }

    fun <V> add(type: Codec<V>, fit: String, wrap: (V) -> T) {
        all += Choice(Record(fit)) { json, misfits -> wrap(type.read(json, misfits)) }
    }
}

internal class Choice<out T>(fit: Record, val read: (JsonElement, Misfits) -> T) {
    private val kind = fit.text("kind")
    private val tags = fit.list("tags")
    private val values = fit.list("values")
    private val required = fit.names("required")
    private val declares = fit.names("declares")
    private val constants = fit.record("constants")?.members.orEmpty()

    val isUntaggedObject get() = kind == "object" && tags.isEmpty()

    fun hasTag(tag: JsonElement) = tags.any { isRoundedFrom(it, tag) }

    fun declared(json: JsonObject) = declares.count { it in json }

    fun fits(json: JsonElement): Boolean = when (json) {
        is JsonArray -> kind == "array"

        is JsonObject ->
            kind == "object" &&
                required.all { it in json } &&
                constants.all { (name, value) -> isRoundedFrom(value, json[name] ?: value) }

        is JsonPrimitive -> isKind(json) && (values.isEmpty() || values.any { isRoundedFrom(it, json) })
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
