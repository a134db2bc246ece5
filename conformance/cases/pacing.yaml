format: 1
define:
  - &once { retry: { max_attempts: 1 } }
  - &thing { json: { id: t1 } }
  - &get { do: call, operation: things.get, params: { id: t1 } }
  - &limited { do: call, operation: things.get, params: { id: t1 }, expect: { error: { status: 429 } } }
  - &for-an-hour { status: 429, code: quota_exceeded, headers: { Retry-After: "3600" } }

cases:
  - name: without-a-signal-nothing-is-queued
    checks: [time.pacing]
    routes:
      # Browsers open six connections to an origin.
      POST /things: { replies: [{ times: 3, gate: all, status: 201, json: { id: t1 } }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: a }
      - { do: call, operation: things.create, body: { name: b }, background: true, as: b }
      - { do: call, operation: things.create, body: { name: c }, background: true, as: c }
      - { do: arrived, route: POST /things, count: 3 }
      - { do: release, gate: all }
      - { do: join, step: a }
      - { do: join, step: b }
      - { do: join, step: c }

  - name: retry-after-holds-later-calls-and-costs-no-budget
    checks: [R36, time.pacing]
    client: { retry: { max_attempts: 1, budget_reserve: 0 } }
    routes:
      GET /things/t1:
        replies: [{ status: 429, headers: { Retry-After: "1" } }, { json: { id: t1 }, gap_ms: 1000 }]
    steps: [*limited, *get]

  - name: a-503-with-retry-after-holds-them-too
    checks: [R36, time.pacing]
    client: *once
    routes:
      GET /things/t1:
        replies: [{ status: 503, code: overloaded, headers: { Retry-After: "1" } }, { json: { id: t1 }, gap_ms: 1000 }]
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { status: 503 } } }
      - *get

  - name: after-a-spent-allowance-one-attempt-goes-first
    checks: [time.pacing]
    client: *once
    routes:
      GET /things/t1:
        replies:
          - { status: 429, headers: { Retry-After: "1", RateLimit: '"api";r=0;t=1' }, as: refusal }
          - { json: { id: t1 }, delay_ms: 400, since: refusal, gap_ms: 1000 }
          - { json: { id: t1 }, gap_ms: 400 }
          - { times: 3, json: { id: t1 } }
    steps:
      - *limited
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 5, parallel: 5 }

  - name: one-stray-rejection-lowers-no-limit
    checks: [time.pacing]
    client: *once
    routes:
      GET /things/t1:
        replies: [{ status: 429, headers: { Retry-After: "0.2" } }, { times: 3, json: { id: t1 }, gate: all }]
    steps:
      - *limited
      - { do: call, operation: things.get, params: { id: t1 }, background: true, as: a }
      - { do: call, operation: things.get, params: { id: t1 }, background: true, as: b }
      - { do: call, operation: things.get, params: { id: t1 }, background: true, as: c }
      - { do: arrived, route: GET /things/t1, count: 4 }
      - { do: release, gate: all }
      - { do: join, step: a }
      - { do: join, step: b }
      - { do: join, step: c }

  - name: repeated-rejections-lower-the-limit
    checks: [time.pacing]
    client: *once
    routes:
      GET /things/t1:
        replies:
          - { times: 2, status: 429, headers: { Retry-After: "0.2" } }
          - { json: { id: t1 }, delay_ms: 800 }
          - { json: { id: t1 }, gap_ms: 800 }
          - { json: { id: t1 } }
    steps:
      - *limited
      - *limited
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 3, parallel: 3 }

  - name: queued-attempts-keep-their-order
    checks: [time.pacing]
    routes:
      GET /things/t1:
        replies:
          - { json: { id: t1 }, headers: &one-left { RateLimit: '"api";r=1;t=60' } }
          - { json: { id: t1 }, headers: *one-left, gate: first }
          - { json: { id: t1 }, headers: *one-left, sees: { headers: { x-place: "2" } } }
          - { json: { id: t1 }, headers: *one-left, sees: { headers: { x-place: "3" } } }
    steps:
      - *get
      - { do: call, operation: things.get, params: { id: t1 }, background: true, as: a }
      - { do: arrived, route: GET /things/t1, count: 2 }
      - { do: call, operation: things.get, params: { id: t1 }, options: { headers: { X-Place: "2" } }, background: true, as: b }
      - { do: sleep, ms: 500 }
      - { do: call, operation: things.get, params: { id: t1 }, options: { headers: { X-Place: "3" } }, background: true, as: c }
      - { do: sleep, ms: 200 }
      - { do: release, gate: first }
      - { do: join, step: a }
      - { do: join, step: b }
      - { do: join, step: c }

  - name: no-more-are-in-flight-than-remain
    checks: [R69, time.pacing]
    routes:
      GET /things/t1:
        replies: [{ times: 9, json: { id: t1 }, delay_ms: 150, headers: { RateLimit: '"api";r=2;t=60' }, max_in_flight: 2 }]
    steps:
      - *get
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 8, parallel: 8 }

  - name: an-empty-allowance-is-waited-out
    checks: [R69, time.pacing]
    routes:
      GET /things/t1:
        replies: [{ json: { id: t1 }, headers: { RateLimit: '"api";r=0;t=1' } }, { json: { id: t1 }, gap_ms: 1000 }]
    steps: [*get, *get]

  - name: a-reset-in-unix-time-is-read-with-no-declaration
    checks: [R69, time.pacing]
    routes:
      GET /things/t1:
        replies:
          # The date is 1,800,000,000 in Unix time.
          - { json: { id: t1 }, headers: { Date: &date "Fri, 15 Jan 2027 08:00:00 GMT", RateLimit-Remaining: "0", RateLimit-Reset: "1800000001" } }
          - { json: { id: t1 }, gap_ms: 1000, headers: { Date: *date, X-RateLimit-Remaining: "0", X-RateLimit-Reset: "1800000000800" } }
          - { json: { id: t1 }, gap_ms: 800 }
    steps: [*get, *get, *get]

  - name: an-undeclared-reset-over-an-hour-away-is-ignored
    checks: [time.pacing]
    routes:
      GET /things/t1:
        replies: [{ json: { id: t1 }, headers: { RateLimit-Remaining: "0", RateLimit-Reset: "60000" } }, *thing]
    steps: [*get, *get]

  - name: declared-headers-pace-too
    checks: [time.pacing]
    client: { contract: { pacing: { remaining: X-RateLimit-Remaining, reset: X-RateLimit-Reset, reset_unit: milliseconds } } }
    routes:
      GET /things:
        replies: [{ headers: { X-RateLimit-Remaining: "0", X-RateLimit-Reset: "800" } }, { gap_ms: 800 }]
    steps: [{ do: request, method: GET, path: /things, repeat: 2 }]

  - name: a-call-that-would-wait-past-its-deadline-fails-at-once
    checks: [time.pacing, outcome.not-applied]
    routes:
      POST /things: { replies: [*for-an-hour] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { status: 429 } } }
      - do: call
        operation: things.create
        body: { name: b }
        options: { deadline_ms: 50000 }
        expect: { error: { kind: rate_limited, outcome: not_applied, attempts: 0, stop: deadline, retry_after_ms: { $min: 3000000 } } }

  - name: a-hold-spares-other-operations-and-tenants
    checks: [time.pacing]
    client: { tenant: one }
    routes:
      GET /things/t1: { replies: [*for-an-hour, { json: { id: t1 }, sees: { headers: { x-tenant: two } } }] }
      POST /things: { replies: [{ status: 201, json: { id: t1 } }] }
    steps:
      - *limited
      - { do: call, operation: things.create, body: { name: a } }
      - { do: call, operation: things.get, params: { id: t1 }, options: { tenant: two } }

  - name: a-hold-covers-the-scope-that-is-declared
    checks: [time.pacing]
    client: { contract: { profile: standard, pacing: { scope: tenant } } }
    routes:
      GET /things: { replies: [*for-an-hour] }
    steps:
      - { do: request, method: GET, path: /things, expect: { error: { status: 429 } } }
      - { do: request, method: POST, path: /notices, json: {}, expect: { error: { kind: rate_limited, attempts: 0 } } }
