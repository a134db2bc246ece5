import kotlinx.coroutines.CoroutineScope
import kotlinx.coroutines.Job
import kotlinx.coroutines.asContextElement
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancel
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.launch
import kotlinx.coroutines.supervisorScope
import kotlinx.coroutines.withContext
import kotlinx.coroutines.withTimeout
import org.junit.jupiter.api.io.TempDir
import payments.Client
import payments.Settings
import payments.types.ExportFormat
import payments.types.Payment
import payments.types.PaymentBatchItem
import java.io.File
import java.util.concurrent.atomic.AtomicReference
import java.util.concurrent.locks.LockSupport
import kotlin.concurrent.thread
import kotlin.random.Random
import kotlin.test.Test
import kotlin.test.assertEquals
import kotlin.test.assertTrue

/** Kotlin drops the result of a block that was cancelled, even if the block has returned it. */
class LostResultsTest {
    private enum class Moment { TIMEOUT, AS_IT_IS_SENT, AT_THE_REPLY, SOON_AFTER_THE_REPLY, AS_IT_RETURNS }

    @Test
    fun `every write that ran is either returned or pending, whenever it is cancelled`(@TempDir folder: File) = test {
        for (journal in listOf(null, File(folder, "writes.db"))) Sandbox().use { cancelAtRandom(it, journal) }
    }

    private suspend fun cancelAtRandom(sandbox: Sandbox, journal: File?) = supervisorScope {
        val listener = AtomicReference<(String) -> Unit> {}
        val client = sandbox.client(settings = Settings(journal = journal, onEvent = { listener.get()(it.type) }))
        val returned = mutableSetOf(client.payments.create(1, "usd").amount)
        val random = Random(11)
        val moments = (2L..200).associateWith { Moment.entries.random(random) }
        for ((amount, moment) in moments) {
            val (millis, nanos) = random.nextLong(1, 12) to random.nextLong(2_000_000)
            val paying = async {
                listener.set { event ->
                    when (moment to event) {
                        Moment.AS_IT_IS_SENT to "attempt", Moment.AT_THE_REPLY to "attempt_ended" -> cancel()
                        Moment.SOON_AFTER_THE_REPLY to "attempt_ended" -> cancelIn(nanos)
                    }
                }
                withTimeout(if (moment == Moment.TIMEOUT) millis else Long.MAX_VALUE) {
                    client.payments.create(amount, "usd").also { if (moment == Moment.AS_IT_RETURNS) cancel() }
                }
            }
            runCatching { returned += paying.await().amount }
        }
        listener.set {}

        val lost = sandbox.amounts.toSet() - returned
        assertTrue(lost.map(moments::get).containsAll(listOf(Moment.AT_THE_REPLY, Moment.AS_IT_RETURNS)))
        val pending = client.pending().map { client.resume(it).decode(Payment).amount }.toSet()
        assertEquals(emptyMap(), (lost - pending).associateWith(moments::get), "these ran, and are in no list")
        assertEquals(emptySet(), pending intersect returned, "these were returned, and are pending too")
        assertEquals((returned + pending).sorted(), sandbox.amounts.sorted())
        assertEquals(emptyList(), client.pending())
    }

    private fun CoroutineScope.cancelIn(nanos: Long) = thread {
        LockSupport.parkNanos(nanos)
        cancel()
    }

    @Test
    fun `every kind of write is pending if a scope around it drops its result`() = test {
        val writes = listOf<suspend Client.() -> Any>(
            { withResponse { payments.create(5, "usd") } },
            { coroutineScope { payments.create(5, "usd") } },
            { payments.createBatch(listOf(PaymentBatchItem(5, "usd"))) },
            { exports.create(ExportFormat.CSV) },
            { request("POST", "/payments", mapOf("amount" to 5, "currency" to "usd")) },
        )
        Sandbox().use { sandbox ->
            for ((index, write) in writes.withIndex()) {
                val client = sandbox.client()
                launch { client.write().also { cancel() } }.join()
                val intent = client.pending().singleOrNull()
                assertTrue(intent != null, "write $index")
                repeat(20) {
                    launch { client.resume(intent).also { cancel() } }.join()
                    assertEquals(listOf(intent), client.pending(), "write $index, resumed")
                }
            }
            assertEquals(4, sandbox.payments.size)
        }
    }

    @Test
    fun `a write is not pending because its caller is cancelled later`() = test {
        Sandbox().use { sandbox ->
            val client = sandbox.client()
            onOneThread {
                val hasPaid = Job()
                val paying = launch {
                    client.payments.create(5, "usd")
                    hasPaid.complete()
                    awaitCancellation()
                }
                hasPaid.join()
                paying.cancelAndJoin()
            }
            assertEquals(1 to 0, sandbox.payments.size to client.pending().size)
        }
    }

    @Test
    fun `a write leaves the thread locals of its caller as they should be`() = test {
        val local = ThreadLocal<String>()
        Sandbox().use { sandbox ->
            val client = sandbox.client()
            val inside = withContext(local.asContextElement("inside")) {
                client.payments.create(5, "usd")
                local.get()
            }
            assertEquals("inside" to null, inside to local.get())
        }
    }
}
