# `follow` attaches to a saved handle, which an SDK may begin with one poll.
format: 1
define:
  - &queued { id: op1, state: queued, settled: false }
  - &complete { id: op1, state: complete, settled: true, succeeded: true, result: { id: t1 } }
  - &running-event "data: {\"id\":\"op1\",\"state\":\"running\",\"settled\":false,\"progress\":{\"phase\":\"reading\",\"completed\":1,\"total\":2}}\n\n"
  - &complete-event "data: {\"id\":\"op1\",\"state\":\"complete\",\"settled\":true,\"succeeded\":true,\"result\":{\"id\":\"t1\"}}\n\n"
  - &accepts { replies: [{ status: 202, json: *queued }] }
  - &polled-at-most-once { replies: [{ json: *queued }], attempts: { max: 1 } }
  - &still-queued { replies: [{ json: *queued }], attempts: { min: 0 } }
  - &start { do: call, operation: exports.create, as: export }
  - &wait
    do: follow
    operation: exports.create
    handle: "${export.handle}"
    action: wait
    expect: { value: { state: complete, settled: true, result: { id: t1 } } }

cases:
  - name: a-retried-start-gives-the-same-operation
    checks: [R6, R7, R28]
    routes:
      POST /exports:
        replies:
          - { fault: reset }
          - status: 202
            json: &whole { id: op1, state: queued, settled: false, created_at: "2026-08-30T09:14:02Z", updated_at: "2026-08-30T09:14:19Z" }
        same: [headers.idempotency-key]
    steps:
      - { do: call, operation: exports.create, expect: { value: *whole, handle: { $present: true } } }

  - name: waiting-uses-the-stream-and-reports-progress
    checks: [R8, R9, R10, operation.wait]
    routes:
      POST /exports: *accepts
      GET /exports/op1: *polled-at-most-once
      GET /exports/op1/events: { replies: [{ chunks: [*running-event, { pause_ms: 1200 }, *complete-event] }] }
    steps:
      - *start
      - do: follow
        operation: exports.create
        handle: "${export.handle}"
        action: wait
        expect:
          value: { state: complete, result: { id: t1 } }
          updates: { $contains: { state: running, progress: { phase: reading, completed: 1, total: 2 } } }

  - name: the-end-is-seen-without-progress-or-a-close
    checks: [R10, operation.wait]
    routes:
      POST /exports: *accepts
      GET /exports/op1: *polled-at-most-once
      GET /exports/op1/events: { replies: [{ chunks: [*complete-event], end: stall }] }
    steps: [*start, *wait]

  - name: a-stream-that-closes-or-breaks-is-attached-again
    checks: [R9, R28, operation.wait]
    routes:
      POST /exports: *accepts
      GET /exports/op1: *still-queued
      GET /exports/op1/events:
        replies: [{ chunks: [*running-event] }, { chunks: [*running-event, "data: {\"id\""], end: cut }, { chunks: [*complete-event] }]
    steps: [*start, *wait]

  - name: polling-is-the-fallback
    checks: [R9, operation.wait]
    routes:
      POST /exports: *accepts
      GET /exports/op1/events: { replies: [{ status: 404 }], attempts: { min: 1, max: 3 } }
      GET /exports/op1: { replies: [{ times: 2, json: *queued }, { json: *complete }] }
    steps: [*start, *wait]

  - name: only-settled-ends-the-wait
    checks: [R7, R8, R102, operation.wait]
    routes:
      POST /exports: *accepts
      GET /exports/op1: *polled-at-most-once
      GET /exports/op1/events:
        replies:
          - chunks:
              - "data: {\"id\":\"op1\",\"state\":\"done\",\"settled\":false}\n\n"
              - "data: {\"id\":\"op1\",\"state\":\"complete\",\"settled\":false}\n\n"
              - "data: {\"id\":\"op1\",\"state\":\"archived\",\"settled\":true,\"succeeded\":true}\n\n"
    steps:
      - *start
      - { do: follow, operation: exports.create, handle: "${export.handle}", action: wait, expect: { value: { state: archived } } }

  - name: a-failed-operation-gives-its-structured-error
    checks: [R6, R8, R113]
    routes:
      POST /exports: { replies: [{ status: 202, json: *queued, sees: { headers: { x-test-failure: failed-export } } }] }
      GET /exports/op1: *polled-at-most-once
      GET /exports/op1/events:
        replies:
          - chunks:
              - 'data: {"id":"op1","state":"failed","settled":true,"succeeded":false,'
              - "\"error\":{\"code\":\"export_failed\",\"fault\":\"server\",\"params\":{\"row\":7}}}\n\n"
    steps:
      - { do: call, operation: exports.create, options: { provoke: failed-export }, as: export }
      - do: follow
        operation: exports.create
        handle: "${export.handle}"
        action: wait
        expect: { error: { kind: operation_failed, code: export_failed, fault: server, params: { row: 7 } } }

  - name: the-waits-own-timeout-is-not-a-failure
    checks: [R9, operation.wait]
    routes:
      POST /exports: *accepts
      GET /exports/op1: *still-queued
      GET /exports/op1/events: { replies: [{ chunks: [*complete-event], gate: later }], attempts: { min: 1 } }
    steps:
      - *start
      - do: follow
        operation: exports.create
        handle: "${export.handle}"
        action: wait
        timeout_ms: 600
        expect: { value: { settled: false }, elapsed_ms: { $min: 550 } }
      - { do: release, gate: later }
      - *wait

  - name: another-client-can-poll-and-cancel-a-saved-operation
    checks: [R7, R28]
    routes:
      POST /exports: *accepts
      GET /exports/op1: { replies: [{ json: { id: op1, state: running, settled: false } }], attempts: { min: 1, max: 3 } }
      POST /exports/op1/cancel:
        replies: [{ json: { id: op1, state: cancelled, settled: true, succeeded: false } }]
        sees: { headers: { idempotency-key: { $present: true } } }
    steps:
      - *start
      - { do: open, client: next }
      - { do: follow, client: next, operation: exports.create, handle: "${export.handle}", action: poll, expect: { value: { state: running } } }
      - { do: follow, client: next, operation: exports.create, handle: "${export.handle}", action: cancel, expect: { value: { state: cancelled } } }

  - name: an-operations-url-is-polled
    checks: [R9, operation.wait]
    routes:
      POST /imports: { replies: [{ status: 202, json: *queued, headers: { Location: "${api}/status/7" } }] }
      GET /status/7: { replies: [{ json: *queued }, { json: *complete }] }
    steps:
      - { do: call, operation: imports.create, as: import }
      - { do: follow, operation: imports.create, handle: "${import.handle}", action: wait, expect: { value: { state: complete } } }

  - name: an-operations-url-elsewhere-is-refused
    checks: [request.origin, outcome.applied]
    routes:
      POST /imports: { replies: [{ status: 202, json: *queued, headers: { Location: "${other}/status/7" } }] }
    steps:
      - { do: call, operation: imports.create, as: import }
      - { do: follow, operation: imports.create, handle: "${import.handle}", action: wait, expect: { error: { kind: protocol, outcome: applied } } }
