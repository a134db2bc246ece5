import kotlinx.coroutines.CancellationException
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.Job
import kotlinx.coroutines.TimeoutCancellationException
import kotlinx.coroutines.asCoroutineDispatcher
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.cancel
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.flow.first
import kotlinx.coroutines.job
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import payments.CallCancelledError
import payments.Client
import payments.DecodeError
import payments.HttpRequest
import payments.HttpResponse
import payments.Mock
import payments.MockReply
import payments.Options
import payments.Outcome
import payments.Settings
import payments.StreamEvent
import payments.Transport
import payments.types.Card
import payments.types.Payment
import java.io.InputStream
import java.util.concurrent.CountDownLatch
import java.util.concurrent.Executors
import kotlin.coroutines.Continuation
import kotlin.coroutines.EmptyCoroutineContext
import kotlin.coroutines.startCoroutine
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertIs
import kotlin.test.assertNull
import kotlin.time.Duration.Companion.milliseconds

class CoroutinesTest {
    @Test
    fun `cancelling a write that was sent leaves its intent pending`() = test {
        Sandbox("""{"reply_delay_ms":600000}""").use { sandbox ->
            val client = sandbox.client()
            var thrown: Throwable? = null
            val paying = launch { thrown = runCatching { client.payments.create(900, "usd") }.exceptionOrNull() }
            eventually { sandbox.payments.isNotEmpty() }
            paying.cancelAndJoin()
            assertIs<CancellationException>(thrown)

            sandbox.configure("""{"reply_delay_ms":0}""")
            val payment = client.resume(client.pending().single()).decode(Payment)
            assertEquals(listOf(payment.id), sandbox.payments.map { it.text("id") })
            assertEquals(emptyList(), client.pending())
        }
    }

    @Test
    fun `a write that is cancelled after it succeeded still returns its result`() = test {
        val card = cancelledLate("POST", "/cards") { withResponse { cards.create("4242", "123") }.value }
        assertEquals("card_1", card.getOrThrow().id)
    }

    @Test
    fun `a read never returns to a coroutine that was cancelled`() = test {
        assertIs<CancellationException>(cancelledLate("GET", "/cards") { request("GET", "/cards") }.exceptionOrNull())
        assertIs<CancellationException>(cancelledLate("GET", "/payments/p") { payments.get("p") }.exceptionOrNull())
    }

    /** What a call gives if it is cancelled after the core has ended it, and before its caller has heard. */
    private suspend fun <T> CoroutineScope.cancelledLate(
        method: String,
        path: String,
        call: suspend Client.() -> T,
    ): Result<T> {
        val isHeld = CountDownLatch(1)
        val mock = Mock().on(method, path, MockReply.json(Card("card_1", "4242"), 201))
        val client = Client(token = "t", settings = Settings(mock = mock, onEvent = { isHeld.await() }))
        Executors.newSingleThreadExecutor().asCoroutineDispatcher().use { oneThread ->
            var result: Result<T>? = null
            val calling = launch(oneThread) { result = runCatching { client.call() } }
            // This holds the only thread, so the caller cannot see its reply before it is cancelled.
            withContext(oneThread) {
                isHeld.countDown()
                while (mock.requests.isEmpty()) Thread.sleep(1)
                // The core has one thread too, and so has ended that call once it answers another.
                runBlocking { client.pending() }
                assertNull(result)
                calling.cancel()
            }
            calling.join()
            return checkNotNull(result)
        }
    }

    @Test
    fun `cancelling while an operation is taken up is a plain cancellation`() = test {
        Server { Thread.sleep(600_000) }.use { server ->
            val exports = conformance.Client("t", server.url).exports
            var thrown: Throwable? = null
            val attaching = launch {
                thrown = runCatching { exports.attachCreate(operationId = "e") }.exceptionOrNull()
            }
            eventually { server.seen.isNotEmpty() }
            attaching.cancelAndJoin()
            assertIs<CancellationException>(thrown)
        }
    }

