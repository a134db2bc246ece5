package surefoot

import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonNull
import kotlinx.serialization.json.JsonObject
import surefoot.sdk.FieldWriter
import kotlin.reflect.KProperty1

/** An object of the API's. A property that is null is not sent, unless the API requires it. */
abstract class Model {
    /** The members that no property holds: unknown ones, nulls, and values that did not fit. */
    abstract val extra: Extra

    /** Whether a property is null because the member is null, and not because it is absent. */
    fun isNull(property: KProperty1<out Model, *>): Boolean =
        fields().find { it.isHeldBy(property.name) }?.let { members()[it.wire] === JsonNull } ?: false

    /** The object as it would be sent. */
    fun toJson(): JsonObject = encode(this) as JsonObject

    final override fun equals(other: Any?): Boolean =
        other?.javaClass == javaClass && (other as Model).members() == members()

    final override fun hashCode(): Int = members().hashCode()

    /** Secrets are left out, and so are the values in [extra]. */
    final override fun toString(): String {
        val given = fields().filter { it.value != null }
        val shown = given.map { "${it.wire}=${if (it.isSecret) "<hidden>" else it.value}" }
        val others = listOfNotNull(extra.takeIf { it.isNotEmpty() })
        return (shown + others).joinToString(", ", "${javaClass.simpleName}(", ")")
    }

    protected abstract fun write(into: FieldWriter)

    /** The members of [extra] that are not fields, as the type that the API gives them. A misfit is left out. */
    protected fun <T> decodeAdditional(type: Codec<T>): Map<String, T> = buildMap {
        val reader = Reader()
        for ((name, json) in extra - fields().mapTo(HashSet()) { it.wire }) {
            reader.trial { type.read(json, reader) }?.let { put(name, it.value) }
        }
    }

    private fun fields() = FieldWriter().also(::write).fields

    /** The members that have a value. Unlike [members], it refuses nothing. */
    internal fun uncheckedMembers(): Map<String, Any?> = LinkedHashMap<String, Any?>(extra).also { members ->
        for (field in fields()) if (field.value != null) members[field.wire] = field.value
    }

    /** By their names in JSON, in the document's order. */
    internal fun members(depth: Int = 0): Map<String, Any> {
        val fields = fields()
        extra.nulls.find { name -> fields.none { it.isHeldBy(name) } }?.let {
            throw invalid("`Extra.nulls` names `$it`, which is not a property of ${javaClass.simpleName}")
        }
        val members = LinkedHashMap<String, Any>()
        for (field in fields) {
            val kept = extra[field.wire]
            members[field.wire] = when {
                field.value != null -> kept?.takeIf { field.value.isRoundedFrom(it, depth) } ?: field.value
                field.isRequired || extra.nulls.any(field::isHeldBy) -> JsonNull
                field.wire in extra.rounded -> continue
                else -> kept ?: continue
            }
        }
        extra.forEach { (name, value) -> if (name !in extra.rounded) members.getOrPut(name) { value } }
        return members
    }

    private fun Any.isRoundedFrom(kept: JsonElement, depth: Int) = isRoundedFrom(encode(this, deeper(depth)), kept)
}

/** Further members of an object, by their names in JSON. A property that has a value takes their place. */
class Extra internal constructor(
    private val members: Map<String, JsonElement>,
    internal val nulls: Set<String>,
    /** The members that only keep a property's digits, and so are not sent once it is cleared. */
    internal val rounded: Set<String> = emptySet(),
) : Map<String, JsonElement> by members {
    /** A value is a model, a `JsonElement`, a plain value, or a map or list of them. */
    constructor(
        vararg members: Pair<String, Any?>,
    ) : this(members.associate { it.first to encode(it.second) }, emptySet())

    /** A member as one of the API's types, or null if it is absent or is not one. */
    fun <T> decode(name: String, type: Codec<T>): T? =
        members[name]?.let { json -> Reader().run { trial { type.read(json, this) } } }?.value

    operator fun plus(other: Extra): Extra =
        Extra(members + other.members, nulls + other.nulls, rounded - other.keys + other.rounded)

    override fun equals(other: Any?): Boolean = members == other && nulls == (other as? Extra)?.nulls.orEmpty()

    override fun hashCode(): Int = members.hashCode()

    override fun toString(): String = keys.joinToString(prefix = "Extra(", postfix = ")")

    companion object {
        @JvmField val NONE: Extra = Extra(emptyMap(), emptySet())

        /** Sends null for these properties, which would otherwise be left out. Most APIs take that to mean "clear it". */
        fun nulls(vararg properties: KProperty1<out Model, *>): Extra =
            Extra(emptyMap(), properties.mapTo(HashSet()) { it.name })
    }
}

/** An enum that can hold any value, since the API may add members. Those that are known are its constants. */
abstract class OpenEnum<out V : Any>(val value: V) {
    final override fun equals(other: Any?): Boolean =
        other?.javaClass == javaClass && (other as OpenEnum<*>).value == value

    final override fun hashCode(): Int = value.hashCode()

    final override fun toString(): String = value.toString()
}

/** A case of a union that is not itself a model. */
interface Variant {
    val value: Any
}
