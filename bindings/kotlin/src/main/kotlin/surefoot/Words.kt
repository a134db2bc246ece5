package surefoot

/** Whether a write happened. */
enum class Outcome { NOT_APPLIED, APPLIED, UNKNOWN }

/** An outcome that cannot be read is unknown, which is the only safe guess. */
internal fun outcomeOf(word: String?): Outcome =
    Outcome.entries.find { it.name.equals(word, ignoreCase = true) } ?: Outcome.UNKNOWN

/** When a call may be sent again. */
enum class RetryClass {
    /** After any retryable failure, since running twice does no harm. */
    SAFE,

    /** After any retryable failure, with the same key and bytes. */
    KEYED,

    /** Only after a failure that proves it was not applied. */
    UNPROTECTED,
}
