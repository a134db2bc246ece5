package surefoot.sdk

import com.sun.jna.Platform
import surefoot.Credential
import surefoot.EventListener
import surefoot.HostedTransport
import surefoot.Model
import surefoot.Options
import surefoot.Progress
import surefoot.Record
import surefoot.Settings
import surefoot.Tracer
import surefoot.ffi.CoreClient
import surefoot.ffi.CoreDescriptor
import surefoot.ffi.CoreGrant
import surefoot.ffi.CoreSetup
import surefoot.ffi.CoreTarget
import surefoot.invalid
import surefoot.log
import surefoot.native
import surefoot.recordOf
import java.util.logging.Level

/** An API's descriptor, and what its team calls things. Opening a client checks the descriptor's format. */
class Api(
    private val descriptor: String,
    private val name: String? = null,
    private val version: String? = null,
    private val credentialVariable: String? = null,
    private val baseUrlVariable: String? = null,
) {
    fun open(
        token: String?,
        baseUrl: String?,
        environmentUrl: String?,
        credential: Credential?,
        options: Options?,
        settings: Settings?,
    ): Engine = with(settings ?: Settings()) {
        if (token != null && credential != null) throw invalid("give either `token` or `credential`")
        if (baseUrl != null && environmentUrl != null) throw invalid("give either `baseUrl` or `environment`")
        val routes = listOfNotNull(network, transport, mock)
        if (routes.size > 1) throw invalid("give one of `network`, `transport` and `mock`")
        val record = recordOf(
            "base_url" to (baseUrl ?: environmentUrl ?: variable(baseUrlVariable)),
            "token" to (token ?: variable(credentialVariable).takeIf { credential == null && credentials.isEmpty() }),
            "name" to name,
            "version" to version,
            "platform" to "kotlin/${KotlinVersion.CURRENT} ${Platform.RESOURCE_PREFIX}",
            "options" to options?.record(),
            "principal" to principal,
            "region" to region,
            "journal" to journal?.absolutePath,
            "budget" to budget?.run { recordOf("percent" to percent, "reserve" to reserve, "window_ms" to window) },
            "pacing" to pacing,
            "allow_plain_http" to allowPlainHttp,
            "network" to network?.record(),
        )
        val grants = listOfNotNull(credential?.let { null to it }) + credentials.toList()
        val setup = CoreSetup(
            api = descriptor,
            settings = record.toString(),
            credentials = grants.map { (scheme, one) -> CoreGrant(scheme, one.core) },
            listener = EventListener(onEvent),
            hearsDebug = onEvent != null || log.isLoggable(Level.FINER),
            transport = transport?.let(::HostedTransport),
            transportMayResend = transport?.mayResend ?: false,
            mock = mock?.core,
        )
        Engine(native { CoreClient(setup) }, tracer, options?.onProgress)
    }

    private fun variable(name: String?) = name?.let(System::getenv)?.trim()?.ifEmpty { null }
}

/** An operation's descriptor. It is not parsed until its first call. */
class Operation(descriptor: String) {
    internal val core by lazy { native { CoreDescriptor(descriptor) } }
    internal val onlyReads by lazy { Record(descriptor).text("kind") in setOf("query", "subscription") }
}

/** A client's handle in the core, with the options that only the host can hold. */
class Engine internal constructor(
    private val handle: CoreClient,
    internal val tracer: (() -> Tracer)?,
    internal val onProgress: ((Progress) -> Unit)?,
) {
    @Volatile private var isClosed = false

    internal val core: CoreClient get() = if (isClosed) throw invalid("the client is closed") else handle

    fun call(operation: Operation, options: Options?): Call =
        Call(this, options, operation::onlyReads) { arguments -> CoreTarget.Described(operation.core, arguments) }

    /** An optional body is not sent when none of its fields was given. */
    fun <T : Model> unlessEmpty(body: T): T? = body.takeIf { it.members().isNotEmpty() }

    internal fun over(copy: CoreClient, progress: ((Progress) -> Unit)? = null) = Engine(
        copy,
        tracer,
        progress ?: onProgress,
    )

    internal fun close() {
        isClosed = true
        handle.destroy()
    }
}
