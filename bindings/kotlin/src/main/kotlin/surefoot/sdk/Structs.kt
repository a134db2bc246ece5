package surefoot.sdk

import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonObject
import surefoot.Codec
import surefoot.Extra
import surefoot.Misfit
import surefoot.Misfits
import surefoot.Model

/** The companion of a generated struct. */
abstract class StructCodec<T : Model> : Codec<T>() {
    protected abstract fun read(from: FieldReader): T

    final override fun read(json: JsonElement, misfits: Misfits): T =
        read(FieldReader(json as? JsonObject ?: throw Misfit("expected an object"), misfits))
}

/** The companion of a generated enum. */
abstract class EnumCodec<V, T>(private val values: Codec<V>) : Codec<T>() {
    protected abstract fun of(value: V): T

    final override fun read(json: JsonElement, misfits: Misfits): T = of(values.read(json, misfits))
}

/** Hands out an object's members. Those that no property fully holds are left for [extra]. */
class FieldReader internal constructor(private val members: JsonObject, private val misfits: Misfits) {
    private val held = ArrayList<String>(members.size)
    private var rounded = emptySet<String>()

    fun <T> required(name: String, type: Codec<T>): T =
        read(name, members[name] ?: throw Misfit("a required field is missing").under(name), type, isRequired = true)

    fun <T> optional(name: String, type: Codec<T>): T? = try {
        members[name]?.let { read(name, it, type, isRequired = false) }
    } catch (misfit: Misfit) {
        misfits.all += misfit
        null
    }

    fun extra(): Extra =
        if (held.size == members.size) Extra.NONE else Extra(members - held.toSet(), emptySet(), rounded)

    private fun <T> read(name: String, json: JsonElement, type: Codec<T>, isRequired: Boolean): T {
        val outer = misfits.hasRounded
        misfits.hasRounded = false
        try {
            val value = misfits.read(name, json, type)
            when {
                misfits.hasRounded -> rounded = rounded + name
                value != null || isRequired -> held += name
            }
            return value
        } finally {
            misfits.hasRounded = outer
        }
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
