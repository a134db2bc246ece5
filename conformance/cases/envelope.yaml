format: 1
define:
  - &thing { json: { id: t1 } }
  - &get { do: call, operation: things.get, params: { id: t1 } }

cases:
  - name: the-envelope-is-in-headers-and-the-body-is-only-the-payload
    checks: [R12, R13, R60, R110]
    client: { tenant: ten_1 }
    routes:
      POST /things:
        replies:
          - status: 201
            json: { id: t1 }
            headers: { X-State-Token: s2 }
            sees:
              target: /things
              json: { $exact: { name: a } }
              headers:
                authorization: Bearer s3cret-token
                content-type: { $regex: "^application/json" }
                idempotency-key: { $present: true }
                x-deadline-ms: { $present: true }
                x-request-id: { $present: true }
                x-state-token: s1
                x-tenant: ten_1
    steps:
      - { do: call, operation: things.create, body: { name: a }, options: { state_token: s1 }, expect: { value: { $exact: { id: t1 } } } }

  - name: the-client-names-the-generated-sdk
    checks: [R18]
    routes:
      GET /things/t1:
        replies: [*thing]
        sees: { headers: { x-client-name: { $contains: conformance }, x-client-version: "1.2.3", x-client-platform: { $regex: "." } } }
    steps: [*get]

  - name: each-attempt-has-a-new-request-id-and-span-in-the-callers-trace
    checks: [R14, attempt.fresh]
    client: { tenant: ten_1 }
    routes:
      POST /things:
        replies: [{ status: 500 }, { status: 201, json: { id: t1 } }]
        sees:
          headers:
            traceparent: { $regex: "^00-5bd66ef5095369c7b0d1f8f4bd33716a-[0-9a-f]{16}-01$" }
            tracestate: acme=1
            x-tenant: ten_1
        differ: [headers.x-request-id, headers.traceparent]
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        options: { trace_parent: 00-5bd66ef5095369c7b0d1f8f4bd33716a-c532cb4098ac3dd2-01, trace_state: acme=1 }
    events:
      - { match: { type: attempt, operation: things.create }, count: 2 }
      - { match: { type: retry }, count: 1 }

  - name: no-trace-is-invented
    checks: [R14]
    routes:
      GET /things/t1: { replies: [*thing], sees: { headers: { traceparent: null, tracestate: null } } }
    steps: [*get]

  - name: a-call-or-a-copy-can-name-another-tenant
    checks: [R60]
    client: { tenant: ten_1 }
    routes:
      GET /things/t1:
        replies:
          - { json: { id: t1 }, sees: { headers: { x-tenant: ten_2 } } }
          - { json: { id: t1 }, sees: { headers: { x-tenant: ten_3 } } }
          - { json: { id: t1 }, sees: { headers: { x-tenant: ten_1 } } }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, options: { tenant: ten_2 } }
      - { do: copy, to: copy, options: { tenant: ten_3 } }
      - { do: call, client: copy, operation: things.get, params: { id: t1 } }
      - *get

  - name: a-reply-exposes-its-envelope
    checks: [R13, R15, R39, R68, R80]
    routes:
      GET /things/t1:
        replies:
          - json: { id: t1 }
            headers: { X-Request-Id: req_9, X-State-Token: s1, Server-Timing: 'db;dur=3;desc="a, b", work;desc="400"' }
    steps:
      - do: call
        operation: things.get
        params: { id: t1 }
        expect: { meta: { status: 200, request_id: req_9, state_token: s1, region: eu, cost: 400, replayed: false } }

  - name: both-currencies-of-quota-are-exposed
    checks: [R69]
    routes:
      GET /things/t1:
        replies:
          - json: { id: t1 }
            headers:
              RateLimit: '"requests";r=50;t=30, "work";r=1180;t=12'
              RateLimit-Policy: '"requests";q=100;w=60, "work";q=5000;w=60;qu="work"'
    steps:
      - do: call
        operation: things.get
        params: { id: t1 }
        expect:
          meta:
            rate_limits:
              - { name: requests, remaining: 50, reset_ms: 30000, limit: 100, window_ms: 60000 }
              - { name: work, remaining: 1180, reset_ms: 12000, limit: 5000, unit: work }

  - name: every-draft-of-ratelimit-is-read
    checks: [R69]
    routes:
      GET /things/t1:
        replies:
          - { json: { id: t1 }, headers: { RateLimit: '"api";a=50;w=30' } }
          - { json: { id: t1 }, headers: { RateLimit: "api;r=50;t=30" } }
          - { json: { id: t1 }, headers: { RateLimit: "limit=100, remaining=50, reset=30" } }
          - { json: { id: t1 }, headers: { RateLimit-Limit: "100", RateLimit-Remaining: "50", RateLimit-Reset: "30" } }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 4, expect: { meta: { rate_limits: [{ remaining: 50, reset_ms: 30000 }] } } }

  - name: support-status-is-exposed
    checks: [R19]
    routes:
      GET /things/t1:
        replies: [{ json: { id: t1 }, headers: { X-Client-Support: 'unsupported;current="2.0.0";upgrade=required' } }]
    steps:
      - do: call
        operation: things.get
        params: { id: t1 }
        expect: { meta: { client_support: { status: unsupported, current: "2.0.0", upgrade_required: true } } }
    events: [{ match: { type: client_unsupported } }]

  - name: deprecation-and-sunset-are-exposed
    checks: [R104]
    routes:
      GET /things/t1:
        replies: [{ json: { id: t1 }, headers: { Deprecation: "@1700000000", Sunset: "Tue, 01 Jan 2030 00:00:00 GMT" } }]
    steps:
      - do: call
        operation: things.get
        params: { id: t1 }
        expect: { meta: { deprecation: { since_ms: 1700000000000, sunset_ms: 1893456000000 } } }
    events: [{ match: { type: deprecation, operation: things.get } }]

  - name: malformed-optional-headers-fail-nothing
    checks: [reply.malformed]
    routes:
      GET /things/t1:
        replies:
          - times: 2
            json: { id: t1 }
            headers:
              RateLimit: '"api;r=;;t=-'
              RateLimit-Policy: "q=99999999999999999999999"
              Server-Timing: 'work;desc="'
              Deprecation: "@tomorrow"
              Sunset: "0"
              X-Client-Support: ";;="
              Date: never
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 2, expect: { value: { id: t1 } } }

  - name: field-names-come-from-the-contract
    checks: [R13, R40, R60]
    client:
      tenant: ten_1
      contract: { profile: standard, envelope: { tenant: Acme-Org, state_token: Acme-View, deadline: false } }
    routes:
      GET /things:
        replies: [{ headers: { Acme-View: v1, X-State-Token: wrong } }, { sees: { headers: { acme-view: v1 } } }]
        sees: { headers: { acme-org: ten_1, x-tenant: null, x-state-token: null, x-deadline-ms: null } }
    steps: [{ do: request, method: GET, path: /things, repeat: 2 }]

  - name: a-plain-api-gets-no-envelope-no-key-and-no-second-write
    checks: [request.plain-profile, resend.unprotected]
    client: { contract: plain }
    routes:
      GET /things: { replies: [{ headers: { X-State-Token: s1 } }] }
      POST /things:
        replies: [{ status: 500 }]
        sees: { headers: { idempotency-key: null, x-request-id: null, x-deadline-ms: null, x-state-token: null, x-client-name: null } }
    steps:
      - { do: request, method: GET, path: /things }
      - { do: request, method: POST, path: /things, json: { name: a }, expect: { error: { outcome: unknown, stop: unprotected } } }

  - name: a-test-credential-changes-nothing-else
    checks: [R111]
    client: { credential: { type: bearer, token: test_s3cret } }
    routes:
      POST /things:
        replies: [{ status: 201, json: { id: t1 } }]
        sees: { target: /things, json: { $exact: { name: a } }, headers: { authorization: Bearer test_s3cret, x-test-failure: null } }
    steps: [{ do: call, operation: things.create, body: { name: a } }]

  - name: a-declared-failure-can-be-provoked-for-one-call
    checks: [R113]
    client: { retry: { max_attempts: 1 } }
    routes:
      POST /things:
        replies:
          - { status: 402, code: declined, sees: { headers: { x-test-failure: declined } } }
          - { status: 429, code: quota_exceeded, sees: { headers: { x-test-failure: quota_exceeded } } }
          - { status: 201, json: { id: t1 }, sees: { headers: { x-test-failure: null } } }
    steps:
      - { do: call, operation: things.create, body: { name: a }, options: { provoke: declined }, expect: { error: { code: declined } } }
      - { do: call, operation: things.create, body: { name: a }, options: { provoke: quota_exceeded }, expect: { error: { kind: rate_limited } } }
      - { do: call, operation: things.create, body: { name: a } }

  - name: an-undeclared-failure-is-refused-so-that-no-real-write-is-made
    checks: [R113]
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        options: { provoke: decilned }
        expect: { error: { kind: invalid_input, outcome: not_applied } }