    @Test
    fun `a write that is cancelled while its reply arrives says that it was applied`() = test {
        val isReading = Job()
        val body = object : InputStream() {
            override fun read(): Int {
                isReading.complete()
                Thread.sleep(600_000)
                return -1
            }
        }
        val slow = object : Transport {
            override suspend fun send(request: HttpRequest) = HttpResponse(201, emptyList(), body) {}
        }
        val client = surefoot.Client("http://127.0.0.1:9", "standard", settings = Settings(transport = slow))
        var thrown: Throwable? = null
        val writing = launch { thrown = runCatching { client.request("POST", "/") }.exceptionOrNull() }
        isReading.join()
        writing.cancelAndJoin()
        assertEquals(Outcome.APPLIED, assertIs<CallCancelledError>(thrown).outcome)
        assertEquals(1, client.pending().size)
    }

    @Test
    fun `a coroutine that is already cancelled sends nothing, and a timeout is its own exception`() = test {
        Server { Thread.sleep(600_000) }.use { server ->
            val client = surefoot.Client(server.url, "standard")
            launch {
                cancel()
                client.request("POST", "/early")
            }.join()
            assertFailsWith<TimeoutCancellationException> {
                withTimeout(200.milliseconds) { client.request("GET", "/") }
            }
            assertEquals(emptyList(), server.seen.filter { it.method == "POST" })
        }
    }

    @Test
    fun `a stream's cursor passes only the events that were delivered`() = test {
        val things = (1..100).joinToString("") { "id: $it\ndata: {\"id\":\"$it\"}\n\n" }
        val replies = listOf("${things}id: 101\ndata: {}\n\n", things).map {
            MockReply(body = it, headers = mapOf("content-type" to "text/event-stream"))
        }
        val mock = Mock().on("GET", "/events", *replies.toTypedArray())
        val client = conformance.Client("t", "http://127.0.0.1:9", settings = Settings(mock = mock))
        suspend fun after(cursor: String?): String? {
            client.changes.subscribe(Options(startAt = cursor)).close()
            return mock.requests.last().headers["last-event-id"]
        }

        val undecodable = client.changes.subscribe()
        assertFailsWith<DecodeError> { undecodable.collect {} }
        assertEquals("100", after(undecodable.cursor))

        val cancelled = client.changes.subscribe()
        val delivered = mutableListOf<StreamEvent<*>>()
        Executors.newSingleThreadExecutor().asCoroutineDispatcher().use { oneThread ->
            launch(oneThread) {
                val reading = coroutineContext.job
                cancelled.events().collect {
                    delivered += it
                    // This runs while the reader waits, and holds its thread until the core has the next event.
                    launch {
                        runBlocking { client.pending() }
                        reading.cancel()
                    }
                }
            }.join()
        }
        assertEquals(delivered.last().id, after(cancelled.cursor))
        assertEquals("1", after(delivered.first().cursor))
    }

    @Test
    fun `leaving a stream closes its connection`() = test {
        val hungUp = Job()
        Server { streamForever("data: tick\n\n").also { hungUp.complete() } }.use { server ->
            assertEquals("tick", operations.Client(baseUrl = server.url, token = "t").ticks.get().first())
            hungUp.join()
        }
    }

    @Test
    fun `a coroutine with no dispatcher never goes on in the thread of the core`() = test {
        Server { reply("{}") }.use { server ->
            val client = surefoot.Client(server.url, "plain")
            // In that thread, the inner call would never end.
            val nested =
                suspend { client.request("GET", "/").status + runBlocking { client.request("GET", "/").status } }
            val bare = CompletableDeferred<Result<Int>>()
            nested.startCoroutine(Continuation(EmptyCoroutineContext) { bare.complete(it) })
            assertEquals(400, bare.await().getOrThrow())
            assertEquals(400, withContext(Dispatchers.Unconfined) { nested() })
        }
    }

    @Test
    fun `many coroutines share a client`() = test {
        Sandbox().use { sandbox ->
            val client = sandbox.client()
            val amounts = (1L..200).map { async { client.payments.create(it, "usd").amount } }.awaitAll()
            assertEquals((1L..200).toList(), amounts)
            assertEquals(amounts, sandbox.amounts.sorted())
        }
    }
}
