/// Whether a write happened.
public enum WriteOutcome: String, Sendable {
    case notApplied = "not_applied"
    case applied
    case unknown

    init(_ name: String?) { self = name.flatMap(Self.init(rawValue:)) ?? .unknown }
}

/// What went wrong last.
public enum CallErrorKind: String, Sendable, CaseIterable {
    /// An argument or setting was refused locally.
    case invalidInput = "invalid_input"
    /// No connection could be made, or it broke.
    case connection
    /// A TLS certificate was refused.
    case certificate
    /// Time ran out, here or at the server (408).
    case timeout
    case cancelled
    /// No credential could be obtained.
    case credentials
    /// The intent could not be stored, or the journal could not be read.
    case journal
    /// Discovery gave an unusable answer.
    case discovery
    /// A 4xx with no more specific kind.
    case badRequest = "bad_request"
    /// 401.
    case unauthenticated
    /// 403.
    case permissionDenied = "permission_denied"
    /// 404 or 410.
    case notFound = "not_found"
    /// A 409 that is not about the key.
    case conflict
    /// The caller's allowance is spent.
    case rateLimited = "rate_limited"
    /// The server is shedding load.
    case overloaded
    /// A 5xx with no more specific kind.
    case server
    /// A redirect that was not followed.
    case redirect
    /// An earlier attempt with this key is still running.
    case inProgress = "in_progress"
    /// The key was used with a different request.
    case keyReused = "key_reused"
    /// The server no longer has the reply that it stored under this key.
    case replayExpired = "replay_expired"
    /// The key's result belongs to an earlier subscription period.
    case periodChanged = "period_changed"
    /// The server refused the session's state token. Reset the session to go on without it.
    case stateTokenRejected = "state_token_rejected"
    /// A change feed's checkpoint is past retention.
    case resynchronise
    /// Another region answered, or discovery now names another.
    case regionChanged = "region_changed"
    /// The region keeps failing. The error names the alternates.
    case regionUnavailable = "region_unavailable"
    /// A handle or session belongs to another region or API.
    case foreignRegion = "foreign_region"
    /// The intent was not sent again, because the server might execute it again.
    case resendRefused = "resend_refused"
    /// A reply or event is larger than the limit.
    case tooLarge = "too_large"
    /// A reply does not have the declared shape.
    case decode
    /// A reply breaks the contract, as with a repeated cursor or a link to another origin.
    case `protocol`
    /// A long-running operation settled without success.
    case operationFailed = "operation_failed"
    /// Surefoot itself failed. Rust callers get the panic instead.
    case `internal`
}

/// Why no further attempt was made.
public enum StopReason: String, Sendable, CaseIterable {
    /// Trying again would not help.
    case notRetryable = "not_retryable"
    /// The write has no key and may have been applied.
    case unprotected
    /// The body cannot be produced again.
    case notReplayable = "not_replayable"
    case attemptsExhausted = "attempts_exhausted"
    case budgetExhausted = "budget_exhausted"
    /// The deadline passed, or the next wait would outlast it.
    case deadline
    case cancelled
    /// The server may have forgotten the key.
    case retentionExpired = "retention_expired"
    /// The API, region, tenant or principal is not the intent's own.
    case contextChanged = "context_changed"
    /// Another call is working on the same intent.
    case locked
}
