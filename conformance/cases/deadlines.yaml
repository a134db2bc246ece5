# A case with a short deadline first makes a call with none, so that discovery and the driver's
# warming up do not count against it.
format: 1
define:
  - &thing { json: { id: t1 } }
  - &warm { replies: [*thing] }
  - &warm-up { do: call, operation: things.get, params: { id: warm } }

cases:
  - name: the-default-deadline-is-a-minute
    checks: [R17, R110, time.deadline]
    routes:
      GET /things/warm:
        replies: [{ json: { id: t1 }, sees: { headers: { x-deadline-ms: { $regex: "^[0-9]+$", $min: 20000, $max: 60000 } } } }]
    steps: [*warm-up]

  - name: each-attempt-says-how-much-time-is-left
    checks: [R17, attempt.fresh, time.deadline]
    routes:
      GET /things/t1:
        replies:
          - { status: 500, delay_ms: 300, sees: { headers: { x-deadline-ms: { $max: 20000 } } } }
          - { json: { id: t1 }, sees: { headers: { x-deadline-ms: { $min: 1, $max: 19700 } } } }
        falls: [headers.x-deadline-ms]
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, options: { deadline_ms: 20000 } }

  - name: a-write-that-times-out-is-unknown
    checks: [R17, R31, outcome.unknown, time.deadline]
    routes:
      GET /things/warm: *warm
      POST /notices: { replies: [{ fault: stall }] }
    steps:
      - *warm-up
      - do: call
        operation: notices.create
        body: { name: a }
        options: { deadline_ms: 2000 }
        # It cannot be resent, so it waits for the whole deadline and not for half.
        expect: { error: { kind: timeout, outcome: unknown }, elapsed_ms: { $min: 1950 } }

  - name: a-silently-lost-reply-is-retried-at-half-the-deadline
    checks: [R31, time.deadline]
    routes:
      GET /things/warm: *warm
      POST /things:
        replies: [{ fault: stall }, { status: 201, json: { id: t1 }, sees: { headers: { x-deadline-ms: { $max: 3050 } } } }]
        same: [headers.idempotency-key]
    steps:
      - *warm-up
      - { do: call, operation: things.create, body: { name: a }, options: { deadline_ms: 6000 }, expect: { elapsed_ms: { $min: 2950 } } }

  - name: a-slow-first-attempt-stays-open-beside-the-second
    checks: [time.slow]
    routes:
      GET /things/warm: *warm
      GET /things/t1: { replies: [{ gate: slow, json: { id: first } }, { fault: stall }] }
    steps:
      - *warm-up
      - { do: call, operation: things.get, params: { id: t1 }, options: { deadline_ms: 10000 }, background: true, as: get }
      - { do: arrived, route: GET /things/t1, count: 2 }
      - { do: release, gate: slow }
      - { do: join, step: get, expect: { value: { id: first } } }

  - name: a-refusal-of-the-second-attempt-does-not-end-the-wait-for-a-slow-write
    checks: [time.slow, R26]
    routes:
      GET /things/warm: *warm
      POST /things:
        replies: [{ gate: slow, status: 201, json: { id: t1 } }, { status: 409, code: idempotency_in_progress }, { status: 422 }]
        same: [headers.idempotency-key]
    steps:
      - *warm-up
      - { do: call, operation: things.create, body: { name: a }, options: { deadline_ms: 10000 }, background: true, as: create }
      - { do: arrived, route: POST /things, count: 3 }
      - { do: sleep, ms: 200 }
      - { do: release, gate: slow }
      - { do: join, step: create, expect: { value: { id: t1 } } }

  - name: an-unkeyed-put-waits-out-its-deadline-alone
    checks: [time.slow, resend.safe]
    routes:
      GET /things/warm: *warm
      PUT /things/t1: { replies: [{ fault: stall }] }
    steps:
      - *warm-up
      - do: call
        operation: things.replace
        params: { id: t1 }
        body: { id: t1 }
        options: { deadline_ms: 2000 }
        expect: { error: { kind: timeout, outcome: unknown, attempts: 1 } }

  - name: a-declared-in-progress-is-asked-again-for-one-retry-in-all
    checks: [time.slow, time.budget, R26]
    client: { retry: { base_ms: 1, max_attempts: 2, budget_reserve: 1 } }
    routes:
      POST /things:
        replies: [{ times: 5, status: 409, code: idempotency_in_progress }, { status: 201, json: { id: t1 } }]
        same: [headers.idempotency-key]
    steps: [{ do: call, operation: things.create, body: { name: a }, expect: { value: { id: t1 } } }]

  - name: a-per-attempt-timeout-replaces-that
    checks: [time.deadline]
    routes:
      GET /things/warm: *warm
      GET /things/t1: { replies: [{ fault: stall }, *thing], attempts: { min: 2 } }
    steps:
      - *warm-up
      - do: call
        operation: things.get
        params: { id: t1 }
        options: { deadline_ms: 600000, attempt_timeout_ms: 1000 }
        expect: { value: { id: t1 }, elapsed_ms: { $min: 950 } }

  - name: the-deadline-covers-the-body
    checks: [R17, time.deadline, outcome.applied]
    routes:
      GET /things/warm: *warm
      POST /notices: { replies: [{ status: 201, json: { id: t1 }, end: stall }] }
    steps:
      - *warm-up
      - do: call
        operation: notices.create
        body: { name: a }
        options: { deadline_ms: 2500 }
        expect: { error: { kind: timeout, outcome: applied } }

  - name: the-deadline-covers-discovery
    checks: [time.deadline, outcome.not-applied]
    routes:
      home GET /discovery: { replies: [{ fault: stall }], attempts: { min: 0 } }
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        options: { deadline_ms: 700 }
        expect: { error: { kind: timeout, outcome: not_applied } }

  - name: the-deadline-covers-the-token-fetch
    checks: [time.deadline, outcome.not-applied]
    client: { credential: { type: oauth, client_id: app, client_secret: s3cret } }
    routes:
      home POST /token: { replies: [{ fault: stall }], attempts: { min: 0 } }
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        options: { deadline_ms: 700 }
        expect: { error: { kind: timeout, outcome: not_applied } }

  - name: the-deadline-covers-backoff
    checks: [R17, time.deadline]
    client: { retry: { base_ms: 86400000, cap_ms: 86400000 } }
    routes:
      GET /things/t1: { replies: [{ status: 500 }], attempts: { min: 0, max: 2 } }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, options: { deadline_ms: 2000 }, expect: { error: { stop: deadline } } }

  - name: cancelling-a-write-in-flight-leaves-it-pending
    checks: [R31, outcome.unknown, outcome.pending]
    routes:
      POST /things:
        replies: [{ fault: stall }, { status: 201, json: { id: t1 } }]
        same: [headers.idempotency-key, body]
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: create }
      - { do: arrived, route: POST /things, count: 1 }
      - { do: cancel, target: "${create.id}" }
      - { do: join, step: create, expect: { error: { kind: cancelled } } }
      - { do: pending, as: left, expect: { intents: { $length: 1 } } }
      - { do: resume, intent: "${left.intents.0.saved}", expect: { value: { id: t1 } } }

  - name: cancelling-during-a-wait-stops-the-retries
    checks: [R31]
    routes:
      GET /things/t1: { replies: [{ status: 500, headers: { Retry-After: "3" } }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, background: true, as: get }
      - { do: arrived, route: GET /things/t1, count: 1 }
      - { do: sleep, ms: 100 }
      - { do: cancel, target: "${get.id}" }
      - { do: join, step: get, expect: { error: { kind: cancelled } } }
      - { do: sleep, ms: 3800 }
