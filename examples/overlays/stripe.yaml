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
            card_declined: { role: stored, retryable: false }
            expired_card: { role: stored, retryable: false }
            incorrect_cvc: { role: stored, retryable: false }
  # Stripe honours a key on every POST, and on nothing else.
  - target: $.paths.*.post
    update:
      x-surefoot:
        idempotency: { header: Idempotency-Key, retention: 24h, replay_marker: Idempotent-Replayed }
