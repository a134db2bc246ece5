# The tokens' names run against their order, so a client that compares them goes wrong.
format: 1
define:
  - &get { do: call, operation: things.get, params: { id: t1 } }
  - &create { do: call, operation: things.create, body: { name: a } }
  - &check { do: call, operation: things.get, params: { id: check } }
  - &gives-old { replies: [{ json: { id: t1 }, headers: { X-State-Token: z-old } }] }
  - &writes-new { replies: [{ status: 201, json: { id: t1 }, headers: { X-State-Token: a-new } }] }
  - &sees-old { replies: [{ json: { id: t1 }, sees: { headers: { x-state-token: z-old } } }] }
  - &sees-new { replies: [{ json: { id: t1 }, sees: { headers: { x-state-token: a-new } } }] }
  - &lists { contract: { profile: standard, state_tokens: list, idempotency: { replay_marker: Idempotent-Replayed } } }

cases:
  - name: each-replys-token-is-presented-next-as-it-came
    checks: [R39, R40, R42, R110, token.one]
    routes:
      GET /things/t1:
        replies:
          - { json: { id: t1 }, sees: { headers: { x-state-token: null } }, headers: { X-State-Token: 'z.9+/=%20"Q"' } }
          - { json: { id: t1 }, sees: { headers: { x-state-token: 'z.9+/=%20"Q"' } }, headers: { X-State-Token: "007" } }
          - { json: { id: t1 }, sees: { headers: { x-state-token: "007" } } }
          - { json: { id: t1 }, sees: { headers: { x-state-token: "007" } } }
    steps: [*get, *get, *get, *get]

  - name: a-slow-read-does-not-move-the-view-back
    checks: [R40, R42, token.one]
    routes:
      GET /things/t1: { replies: [{ json: { id: t1 }, headers: { X-State-Token: z-old }, gate: slow }] }
      POST /things: *writes-new
      GET /things/check: *sees-new
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, background: true, as: read }
      - { do: arrived, route: GET /things/t1, count: 1 }
      - *create
      - { do: release, gate: slow }
      - { do: join, step: read }
      - *check

  - name: a-slow-write-replaces-a-reads-token
    checks: [R40, token.one]
    routes:
      POST /things: { replies: [{ status: 201, json: { id: t1 }, headers: { X-State-Token: a-new }, gate: slow }] }
      GET /things/t1: *gives-old
      GET /things/check: *sees-new
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: write }
      - { do: arrived, route: POST /things, count: 1 }
      - *get
      - { do: release, gate: slow }
      - { do: join, step: write }
      - *check

  - name: after-overlapping-writes-a-read-presents-the-token-of-the-one-it-names
    checks: [R40, token.one]
    routes:
      POST /things:
        replies:
          - { status: 201, json: { id: slow }, headers: { X-State-Token: z-old }, gate: slow }
          - { status: 201, json: { id: t1 }, headers: { X-State-Token: a-new } }
          - { status: 201, json: { id: t3 }, headers: { X-State-Token: alone } }
      GET /things/t1:
        replies:
          - { json: { id: t1 }, sees: { headers: { x-state-token: a-new } } }
          - { json: { id: t1 }, sees: { headers: { x-state-token: alone } } }
      GET /things/slow: *sees-old
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: write }
      - { do: arrived, route: POST /things, count: 1 }
      - *create
      - { do: release, gate: slow }
      - { do: join, step: write }
      - *get
      - { do: call, operation: things.get, params: { id: slow } }
      # A write that overlaps no other covers them all.
      - *create
      - *get

  - name: every-attempt-presents-what-the-first-did
    checks: [R41, token.attempts]
    routes:
      GET /things/t1: *gives-old
      GET /things/behind:
        replies: [{ status: 503, code: replica_behind, gate: slow, headers: { X-State-Token: from-an-error } }, { json: { id: t1 } }]
        sees: { headers: { x-state-token: z-old } }
      POST /things: *writes-new
    steps:
      - *get
      - { do: call, operation: things.get, params: { id: behind }, background: true, as: read }
      - { do: arrived, route: GET /things/behind, count: 1 }
      - *create
      - { do: release, gate: slow }
      - { do: join, step: read }

  - name: tokens-on-errors-are-ignored
    checks: [token.attempts]
    routes:
      GET /things/t1: *gives-old
      GET /things/bad: { replies: [{ status: 400, headers: { X-State-Token: from-an-error } }] }
      POST /things: { replies: [{ status: 404, headers: { X-State-Token: from-an-error } }] }
      GET /things/check: *sees-old
    steps:
      - *get
      - { do: call, operation: things.get, params: { id: bad }, expect: { error: { status: 400 } } }
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { status: 404 } } }
      - *check

  - name: a-querys-404-is-a-view-too
    checks: [token.attempts]
    routes:
      GET /things/t1: *gives-old
      GET /things/gone: { replies: [{ status: 404, headers: { X-State-Token: a-new } }] }
      GET /things/check: *sees-new
    steps:
      - *get
      - { do: call, operation: things.get, params: { id: gone }, expect: { error: { status: 404 } } }
      - *check

  - name: a-retried-write-does-not-replace-a-later-writes-token
    checks: [R40, token.one]
    routes:
      POST /things:
        replies: [{ fault: reset }, { status: 201, json: { id: t1 }, headers: { X-State-Token: z-old }, gate: slow }]
      POST /notices: *writes-new
      GET /things/check: *sees-new
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: write }
      - { do: arrived, route: POST /things, count: 2 }
      - { do: call, operation: notices.create, body: { name: b } }
      - { do: release, gate: slow }
      - { do: join, step: write }
      - *check

  - name: a-retried-write-with-no-rival-gives-its-token
    checks: [R23, token.one]
    routes:
      GET /things/t1: *gives-old
      POST /things:
        replies: [{ fault: reset }, { status: 201, json: { id: t1 }, headers: { X-State-Token: a-new, Idempotent-Replayed: "true" } }]
      GET /things/check: *sees-new
    steps: [*get, *create, *check]

  - name: a-replay-of-an-earlier-call-does-not-replace-the-token
    checks: [R23, token.one]
    # In a browser the replay may be of this call's own unseen first copy.
    needs: [unsent]
    routes:
      POST /notices: *writes-new
      POST /things: { replies: [{ status: 201, json: { id: t1 }, headers: { X-State-Token: z-old, Idempotent-Replayed: "true" } }] }
      GET /things/check: *sees-new
    steps:
      - { do: call, operation: notices.create, body: { name: b } }
      - { do: call, operation: things.create, body: { name: a }, options: { idempotency_key: last-week } }
      - *check

  - name: a-later-page-does-not-replace-the-token
    checks: [R45, token.one]
    routes:
      GET /things:
        replies:
          - { json: { data: [{ id: t1 }], next_cursor: c1 }, headers: { X-State-Token: a-new } }
          - { json: { data: [{ id: t2 }] }, headers: { X-State-Token: z-old } }
      GET /things/check: *sees-new
    steps: [{ do: iterate, operation: things.list }, *check]

  - name: a-call-can-be-given-a-token
    checks: [token.access]
    routes:
      GET /things/check: *sees-new
    steps:
      - { do: call, operation: things.get, params: { id: check }, options: { state_token: a-new } }

  - name: a-session-can-be-exported-and-imported
    checks: [token.access]
    routes:
      POST /things: *writes-new
      GET /things/t1: { replies: [{ json: { id: t1 }, sees: { headers: { x-state-token: null } } }] }
      GET /things/check: *sees-new
    steps:
      - *create
      - { do: export_session, as: saved }
      - { do: open, client: next }
      - { do: import_session, client: next, session: "${saved.session}", to: visitor }
      - { do: call, client: visitor, operation: things.get, params: { id: check } }
      - { do: call, client: next, operation: things.get, params: { id: t1 } }

  - name: a-rejected-token-is-an-error-until-it-is-reset
    checks: [R43, token.rejected]
    routes:
      GET /things/t1: *gives-old
      GET /things/check:
        replies:
          - { times: 2, status: 400, code: state_token_invalid, sees: { headers: { x-state-token: z-old } } }
          - { json: { id: t1 }, sees: { headers: { x-state-token: null } } }
    steps:
      - *get
      - { do: call, operation: things.get, params: { id: check }, repeat: 2, expect: { error: { kind: state_token_rejected, attempts: 1 } } }
      - { do: reset_session }
      - *check

  - name: a-late-reply-from-before-a-reset-is-ignored
    checks: [token.attempts]
    routes:
      POST /things: { replies: [{ status: 201, json: { id: t1 }, headers: { X-State-Token: z-old }, gate: slow }] }
      GET /things/check: { replies: [{ json: { id: t1 }, sees: { headers: { x-state-token: null } } }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: write }
      - { do: arrived, route: POST /things, count: 1 }
      - { do: reset_session }
      - { do: release, gate: slow }
      - { do: join, step: write }
      - *check

  - name: a-list-holds-overlapping-writes-until-a-reply-supersedes-them
    checks: [R40, token.list]
    client: *lists
    routes:
      POST /slow: { replies: [{ headers: { X-State-Token: w1 }, gate: slow }] }
      POST /fast: { replies: [{ headers: { X-State-Token: w2 } }] }
      GET /check:
        replies:
          - { sees: { headers: { x-state-token: { $list: [w1, w2] } } }, headers: { X-State-Token: r3 } }
          - { sees: { headers: { x-state-token: r3 } } }
    steps:
      - { do: request, method: POST, path: /slow, background: true, as: write }
      - { do: arrived, route: POST /slow, count: 1 }
      - { do: request, method: POST, path: /fast }
      - { do: release, gate: slow }
      - { do: join, step: write }
      - { do: request, method: GET, path: /check, repeat: 2 }

  - name: in-a-list-a-404-or-a-possible-replay-only-adds-its-token
    checks: [token.list]
    client: *lists
    routes:
      POST /things: { replies: [{ headers: { X-State-Token: w1 } }, { headers: { X-State-Token: w0, Idempotent-Replayed: "true" } }] }
      GET /gone: { replies: [{ status: 404, headers: { X-State-Token: r2 } }] }
      GET /check: { replies: [{ sees: { headers: { x-state-token: { $list: [w0, w1, r2] } } } }] }
    steps:
      - { do: request, method: POST, path: /things }
      - { do: request, method: GET, path: /gone, expect: { error: { status: 404 } } }
      - { do: request, method: POST, path: /things, options: { idempotency_key: last-week } }
      - { do: request, method: GET, path: /check }

  - name: a-list-keeps-the-newest-64
    checks: [token.list]
    client: *lists
    routes:
      GET /gone: { replies: [{ times: 70, status: 404, headers: { X-State-Token: "${request.headers.x-number}" } }] }
      GET /check:
        replies: [{ sees: { headers: { x-state-token: { $regex: "^(n([6-9]|[1-6][0-9])(, ?|$)){64}$" } } } }]
    steps:
      - { do: request, method: GET, path: /gone, options: { headers: { X-Number: "n${i}" } }, repeat: 70, expect: { error: { status: 404 } } }
      - { do: request, method: GET, path: /check }
