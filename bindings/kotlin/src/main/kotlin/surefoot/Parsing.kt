package surefoot

import kotlinx.serialization.SerializationException
import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonPrimitive

/** How many objects and lists a reply may nest. Parsing and decoding recurse, so it must fit any thread's stack. */
internal const val MAX_DEPTH = 160

internal const val TOO_DEEP = "is nested more than $MAX_DEPTH levels deep"

/** Null if the text is not JSON, or is nested too deeply. */
internal fun parse(text: String): JsonElement? = try {
    // The parser takes any bare word for a value.
    text.takeUnless(::isTooDeep)?.let(Json::parseToJsonElement)?.takeIf {
        it !is JsonPrimitive || it.isString || it.number != null || it.content in listOf("true", "false", "null")
    }
} catch (_: SerializationException) {
    null
}

internal fun isTooDeep(json: String): Boolean {
    if (json.length > MAX_DEPTH) forEachBracket(json) { _, depth, _ -> if (depth > MAX_DEPTH) return true }
    return false
}

/** The same JSON, with null in place of each object or list that is deeper than [limit]. */
internal fun clipped(json: String, limit: Int): String = buildString {
    var kept: Int? = 0
    forEachBracket(json) { at, depth, opens ->
        if (depth == limit + 1) {
            if (opens) kept?.let { append(json, it, at).append("null") }
            kept = if (opens) null else at + 1
        }
    }
    kept?.let { append(json, it, json.length) }
}

/** Gives the place of each bracket outside a string, the depth within it, and whether it opens. */
private inline fun forEachBracket(json: String, visit: (at: Int, depth: Int, opens: Boolean) -> Unit) {
    var depth = 0
    var at = -1
    while (++at < json.length) {
        val char = json[at]
        if (char == '"') {
            while (++at < json.length && json[at] != '"') if (json[at] == '\\') at++
        } else if (char == '[' || char == '{') {
            visit(at, ++depth, true)
        } else if (char == ']' || char == '}') {
            visit(at, depth--, false)
        }
    }
}

/** The text of a number, if this is one. */
internal val JsonElement.number: String?
    get() = (this as? JsonPrimitive)?.takeUnless { it.isString }?.content?.takeIf { text ->
        text.all { it in '0'..'9' } || NUMBER.matches(text)
    }

private val NUMBER = Regex("""-?\d+(\.\d+)?([eE][-+]?\d+)?""")
