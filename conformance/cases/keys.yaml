format: 1
define:
  - &create { do: call, operation: things.create, body: { name: a } }
  - &created { status: 201, json: { id: t1 } }

cases:
  - name: a-lost-reply-is-retried-with-the-same-key-and-bytes
    checks: [R30, R31, R110, resend.keyed, intent.fixed]
    routes:
      POST /things:
        replies: [{ fault: reset }, { fault: close }, *created]
        same: [headers.idempotency-key, body, target]
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { value: { id: t1 }, meta: { attempts: 3 } } }

  - name: a-server-error-is-retried-with-the-same-key
    checks: [R30, resend.keyed]
    routes:
      POST /things:
        replies: [{ status: 500 }, *created]
        same: [headers.idempotency-key, body]
    steps: [*create]

  - name: each-call-has-its-own-long-key
    checks: [R3, R30, intent.keys]
    routes:
      POST /things:
        replies: [{ times: 20, status: 201, json: { id: t1 } }]
        # 122 bits do not fit in fewer printable characters.
        sees: { headers: { idempotency-key: { $regex: "^[!-~]{19,255}$" } } }
        differ: [headers.idempotency-key]
    steps:
      - { do: call, operation: things.create, body: { name: a }, repeat: 20, parallel: 5 }

  - name: a-restarted-process-mints-other-keys
    checks: [intent.keys]
    routes:
      POST /things:
        replies: [*created, *created, *created]
        differ: [headers.idempotency-key]
    steps:
      - *create
      - { do: crash }
      - { do: open, client: main }
      - *create
      - { do: crash }
      - { do: open, client: main }
      - *create

  - name: a-callers-key-is-used-as-given
    checks: [R20, intent.keys]
    routes:
      POST /things:
        replies: [{ status: 503 }, *created]
        sees: { headers: { idempotency-key: "Order/42:A" } }
    steps:
      - { do: call, operation: things.create, body: { name: a }, options: { idempotency_key: "Order/42:A" } }

  - name: a-query-has-no-key
    checks: [R3, R14]
    routes:
      POST /things: { replies: [*created] }
      GET /things/t1:
        replies: [{ json: { id: t1 }, sees: { headers: { idempotency-key: null } } }]
    steps:
      - *create
      - { do: call, operation: things.get, params: { id: t1 } }

  - name: a-key-goes-in-the-body-where-that-is-declared
    checks: [R30, resend.keyed]
    routes:
      POST /holds:
        replies: [{ status: 500 }, *created]
        sees: { headers: { idempotency-key: null }, json: { name: a } }
        same: [json.request_id, body]
    client: { retry: { base_ms: 1 } }
    steps:
      - { do: call, operation: holds.create, body: { name: a } }

  - name: a-callers-key-in-the-body-is-kept
    checks: [R20, intent.keys]
    routes:
      POST /holds:
        replies: [{ status: 201, json: { id: t1 }, sees: { json: { $exact: { name: a, request_id: mine } } } }]
    steps:
      - { do: call, operation: holds.create, body: { name: a, request_id: mine } }

  - name: a-key-is-quoted-where-that-is-declared
    checks: [R30]
    client: { contract: { profile: standard, idempotency: { header: Request-Key, quoted: true } } }
    routes:
      POST /things:
        replies: [{ status: 500 }, *created]
        sees: { headers: { request-key: { $regex: '^"[^"]+"$' }, idempotency-key: null } }
        same: [headers.request-key]
    steps:
      - { do: request, method: POST, path: /things, json: { name: a } }

  - name: a-replay-is-a-success-and-says-so
    checks: [R23, outcome.sticky]
    routes:
      POST /things:
        replies:
          - { fault: reset }
          - { status: 201, json: { id: t1 }, headers: { Idempotent-Replayed: "true", X-State-Token: stored } }
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        expect: { value: { id: t1 }, meta: { status: 201, replayed: true, state_token: stored } }
      - { do: pending, expect: { intents: [] } }

  - name: a-reused-key-is-a-final-error
    checks: [R25, resend.conflict]
    routes:
      POST /things:
        replies: [{ status: 409, code: idempotency_key_reused }]
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        options: { idempotency_key: k1 }
        expect: { error: { kind: key_reused, code: idempotency_key_reused, stop: not_retryable } }

  - name: in-progress-is-retried-until-the-stored-reply-comes
    checks: [R26, resend.conflict]
    routes:
      POST /things:
        replies: [{ fault: reset }, { times: 2, status: 409, code: idempotency_in_progress }, *created]
        same: [headers.idempotency-key]
    steps: [*create]

  - name: a-bare-409-after-a-lost-reply-means-in-progress
    checks: [R26, resend.conflict]
    routes:
      POST /things:
        replies: [{ fault: reset }, { status: 409 }, *created]
        same: [headers.idempotency-key]
    steps: [*create]

  - name: a-bare-409-for-a-callers-key-means-in-progress
    checks: [resend.conflict, outcome.caller-key]
    routes:
      POST /things: { replies: [{ status: 409 }, *created] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, options: { idempotency_key: k1 } }

  - name: a-bare-409-for-a-key-never-sent-before-is-a-conflict
    checks: [resend.conflict, outcome.not-applied, browser.hidden]
    client: { retry: { max_attempts: 1 } }
    routes:
      POST /things: { replies: [{ status: 409 }] }
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        expect: { error: { kind: conflict, outcome: not_applied, stop: not_retryable } }
        # A browser may have sent the request twice.
        lacking: { unsent: { error: { kind: in_progress, outcome: unknown } } }

  - name: a-409-with-another-code-is-not-in-progress
    checks: [resend.conflict, outcome.sticky]
    routes:
      POST /things: { replies: [{ fault: reset }, { status: 409, code: name_taken }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { kind: conflict, outcome: not_applied } } }

  - name: a-first-reply-may-already-be-in-progress-or-a-replay
    checks: [browser.hidden, R26]
    routes:
      POST /things:
        replies:
          - { status: 409, code: idempotency_in_progress }
          - { status: 201, json: { id: t1 }, headers: { Idempotent-Replayed: "true" } }
        same: [headers.idempotency-key]
    steps: [*create]

  - name: an-expired-replay-gets-no-second-key
    checks: [intent.keys, outcome.unknown, usage.expired-replay]
    routes:
      POST /things:
        replies: [{ fault: reset }, { status: 410, code: replay_expired }]
        same: [headers.idempotency-key]
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { kind: replay_expired, outcome: unknown } } }

  - name: a-changed-period-gets-no-second-key
    checks: [intent.keys, usage.period]
    routes:
      POST /things:
        replies: [{ fault: reset }, { status: 409, code: period_changed }]
        same: [headers.idempotency-key]
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { kind: period_changed, outcome: unknown } } }
