# Every credential contains `s3cret`, and the runner fails any case that prints or stores it.
format: 1
define:
  - &thing { json: { id: t1 } }
  - &get { do: call, operation: things.get, params: { id: t1 } }
  - &oauth { type: oauth, client_id: app, client_secret: s3cret }
  - &dpop { type: oauth, client_id: app, client_secret: s3cret, dpop: true }
  - &first-token { json: { access_token: s3cret-1, token_type: Bearer, expires_in: 3600 } }
  - &second-token { json: { access_token: s3cret-2, token_type: Bearer, expires_in: 3600 } }
  - &bound-token { json: { access_token: s3cret-1, token_type: DPoP, expires_in: 3600 } }
  - &sees-first { json: { id: t1 }, sees: { headers: { authorization: Bearer s3cret-1 } } }
  - &sees-second { json: { id: t1 }, sees: { headers: { authorization: Bearer s3cret-2 } } }
  - &expired { status: 401, headers: { WWW-Authenticate: 'Bearer error="invalid_token"' } }
  - &wants-nonce { status: 401, headers: { WWW-Authenticate: 'DPoP error="use_dpop_nonce"', DPoP-Nonce: n1 } }

cases:
  - name: concurrent-calls-share-one-token-fetch
    checks: [request.token-fetch]
    client: { credential: *oauth }
    routes:
      home POST /token:
        replies:
          - delay_ms: 200
            json: { access_token: s3cret-1, token_type: Bearer, expires_in: 3600 }
            sees: { form: { grant_type: client_credentials }, headers: { idempotency-key: null, x-state-token: null } }
      GET /things/t1: { replies: [*sees-first], attempts: 12 }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 12, parallel: 6 }

  - name: a-token-is-replaced-by-the-time-it-expires
    checks: [R48, request.token-fetch]
    client: { credential: *oauth }
    routes:
      home POST /token:
        replies: [{ json: { access_token: s3cret-1, token_type: Bearer, expires_in: 2 } }, *second-token]
      GET /things/warm: { replies: [*thing] }
      GET /things/t1: { replies: [*sees-second] }
    steps:
      - { do: call, operation: things.get, params: { id: warm } }
      - { do: sleep, ms: 1950 }
      - *get

  - name: a-rejected-token-is-refreshed-once-outside-the-budget
    checks: [time.free-resends, R30]
    client: { credential: *oauth, retry: { budget_reserve: 0 } }
    routes:
      home POST /token: { replies: [*first-token, *second-token] }
      POST /things: { replies: [*expired, *sees-second], same: [headers.idempotency-key] }
    steps: [{ do: call, operation: things.create, body: { name: a } }]

  - name: a-second-rejection-is-final
    checks: [time.free-resends, usage.guidance]
    client: { credential: *oauth }
    routes:
      home POST /token: { replies: [*first-token, *second-token] }
      GET /things/t1: { replies: [*expired, *expired] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: unauthenticated } } }

  - name: a-refused-grant-sends-nothing-and-shows-no-secret
    checks: [request.secrets, outcome.not-applied]
    client: { credential: *oauth }
    routes:
      home POST /token: { replies: [{ status: 400, json: { error: invalid_client } }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { kind: credentials, outcome: not_applied } } }

  - name: an-unusable-token-reply-is-not-quoted
    checks: [request.secrets]
    client: { credential: *oauth }
    routes:
      home POST /token: { replies: [{ text: "access_token=s3cret-1" }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: credentials } } }

  - name: nor-is-one-that-is-cut-short
    checks: [request.secrets]
    client: { credential: *oauth, retry: { max_attempts: 1 } }
    routes:
      home POST /token:
        replies: [{ text: '{"access_token":"s3cret-1","token_type":"Bearer","expires_in":3600}', end: cut }]
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { $present: true } } }

  - name: a-credential-that-an-error-echoes-is-not-passed-on
    checks: [request.secrets]
    routes:
      GET /things/t1:
        replies: [{ status: 401, code: unauthenticated, json: { detail: "${request.headers.authorization} is revoked", params: { token: s3cret-token } } }]
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: unauthenticated, body: { $contains: is revoked } } } }

  - name: nor-is-one-that-an-unusable-success-echoes
    checks: [request.secrets]
    client: { retry: { max_attempts: 1 } }
    routes:
      GET /things/t1:
        replies:
          - { text: "<p>You sent ${request.headers.authorization}</p>" }
          - { text: '{"sent":"${request.headers.authorization}","padding":"................................"}', end: cut }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 2, expect: { error: { status: 200 } } }

  - name: a-callback-is-asked-again-when-its-token-is-rejected
    checks: [R48, time.free-resends]
    client: { credential: { type: callback, tokens: [s3cret-1, s3cret-2] } }
    routes:
      GET /things/t1: { replies: [*expired, { json: { id: t1 } }], differ: [headers.authorization] }
    steps: [*get]

  - name: a-credential-is-rotated-without-a-new-session
    checks: [R48]
    client: { credential: { type: bearer, token: s3cret-1 } }
    routes:
      GET /things/t1:
        replies:
          - { json: { id: t1 }, headers: { X-State-Token: s1 }, sees: { headers: { authorization: Bearer s3cret-1 } } }
          - { json: { id: t1 }, sees: { headers: { authorization: Bearer s3cret-2, x-state-token: s1 } } }
    steps: [*get, { do: rotate, credential: { type: bearer, token: s3cret-2 } }, *get]

  - name: a-retry-is-not-sent-as-somebody-else
    checks: [resend.guards]
    client: { credential: *oauth }
    routes:
      home POST /token: { replies: [*first-token, *second-token], attempts: { min: 1, max: 2 } }
      POST /things: { replies: [{ status: 500, gate: slow }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: write }
      - { do: arrived, route: POST /things, count: 1 }
      - { do: rotate, credential: { type: oauth, client_id: another-app, client_secret: s3cret } }
      - { do: release, gate: slow }
      - { do: join, step: write, expect: { error: { outcome: unknown, stop: context_changed } } }

  - name: a-delegated-token-is-obtained-by-exchange
    checks: [R49]
    client:
      credential: { type: exchange, client_id: app, client_secret: s3cret, subject_token: s3cret-user, actor_token: s3cret-agent }
    routes:
      home POST /token:
        replies: [*first-token]
        sees:
          form:
            grant_type: "urn:ietf:params:oauth:grant-type:token-exchange"
            subject_token: s3cret-user
            subject_token_type: "urn:ietf:params:oauth:token-type:access_token"
            actor_token: s3cret-agent
            actor_token_type: "urn:ietf:params:oauth:token-type:access_token"
      GET /things/t1: { replies: [*sees-first] }
    steps: [*get]

  - name: each-attempt-has-a-new-proof-from-the-tokens-key
    checks: [R47, attempt.fresh]
    client: { credential: *dpop }
    routes:
      home POST /token:
        replies: [{ as: grant, json: { access_token: s3cret-1, token_type: DPoP, expires_in: 3600 } }]
        sees: { dpop: { verified: true, claims: { htm: POST, htu: "${home}/token", ath: null } } }
      GET /things:
        replies: [{ status: 500 }, { json: { data: [] } }]
        sees:
          headers: { authorization: DPoP s3cret-1 }
          dpop:
            verified: true
            bound: true
            header: { typ: dpop+jwt, alg: ES256, jwk: { x: "${grant.dpop.header.jwk.x}", d: null } }
            claims: { htm: GET, htu: "${api}/things", iat: { $min: 1700000000, $max: 9000000000 } }
        differ: [dpop.claims.jti]
    steps: [{ do: iterate, operation: things.list, params: { tag: not-in-htu } }]

  - name: each-servers-nonce-is-answered-outside-the-budget-and-kept
    checks: [R47, time.free-resends]
    client: { credential: *dpop, retry: { budget_reserve: 0 } }
    routes:
      home POST /token:
        replies:
          - { status: 400, json: { error: use_dpop_nonce }, headers: { DPoP-Nonce: n0 } }
          - { json: { access_token: s3cret-1, token_type: DPoP, expires_in: 3600 }, sees: { dpop: { claims: { nonce: n0 } } } }
      POST /notices:
        replies:
          - status: 401
            headers: { WWW-Authenticate: 'DPoP error="use_dpop_nonce"', DPoP-Nonce: n1 }
            sees: { dpop: { claims: { nonce: null } } }
          - { status: 201, json: { id: t1 }, headers: { DPoP-Nonce: n2 }, sees: { dpop: { claims: { nonce: n1 } } } }
          - { status: 201, json: { id: t2 }, sees: { dpop: { claims: { nonce: n2 } } } }
    steps: [{ do: call, operation: notices.create, body: { name: a }, repeat: 2 }]

  - name: endless-nonce-challenges-are-not-a-loop
    checks: [time.free-resends]
    client: { credential: *dpop }
    routes:
      home POST /token: { replies: [*bound-token], attempts: { min: 1, max: 2 } }
      GET /things/t1: { replies: [*wants-nonce], attempts: { min: 2, max: 3 } }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: unauthenticated } } }

  - name: a-rejected-proof-is-made-again-once
    checks: [time.free-resends, browser.hidden]
    client: { credential: *dpop, retry: { budget_reserve: 0 } }
    routes:
      home POST /token: { replies: [*bound-token] }
      POST /things:
        replies: [{ status: 401, headers: { WWW-Authenticate: 'DPoP error="invalid_dpop_proof"' } }, { status: 201, json: { id: t1 } }]
        same: [headers.idempotency-key]
        differ: [dpop.claims.jti]
    steps: [{ do: call, operation: things.create, body: { name: a } }]
