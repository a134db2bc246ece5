format: 1
define:
  - &quick { retry: { base_ms: 1 } }
  - &thing { json: { id: t1 } }
  - &created { status: 201, json: { id: t1 } }

cases:
  - name: the-retryable-statuses-are-retried
    checks: [R37, R110, resend.retryable, resend.safe]
    client: { retry: { base_ms: 1, max_attempts: 8 } }
    routes:
      GET /things/t1:
        replies:
          [{ status: 408 }, { status: 425 }, { status: 429 }, { status: 500 }, { status: 502 }, { status: 503 }, { status: 504 }, *thing]
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { value: { id: t1 }, meta: { attempts: 8 } } }

  - name: so-are-a-proxys-own-statuses-and-a-403-that-asks-for-a-wait
    checks: [resend.retryable]
    client: { retry: { base_ms: 1, max_attempts: 6 } }
    routes:
      GET /things/t1:
        replies:
          [{ status: 499 }, { status: 520 }, { status: 524 }, { status: 529 }, { status: 403, headers: { Retry-After: "1" } }, { json: { id: t1 }, gap_ms: 1000 }]
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { value: { id: t1 } } }

  - name: other-statuses-are-not-retried
    checks: [R37, resend.retryable, usage.guidance]
    routes:
      GET /things/0: { replies: [{ status: 400 }] }
      GET /things/1: { replies: [{ status: 401 }] }
      GET /things/2: { replies: [{ status: 403 }] }
      GET /things/3: { replies: [{ status: 404 }] }
      GET /things/4: { replies: [{ status: 409 }] }
      GET /things/5: { replies: [{ status: 422 }] }
      GET /things/6: { replies: [{ status: 501 }] }
    steps:
      - do: call
        operation: things.get
        params: { id: "${i}" }
        repeat: 7
        expect: { error: { attempts: 1, stop: not_retryable } }

  - name: five-attempts-are-the-most
    checks: [R37, time.backoff, call.one-exchange]
    client: *quick
    routes:
      POST /things: { replies: [{ times: 5, status: 500 }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { attempts: 5, stop: attempts_exhausted } } }

  - name: the-transport-does-not-retry-by-itself
    checks: [call.one-exchange]
    client: { retry: { max_attempts: 1 } }
    routes:
      GET /things/t1: { replies: [*thing, { fault: close }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 } }
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: connection, attempts: 1 } } }

  - name: the-first-backoff-is-random-and-at-most-200-ms
    checks: [R37, time.backoff]
    client: { retry: { max_attempts: 2, budget_reserve: 40 } }
    routes:
      GET /things/t1: { replies: [{ times: 80, status: 500 }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 40, parallel: 8, expect: { error: { attempts: 2 } } }
    events:
      - { match: { type: retry, wait_ms: { $min: 0, $max: 200 } }, count: 40, varies: wait_ms }
      # Full jitter uses both halves of the range; chance leaves one empty once in 2^39 runs.
      - { match: { type: retry, wait_ms: { $max: 100 } } }
      - { match: { type: retry, wait_ms: { $min: 100 } } }

  - name: backoff-doubles-up-to-its-cap
    checks: [R37, time.backoff]
    client: { retry: { base_ms: 20, cap_ms: 80, budget_reserve: 120 } }
    routes:
      GET /things/t1: { replies: [{ times: 150, status: 500 }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 30, parallel: 10, expect: { error: { attempts: 5 } } }
    events:
      - { match: { type: retry, attempt: 1, wait_ms: { $max: 20 } }, count: 30 }
      - { match: { type: retry, attempt: 2, wait_ms: { $max: 40 } }, count: 30 }
      - { match: { type: retry, attempt: 3, wait_ms: { $min: 41 } } }
      - { match: { type: retry, attempt: 4, wait_ms: { $max: 80 } }, count: 30, varies: wait_ms }

  - name: backoff-is-really-waited
    checks: [R37, time.backoff]
    client: { retry: { base_ms: 30, cap_ms: 30, max_attempts: 41, budget_reserve: 40 } }
    routes:
      GET /things/t1: { replies: [{ times: 40, status: 500 }, *thing] }
    steps:
      # Forty waits come to 600 ms, give or take 55.
      - { do: call, operation: things.get, params: { id: t1 }, expect: { elapsed_ms: { $min: 250 } } }

  - name: the-bodys-advice-overrides-the-status
    checks: [R33, R37, resend.retryable]
    client: *quick
    routes:
      GET /things/yes: { replies: [{ status: 400, code: novel, json: { retryable: true } }, *thing] }
      GET /things/no: { replies: [{ status: 503, code: novel, json: { retryable: false } }] }
    steps:
      - { do: call, operation: things.get, params: { id: "yes" } }
      - { do: call, operation: things.get, params: { id: "no" }, expect: { error: { stop: not_retryable } } }

  - name: a-declared-code-overrides-the-status
    checks: [R33, resend.retryable]
    client: *quick
    routes:
      GET /things/t1: { replies: [{ status: 423, code: locked }, *thing] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 } }

  - name: any-no-wins
    checks: [R33, R37, resend.retryable]
    routes:
      GET /things/0: { replies: [{ status: 423, code: locked, json: { retryable: false } }] }
      GET /things/1: { replies: [{ status: 503, code: operation_unavailable, json: { retryable: true } }] }
    steps:
      - { do: call, operation: things.get, params: { id: "${i}" }, repeat: 2, expect: { error: { stop: not_retryable } } }

  - name: a-declared-header-gives-advice
    checks: [resend.retryable]
    client: { contract: { errors: { retry_header: Should-Retry } } }
    routes:
      GET /yes: { replies: [{ status: 400, headers: { Should-Retry: "true" } }, *thing] }
      GET /no: { replies: [{ status: 503, headers: { Should-Retry: "false" }, json: { retryable: true } }] }
    steps:
      - { do: request, method: GET, path: /yes }
      - { do: request, method: GET, path: /no, expect: { error: { stop: not_retryable } } }

  - name: a-put-and-a-delete-are-resent-without-a-key
    checks: [resend.safe]
    routes:
      PUT /things/t1:
        replies: [{ fault: reset }, *thing]
        sees: { headers: { idempotency-key: null } }
        same: [body]
      DELETE /things/t1: { replies: [{ status: 502 }, { status: 204 }] }
    steps:
      - { do: call, operation: things.replace, params: { id: t1 }, body: { id: t1, name: b } }
      - { do: call, operation: things.delete, params: { id: t1 } }

  - name: a-query-whose-body-is-cut-is-resent
    checks: [resend.safe]
    routes:
      GET /things/t1: { replies: [{ json: { id: t1, name: cut-short }, end: cut }, *thing] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { value: { id: t1 } } }

  - name: an-unprotected-write-is-not-resent-after-a-lost-reply
    checks: [resend.unprotected, R31, outcome.unknown]
    routes:
      POST /notices: { replies: [{ fault: reset, sees: { headers: { idempotency-key: null } } }] }
    steps:
      - do: call
        operation: notices.create
        body: { name: a }
        expect: { error: { kind: connection, outcome: unknown, stop: unprotected } }

  - name: an-unprotected-write-is-not-resent-after-a-bare-503
    checks: [resend.unprotected]
    routes:
      POST /notices: { replies: [{ status: 503, headers: { Retry-After: "0" }, json: { retryable: true } }] }
    steps:
      - { do: call, operation: notices.create, body: { name: a }, expect: { error: { outcome: unknown, stop: unprotected } } }

  - name: an-unprotected-write-is-resent-after-proof-that-it-was-refused
    checks: [resend.unprotected]
    needs: [unsent]
    client: *quick
    routes:
      POST /notices: { replies: [{ status: 429 }, { status: 503, code: overloaded }, *created], same: [body] }
    steps:
      - { do: call, operation: notices.create, body: { name: a } }

  - name: a-429-is-no-such-proof-where-the-host-may-resend
    checks: [resend.unprotected, browser.hidden]
    client: *quick
    routes:
      POST /notices: { replies: [{ status: 429 }, { status: 400 }], attempts: { min: 1, max: 2 } }
    steps:
      - do: call
        operation: notices.create
        body: { name: a }
        expect: { error: { outcome: not_applied, attempts: 2 } }
        lacking: { unsent: { error: { outcome: unknown, attempts: 1, stop: unprotected } } }

  - name: an-unprotected-write-is-resent-when-it-never-left
    checks: [resend.unprotected, outcome.not-applied]
    needs: [unsent]
    client: { retry: { base_ms: 100, cap_ms: 100, max_attempts: 1000, budget_reserve: 1000 } }
    routes:
      POST /notices: { replies: [*created] }
    steps:
      - { do: stop, server: api }
      - { do: call, operation: notices.create, body: { name: a }, background: true, as: notice }
      - { do: sleep, ms: 500 }
      - { do: start, server: api }
      - { do: join, step: notice, expect: { value: { id: t1 } } }

  - name: a-call-can-set-its-own-class
    checks: [resend.class]
    routes:
      POST /notices: { replies: [{ status: 500 }, *created] }
      PUT /things/t1: { replies: [{ status: 500 }] }
    steps:
      - { do: call, operation: notices.create, body: { name: a }, options: { retry_class: safe } }
      - do: call
        operation: things.replace
        params: { id: t1 }
        body: { id: t1 }
        options: { retry_class: unprotected }
        expect: { error: { outcome: unknown, stop: unprotected } }

  - name: a-certificate-error-is-not-retried
    checks: [resend.retryable, outcome.not-applied]
    tls: [api]
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        expect: { error: { kind: certificate, outcome: not_applied, attempts: 1, stop: not_retryable } }
