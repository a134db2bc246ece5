format: 1
define:
  - &once { retry: { max_attempts: 1 } }
  - &lost { fault: reset }
  - &created { status: 201, json: { id: t1 } }
  - &lose { do: call, operation: things.create, body: { name: a }, as: lost, expect: { error: { outcome: unknown } } }
  - &refused { error: { kind: resend_refused, outcome: unknown, stop: context_changed } }

cases:
  - name: resume-sends-the-same-request-and-settles-it
    checks: [R31, intent.fixed, outcome.pending]
    client: { retry: { max_attempts: 1 }, tenant: ten_1 }
    routes:
      POST /things:
        replies: [*lost, *created]
        same: [headers.idempotency-key, headers.x-tenant, headers.content-type, body]
        differ: [headers.x-request-id]
    steps:
      - *lose
      - { do: pending, expect: { intents: [{ saved: { $regex: '"format": ?1\b' } }] } }
      - { do: resume, intent: "${lost.error.intent.saved}", expect: { value: { id: t1 } } }
      - { do: pending, expect: { intents: [] } }

  - name: another-process-can-resume-an-exported-intent
    checks: [R31, intent.fixed]
    client: *once
    routes:
      POST /things: { replies: [*lost, *created], same: [headers.idempotency-key, headers.authorization, body] }
    steps:
      - { do: call, operation: things.create, body: { name: "é ☃ \"a\"" }, as: lost, expect: { error: { outcome: unknown } } }
      - { do: crash }
      - { do: open, client: main }
      - { do: resume, intent: "${lost.error.intent.saved}", expect: { value: { id: t1 } } }

  - name: a-resumed-intent-starts-as-unknown
    checks: [outcome.sticky]
    client: *once
    routes:
      POST /things: { replies: [*lost, { status: 400, code: invalid_request }] }
    steps:
      - *lose
      - { do: resume, intent: "${lost.error.intent.saved}", expect: { error: { status: 400, outcome: unknown } } }
      - { do: pending, expect: { intents: { $length: 1 } } }

  - name: dismiss-drops-one-intent
    checks: [outcome.pending]
    client: *once
    routes:
      POST /things: { replies: [*lost, { fault: reset, as: second }] }
    steps:
      - *lose
      - { do: call, operation: things.create, body: { name: b }, expect: { error: { outcome: unknown } } }
      - { do: dismiss, intent: "${lost.error.intent.saved}" }
      - { do: pending, expect: { intents: [{ key: "${second.headers.idempotency-key}" }] } }

  - name: printing-an-error-does-not-show-the-body-or-the-url
    checks: [intent.private, request.secrets]
    client: *once
    routes:
      PUT /things/4000056655665556: { replies: [*lost] }
    steps:
      - do: call
        operation: things.replace
        params: { id: "4000056655665556" }
        body: { id: t1, name: "4242424242424242" }
        expect: { error: { outcome: unknown, printed: { $regex: ".", $not: { $regex: "4242424242424242|4000056655665556" } } } }

  - name: an-unprotected-intent-is-never-resumed
    checks: [resend.guards]
    routes:
      POST /notices: { replies: [*lost] }
    steps:
      - { do: call, operation: notices.create, body: { name: a }, as: lost, expect: { error: { outcome: unknown } } }
      - { do: resume, intent: "${lost.error.intent.saved}", expect: { error: { kind: resend_refused, outcome: unknown, stop: unprotected } } }

  - name: another-tenant-cannot-resume-it
    checks: [R60, resend.guards]
    client: { retry: { max_attempts: 1 }, tenant: ten_1 }
    routes:
      POST /things: { replies: [*lost] }
    steps:
      - *lose
      - { do: open, client: next, options: { tenant: ten_2 } }
      - { do: resume, client: next, intent: "${lost.error.intent.saved}", expect: *refused }

  - name: another-principal-cannot-resume-it
    checks: [resend.guards]
    client: *once
    routes:
      POST /things: { replies: [*lost] }
    steps:
      - *lose
      - { do: open, client: next, options: { credential: { type: bearer, token: s3cret-of-another } } }
      - { do: resume, client: next, intent: "${lost.error.intent.saved}", expect: *refused }

  - name: another-api-cannot-resume-it
    checks: [resend.guards, request.origin]
    client: { contract: standard, retry: { max_attempts: 1 } }
    routes:
      POST /things: { replies: [*lost] }
    steps:
      - { do: request, method: POST, path: /things, json: {}, as: lost, expect: { error: { outcome: unknown } } }
      - { do: open, client: next, options: { contract: standard, base_url: "${other}" } }
      - do: resume
        client: next
        intent: "${lost.error.intent.saved}"
        expect: { error: { kind: { $any_of: [foreign_region, resend_refused] }, outcome: unknown } }

  - name: it-is-not-resumed-after-nine-tenths-of-its-retention
    checks: [R27, resend.guards]
    client: *once
    routes:
      POST /holds: { replies: [*lost] }
    steps:
      - { do: call, operation: holds.create, body: { name: a }, as: lost, expect: { error: { outcome: unknown } } }
      - { do: sleep, ms: 2750 }
      - do: resume
        intent: "${lost.error.intent.saved}"
        expect: { error: { kind: resend_refused, outcome: unknown, stop: retention_expired } }

  - name: nor-is-it-retried-within-the-call
    checks: [R27, resend.guards]
    routes:
      POST /holds: { replies: [{ status: 500, delay_ms: 2750 }] }
    steps:
      - { do: call, operation: holds.create, body: { name: a }, expect: { error: { outcome: unknown, stop: retention_expired } } }

  - name: a-key-with-no-declared-retention-is-resent-for-nine-minutes
    checks: [R27, intent.fixed, resend.guards]
    client: { contract: standard, base_url: "${api}", credential: { type: none } }
    routes:
      POST /things: { replies: [*created], sees: { headers: { idempotency-key: recent }, body: "{}" } }
    steps:
      - do: resume
        intent: >-
          {"format":1,"id":"recent","operation":"POST","method":"POST","retry":"keyed","key":"recent","caller_key":false,
          "idempotency":{},"place":{"api":"${api}","endpoint":"${api}"},"first_sent_ms":${minutes_ago.7},
          "request":{"target":"/things","headers":[["idempotency-key","recent"]],"body":[{"text":"{}"}]}}
        expect: { value: { id: t1 } }
      - do: resume
        intent: >-
          {"format":1,"id":"old","operation":"POST","method":"POST","retry":"keyed","key":"old","caller_key":false,
          "idempotency":{},"place":{"api":"${api}","endpoint":"${api}"},"first_sent_ms":${minutes_ago.9},
          "request":{"target":"/things","headers":[["idempotency-key","old"]],"body":[{"text":"{}"}]}}
        expect: { error: { kind: resend_refused, outcome: unknown, stop: retention_expired } }

  - name: without-a-journal-the-newest-thousand-are-pending
    checks: [outcome.pending]
    client: *once
    routes:
      POST /things: { replies: [{ status: 408 }, { status: 408, as: second }, { status: 408, times: 999 }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, repeat: 2, expect: { error: { outcome: unknown } } }
      - { do: call, operation: things.create, body: { name: b }, repeat: 999, parallel: 6, expect: { error: { outcome: unknown } } }
      - { do: pending, expect: { intents: { $length: 1000, $contains: { key: "${second.headers.idempotency-key}" } } } }
