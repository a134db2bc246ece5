# An item or event that will not decode is an error with a cursor on each side of it.
format: 1
define:
  - &one "id: 1\ndata: {\"id\":\"t1\"}\n\n"
  - &bad "id: 2\ndata: not JSON\n\n"
  - &three "id: 3\ndata: {\"id\":\"t3\"}\n\n"
  - &done "data: [DONE]\n\n"
  # Strict mode refuses `t2` in every language, since no double holds its weight.
  - &items '{"data":[{"id":"t1"},{"id":"t2","weight":0.12345678901234567890123},{"id":"t3"}],"checkpoint":"k1",'
  - &page { headers: &json { Content-Type: application/json }, content: [*items, '"has_more":true}'], sees: { query: { cursor: null } } }
  - &last { json: { data: [{ id: t4 }], checkpoint: k2, has_more: false }, sees: { query: { cursor: k1 } } }
  - &refused { kind: decode, body: { $contains: t2, $not: { $contains: t3 } } }

cases:
  - name: a-stream-stays-before-a-bad-event-and-can-resume-on-either-side
    checks: [decode.bad-records]
    routes:
      GET /events:
        replies:
          - { chunks: [*one, *bad, *three, *done] }
          - { chunks: [*done], times: 2, sees: { headers: { last-event-id: "1" } } }
          - { chunks: [*three, *done], sees: { headers: { last-event-id: "2" } } }
    steps:
      - { do: iterate, operation: changes.subscribe, as: first, expect: { items: [{ id: t1 }], error: { kind: decode, body: not JSON } } }
      - { do: iterate, operation: changes.subscribe, from: "${first.position}" }
      - { do: iterate, operation: changes.subscribe, from: "${first.error.cursor_before}" }
      - { do: iterate, operation: changes.subscribe, from: "${first.error.cursor_after}", expect: { items: [{ id: t3 }] } }

  - name: a-stream-is-read-on-past-a-bad-event
    checks: [decode.bad-records]
    routes:
      GET /events:
        # A language whose streams end at an error opens it again.
        attempts: { min: 1, max: 2 }
        replies:
          - { chunks: [*one, *bad, *three, *done] }
          - { chunks: [*three, *done], sees: { headers: { last-event-id: "2" } } }
    steps:
      - { do: iterate, operation: changes.subscribe, read_on: true, expect: { items: [{ id: t1 }, { id: t3 }], errors: [{ kind: decode }] } }

  - name: a-cursor-leads-past-a-bad-event-that-has-no-id
    checks: [decode.bad-records]
    routes:
      GET /events:
        replies:
          - { chunks: [*one, &nameless "data: not JSON\n\n", *three, *done] }
          - { chunks: [*nameless, *three, *done], sees: { headers: { last-event-id: "1" } } }
    steps:
      - { do: iterate, operation: changes.subscribe, as: first, expect: { error: { kind: decode } } }
      - { do: iterate, operation: changes.subscribe, from: "${first.error.cursor_after}", expect: { items: [{ id: t3 }] } }

  - name: items-before-a-bad-one-are-given-and-the-rest-follow-its-cursor
    checks: [decode.bad-records]
    needs: [decoding]
    client: { strict: true }
    routes:
      GET /changes: { replies: [*page, *page, *page, *last] }
    steps:
      - { do: iterate, operation: changes.list, as: first, expect: { items: [{ id: t1 }], error: *refused } }
      - { do: iterate, operation: changes.list, from: "${first.error.cursor_before}", expect: { items: [], error: *refused } }
      - { do: iterate, operation: changes.list, from: "${first.error.cursor_after}", expect: { items: [{ id: t3 }, { id: t4 }] } }

  - name: a-page-with-a-bad-item-comes-again-without-it
    checks: [decode.bad-records]
    needs: [decoding]
    client: { strict: true }
    routes:
      GET /changes:
        replies:
          - { json: { data: [{ id: t0 }], checkpoint: k0, has_more: true } }
          - { <<: *page, times: 3, sees: { query: { cursor: k0 } } }
          - *last
    steps:
      - { do: iterate, operation: changes.list, pages: true, as: first, expect: { pages: [{ items: [{ id: t0 }] }], error: *refused } }
      - { do: iterate, operation: changes.list, pages: true, from: "${first.position}", expect: { pages: [], error: *refused } }
      - do: iterate
        operation: changes.list
        pages: true
        from: "${first.error.cursor_after}"
        expect: { pages: [{ items: [{ id: t1 }, { id: t3 }] }, { items: [{ id: t4 }] }] }

  - name: a-page-that-has-changed-loses-no-item-to-a-cursor
    checks: [decode.bad-records]
    needs: [decoding]
    client: { strict: true }
    routes:
      GET /changes:
        replies: [*page, { json: { data: [{ id: t0 }, { id: t1 }, { id: t3 }], checkpoint: k1, has_more: false } }]
    steps:
      - { do: iterate, operation: changes.list, as: first, expect: { error: *refused } }
      - { do: iterate, operation: changes.list, from: "${first.error.cursor_after}", expect: { items: [{ id: t0 }, { id: t1 }, { id: t3 }] } }

  - name: a-feed-is-read-on-past-a-bad-item
    checks: [decode.bad-records]
    needs: [decoding]
    client: { strict: true }
    routes:
      GET /changes:
        attempts: { min: 1, max: 2 }
        replies: [{ headers: *json, content: [*items, '"has_more":false}'] }]
        sees: { query: { cursor: null } }
    steps:
      - { do: iterate, operation: changes.list, read_on: true, expect: { items: [{ id: t1 }, { id: t3 }], errors: [*refused] } }

  - name: a-listing-is-read-on-past-each-item-that-lacks-a-required-field
    checks: [decode.bad-records]
    needs: [required_fields]
    routes:
      GET /things:
        attempts: { min: 1, max: 4 }
        replies: [{ json: { data: [{ name: a }, { id: t2 }, { name: c }, { id: t4 }, { name: e }] } }]
    steps:
      - do: iterate
        operation: things.list
        read_on: true
        expect: { items: [{ id: t2 }, { id: t4 }], errors: [{ kind: decode }, { kind: decode }, { kind: decode }] }

  - name: pages-are-read-on-past-each-item-that-lacks-a-required-field
    checks: [decode.bad-records]
    needs: [required_fields]
    routes:
      GET /things:
        attempts: { min: 1, max: 3 }
        replies: [{ json: { data: [{ id: t1 }, { name: b }, { id: t3 }, { name: d }] } }]
    steps:
      - do: iterate
        operation: things.list
        pages: true
        read_on: true
        expect: { pages: [{ items: [{ id: t1 }, { id: t3 }] }], errors: [{ body: { $contains: '"b"' } }, { body: { $contains: '"d"' } }] }
