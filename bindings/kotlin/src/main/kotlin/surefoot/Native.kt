package surefoot

import com.sun.jna.CallbackThreadInitializer
import com.sun.jna.Native
import com.sun.jna.NativeLibrary
import com.sun.jna.Platform
import kotlinx.coroutines.CoroutineDispatcher
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.withContext
import surefoot.ffi.CoreFailure
import surefoot.ffi.CoreHostFailure
import surefoot.ffi.InternalException
import surefoot.ffi.uniffiRustFutureContinuationCallbackImpl
import java.io.File
import java.nio.charset.CharacterCodingException
import java.util.logging.Level
import java.util.logging.Logger
import kotlin.coroutines.ContinuationInterceptor
import kotlin.coroutines.cancellation.CancellationException

internal const val NOT_UNICODE = "a string holds half of a surrogate pair, so it has no UTF-8 form"

internal val log: Logger = Logger.getLogger(PACKAGE)

/** The jar's folder for this platform: JNA's name, which does not tell musl from glibc. */
private val platform: String by lazy {
    // What this process has loaded says most, since a system may have both.
    val evidence = sequenceOf("/proc/self/maps", "/bin/sh")
        .mapNotNull { runCatching { File(it).readText(Charsets.ISO_8859_1) }.getOrNull() }
    val isMusl = Platform.isLinux() && evidence.firstOrNull()?.contains("/ld-musl-") == true
    Platform.RESOURCE_PREFIX + if (isMusl) "-musl" else ""
}

/** What the glue calls: the library in this jar or, as on Android, an installed one. */
internal val nativeLibrary: NativeLibrary by lazy {
    // Otherwise the JVM would attach and detach the core's thread for every callback.
    val stayAttached = CallbackThreadInitializer(true, false, PACKAGE)
    Native.setCallbackThreadInitializer(uniffiRustFutureContinuationCallbackImpl, stayAttached)

    val resource = "/${PACKAGE.replace('.', '/')}/native/$platform/${System.mapLibraryName(LIBRARY)}"
    val loader = Response::class.java.classLoader
    val url = Response::class.java.getResource(resource) ?: return@lazy installedLibrary(loader)
    // Given the resource's name, JNA would first try it as a path, and on Windows any user can make that folder.
    val file = Native.extractFromResourcePath(resource, loader)
    try {
        NativeLibrary.getInstance(file.absolutePath, loader)
    } finally {
        // Windows cannot delete a library in use. With this mark, JNA does so in a later run.
        if (url.protocol != "file" && !file.delete()) File("$file.x").createNewFile()
    }
}

private fun installedLibrary(loader: ClassLoader?): NativeLibrary = try {
    NativeLibrary.getInstance(LIBRARY, loader)
} catch (missing: UnsatisfiedLinkError) {
    val message = "this jar has no native library for $platform, and `$LIBRARY` is not on `jna.library.path`"
    throw UnsatisfiedLinkError(message).apply { initCause(missing) }
}

/** Calls the core, and throws its failures as ours. */
internal inline fun <T> native(call: () -> T): T = try {
    call()
} catch (failure: CoreFailure) {
    throw when (failure) {
        is CoreFailure.Failed -> errorOf(failure.problem)
        is CoreFailure.Interrupted -> CancellationException()
        is CoreFailure.Broken -> internalFailure(failure.reason)
    }
} catch (panic: InternalException) {
    throw internalFailure("the runtime panicked: ${panic.message}")
} catch (_: CharacterCodingException) {
    throw invalid(NOT_UNICODE)
}

/**
 * The same for a call that waits. A coroutine with no dispatcher, such as `suspend fun main`, would
 * go on in the core's only thread and hold up every other call, so it is given one.
 */
internal suspend inline fun <T> awaitNative(crossinline call: suspend () -> T): T {
    val context = currentCoroutineContext()
    val dispatcher = context[ContinuationInterceptor] as? CoroutineDispatcher
    return native {
        if (dispatcher?.isDispatchNeeded(context) == true) call() else withContext(Dispatchers.Default) { call() }
    }
}

/**
 * Runs the application's code for the core. Whatever it throws must become a result, or the call
 * would wait in vain. Only the class is reported, since a message may hold a secret.
 */
internal inline fun <T> runCallback(what: String, call: () -> T): T = try {
    call()
} catch (failure: CoreHostFailure) {
    throw failure
} catch (thrown: Throwable) {
    log.log(Level.FINE, "$what failed", thrown)
    throw CoreHostFailure.Broken("$what threw ${thrown.javaClass.name}")
}

/** Runs a listener, whose failure must not change the call. */
internal inline fun runListener(what: String, call: () -> Unit) {
    try {
        call()
    } catch (thrown: Throwable) {
        log.log(Level.WARNING, "$what failed", thrown)
    }
}
