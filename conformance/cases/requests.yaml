format: 1
define:
  - &thing { json: { id: t1 } }
  - &refused { error: { kind: invalid_input, outcome: not_applied } }
  - &bare
    headers: { authorization: null, x-tenant: null, x-state-token: null, x-request-id: null, x-deadline-ms: null, traceparent: null }
  - &not-followed
    do: call
    operation: things.create
    body: { name: a }
    expect: { error: { kind: redirect, outcome: unknown } }

cases:
  - name: the-base-urls-path-is-kept
    checks: [request.url]
    client: { contract: plain, base_url: "${api}/v1/shop" }
    routes:
      GET /v1/shop/things: { replies: [*thing, *thing] }
    steps:
      - { do: request, method: GET, path: /things }
      - { do: open, client: slash, options: { contract: plain, base_url: "${api}/v1/shop/" } }
      - { do: request, client: slash, method: GET, path: /things }

  - name: a-path-parameter-is-one-encoded-segment
    checks: [request.url]
    routes:
      GET /things/..%2Fa%20b%3Fc%23d%252e%5C%C3%A9: { replies: [{ json: { id: t1 }, sees: { query: { $exact: {} } } }] }
    steps:
      - { do: call, operation: things.get, params: { id: '../a b?c#d%2e\é' } }

  - name: a-path-parameter-that-would-name-another-resource-is-refused
    checks: [request.url, outcome.not-applied]
    steps:
      - { do: call, operation: things.delete, params: { id: "" }, expect: *refused }
      - { do: call, operation: things.delete, params: { id: "." }, expect: *refused }
      - { do: call, operation: things.delete, params: { id: ".." }, expect: *refused }

  - name: a-query-value-stays-one-value
    checks: [request.url]
    routes:
      GET /things: { replies: [{ json: { data: [] }, sees: { query: { $exact: { tag: "a&b=c+d é#" } } } }] }
    steps:
      - { do: iterate, operation: things.list, params: { tag: "a&b=c+d é#" } }

  - name: a-line-break-in-a-header-is-refused
    checks: [request.url]
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, options: { headers: { X-Note: "a\r\nX-More: b" } }, expect: *refused }
      - { do: call, operation: things.get, params: { id: t1 }, options: { tenant: "a\nb" }, expect: *refused }
      - { do: call, operation: things.create, body: { name: a }, options: { idempotency_key: "a\nb" }, expect: { error: { kind: invalid_input } } }

  - name: a-query-follows-a-redirect-on-its-origin
    checks: [request.origin]
    needs: [redirects]
    routes:
      GET /things/t1: { replies: [{ status: 302, headers: { Location: /things/t2 } }] }
      GET /things/t2: { replies: [{ json: { id: t2 }, sees: { headers: { authorization: Bearer s3cret-token } } }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { value: { id: t2 } } }

  - name: a-query-follows-five-redirects-at-most
    checks: [request.origin, call.one-exchange]
    needs: [redirects]
    routes:
      GET /things/t1: { replies: [{ times: 6, status: 307, headers: { Location: "${api}/things/t1" } }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: redirect } } }

  - name: a-query-is-bare-once-it-has-left-its-origin
    checks: [request.origin, request.secrets]
    needs: [redirects]
    client: { contract: standard, tenant: ten_1 }
    routes:
      GET /things: { replies: [{ status: 302, headers: { Location: "${other}/copy" } }] }
      other GET /copy: { replies: [{ status: 302, headers: { Location: "${api}/back" }, sees: *bare }] }
      GET /back: { replies: [{ json: { id: t1 }, sees: *bare }] }
    steps:
      - { do: request, method: GET, path: /things, options: { state_token: s1 }, expect: { value: { id: t1 } } }

  - name: a-query-pinned-to-a-region-does-not-leave-it
    checks: [R77, request.origin]
    needs: [redirects]
    routes:
      GET /things/t1: { replies: [{ status: 307, headers: { Location: "${alt}/things/t1" } }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: redirect } } }

  - name: a-write-follows-307-and-308-on-its-origin
    checks: [request.origin]
    needs: [redirects]
    routes:
      POST /things: { replies: [{ status: 307, headers: { Location: /v2/things }, as: first }] }
      POST /v2/things: { replies: [{ status: 308, headers: { Location: /v3/things } }] }
      POST /v3/things:
        replies: [{ status: 201, json: { id: t1 } }]
        sees: { body: "${first.body}", headers: { idempotency-key: "${first.headers.idempotency-key}" } }
    steps: [{ do: call, operation: things.create, body: { name: a } }]

  - name: a-write-follows-no-other-redirect
    checks: [request.origin, outcome.unknown, call.one-exchange]
    needs: [redirects]
    routes:
      POST /things:
        replies:
          - { status: 301, headers: { Location: /v2/things } }
          - { status: 302, headers: { Location: /v2/things } }
          - { status: 303, headers: { Location: /things/t1 } }
          - { status: 307, headers: { Location: "${other}/things" } }
    steps: [*not-followed, *not-followed, *not-followed, *not-followed]

  - name: a-credential-is-not-sent-over-plain-http-off-loopback
    checks: [request.plain-http]
    # 0.0.0.0 is not a loopback address, yet a client that did connect would reach the case's own server.
    routes:
      home GET /discovery: { replies: [{ json: { endpoint: "http://0.0.0.0:${port.api}", region: eu, session_ttl_seconds: 3600 } }] }
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        expect: { error: { kind: { $any_of: [invalid_input, credentials, discovery] }, outcome: not_applied } }

  - name: a-credential-is-sent-over-https
    checks: [request.plain-http]
    tls: [home, api]
    client: { root_certificate: "${ca}" }
    routes:
      GET /things/t1: { replies: [{ json: { id: t1 }, sees: { headers: { authorization: Bearer s3cret-token } } }] }
    steps: [{ do: call, operation: things.get, params: { id: t1 } }]

  - name: a-reply-is-capped-at-64-mib
    checks: [reply.limits]
    routes:
      GET /things/t1: { replies: [{ json: { id: t1 }, pad: 67108864 }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: too_large } } }

  - name: the-cap-counts-decompressed-bytes-and-can-be-raised
    checks: [reply.limits, outcome.applied]
    client: { max_reply_bytes: 10000 }
    routes:
      POST /things: { replies: [{ times: 2, status: 201, json: { id: t1 }, pad: 20000, gzip: true }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { kind: too_large, outcome: applied } } }
      - { do: open, client: roomy, options: { max_reply_bytes: 30000 } }
      - { do: call, client: roomy, operation: things.create, body: { name: a }, expect: { value: { id: t1 } } }
