format: 1
define:
  - &one "id: 1\ndata: {\"id\":\"t1\"}\n\n"
  - &two "id: 2\ndata: {\"id\":\"t2\"}\n\n"
  - &three "id: 3\ndata: {\"id\":\"t3\"}\n\n"
  - &done "data: [DONE]\n\n"
  - &lines { Content-Type: application/jsonl }

cases:
  - name: any-line-ending-and-any-split-give-the-same-events
    checks: [stream.framing]
    routes:
      GET /events:
        replies:
          - chunks: &mixed
              - "\uFEFFdata: {\"id\":\"t1\",\"name\":\"é☃😀\"}\n\n: a comment\r\n\r\n"
              - "data:{\"id\":\r\ndata: \"t2\"}\r\nunknown: field\r\n\r\n"
              - "data: {\"id\":\"t3\"}\r\r"
              - *done
          - { chunks: *mixed, split: 1 }
          - { chunks: *mixed, split: 2 }
          - { chunks: *mixed, split: 7 }
        sees: { headers: { accept: { $contains: text/event-stream }, last-event-id: null } }
    steps:
      - do: iterate
        operation: changes.subscribe
        repeat: 4
        parallel: 4
        expect: { items: [{ id: t1, name: "é☃😀" }, { id: t2 }, { id: t3 }] }

  - name: json-lines-survive-any-split
    checks: [stream.framing]
    routes:
      GET /logs:
        replies: [{ headers: *lines, split: 1, chunks: ["{\"id\":\"é\"}\r\n\n{\"id\":\"t2\"}\n{\"id\":\"t3\"}"] }]
    steps:
      - { do: iterate, operation: logs.tail, expect: { items: [{ id: é }, { id: t2 }, { id: t3 }] } }

  - name: an-event-is-delivered-before-the-stream-ends
    checks: [stream.framing]
    routes:
      GET /events: { replies: [{ chunks: [*one], end: stall }] }
    steps:
      - { do: iterate, operation: changes.subscribe, take: 1, expect: { items: [{ id: t1 }] } }

  - name: a-subscription-resumes-after-its-last-whole-event
    checks: [R4, stream.resume]
    routes:
      GET /events:
        replies:
          - { chunks: [*one, "id: 2\ndata: {\"id\":\"t2\"}\n"], end: cut, sees: { headers: { last-event-id: null } } }
          - { chunks: [*two], sees: { headers: { last-event-id: "1" } } }
          - { status: 503, sees: { headers: { last-event-id: "2" } } }
          - { chunks: [*three, *done], sees: { headers: { last-event-id: "2" } } }
    steps:
      - { do: iterate, operation: changes.subscribe, expect: { items: [{ id: t1 }, { id: t2 }, { id: t3 }] } }

  - name: the-servers-retry-field-is-waited
    checks: [stream.resume]
    client: { retry: { base_ms: 1 } }
    routes:
      GET /events: { replies: [{ chunks: ["retry: 800\n\n", *one] }, { chunks: [*done], gap_ms: 800 }] }
    steps:
      - { do: iterate, operation: changes.subscribe, expect: { items: [{ id: t1 }] } }

  - name: a-huge-retry-field-is-cut-to-the-idle-timeout
    checks: [stream.resume]
    routes:
      GET /events: { replies: [{ chunks: ["retry: 99999999999\n\n", *one] }, { chunks: [*done], gap_ms: 2000 }] }
    steps:
      - { do: iterate, operation: changes.subscribe, options: { idle_timeout_ms: 2000 }, expect: { items: [{ id: t1 }] } }

  - name: a-refused-resumption-is-an-error
    checks: [R4, stream.resume]
    routes:
      GET /events: { replies: [{ chunks: [*one], end: cut }, { status: 410, code: resynchronise_required }] }
    steps:
      - { do: iterate, operation: changes.subscribe, expect: { items: [{ id: t1 }], error: { kind: resynchronise } } }

  - name: without-declared-resumption-a-cut-is-an-error
    checks: [R4, stream.resume]
    routes:
      GET /logs: { replies: [{ headers: *lines, chunks: ["{\"id\":\"t1\"}\n{\"id\":"], end: cut }] }
    steps:
      - { do: iterate, operation: logs.tail, expect: { items: [{ id: t1 }], error: { kind: connection } } }

  - name: a-writes-stream-is-never-restarted
    checks: [R28, stream.resume, outcome.applied]
    routes:
      POST /drafts: { replies: [{ chunks: [*one], end: cut }, { chunks: [*one] }] }
    steps:
      # The second closes cleanly, but without its end marker.
      - do: iterate
        operation: drafts.create
        body: { name: a }
        repeat: 2
        expect: { items: [{ id: t1 }], error: { kind: connection, outcome: applied } }

  - name: a-write-is-retried-until-its-stream-begins
    checks: [R30, stream.resume]
    routes:
      POST /drafts: { replies: [{ status: 503 }, { chunks: [*one, *done] }], same: [headers.idempotency-key, body] }
    steps:
      - { do: iterate, operation: drafts.create, body: { name: a }, expect: { items: [{ id: t1 }] } }

  - name: a-silent-stream-meets-the-idle-timeout
    checks: [time.deadline]
    routes:
      GET /logs: { replies: [{ headers: *lines, chunks: ["{\"id\":\"t1\"}\n"], end: stall }] }
    steps:
      - { do: iterate, operation: logs.tail, options: { idle_timeout_ms: 2000 }, expect: { items: [{ id: t1 }], error: { kind: timeout } } }

  - name: a-stream-has-no-default-deadline
    checks: [time.deadline]
    routes:
      GET /events: { replies: [{ chunks: [*one, { pause_ms: 300 }, *two, *done], sees: { headers: { x-deadline-ms: null } } }] }
    steps:
      - { do: iterate, operation: changes.subscribe, expect: { items: { $length: 2 } } }

  - name: an-event-is-capped-at-16-mib
    checks: [reply.limits]
    routes:
      GET /events: { replies: [{ chunks: [*one, "data: ", { pad: 17000000 }], end: stall }] }
    steps:
      - { do: iterate, operation: changes.subscribe, expect: { items: [{ id: t1 }], error: { kind: too_large } } }

  - name: the-cap-is-for-each-event-and-can-be-set
    checks: [reply.limits]
    client: { max_event_bytes: 1000, max_reply_bytes: 1000 }
    routes:
      GET /events:
        replies:
          - chunks:
              ["data:", { pad: 800 }, "{\"id\":\"t1\"}\n\ndata:", { pad: 800 }, "{\"id\":\"t2\"}\n\ndata:", { pad: 1200 }, "{\"id\":\"t3\"}\n\n"]
    steps:
      - { do: iterate, operation: changes.subscribe, expect: { items: [{ id: t1 }, { id: t2 }], error: { kind: too_large } } }
