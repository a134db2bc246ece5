import kotlinx.coroutines.suspendCancellableCoroutine
import okhttp3.Call
import okhttp3.Callback
import okhttp3.Connection
import okhttp3.ConnectionPool
import okhttp3.Interceptor
import okhttp3.OkHttpClient
import okhttp3.Protocol
import okhttp3.Request
import okhttp3.RequestBody
import okhttp3.Response
import okio.BufferedSink
import payments.HttpRequest
import payments.HttpResponse
import payments.NotSentException
import payments.Transport
import java.io.IOException
import java.net.ProtocolException
import java.net.Socket
import java.net.SocketTimeoutException
import java.security.cert.CertificateException
import java.time.Duration
import java.util.Collections
import java.util.WeakHashMap
import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.AtomicBoolean
import javax.net.ssl.SSLPeerUnverifiedException
import kotlin.coroutines.resumeWithException

/** Sends an SDK's requests through the application's OkHttp client, with its pins, proxies and interceptors. */
class OkHttpTransport(client: OkHttpClient) : Transport {
    private val used = Collections.synchronizedMap(WeakHashMap<Connection, Unit>())

    // The SDK decides when a request is sent again, where it is redirected, and how long it may take.
    // A cache could answer with what is stale, or with what another credential read.
    private val client = client.newBuilder()
        .retryOnConnectionFailure(false)
        .followRedirects(false)
        .cache(null)
        .readTimeout(Duration.ZERO)
        .writeTimeout(Duration.ZERO)
        .callTimeout(Duration.ZERO)
        // A write that crosses the server's closing of an idle connection is in doubt. Few close one this soon.
        .connectionPool(ConnectionPool(16, 1, TimeUnit.SECONDS))
        .addInterceptor(::overLiveConnection)
        .apply { networkInterceptors().add(0, Interceptor(::sendOnce)) }
        .build()

    // See `sendOnce`.
    override val mayResend = false

    override suspend fun send(request: HttpRequest): HttpResponse = suspendCancellableCoroutine { continuation ->
        val builder = Request.Builder().url(request.url)
        request.headers.forEach { (name, value) -> builder.addHeader(name, value) }
        val body = Body(request).takeUnless { request.method == "GET" || request.method == "HEAD" }
        if (body == null && request.contentLength != 0L) {
            throw NotSentException(ProtocolException("OkHttp cannot send a body with ${request.method}"))
        }
        val steps = Steps()
        val call = client.newCall(builder.method(request.method, body).tag(Steps::class.java, steps).build())
        continuation.invokeOnCancellation { call.cancel() }
        call.enqueue(
            object : Callback {
                override fun onResponse(call: Call, response: Response) {
                    val reply = HttpResponse(response.code, response.headers, response.body.byteStream(), call::cancel)
                    continuation.resume(reply) { _, _, _ -> response.close() }
                }

                override fun onFailure(call: Call, e: IOException) {
                    val isCertificate = e is SSLPeerUnverifiedException || e.cause is CertificateException
                    continuation.resumeWithException(if (steps.isUnsent) NotSentException(e, isCertificate) else e)
                }
            },
        )
    }

    /** Runs after the application's interceptors. */
    private fun overLiveConnection(chain: Interceptor.Chain): Response {
        chain.steps.isConnecting.set(true)
        while (true) {
            try {
                val response = chain.proceed(chain.request())
                return response.newBuilder().code(response.code % DISGUISE).build()
            } catch (_: StaleConnection) {
                // Nothing was sent, and that connection has left the pool.
            }
        }
    }

    /** Runs once there is a connection, and before any byte is written to it. */
    private fun sendOnce(chain: Interceptor.Chain): Response {
        val connection = checkNotNull(chain.connection())
        // OkHttp looks only after ten idle seconds. Over HTTP/2 it is always reading, and so knows at once.
        val mayBeStale = connection.protocol() in HTTP_1 && used.put(connection, Unit) != null
        if (mayBeStale && !connection.socket().isQuiet()) {
            runCatching { connection.socket().close() }
            throw StaleConnection()
        }
        if (chain.steps.hasBegun.getAndSet(true)) throw IOException("an interceptor tried to send a request again")
        val response = chain.proceed(chain.request())
        return if (response.code < 400) response else response.newBuilder().code(response.code + DISGUISE).build()
    }

    /** Whether the server has neither closed it nor said anything unasked. */
    private fun Socket.isQuiet(): Boolean {
        val ending = runCatching {
            soTimeout = 1
            getInputStream().read()
        }
        runCatching { soTimeout = 0 }
        return ending.exceptionOrNull() is SocketTimeoutException
    }

    private val Interceptor.Chain.steps get() = checkNotNull(call().request().tag(Steps::class.java))

    private class Steps {
        val isConnecting = AtomicBoolean()
        val hasBegun = AtomicBoolean()

        /** A request that never came past the application's interceptors may have left some other way. */
        val isUnsent get() = isConnecting.get() && !hasBegun.get()
    }

    private class StaleConnection : IOException()

    private class Body(private val request: HttpRequest) : RequestBody() {
        override fun contentType() = null

        override fun contentLength() = request.contentLength ?: -1

        override fun isOneShot() = true

        override fun writeTo(sink: BufferedSink) = request.writeBody(sink.outputStream())
    }

    private companion object {
        val HTTP_1 = setOf(Protocol.HTTP_1_0, Protocol.HTTP_1_1)

        /** Added to a failure's status on its way through OkHttp, which would resend after a 401, 407, 421 or 503. */
        const val DISGUISE = 1000
    }
}
