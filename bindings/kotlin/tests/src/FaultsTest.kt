import kotlinx.serialization.json.JsonElement
import payments.Codecs
import payments.Credential
import payments.CredentialsError
import payments.DecodeError
import payments.Error
import payments.InternalFailureError
import payments.InvalidInputError
import payments.Options
import payments.Outcome
import payments.Settings
import payments.StopReason
import payments.Token
import payments.Tracer
import payments.UnknownOutcomeError
import payments.Upload
import surefoot.Client
import surefoot.Codec
import surefoot.Reader
import surefoot.awaitWrite
import surefoot.errorOf
import surefoot.ffi.CoreBody
import surefoot.ffi.CoreCall
import surefoot.ffi.CoreProblem
import surefoot.ffi.CoreTarget
import surefoot.ffi.provokePanic
import surefoot.native
import surefoot.sdk.Api
import java.io.ByteArrayOutputStream
import java.io.File
import java.io.ObjectInputStream
import java.io.ObjectOutputStream
import kotlin.test.Test
import kotlin.test.assertContains
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertFalse
import kotlin.test.assertTrue

class FaultsTest {
    @Test
    fun `whatever a credential callback throws is an error that does not repeat it`() = test {
        Server { reply("{}") }.use { server ->
            val callbacks = listOf<suspend (Boolean) -> Token>(
                { error("s3cret") },
                { TODO("s3cret") },
                { throw kotlinx.coroutines.CancellationException("s3cret") },
                { Token("s3cret\ud800") },
            )
            for (callback in callbacks) {
                val client = Client(server.url, "standard", credential = Credential.callback(supply = callback))
                val error = assertFailsWith<CredentialsError> { client.request("POST", "/") }
                assertContains(error.message!!, "callback threw")
                assertFalse("s3cret" in error.stackTraceToString())
            }
            assertEquals(0, server.seen.size)
        }
    }

    @Test
    fun `listeners that throw change nothing`() = test {
        val called = mutableSetOf<String>()
        fun fail(who: String): Nothing = throw AssertionError(who.also(called::add))
        Server { reply("done") }.use { server ->
            val settings = Settings(onEvent = { fail("event") }, tracer = { Tracer { _, _ -> fail("tracer") } })
            val client = Client(server.url, "plain", null, null, Options(onProgress = { fail("progress") }), settings)
            assertEquals("done", client.request("PUT", "/", content = Upload(ByteArray(10))).text())
        }
        assertEquals(setOf("event", "tracer", "progress"), called)
    }

    @Test
    fun `an upload that cannot be read fails its call`() = test {
        Server { reply("{}") }.use { server ->
            val upload = Upload.reopening { throw OutOfMemoryError() }
            val error = assertFailsWith<Error> { Client(server.url, "plain").request("PUT", "/", content = upload) }
            assertContains(error.message!!, "OutOfMemoryError")
        }
    }

    @Test
    fun `a panic is an error that claims no outcome`() {
        val error = assertFailsWith<InternalFailureError> { native { provokePanic() } }
        assertContains(error.message!!, "a test asked")
        assertEquals(Outcome.UNKNOWN, error.outcome)
    }

    @Test
    fun `an outcome that cannot be read is unknown`() {
        for (record in listOf("{}", """{"kind":"timeout","outcome":"partly_applied"}""")) {
            assertEquals(Outcome.UNKNOWN, errorOf(CoreProblem(record, emptyList(), ByteArray(0), null)).outcome)
        }
    }

    @Test
    fun `whatever breaks between a write and its caller, the error says that it was applied`() = test {
        val broken = object : Codec<Unit>() {
            override fun read(json: JsonElement, reader: Reader) = throw NoClassDefFoundError()
        }
        Server { reply("{}") }.use { server ->
            val reply = Client(server.url, "plain").request("POST", "/")
            assertEquals(Outcome.APPLIED, assertFailsWith<DecodeError> { reply.decode(broken) }.outcome)

            val core = Api("plain").open(null, server.url, null, null, null, null).core
            val error = assertFailsWith<DecodeError> {
                awaitWrite {
                    core.send(CoreCall(CoreTarget.Plain("POST", "/"), "", CoreBody.Empty, it))
                    throw OutOfMemoryError()
                }
            }
            assertEquals(2 to Outcome.APPLIED, server.seen.size to error.outcome)
        }
    }

    @Test
    fun `what has no JSON or UTF-8 form is refused before anything is sent`() = test {
        Server { reply("{}") }.use { server ->
            val client = Client(server.url, "plain")
            val cycle = mutableListOf<Any>().apply { add(this) }
            for (value in listOf(Double.NaN, "\ud800", File("x"), cycle)) {
                assertFailsWith<InvalidInputError> { client.request("POST", "/", json = listOf(value)) }
            }
            assertEquals(0, server.seen.size)
        }
    }

    @Test
    fun `a reply that cannot be decoded says that the write was applied`() = test {
        for (body in listOf("<p>", "OK", """{"text":7}""", "[".repeat(200_000))) {
            Server { reply(body) }.use { server ->
                val client = shapes.Client(baseUrl = server.url, token = "t")
                assertEquals(Outcome.APPLIED, assertFailsWith<DecodeError> { client.stories.tell("x") }.outcome)
            }
        }
        Server { reply("""{"\ud800":"x"}""") }.use { server ->
            val reply = Client(server.url, "plain").request("POST", "/")
            assertEquals(Outcome.APPLIED, assertFailsWith<DecodeError> { reply.decode(Codecs.map(Codecs.int)) }.outcome)
        }
    }

    @Test
    fun `a serialised error keeps its facts and loses its request`() = test {
        Server {}.use { server ->
            val error = assertFailsWith<UnknownOutcomeError> {
                Client(server.url, "plain").request("POST", "/cards", json = mapOf("number" to "4242424242"))
            }
            val bytes = ByteArrayOutputStream().also { ObjectOutputStream(it).writeObject(error) }.toByteArray()
            assertFalse("4242424242" in bytes.decodeToString())
            val copy = ObjectInputStream(bytes.inputStream()).readObject() as UnknownOutcomeError
            assertEquals(StopReason.UNPROTECTED to error.intent, copy.stop to copy.intent)
            assertTrue(copy.intent.isRedacted)
        }
    }

    @Test
    fun `an SDK of another format says which side to upgrade`() {
        for ((format, remedy) in listOf(999 to "upgrade the runtime", 0 to "generate the SDK again")) {
            val api = Api("""{"format":$format}""")
            assertContains(
                assertFailsWith<InvalidInputError> {
                    api.open(null, null, null, null, null, null)
                }.message!!,
                remedy,
            )
        }
    }
}
