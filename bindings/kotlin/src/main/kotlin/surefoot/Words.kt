package surefoot

/** Whether a write happened. */
enum class Outcome { NOT_APPLIED, APPLIED, UNKNOWN }

/** A word that cannot be read proves nothing. */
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

/** What went wrong. The words are the same in every language. */
enum class ErrorKind {
    INVALID_INPUT,
    CONNECTION,
    CERTIFICATE,
    TIMEOUT,
    CANCELLED,
    CREDENTIALS,
    JOURNAL,
    DISCOVERY,
    BAD_REQUEST,
    UNAUTHENTICATED,
    PERMISSION_DENIED,
    NOT_FOUND,
    CONFLICT,
    RATE_LIMITED,
    OVERLOADED,
    SERVER,
    REDIRECT,
    IN_PROGRESS,
    KEY_REUSED,
    REPLAY_EXPIRED,
    PERIOD_CHANGED,
    STATE_TOKEN_REJECTED,
    RESYNCHRONISE,
    REGION_CHANGED,
    REGION_UNAVAILABLE,
    FOREIGN_REGION,
    RESEND_REFUSED,
    TOO_LARGE,
    DECODE,
    PROTOCOL,
    OPERATION_FAILED,
    INTERNAL,
}

/** Why a call made no further attempt. */
enum class StopReason {
    NOT_RETRYABLE,
    UNPROTECTED,
    NOT_REPLAYABLE,
    ATTEMPTS_EXHAUSTED,
    BUDGET_EXHAUSTED,
    DEADLINE,
    CANCELLED,
    RETENTION_EXPIRED,
    CONTEXT_CHANGED,
    LOCKED,
}
