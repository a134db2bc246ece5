import com.sun.management.OperatingSystemMXBean
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.flow.count
import kotlinx.coroutines.launch
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.suspendCancellableCoroutine
import kotlinx.serialization.SerialName
import kotlinx.serialization.Serializable
import kotlinx.serialization.json.Json
import okhttp3.Call
import okhttp3.Callback
import okhttp3.MediaType.Companion.toMediaType
import okhttp3.OkHttpClient
import okhttp3.Request
import okhttp3.RequestBody.Companion.toRequestBody
import okhttp3.Response
import java.io.IOException
import java.lang.management.ManagementFactory
import java.util.concurrent.TimeUnit
import kotlin.coroutines.resume
import kotlin.coroutines.resumeWithException
import kotlin.system.exitProcess

private const val ROUNDS = 7

// The process's CPU clock moves in steps of 10 ms, so a round must take a good many.
private const val CALLS = 1536
private const val WARM_UP = 12_288

@Serializable
class NewPayment(val amount: Long, val currency: String, val reference: String)

@Serializable
class Payment(
    val id: String,
    val amount: Long,
    val currency: String,
    val reference: String? = null,
    val status: String,
    @SerialName("created_at") val createdAt: String,
)

@Serializable
class Page(val data: List<Payment>, @SerialName("next_cursor") val nextCursor: String?)

/** What an application would write by hand, to call from coroutines. */
class Peer(private val url: String) {
    private val json = Json { ignoreUnknownKeys = true }
    private val mediaType = "application/json".toMediaType()
    private val client = OkHttpClient.Builder()
        .connectionPool(okhttp3.ConnectionPool(64, 5, TimeUnit.MINUTES))
        .dispatcher(okhttp3.Dispatcher().apply { maxRequestsPerHost = 64 })
        .build()

    suspend fun create(payment: NewPayment): Payment =
        json.decodeFromString(send(Request.Builder().post(json.encodeToString(payment).toRequestBody(mediaType))))

    suspend fun list(): Page = json.decodeFromString(send(Request.Builder()))

    private suspend fun send(request: Request.Builder): String = suspendCancellableCoroutine { continuation ->
        val call = client.newCall(request.url("$url/payments").header("Authorization", "Bearer token").build())
        continuation.invokeOnCancellation { call.cancel() }
        call.enqueue(
            object : Callback {
                override fun onResponse(call: Call, response: Response) = continuation.resume(response.body.string())

                override fun onFailure(call: Call, e: IOException) = continuation.resumeWithException(e)
            },
        )
    }
}

private class Round(val micros: Double, val rate: Double)

private fun measure(calls: Int, atOnce: Int, call: suspend () -> Boolean): Round {
    val system = ManagementFactory.getOperatingSystemMXBean() as OperatingSystemMXBean
    val (cpu, began) = system.processCpuTime to System.nanoTime()
    runBlocking(Dispatchers.Default) {
        repeat(atOnce) { launch { repeat(calls / atOnce) { check(call()) { "the reply is not the one expected" } } } }
    }
    return Round((system.processCpuTime - cpu) / 1e3 / calls, calls * 1e9 / (System.nanoTime() - began))
}

private fun compare(title: String, ours: suspend () -> Boolean, theirs: suspend () -> Boolean) {
    val sides = listOf(ours, theirs)
    repeat(2) { sides.forEach { measure(WARM_UP / 2, 8, it) } }
    for (atOnce in listOf(1, 64)) {
        val rounds = List(2) { mutableListOf<Round>() }
        // Each inherits some garbage from the one before, so the order alternates.
        repeat(ROUNDS * 2) { turn -> ((turn + 1) / 2 % 2).let { rounds[it] += measure(CALLS, atOnce, sides[it]) } }
        val case = if (atOnce == 1) title else "$title, $atOnce at once"
        val (a, b) = rounds.map { all -> all.map { it.micros } }
        val (aRates, bRates) = rounds.map { all -> all.map { it.rate } }
        val figures = """"ours":$a,"theirs":$b,"our_rates":$aRates,"their_rates":$bRates"""
        val peer = """"peer":"OkHttp + kotlinx.serialization","unit":"\u00b5s","target":1.25"""
        println("""{"case":"$case",$peer,$figures}""")
    }
}

/** Prints the rounds of each comparison against the server at the given URL. What is timed is this process's CPU. */
fun main(arguments: Array<String>) {
    val sdk = payments.Client(baseUrl = arguments[0], token = "token").payments
    val peer = Peer(arguments[0])
    compare(
        "POST",
        { sdk.create(amount = 2500, currency = "usd", reference = "order-17").amount == 2500L },
        { peer.create(NewPayment(2500, "usd", "order-17")).amount == 2500L },
    )
    compare("Page of 100", { sdk.list().count() == 100 }, { peer.list().data.size == 100 })
    exitProcess(0)
}
