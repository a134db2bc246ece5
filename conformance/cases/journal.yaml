format: 1
define:
  - &journalled { journal: "${dir}/journal" }
  - &reopen { do: open, client: main, options: *journalled }
  - &created { status: 201, json: { id: t1 } }

cases:
  - name: a-write-survives-a-crash-in-flight
    checks: [outcome.journal, intent.fixed, request.secrets]
    client: *journalled
    routes:
      POST /things: { replies: [{ fault: stall }, *created], same: [headers.idempotency-key, body] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: write }
      - { do: arrived, route: POST /things, count: 1 }
      - { do: crash }
      - *reopen
      - { do: pending, as: left, expect: { intents: { $length: 1 } } }
      - { do: resume, intent: "${left.intents.0.saved}", expect: { value: { id: t1 } } }
      - { do: pending, expect: { intents: [] } }

  - name: a-running-call-locks-its-entry
    checks: [outcome.journal]
    client: *journalled
    routes:
      POST /things: { replies: [{ status: 201, json: { id: t1 }, gate: slow }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, background: true, as: write }
      - { do: arrived, route: POST /things, count: 1 }
      - { do: open, client: next, options: *journalled }
      - { do: pending, client: next, expect: { intents: [] } }
      - { do: release, gate: slow }
      - { do: join, step: write }
      - { do: pending, client: next, expect: { intents: [] } }

  - name: an-intent-that-is-being-resumed-is-not-resumed-twice
    checks: [outcome.journal]
    client: { journal: "${dir}/journal", retry: { max_attempts: 1 } }
    routes:
      POST /things: { replies: [{ fault: reset }, { status: 201, json: { id: t1 }, gate: slow }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, as: lost, expect: { error: { outcome: unknown } } }
      - { do: open, client: next, options: *journalled }
      - { do: resume, intent: "${lost.error.intent.saved}", background: true, as: first }
      - { do: arrived, route: POST /things, count: 2 }
      - { do: resume, client: next, intent: "${lost.error.intent.saved}", expect: { error: { outcome: unknown, stop: locked } } }
      - { do: release, gate: slow }
      - { do: join, step: first }

  - name: a-sensitive-write-is-journalled-without-its-body
    checks: [intent.private, outcome.journal]
    client: *journalled
    routes:
      POST /cards: { replies: [{ fault: stall, as: first }, *created], same: [headers.idempotency-key, body] }
    steps:
      - { do: call, operation: cards.create, body: { name: "4242424242424242" }, background: true, as: write }
      - { do: arrived, route: POST /cards, count: 1 }
      - { do: crash }
      - *reopen
      - { do: pending, as: left, expect: { intents: [{ key: "${first.headers.idempotency-key}" }] } }
      - { do: resume, intent: "${left.intents.0.saved}", expect: { error: { kind: resend_refused, outcome: unknown } } }
      - { do: call, operation: cards.create, body: { name: "4242424242424242" }, options: { idempotency_key: "${left.intents.0.key}" } }
      - { do: pending, expect: { intents: [] } }
    never_stored: ["4242424242424242"]

  - name: a-settled-callers-key-is-refused-once-past-its-retention
    checks: [R27, outcome.journal]
    client: *journalled
    routes:
      POST /holds: { replies: [*created] }
    steps:
      - { do: call, operation: holds.create, body: { name: a }, options: { idempotency_key: order-1 } }
      - { do: crash }
      - { do: sleep, ms: 2750 }
      - *reopen
      - do: call
        operation: holds.create
        body: { name: a }
        options: { idempotency_key: order-1 }
        expect: { error: { kind: resend_refused, stop: retention_expired, outcome: { $not: not_applied } } }

  - name: a-damaged-journal-is-an-error-and-not-a-fresh-start
    checks: [outcome.journal]
    needs: [file_paths]
    steps:
      - { do: write_file, name: journal, text: "This is somebody's shopping list, and it is long enough to be taken for a header." }
      - { do: open, client: main, options: *journalled, expect: { error: { kind: journal } } }
