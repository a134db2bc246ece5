format: 1
define:
  - &two { items: [{ name: a }, { name: b }] }

cases:
  - name: each-item-has-its-own-key-and-a-lost-reply-keeps-them
    checks: [R29, R30, batch.items]
    routes:
      POST /batches:
        replies:
          - fault: reset
            as: first
            sees:
              json:
                items:
                  - { name: a, key: { $length: { $min: 19 } } }
                  - { name: b, key: { $length: { $min: 19 }, $not: "${first.json.items.0.key}" } }
                  - { name: c, key: mine }
          - json: { results: [{ status: 201, thing: { id: t1 } }, { status: 201, thing: { id: t2 } }, { status: 201, thing: { id: t3 } }] }
        same: [body]
    steps:
      - do: call
        operation: things.create_batch
        body: { items: [{ name: a }, { name: b }, { name: c, key: mine }] }
        expect: { items: [{ value: { id: t1 } }, { value: { id: t2 } }, { value: { id: t3 } }] }

  - name: a-retry-resends-only-the-unresolved-items
    checks: [R29, batch.items]
    routes:
      POST /batches:
        replies:
          - as: first
            json:
              results:
                - { status: 201, thing: { id: t1 } }
                - { status: 503, error: { code: overloaded } }
                - { status: 402, error: { code: declined } }
                - { status: 500 }
          - sees: { json: { items: [{ name: b, key: "${first.json.items.1.key}" }, { name: d, key: "${first.json.items.3.key}" }] } }
            json: { results: [{ status: 201, thing: { id: t2 } }, { status: 201, thing: { id: t4 }, replayed: true }] }
    steps:
      - do: call
        operation: things.create_batch
        body: { items: [{ name: a }, { name: b }, { name: c }, { name: d }] }
        expect:
          items: [{ value: { id: t1 } }, { value: { id: t2 } }, { error: { code: declined, outcome: not_applied } }, { value: { id: t4 } }]

  - name: results-are-matched-by-key-in-any-order
    checks: [R29, batch.items]
    routes:
      POST /batches:
        replies:
          - json:
              results:
                - { key: "${request.json.items.1.key}", status: 201, thing: { id: t2 } }
                - { key: "${request.json.items.0.key}", status: 400, error: { code: invalid_request } }
    steps:
      - do: call
        operation: things.create_batch
        body: *two
        expect: { items: [{ error: { outcome: not_applied } }, { value: { id: t2 } }] }

  - name: an-item-with-a-5xx-or-no-result-is-unknown
    checks: [batch.items, outcome.unknown, outcome.pending]
    client: { retry: { max_attempts: 1 } }
    routes:
      POST /batches:
        replies:
          - json:
              results:
                - { key: "${request.json.items.0.key}", status: 201, thing: { id: t1 } }
                - { key: "${request.json.items.1.key}", status: 500 }
    steps:
      - do: call
        operation: things.create_batch
        body: { items: [{ name: a }, { name: b }, { name: c }] }
        expect: { items: [{ value: { id: t1 } }, { error: { outcome: unknown } }, { error: { outcome: unknown } }] }
      - { do: pending, expect: { intents: { $length: 1 } } }

  - name: an-items-unknown-outcome-is-sticky
    checks: [batch.items, outcome.sticky]
    routes:
      POST /batches:
        replies:
          - { fault: reset }
          - json: { results: [{ status: 403 }, { status: 402, error: { code: declined } }] }
    steps:
      - do: call
        operation: things.create_batch
        body: *two
        expect: { items: [{ error: { outcome: unknown } }, { error: { outcome: not_applied } }] }

  - name: a-failed-retry-keeps-the-results-already-read
    checks: [batch.items, outcome.applied]
    routes:
      POST /batches:
        replies:
          - json: { results: [{ status: 201, thing: { id: t1 } }, { status: 503, error: { code: overloaded } }] }
          - { status: 403 }
    steps:
      - do: call
        operation: things.create_batch
        body: *two
        expect: { items: [{ value: { id: t1 } }, { error: { outcome: not_applied } }] }
        lacking: { unsent: { items: [{ value: { id: t1 } }, { error: { outcome: unknown } }] } }
