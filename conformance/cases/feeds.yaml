format: 1
define:
  - &report { do: call, operation: reports.get, params: { id: r1 } }
  - &one-change { json: { data: [{ id: t1 }], checkpoint: k1, has_more: false, release: r1 } }

cases:
  - name: every-page-has-a-checkpoint-even-when-it-is-empty
    checks: [pages.feed, usage.empty-pages]
    routes:
      GET /changes:
        replies:
          - { json: { data: [{ id: t1 }], checkpoint: k1, has_more: true, release: r1 } }
          - { json: { data: [], checkpoint: k2, has_more: true, release: r1 }, sees: { query: { cursor: k1 } } }
          - { json: { data: [], checkpoint: k3, has_more: false, release: r1 }, sees: { query: { cursor: k2 } } }
          - { json: { data: [], checkpoint: k3, has_more: false, release: r1 }, sees: { query: { cursor: k2 } } }
          - { json: { data: [{ id: t2 }], checkpoint: k4, has_more: false, release: r2 }, sees: { query: { cursor: k3 } } }
    steps:
      - { do: iterate, operation: changes.list, pages: true, as: pass, expect: { pages: [{ items: [{ id: t1 }] }, { items: [] }, { items: [] }] } }
      - { do: iterate, operation: changes.list, from: "${pass.pages.1.position}", expect: { items: [] } }
      - { do: iterate, operation: changes.list, from: "${pass.pages.2.position}", expect: { items: [{ id: t2 }] } }

  - name: a-quiet-feed-may-return-the-checkpoint-that-it-was-given
    checks: [pages.feed]
    routes:
      GET /changes: { replies: [*one-change, { json: { data: [], checkpoint: k1, has_more: false, release: r1 } }] }
    steps:
      - { do: iterate, operation: changes.list, pages: true, as: pass }
      - { do: iterate, operation: changes.list, from: "${pass.position}", expect: { items: [] } }

  - name: an-expired-checkpoint-names-the-release-and-resets-nothing
    checks: [pages.feed, usage.resynchronise]
    routes:
      GET /changes:
        replies:
          - *one-change
          - { times: 2, status: 410, code: resynchronise_required, json: { params: { release: r7 } }, sees: { query: { cursor: k1 } } }
    steps:
      - { do: iterate, operation: changes.list, pages: true, as: pass }
      - do: iterate
        operation: changes.list
        pages: true
        from: "${pass.position}"
        as: expired
        expect: { pages: [], error: { kind: resynchronise, release: r7 } }
      - { do: iterate, operation: changes.list, from: "${expired.position}", expect: { error: { kind: resynchronise } } }

  - name: each-page-has-its-own-key-and-a-retry-keeps-it
    checks: [pages.feed, usage.stable-key]
    routes:
      GET /changes:
        replies:
          - { fault: reset, as: first }
          - json: { data: [{ id: t1 }], checkpoint: k1, has_more: true }
            sees: { headers: { idempotency-key: "${first.headers.idempotency-key}" } }
          - json: { data: [], checkpoint: k2, has_more: false }
            sees: { headers: { idempotency-key: { $present: true, $not: "${first.headers.idempotency-key}" } } }
    steps:
      - { do: iterate, operation: changes.list, expect: { items: [{ id: t1 }] } }

  - name: a-metered-query-is-retried-with-its-key
    checks: [usage.stable-key, usage.guidance, resend.keyed]
    routes:
      GET /reports/r1:
        replies: [{ fault: reset }, { status: 429, headers: { Retry-After: "0.3" } }, { json: { id: r1 }, gap_ms: 300 }]
        same: [headers.idempotency-key]
    steps: [*report]

  - name: separate-queries-have-separate-keys
    checks: [usage.stable-key]
    routes:
      GET /reports/r1: { replies: [{ times: 2, json: { id: r1 } }], differ: [headers.idempotency-key] }
    steps: [*report, *report]

  - name: a-409-means-a-different-request-where-that-is-declared
    checks: [usage.different-request, resend.conflict, R25]
    routes:
      GET /reports/r1: { replies: [{ fault: reset }, { status: 409 }] }
    steps:
      - { do: call, operation: reports.get, params: { id: r1 }, expect: { error: { kind: key_reused, stop: not_retryable } } }

  - name: an-expired-replay-and-a-changed-period-are-distinct-final-errors
    checks: [usage.expired-replay, usage.period, intent.keys]
    routes:
      GET /reports/r1:
        replies: [{ status: 410, code: replay_expired }, { status: 409, code: period_changed }]
        sees: { headers: { idempotency-key: k1 } }
    steps:
      - { do: call, operation: reports.get, params: { id: r1 }, options: { idempotency_key: k1 }, expect: { error: { kind: replay_expired } } }
      - { do: call, operation: reports.get, params: { id: r1 }, options: { idempotency_key: k1 }, expect: { error: { kind: period_changed } } }

  - name: a-feeds-expired-replay-is-not-a-call-to-resynchronise
    checks: [usage.expired-replay, usage.resynchronise]
    routes:
      GET /changes: { replies: [{ status: 410, code: replay_expired }] }
    steps:
      - { do: iterate, operation: changes.list, expect: { error: { kind: replay_expired } } }
