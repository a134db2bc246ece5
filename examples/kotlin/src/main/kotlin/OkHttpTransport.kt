import kotlinx.coroutines.suspendCancellableCoroutine
import okhttp3.Call
import okhttp3.Callback
import okhttp3.EventListener
import okhttp3.OkHttpClient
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
import java.security.cert.CertificateException
import java.time.Duration
import java.util.concurrent.atomic.AtomicBoolean
import javax.net.ssl.SSLPeerUnverifiedException
import kotlin.coroutines.resumeWithException

/** Sends an SDK's requests through the application's OkHttp client, with its pins, proxies and interceptors. */
class OkHttpTransport(client: OkHttpClient) : Transport {
    // The SDK decides when a request is sent again, where it is redirected, and how long it may take.
    // A cache could answer with what is stale, or with what another credential read.
    private val client = client.newBuilder()
        .retryOnConnectionFailure(false)
        .followRedirects(false)
        .cache(null)
        .readTimeout(Duration.ZERO)
        .writeTimeout(Duration.ZERO)
        .callTimeout(Duration.ZERO)
        .build()

    // OkHttp never repeats a request whose body is one-shot, and every write is given such a body.
    override val mayResend = false

    override suspend fun send(request: HttpRequest): HttpResponse = suspendCancellableCoroutine { continuation ->
        val builder = Request.Builder().url(request.url)
        request.headers.forEach { (name, value) -> builder.addHeader(name, value) }
        val body = Body(request).takeUnless { request.method == "GET" || request.method == "HEAD" }
        if (body == null && request.contentLength != 0L) {
            throw NotSentException(ProtocolException("OkHttp cannot send a body with ${request.method}"))
        }
        val call = client.newCall(builder.method(request.method, body).build())
        val hasBegun = AtomicBoolean()
        call.addEventListener(
            object : EventListener() {
                override fun requestHeadersStart(call: Call) = hasBegun.set(true)
            },
        )
        continuation.invokeOnCancellation { call.cancel() }
        call.enqueue(
            object : Callback {
                override fun onResponse(call: Call, response: Response) {
                    val reply = HttpResponse(response.code, response.headers, response.body.byteStream(), call::cancel)
                    continuation.resume(reply) { _, _, _ -> response.close() }
                }

                override fun onFailure(call: Call, e: IOException) {
                    val isCertificate = e is SSLPeerUnverifiedException || e.cause is CertificateException
                    continuation.resumeWithException(if (hasBegun.get()) e else NotSentException(e, isCertificate))
                }
            },
        )
    }

    private class Body(private val request: HttpRequest) : RequestBody() {
        override fun contentType() = null

        override fun contentLength() = request.contentLength ?: -1

        override fun isOneShot() = true

        override fun writeTo(sink: BufferedSink) = request.writeBody(sink.outputStream())
    }
}
