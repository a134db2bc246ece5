format: 1
define:
  - &thing { json: { id: t1 } }
  - &get { do: call, operation: things.get, params: { id: t1 } }
  - &eu
    json: { endpoint: "${api}", region: eu, session_ttl_seconds: 3600, alternates: [{ region: us, endpoint: "${alt}" }] }
  - &eu-for-a-second { json: { endpoint: "${api}", region: eu, session_ttl_seconds: 1 } }
  - &two-regions { replies: [*eu] }
  - &fail-over { do: failover, region: us, to: us }
  - &foreign { error: { kind: foreign_region } }

cases:
  - name: discovery-runs-once-and-its-endpoint-is-used
    checks: [R76, R78, R110, region.discovery]
    routes:
      home GET /discovery:
        replies: [{ delay_ms: 200, json: { endpoint: "${alt}/v2", region: us, session_ttl_seconds: 3600 } }]
      alt GET /v2/things/t1: { replies: [{ times: 12, json: { id: t1 } }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 12, parallel: 6, expect: { meta: { region: us } } }

  - name: failed-discovery-is-tried-again
    checks: [R78, region.discovery]
    routes:
      home GET /discovery: { replies: [{ status: 404 }, { status: 503 }, *eu] }
      POST /things: { replies: [{ status: 201, json: { id: t1 } }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { outcome: not_applied } } }
      - { do: call, operation: things.create, body: { name: a } }

  - name: an-unusable-answer-is-an-error
    checks: [R78, region.discovery]
    routes:
      home GET /discovery: { replies: [{ json: { region: eu } }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: discovery } } }

  - name: rediscovering-the-same-region-keeps-the-session
    checks: [R78, region.discovery]
    routes:
      home GET /discovery: { replies: [*eu-for-a-second, *eu] }
      GET /things/t1:
        replies: [{ json: { id: t1 }, headers: { X-State-Token: s1 } }, { json: { id: t1 }, sees: { headers: { x-state-token: s1 } } }]
    steps: [*get, { do: sleep, ms: 1200 }, *get]
    events: [{ match: { type: region_changed }, count: 0 }]

  - name: rediscovering-another-region-is-an-error-and-not-a-move
    checks: [R82, region.discovery]
    routes:
      home GET /discovery:
        replies: [*eu-for-a-second, { json: { endpoint: "${alt}", region: us, session_ttl_seconds: 3600 } }]
      GET /things/t1: { replies: [*thing] }
    steps:
      - *get
      - { do: sleep, ms: 1200 }
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { kind: region_changed, outcome: not_applied } } }
    events: [{ match: { type: region_changed } }]

  - name: an-answer-from-another-region-is-an-error-and-its-token-is-dropped
    checks: [R77, R80, region.discovery]
    routes:
      GET /things/t1:
        replies:
          - { json: { id: t1 }, headers: { X-Region: us, X-State-Token: foreign } }
          - { json: { id: t1 }, sees: { headers: { x-state-token: null } } }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: region_changed } } }
      - *get
    events: [{ match: { type: region_changed } }]

  - name: a-write-that-another-region-answered-is-not-sent-again
    checks: [R77, outcome.applied, resend.guards]
    routes:
      POST /things:
        replies: [{ status: 201, json: { id: t1 }, headers: { X-Region: us } }, { status: 500, headers: { X-Region: us } }]
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { kind: region_changed, outcome: applied } } }
      - { do: call, operation: things.create, body: { name: b }, expect: { error: { kind: region_changed, outcome: unknown } } }

  - name: the-region-may-come-with-the-token
    checks: [R79, R110, region.discovery]
    client:
      base_url: "${home}"
      contract: { profile: standard, discovery: {} }
      credential: { type: oauth, client_id: app, client_secret: s3cret, token_url: "${home}/token" }
    routes:
      home POST /token:
        replies:
          - json: { access_token: s3cret-1, token_type: Bearer, expires_in: 3600, endpoint: "${alt}", region: us, session_ttl_seconds: 3600 }
      alt GET /things: { replies: [{ times: 2, sees: { headers: { authorization: Bearer s3cret-1 } } }] }
    steps: [{ do: request, method: GET, path: /things, repeat: 2 }]

  - name: discovery-may-not-downgrade-https
    checks: [region.discovery]
    tls: [home]
    client: { root_certificate: "${ca}" }
    routes:
      home GET /discovery: *two-regions
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: discovery } } }

  - name: a-failing-region-is-never-left-silently
    checks: [R82, R110, region.unavailable]
    client: { retry: { base_ms: 1 } }
    routes:
      home GET /discovery: *two-regions
      GET /things/t1: { replies: [{ fault: reset }], attempts: { min: 5 } }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 3, expect: { error: { $present: true } } }

  - name: a-failing-region-is-reported-with-its-alternates
    checks: [R82, region.unavailable]
    client: { retry: { base_ms: 1 } }
    routes:
      home GET /discovery: *two-regions
    steps:
      - { do: stop, server: api }
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 3, expect: { error: { $present: true } } }
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: region_unavailable, alternates: [{ region: us }] } } }
    events: [{ match: { type: region_unavailable, alternates: [{ region: us }] } }]

  - name: failover-is-a-new-session-and-the-old-one-goes-on
    checks: [R81, R82, R43, R110, region.failover]
    routes:
      home GET /discovery: *two-regions
      GET /things/t1:
        replies: [{ json: { id: t1 }, headers: { X-State-Token: eu-1 } }, { json: { id: t1 }, sees: { headers: { x-state-token: eu-1 } } }]
      alt GET /things/t1:
        replies:
          - { json: { id: t1 }, headers: { X-State-Token: us-1 }, sees: { headers: { x-state-token: null } } }
          - { json: { id: t1 }, sees: { headers: { x-state-token: us-1 } } }
    steps:
      - *get
      - *fail-over
      - { do: call, client: us, operation: things.get, params: { id: t1 }, repeat: 2, expect: { meta: { region: us } } }
      - *get

  - name: an-intent-is-resolved-only-in-its-own-region
    checks: [R81, region.failover, resend.guards]
    client: { retry: { max_attempts: 1 } }
    routes:
      home GET /discovery: *two-regions
      POST /things: { replies: [{ fault: reset }, { status: 201, json: { id: t1 } }], same: [headers.idempotency-key] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { outcome: unknown } } }
      - { do: failover, region: us, to: us, as: moved, expect: { intents: { $length: 1 } } }
      - do: resume
        client: us
        intent: "${moved.intents.0.saved}"
        expect: { error: { kind: { $any_of: [foreign_region, resend_refused] }, outcome: unknown } }
      - { do: resume, intent: "${moved.intents.0.saved}", expect: { value: { id: t1 } } }

  - name: a-cursor-does-not-cross-regions
    checks: [R81, region.failover]
    routes:
      home GET /discovery: *two-regions
      GET /things: { replies: [{ json: { data: [{ id: t1 }], next_cursor: eu-c1 } }] }
    steps:
      - { do: iterate, operation: things.list, pages: true, take: 1, as: first }
      - *fail-over
      - { do: iterate, client: us, operation: things.list, from: "${first.position}", expect: *foreign }

  - name: an-operation-does-not-cross-regions
    checks: [R81, region.failover]
    routes:
      home GET /discovery: *two-regions
      POST /exports: { replies: [{ status: 202, json: { id: op1, state: queued, settled: false } }] }
    steps:
      - { do: call, operation: exports.create, as: export }
      - *fail-over
      - { do: follow, client: us, operation: exports.create, handle: "${export.handle}", action: poll, expect: *foreign }

  - name: an-exported-session-does-not-cross-regions
    checks: [R43, R81, region.failover]
    routes:
      home GET /discovery: *two-regions
      GET /things/t1: { replies: [{ json: { id: t1 }, headers: { X-State-Token: eu-1 } }] }
    steps:
      - *get
      - { do: export_session, as: saved }
      - *fail-over
      - { do: import_session, client: us, session: "${saved.session}", to: visitor, expect: *foreign }

  - name: a-late-reply-does-not-reach-the-new-session
    checks: [R82, token.attempts]
    routes:
      home GET /discovery: *two-regions
      POST /things: { replies: [{ status: 201, json: { id: t1 }, headers: { X-State-Token: eu-1 }, gate: slow }] }
      alt GET /things/t1: { replies: [{ json: { id: t1 }, sees: { headers: { x-state-token: null } } }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: write }
      - { do: arrived, route: POST /things, count: 1 }
      - *fail-over
      - { do: release, gate: slow }
      - { do: join, step: write }
      - { do: call, client: us, operation: things.get, params: { id: t1 } }
