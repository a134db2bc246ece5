package surefoot

import kotlinx.serialization.SerializationException
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonPrimitive
import java.util.IdentityHashMap

/** A value that departs from its schema. [path] is a JSON Pointer, and the reason never quotes the value. */
internal class Misfit(val path: String, val reason: String) : SerializationException() {
    override val message: String get() = "at `$path`: $reason"

    override fun fillInStackTrace(): Throwable = this
}

/** A value that was read on trial, with what the [Reader] would have noted of it. */
internal class Trial<out T>(val value: T, val misfits: List<Misfit>, val hasRounded: Boolean)

/** The state of decoding one value. [status] is given if that value is the whole of a reply. */
internal class Reader(private val status: Int? = null) {
    /** The misfits that decoding has passed over so far. */
    val misfits = ArrayList<Misfit>(0)

    /** A number lost digits, so the field around it must keep its text. */
    var hasRounded = false

    private val path = ArrayList<Any>()
    private var remembered: IdentityHashMap<JsonElement, HashMap<Codec<*>, Trial<*>>>? = null
    private var openTrials = 0

    /** The reply's status, unless a member or an item is being read. */
    val statusHere: Int? get() = status.takeIf { path.isEmpty() }

    /** A misfit at the value that is being read, or at its [member]. */
    fun misfit(reason: String, member: String? = null): Misfit {
        val steps = (path + listOfNotNull(member)).map { "/" + "$it".replace("~", "~0").replace("/", "~1") }
        return Misfit(steps.joinToString("").toValidUnicode(), reason)
    }

    /** Reads a member or an item. If that fails, the misfits within it are forgotten. */
    fun <T> read(step: Any, json: JsonElement, type: Codec<T>): T {
        val known = misfits.size
        path += step
        try {
            return type.read(json, this)
        } catch (misfit: Misfit) {
            misfits.subList(known, misfits.size).clear()
            throw misfit
        } finally {
            path.removeAt(path.lastIndex)
        }
    }

    /** Runs [read], and notes nothing until its result is given to [accept]. Null if it fails. */
    fun <T> trial(read: () -> T): Trial<T>? {
        val (known, hadRounded) = misfits.size to hasRounded
        hasRounded = false
        openTrials++
        return try {
            Trial(read(), misfits.subList(known, misfits.size).toList(), hasRounded)
        } catch (_: Misfit) {
            null
        } finally {
            misfits.subList(known, misfits.size).clear()
            hasRounded = hadRounded
            openTrials--
        }
    }

    fun <T> accept(trial: Trial<T>): T {
        misfits += trial.misfits
        hasRounded = hasRounded || trial.hasRounded
        return trial.value
    }

    /**
     * What a union makes of a value, worked out once. Each trial of an outer union reads the value
     * again, so without this the time would double with every level.
     */
    fun <T> remember(union: Codec<T>, json: JsonElement, choose: () -> Trial<T>): Trial<T> {
        if (openTrials == 0 || json is JsonPrimitive) return choose()
        val all = remembered ?: IdentityHashMap<JsonElement, HashMap<Codec<*>, Trial<*>>>().also { remembered = it }
        @Suppress("UNCHECKED_CAST")
        return all.getOrPut(json, ::HashMap).getOrPut(union, choose) as Trial<T>
    }
}
