# Evidence: docs.stripe.com/error-low-level and docs.stripe.com/api/idempotent_requests, for API v1. It
# is tested against a mock of those pages, and not against Stripe.
#
# Limits:
# - Stripe answers in the API version of your account, which need not be the document's. Give the
#   client a `Stripe-Version` header with the document's `info.version`, so that replies fit the types.
# - A key that is used again for another request gets a 400 whose `type` is `idempotency_error`. It
#   has no `code`, so it is reported as a plain refusal, which is true of that request alone.
# - Stripe stores a 500 under the key too, so its outcome stays unknown however often it is resumed.
overlay: 1.1.0
info:
  title: Surefoot's declarations for Stripe's API
  version: 1.0.0
actions:
  - target: $
    update:
      x-surefoot:
        errors:
          code: /error/code
          message: /error/message
          retry_header: Stripe-Should-Retry
          codes:
            idempotency_key_in_use: { role: in-progress, retryable: true }
            rate_limit: { role: quota, retryable: true }
            lock_timeout: { retryable: true }
            # A decline is the result of running the request, and every retry gets it.
            card_declined: { role: stored, retryable: false }
            expired_card: { role: stored, retryable: false }
            incorrect_cvc: { role: stored, retryable: false }
  # Stripe honours a key on every POST, and on nothing else. Keys belong to the account.
  - target: $.paths.*.post
    update:
      x-surefoot:
        idempotency: { header: Idempotency-Key, retention: 24h, replay_marker: Idempotent-Replayed }
