format: 1
define:
  - &quick { retry: { base_ms: 1 } }
  - &thing { json: { id: t1 } }
  - &get { do: call, operation: things.get, params: { id: t1 } }
  - &a-second-later { json: { id: t1 }, gap_ms: 1000 }
  # The server's clock is decades off, so only a client that measures against it waits.
  - &date "Sun, 06 Nov 1994 08:49:37 GMT"

cases:
  - name: seconds-replace-backoff
    checks: [R36, R110, time.retry-after, usage.guidance]
    client: *quick
    routes:
      GET /things/t1:
        replies: [{ status: 429, code: quota_exceeded, headers: { Retry-After: "2" } }, { json: { id: t1 }, gap_ms: 2000 }]
    steps: [*get]

  - name: it-replaces-a-longer-backoff-too
    checks: [R36, time.retry-after]
    client: { retry: { base_ms: 86400000, cap_ms: 86400000 } }
    routes:
      GET /things/t1: { replies: [{ status: 503, headers: { Retry-After: "1" } }, *a-second-later] }
    # Jitter may add half of what is left of the deadline, which must stay within a step's time.
    steps: [{ do: call, operation: things.get, params: { id: t1 }, options: { deadline_ms: 20000 } }]

  - name: a-fraction-is-kept
    checks: [R36, time.retry-after]
    client: *quick
    routes:
      GET /things/t1: { replies: [{ status: 503, headers: { Retry-After: "0.9" } }, { json: { id: t1 }, gap_ms: 900 }] }
    steps: [*get]

  - name: milliseconds-are-read-too
    checks: [time.retry-after]
    client: *quick
    routes:
      GET /things/t1: { replies: [{ status: 429, headers: { retry-after-ms: "900" } }, { json: { id: t1 }, gap_ms: 900 }] }
    steps: [*get]

  - name: it-is-not-shortened-to-the-backoff-cap
    checks: [R36, time.retry-after]
    client: { retry: { base_ms: 1, cap_ms: 10 } }
    routes:
      GET /things/t1: { replies: [{ status: 500, headers: { Retry-After: "1" } }, *a-second-later] }
    steps: [*get]

  - name: a-date-is-measured-against-the-replys-own
    checks: [R36, time.retry-after]
    client: *quick
    routes:
      GET /things/0:
        replies: [{ status: 500, headers: { Date: *date, Retry-After: "Sun, 06 Nov 1994 08:49:38 GMT" } }, *a-second-later]
      GET /things/1:
        replies: [{ status: 500, headers: { Date: *date, Retry-After: "Sunday, 06-Nov-94 08:49:38 GMT" } }, *a-second-later]
      GET /things/2:
        replies: [{ status: 500, headers: { Date: *date, Retry-After: "Sun Nov  6 08:49:38 1994" } }, *a-second-later]
    steps:
      - { do: call, operation: things.get, params: { id: "${i}" }, repeat: 3, parallel: 3 }

  - name: a-wait-past-the-deadline-fails-at-once-and-is-reported
    checks: [R36, R17, time.retry-after]
    routes:
      POST /things: { replies: [{ status: 429, code: quota_exceeded, headers: { Retry-After: "7200" } }] }
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        options: { deadline_ms: 3600000 }
        expect: { error: { kind: rate_limited, outcome: not_applied, stop: deadline, retry_after_ms: 7200000 } }
        lacking: { unsent: { error: { kind: rate_limited, outcome: unknown, stop: deadline, retry_after_ms: 7200000 } } }

  - name: a-huge-value-saturates
    checks: [time.retry-after]
    routes:
      GET /things/t1: { replies: [{ status: 503, headers: { Retry-After: "99999999999999999999999999999999" } }] }
    steps:
      - do: call
        operation: things.get
        params: { id: t1 }
        expect: { error: { stop: deadline, retry_after_ms: { $min: 86400000 } } }

  - name: a-malformed-value-falls-back-to-backoff
    checks: [time.retry-after, reply.malformed]
    client: *quick
    routes:
      GET /things/t1:
        replies:
          - { status: 503, headers: { Retry-After: soon } }
          - { status: 503, headers: { Retry-After: "-5" } }
          - { status: 503, headers: { Retry-After: NaN } }
          - { status: 503, headers: { Retry-After: inf } }
          - *thing
    steps: [*get]

  - name: a-wait-in-the-body-is-honoured-where-declared
    checks: [R36, time.retry-after]
    client: { contract: { errors: { wait: /retry_in } }, retry: { base_ms: 1 } }
    routes:
      GET /things: { replies: [{ status: 429, json: { retry_in: 1 } }, *a-second-later] }
    steps: [{ do: request, method: GET, path: /things }]
