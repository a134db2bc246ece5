package surefoot.sdk

import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonObject
import surefoot.Codec
import surefoot.Extra
import surefoot.Misfit
import surefoot.Model
import surefoot.Reader

/** The companion of a generated struct. */
abstract class StructCodec<T : Model> : Codec<T>() {
    protected abstract fun read(from: FieldReader): T

    final override fun read(json: JsonElement, reader: Reader): T =
        read(FieldReader(json as? JsonObject ?: throw reader.misfit("expected an object"), reader))
}

/** The companion of a generated enum. */
abstract class EnumCodec<V, T>(private val values: Codec<V>) : Codec<T>() {
    protected abstract fun of(value: V): T

    final override fun read(json: JsonElement, reader: Reader): T = of(values.read(json, reader))
}

/** Hands out an object's members. Those that no property fully holds are left for [extra]. */
class FieldReader internal constructor(private val members: JsonObject, private val reader: Reader) {
    private val seen = ArrayList<String>(members.size)

    /** The fields that stay in [extra]: nulls, misfits, and those of [rounded]. */
    private val kept = ArrayList<String>(0)
    private var rounded = emptySet<String>()

    fun <T> required(name: String, type: Codec<T>): T =
        read(name, members[name] ?: throw reader.misfit("a required field is missing", name), type)

    fun <T> optional(name: String, type: Codec<T>): T? {
        val json = members[name] ?: return null
        return orMisfit { read(name, json, type) }.also { if (it == null) kept += name }
    }

    /** [type] is what the API says of its other members, if anything. */
    fun extra(type: Codec<*>? = null): Extra {
        if (seen.size == members.size && kept.isEmpty()) return Extra.NONE
        if (type != null) {
            // These are kept as they came, so the field around them need not be.
            val outer = reader.hasRounded
            for ((name, json) in members - seen.toSet()) orMisfit { reader.read(name, json, type) }
            reader.hasRounded = outer
        }
        return Extra(members - (seen.toSet() - kept.toSet()), emptySet(), rounded)
    }

    private fun <T> read(name: String, json: JsonElement, type: Codec<T>): T {
        val outer = reader.hasRounded
        reader.hasRounded = false
        seen += name
        try {
            val value = reader.read(name, json, type)
            if (reader.hasRounded) {
                kept += name
                rounded = rounded + name
            }
            return value
        } finally {
            reader.hasRounded = outer
        }
    }

    private inline fun <T> orMisfit(read: () -> T): T? = try {
        read()
    } catch (misfit: Misfit) {
        reader.misfits += misfit
        null
    }
}

/** Takes a model's fields. `property` is given where it is not the member's name in another case. */
class FieldWriter internal constructor() {
    internal val fields = ArrayList<Field>()

    fun required(name: String, value: Any?, property: String? = null, secret: Boolean = false) {
        fields += Field(name, value, property, isRequired = true, isSecret = secret)
    }

    fun optional(name: String, value: Any?, property: String? = null, secret: Boolean = false) {
        fields += Field(name, value, property, isRequired = false, isSecret = secret)
    }
}

internal class Field(
    val wire: String,
    val value: Any?,
    private val property: String?,
    val isRequired: Boolean,
    val isSecret: Boolean,
) {
    fun isHeldBy(name: String) = if (property == null) letters(wire) == letters(name) else property == name

    private fun letters(name: String) = name.filter { it.code < 128 && it.isLetterOrDigit() }.lowercase()
}
