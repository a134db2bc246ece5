package surefoot

import kotlinx.serialization.json.Json
import kotlinx.serialization.json.JsonArray
import kotlinx.serialization.json.JsonElement
import kotlinx.serialization.json.JsonObject
import surefoot.ffi.CoreMock

/** Stands in for the network in your own tests. Keys, retries and errors all work as they really do. */
class Mock {
    internal val core = native { CoreMock() }

    /** Answers with each reply in turn, and then repeats the last. In [path], `{id}` is any segment. */
    fun on(method: String, path: String, vararg replies: MockReply): Mock = apply {
        native { core.on(method, path, JsonArray(replies.map { it.record }).toString()) }
    }

    /** Every attempt so far, retries included. */
    val requests: List<MockRequest>
        get() = recordsOf(Json.parseToJsonElement(native { core.requests() })).map(::MockRequest)
}

/** One scripted answer. */
class MockReply private constructor(internal val record: JsonObject) {
    constructor(status: Int = 200, body: String = "", headers: Map<String, String> = emptyMap()) :
        this(recordOf("status" to status, "body" to body, "headers" to headers))

    companion object {
        /** [value] is a model, a `JsonElement`, or maps and lists of them. */
        fun json(value: Any?, status: Int = 200, headers: Map<String, String> = emptyMap()): MockReply =
            MockReply(status, encode(value).toString(), mapOf("content-type" to "application/json") + headers)

        /** The request arrives, and the connection breaks before any answer. */
        fun lost(): MockReply = MockReply(recordOf("fault" to "lost"))

        /** No connection can be made. */
        fun refused(): MockReply = MockReply(recordOf("fault" to "refused"))
    }
}

/** What a mock was sent. */
class MockRequest internal constructor(record: Record) {
    val method: String = record.text("method").orEmpty()
    val path: String = record.text("path").orEmpty()

    /** As it was encoded. */
    val query: String = record.text("query").orEmpty()
    val headers: Headers =
        Headers(record.record("headers")?.run { members.keys.map { it to text(it).orEmpty() } }.orEmpty())
    val body: String = record.text("body").orEmpty()

    fun json(): JsonElement = Json.parseToJsonElement(body)
}
