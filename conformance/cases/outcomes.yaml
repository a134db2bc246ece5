format: 1
define:
  - &once { retry: { max_attempts: 1 } }
  - &twice { retry: { max_attempts: 2, base_ms: 1 } }
  - &lost { fault: reset }
  - &unknown
    do: call
    operation: things.create
    body: { name: a }
    expect: { error: { outcome: unknown, intent: { $present: true } } }
  - &refused
    do: call
    operation: things.create
    body: { name: a }
    expect: { error: { outcome: not_applied, intent: null } }
  - &unknown-with-own-key
    do: call
    operation: things.create
    body: { name: a }
    options: { idempotency_key: k1 }
    expect: { error: { outcome: unknown } }
  - &unprotected-unknown
    do: call
    operation: notices.create
    body: { name: a }
    expect: { error: { outcome: unknown, attempts: 1 } }
  - &page { status: 200, headers: { Content-Type: text/html }, text: "<!DOCTYPE html><title>Back soon</title>" }
  # A browser may have sent it twice, so that this turns away only the second copy.
  - &turned-away
    do: call
    operation: things.create
    body: { name: a }
    expect: { error: { outcome: not_applied, intent: null } }
    lacking: { unsent: { error: { outcome: unknown, intent: { $present: true } } } }

cases:
  - name: a-2xx-that-will-not-decode-is-applied
    checks: [outcome.applied]
    routes:
      POST /things: { replies: [{ status: 201, text: "<xml>" }] }
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        expect: { error: { kind: decode, outcome: applied, status: 201, body: "<xml>" } }
      - { do: pending, expect: { intents: [] } }

  - name: a-2xx-whose-body-is-cut-is-applied
    checks: [outcome.applied, resend.unprotected]
    routes:
      POST /notices: { replies: [{ status: 201, json: { id: t1 }, end: cut }] }
    steps:
      - { do: call, operation: notices.create, body: { name: a }, expect: { error: { outcome: applied } } }

  - name: applied-is-final
    checks: [outcome.applied, outcome.sticky]
    client: *twice
    routes:
      POST /things:
        replies: [{ status: 201, json: { id: t1 }, end: cut }, { status: 500 }]
        same: [headers.idempotency-key]
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { outcome: applied } } }

  - name: a-refused-connection-is-not-applied-where-that-can-be-known
    checks: [outcome.not-applied, browser.hidden]
    client: *once
    steps:
      - { do: stop, server: api }
      - do: call
        operation: things.create
        body: { name: a }
        expect: { error: { kind: connection, outcome: not_applied } }
        lacking: { unsent: { error: { kind: connection, outcome: unknown } } }

  - name: a-4xx-is-not-applied
    checks: [outcome.not-applied]
    client: *once
    routes:
      POST /things:
        replies: [{ status: 400 }, { status: 401 }, { status: 403 }, { status: 404 }, { status: 422 }, { status: 429 }]
    steps:
      - *refused
      - *turned-away
      - *turned-away
      - *refused
      - *refused
      - *turned-away
      - { do: pending, expect: { intents: [] }, lacking: { unsent: { intents: { $length: 3 } } } }

  - name: a-5xx-declared-as-refused-is-not-applied
    checks: [outcome.not-applied]
    client: *once
    routes:
      POST /things: { replies: [{ status: 503, code: overloaded }, { status: 503, code: replica_behind }] }
    steps: [*turned-away, *turned-away]

  - name: any-other-5xx-is-unknown
    checks: [outcome.unknown]
    client: *once
    routes:
      POST /things:
        replies: [{ status: 500, code: novel }, { status: 501 }, { status: 502, text: Bad Gateway }, { status: 503 }, { status: 504 }]
    steps: [*unknown, *unknown, *unknown, *unknown, *unknown]

  - name: a-408-and-in-progress-are-unknown
    checks: [outcome.unknown, R26]
    client: *once
    routes:
      POST /things: { replies: [{ status: 408 }, { status: 409, code: idempotency_in_progress }] }
    steps: [*unknown, *unknown]

  - name: a-broken-connection-is-unknown
    checks: [R31, outcome.unknown]
    client: *once
    routes:
      POST /things: { replies: [*lost, { fault: close }] }
    steps: [*unknown, *unknown]
    events: [{ match: { type: outcome_unknown }, count: 2 }]

  - name: a-failed-query-is-never-unknown
    checks: [outcome.not-applied]
    client: *once
    routes:
      GET /things/t1: { replies: [*lost] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { outcome: not_applied } } }
      - { do: pending, expect: { intents: [] } }

  - name: a-later-refusal-does-not-settle-a-lost-attempt
    checks: [outcome.sticky, R31]
    client: *twice
    routes:
      POST /things:
        replies:
          - *lost
          - { status: 400, code: invalid_request }
          - *lost
          - { status: 401 }
          - *lost
          - { status: 403 }
          - *lost
          - { status: 429, code: quota_exceeded }
          - *lost
          - { status: 404, text: "<h1>No route</h1>" }
          - *lost
          - { status: 503, code: overloaded }
    steps: [*unknown, *unknown, *unknown, *unknown, *unknown, *unknown]

  - name: a-later-refused-connection-does-not-settle-a-lost-attempt
    checks: [outcome.sticky]
    client: *twice
    routes:
      POST /things: { replies: [{ fault: stall }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: create }
      - { do: arrived, route: POST /things, count: 1 }
      - { do: stop, server: api }
      - { do: join, step: create, expect: { error: { outcome: unknown, attempts: 2 } } }

  - name: a-replayed-or-stored-4xx-settles-a-lost-attempt
    checks: [outcome.sticky, R23]
    routes:
      POST /things:
        replies:
          - *lost
          - { status: 422, headers: { Idempotent-Replayed: "true" } }
          - *lost
          - { status: 402, code: declined }
    steps: [*refused, *refused, { do: pending, expect: { intents: [] } }]

  - name: a-replay-marker-on-quota-or-a-5xx-settles-nothing
    checks: [outcome.sticky]
    client: *twice
    routes:
      POST /things:
        replies:
          - *lost
          - { status: 429, code: quota_exceeded, headers: { Idempotent-Replayed: "true" } }
          - *lost
          - { status: 409, code: idempotency_in_progress, headers: { Idempotent-Replayed: "true" } }
          - *lost
          - { status: 500, headers: { Idempotent-Replayed: "true" } }
    steps: [*unknown, *unknown, *unknown]

  - name: the-apis-own-404-or-410-makes-a-lost-delete-a-success
    checks: [outcome.sticky]
    routes:
      DELETE /things/0: { replies: [*lost, { status: 404, code: not_found }] }
      DELETE /things/1: { replies: [*lost, { status: 410, json: { message: Gone } }] }
    steps:
      - { do: call, operation: things.delete, params: { id: "${i}" }, repeat: 2 }
      - { do: pending, expect: { intents: [] } }

  - name: a-gateways-404-does-not-settle-a-lost-delete
    checks: [outcome.sticky, outcome.proxies]
    routes:
      DELETE /things/0: { replies: [{ status: 502 }, { status: 404, text: "<html>No route</html>" }] }
      DELETE /things/1: { replies: [*lost, { status: 404 }] }
    steps:
      - { do: call, operation: things.delete, params: { id: "${i}" }, repeat: 2, expect: { error: { outcome: unknown } } }
      - { do: pending, expect: { intents: { $length: 2 } } }

  - name: a-404-for-a-first-delete-is-not-applied
    checks: [outcome.not-applied]
    needs: [unsent]
    routes:
      DELETE /things/t1: { replies: [{ status: 404 }] }
    steps:
      - { do: call, operation: things.delete, params: { id: t1 }, expect: { error: { kind: not_found, outcome: not_applied } } }

  - name: with-a-callers-key-a-refusal-before-the-record-is-unknown
    checks: [outcome.caller-key]
    client: *once
    routes:
      POST /things:
        replies: [{ status: 401 }, { status: 403 }, { status: 409 }, { status: 429 }, { status: 503, code: overloaded }]
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        options: { idempotency_key: "k${i}" }
        repeat: 5
        expect: { error: { outcome: unknown } }

  - name: with-a-callers-key-a-refused-connection-is-unknown
    checks: [outcome.caller-key]
    client: *once
    steps: [{ do: stop, server: api }, *unknown-with-own-key]

  - name: with-a-callers-key-a-plain-4xx-is-not-applied
    checks: [outcome.caller-key]
    routes:
      POST /things: { replies: [{ status: 400 }, { status: 422, code: invalid_request }] }
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        options: { idempotency_key: "k${i}" }
        repeat: 2
        expect: { error: { outcome: not_applied } }

  - name: with-a-callers-key-an-undeclared-422-is-unknown
    checks: [outcome.caller-key]
    routes:
      POST /things: { replies: [{ status: 422, json: { errorCode: "704" } }] }
    steps: [*unknown-with-own-key]

  - name: with-a-callers-key-a-missing-file-is-unknown
    checks: [outcome.caller-key]
    steps:
      - do: call
        operation: files.upload
        file: { type: path, path: "${dir}/cleaned-up.pdf" }
        options: { idempotency_key: k1 }
        expect: { error: { kind: invalid_input, outcome: unknown } }

  - name: a-499-is-unknown
    checks: [outcome.unknown, outcome.proxies]
    routes:
      POST /notices: { replies: [{ status: 499 }] }
    steps: [*unprotected-unknown, { do: pending, expect: { intents: { $length: 1 } } }]

  - name: a-gateways-page-is-not-an-acceptance
    checks: [outcome.proxies, resend.keyed]
    routes:
      POST /things:
        replies: [*page, { status: 201, json: { id: t1 } }]
        same: [headers.idempotency-key]
      POST /notices: { replies: [*page] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { value: { id: t1 } } }
      - *unprotected-unknown
      - { do: pending, expect: { intents: { $length: 1 } } }

  - name: a-409-that-asks-for-a-wait-is-in-progress-even-for-a-fresh-key
    checks: [outcome.proxies, resend.conflict]
    routes:
      POST /things:
        replies: [{ status: 409, headers: { Retry-After: "0" } }, { status: 201, json: { id: t1 } }]
        same: [headers.idempotency-key]
    steps: [{ do: call, operation: things.create, body: { name: a }, expect: { value: { id: t1 } } }]

  - name: a-refusal-after-a-redirect-is-unknown-and-not-resent
    checks: [outcome.proxies, resend.unprotected]
    needs: [redirects]
    routes:
      POST /notices: { replies: [{ times: 2, status: 307, headers: { Location: /notices/1 } }] }
      POST /notices/1: { replies: [{ status: 405 }, { status: 429 }] }
    steps: [*unprotected-unknown, *unprotected-unknown]

  - name: a-declared-303-is-a-success
    checks: [outcome.applied]
    needs: [redirects]
    routes:
      DELETE /things/t1: { replies: [{ status: 303, headers: { Location: /receipts/r1 } }] }
    steps:
      - { do: call, operation: things.delete, params: { id: t1 }, expect: { meta: { status: 303 } } }
      - { do: pending, expect: { intents: [] } }

  - name: a-declared-304-is-a-success-unless-the-write-is-in-doubt
    checks: [outcome.not-applied, outcome.sticky]
    routes:
      DELETE /things/t1: { replies: [{ status: 304 }, { status: 502 }, { status: 304 }] }
    steps:
      - { do: call, operation: things.delete, params: { id: t1 }, expect: { meta: { status: 304 } } }
      - { do: pending, expect: { intents: [] } }
      - { do: call, operation: things.delete, params: { id: t1 }, expect: { error: { status: 304, outcome: unknown } } }

  - name: a-first-plain-refusal-is-sent-once-and-doubted-only-where-the-host-may-resend
    checks: [outcome.not-applied, browser.hidden]
    routes:
      POST /notices:
        replies: [{ status: 400 }, { status: 422 }, { status: 404 }, { status: 409 }, { status: 410 }, { status: 412 }]
    steps:
      - { do: call, operation: notices.create, body: { name: a }, repeat: 2, expect: { error: { outcome: not_applied } } }
      - do: call
        operation: notices.create
        body: { name: a }
        repeat: 4
        expect: { error: { outcome: not_applied } }
        lacking: { unsent: { error: { outcome: unknown } } }

  - name: a-code-is-read-before-anything-is-scrubbed-from-it
    checks: [outcome.unknown, request.secrets]
    client: *once
    routes:
      POST /things: { replies: [{ status: 400, code: idempotency_in_progress }] }
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        options: { headers: { X-Partition-Key: idempotency } }
        expect: { error: { kind: in_progress, code: idempotency_in_progress, outcome: unknown } }
