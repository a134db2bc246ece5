format: 1
define:
  - &spent { error: { attempts: 1, stop: budget_exhausted } }

cases:
  - name: an-outage-gets-ten-retries-in-all
    checks: [R38, R110, time.budget]
    client: { retry: { base_ms: 1 } }
    routes:
      GET /things/t1: { replies: [{ status: 503 }], attempts: 40 }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 29, expect: { error: { status: 503 } } }
      - { do: call, operation: things.get, params: { id: t1 }, expect: *spent }

  - name: concurrent-calls-cannot-overdraw-it
    checks: [R38, time.budget]
    routes:
      GET /things/t1: { replies: [{ status: 503, delay_ms: 50 }], attempts: 74 }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 64, parallel: 64, expect: { error: { status: 503 } } }
    events: [{ match: { type: budget_exhausted } }]

  - name: five-hundred-successes-buy-exactly-a-hundred-retries
    checks: [R38, time.budget]
    # The long window lets a slow machine finish inside it.
    client: { retry: { base_ms: 1, max_attempts: 2, budget_reserve: 0, budget_window_ms: 3600000 } }
    routes:
      GET /things/up: { replies: [{ times: 500, json: { id: t1 } }] }
      GET /things/down: { replies: [{ times: 200, status: 500 }] }
      GET /things/last: { replies: [{ status: 500 }, { status: 503, headers: { Retry-After: "0" } }] }
    steps:
      - { do: call, operation: things.get, params: { id: up }, repeat: 500, parallel: 10 }
      - { do: call, operation: things.get, params: { id: down }, repeat: 100, parallel: 10, expect: { error: { attempts: 2 } } }
      # The second of these has Retry-After, and the budget still binds.
      - { do: call, operation: things.get, params: { id: last }, repeat: 2, expect: *spent }

  - name: copies-of-a-client-share-it
    checks: [R38, time.budget]
    client: { retry: { base_ms: 1, budget_reserve: 2 } }
    routes:
      GET /things/t1: { replies: [{ times: 4, status: 500 }] }
    steps:
      - { do: copy, to: copy, options: { deadline_ms: 50000 } }
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { attempts: 3, stop: budget_exhausted } } }
      - { do: call, client: copy, operation: things.get, params: { id: t1 }, expect: *spent }

  - name: time-alone-does-not-refill-it-but-a-success-does
    checks: [R38, time.budget]
    client: { retry: { base_ms: 1, budget_reserve: 2, budget_window_ms: 1000 } }
    routes:
      GET /things/down: { replies: [{ times: 7, status: 500 }] }
      GET /things/up: { replies: [{ json: { id: t1 } }] }
    steps:
      - { do: call, operation: things.get, params: { id: down }, expect: { error: { attempts: 3 } } }
      - { do: sleep, ms: 1500 }
      - { do: call, operation: things.get, params: { id: down }, expect: *spent }
      - { do: call, operation: things.get, params: { id: up } }
      - { do: call, operation: things.get, params: { id: down }, expect: { error: { attempts: 3 } } }

  - name: a-write-that-it-stops-is-still-unknown
    checks: [R38, R31, time.budget]
    client: { retry: { budget_reserve: 0 } }
    routes:
      POST /things: { replies: [{ fault: reset }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { outcome: unknown, stop: budget_exhausted } } }

  - name: a-retry-waits-for-the-budget-that-attempts-in-flight-earn
    checks: [R38, time.budget]
    client: { retry: { base_ms: 1, budget_reserve: 0 } }
    routes:
      GET /things/slow: { replies: [{ times: 5, gate: slow, json: { id: t1 } }] }
      POST /things: { replies: [{ status: 503 }, { status: 201, json: { id: t1 } }] }
    steps:
      - { do: call, operation: things.get, params: { id: slow }, background: true, as: a }
      - { do: call, operation: things.get, params: { id: slow }, background: true, as: b }
      - { do: call, operation: things.get, params: { id: slow }, background: true, as: c }
      - { do: call, operation: things.get, params: { id: slow }, background: true, as: d }
      - { do: call, operation: things.get, params: { id: slow }, background: true, as: e }
      - { do: arrived, route: GET /things/slow, count: 5 }
      - { do: call, operation: things.create, body: { name: a }, background: true, as: create }
      - { do: arrived, route: POST /things, count: 1 }
      - { do: sleep, ms: 200 }
      - { do: release, gate: slow }
      - { do: join, step: create, expect: { value: { id: t1 } } }
      - { do: join, step: a }
      - { do: join, step: b }
      - { do: join, step: c }
      - { do: join, step: d }
      - { do: join, step: e }
