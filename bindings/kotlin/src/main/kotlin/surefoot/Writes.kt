package surefoot

import kotlinx.coroutines.ExperimentalCoroutinesApi
import kotlinx.coroutines.Job
import kotlinx.coroutines.NonCancellable
import kotlinx.coroutines.currentCoroutineContext
import kotlinx.coroutines.ensureActive
import kotlinx.coroutines.withContext
import surefoot.ffi.CoreCancel
import java.util.Collections
import java.util.concurrent.ConcurrentHashMap
import kotlin.coroutines.Continuation
import kotlin.coroutines.CoroutineContext
import kotlin.coroutines.cancellation.CancellationException
import kotlin.coroutines.intrinsics.COROUTINE_SUSPENDED
import kotlin.coroutines.intrinsics.suspendCoroutineUninterceptedOrReturn
import kotlin.coroutines.jvm.internal.CoroutineStackFrame
import kotlin.coroutines.startCoroutine

/**
 * Waits for a write. Abandoning one could lose a result that is just arriving,
 * so cancellation only tells the core to stop, and what the core then says is what the caller gets.
 */
internal suspend fun <T> awaitWrite(call: suspend (CoreCancel) -> T): T {
    val context = currentCoroutineContext()
    context.ensureActive()
    val write = Write()
    // A child job is cancelled at once, whereas a handler on the caller's job would run only after this call.
    val watcher = Job(context[Job])
    watcher.invokeOnCompletion { cause -> if (cause != null) write.cancel() }
    val result = runCatching { withContext(NonCancellable) { awaitNative { call(write.core) } } }
    watcher.complete()

    val error = result.exceptionOrNull()?.let(write::errorFor)
    if (error == null || error.outcome == Outcome.APPLIED) {
        handOver(write)
    } else {
        write.close()
        if (error.kind == ErrorKind.CANCELLED) context.ensureActive()
    }
    return if (error == null) result.getOrThrow() else throw error
}

/** The core's handle on one write. Other threads may call it after it is closed, which then does nothing. */
private class Write {
    val core = native { CoreCancel() }
    private var isOpen = true

    @Synchronized fun cancel() {
        if (isOpen) core.cancel()
    }

    @Synchronized fun keepPending() {
        if (isOpen) core.keepPending()
        close()
    }

    @Synchronized fun close() {
        isOpen = false
        core.destroy()
    }

    /** Another exception, such as an `OutOfMemoryError` while the reply is copied, gets its outcome from the core. */
    fun errorFor(thrown: Throwable): Error {
        if (thrown is Error) return thrown
        val message = "the result could not be taken from the runtime (${thrown.javaClass.name})"
        return (core.undecodable(message)?.let(::errorOf) ?: internalFailure(message)).apply { initCause(thrown) }
    }
}

/**
 * `withTimeout`, `withContext` and `async` drop the result of a block that was cancelled, even just
 * after the write has returned to it. So the caller's jobs are watched until it next suspends, and
 * if one of them ends as cancelled by then, the write is made pending again.
 */
private suspend fun handOver(write: Write): Unit = suspendCoroutineUninterceptedOrReturn { caller ->
    suspend {}.startCoroutine(Handover(caller, write))
    COROUTINE_SUSPENDED
}

/** It is a [CoroutineStackFrame] because kotlinx.coroutines walks those to restore thread locals. */
private class Handover(private val caller: Continuation<Unit>, private val write: Write) :
    Continuation<Unit>,
    CoroutineStackFrame {
    @OptIn(ExperimentalCoroutinesApi::class)
    private val jobs = generateSequence(caller.context[Job]) { it.parent }.toList()

    override val context: CoroutineContext get() = caller.context
    override val callerFrame: CoroutineStackFrame? get() = caller as? CoroutineStackFrame

    override fun getStackTraceElement(): StackTraceElement? = null

    override fun resumeWith(result: Result<Unit>) {
        handovers += this
        val watches = jobs.map { job ->
            job.invokeOnCompletion { cause -> if (cause is CancellationException) write.keepPending() }
        }
        try {
            if (context[Job]?.isCancelled == true) write.keepPending()
            caller.resumeWith(result)
        } finally {
            watches.forEach { it.dispose() }
            write.close()
            handovers -= this
        }
    }

    fun catchUp() {
        if (jobs.any { it.isCancelled && it.isCompleted }) write.keepPending()
    }
}

private val handovers = Collections.newSetFromMap(ConcurrentHashMap<Handover, Boolean>())

/** Makes pending the writes of cancelled jobs. Code that joins such a job can resume before its handler runs. */
internal fun catchUpWithCancellations(): Unit = handovers.forEach { it.catchUp() }
