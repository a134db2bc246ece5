format: 1
define:
  - &once { retry: { max_attempts: 1 } }

cases:
  - name: problem-details-are-exposed-as-fields
    checks: [R15, R32, R33, R35]
    client: *once
    routes:
      GET /things/t1:
        replies:
          - status: 429
            code: quota_exceeded
            headers: { X-Request-Id: req_7, Retry-After: "60" }
            json: { retryable: true, fault: client, request_id: req_7, params: { cost: 4200, remaining: 1180 } }
    steps:
      - do: call
        operation: things.get
        params: { id: t1 }
        expect:
          error:
            status: 429
            code: quota_exceeded
            fault: client
            params: { cost: 4200, remaining: 1180 }
            request_id: req_7
            retry_after_ms: 60000
            attempts: 1
            body: { $contains: quota_exceeded }

  - name: the-request-id-comes-from-the-body-when-no-header-has-it
    checks: [R15]
    routes:
      GET /things/t1: { replies: [{ status: 400, code: invalid_request, headers: { X-Request-Id: null }, json: { request_id: req_8 } }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { request_id: req_8 } } }

  - name: a-declared-code-supplies-its-fault
    checks: [R33]
    routes:
      POST /things: { replies: [{ status: 402, code: declined }] }
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { error: { code: declined, fault: upstream } } }

  - name: an-unknown-code-is-kept
    checks: [R32, R102]
    routes:
      GET /things/t1: { replies: [{ status: 422, code: added_last_week, json: { hint: 1 } }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: bad_request, code: added_last_week } } }

  - name: prose-decides-nothing
    checks: [R34]
    routes:
      GET /things/0:
        replies: [{ status: 400, code: invalid_request, json: { title: quota_exceeded, detail: "Temporary; please retry." } }]
      GET /things/1:
        replies: [{ status: 503, code: overloaded, json: { title: Fatal, detail: "Permanent; do not retry." } }, { json: { id: t1 } }]
    steps:
      - { do: call, operation: things.get, params: { id: "0" }, expect: { error: { kind: bad_request, code: invalid_request } } }
      - { do: call, operation: things.get, params: { id: "1" } }

  - name: quota-and-overload-are-different-errors
    checks: [R70]
    client: *once
    routes:
      GET /things/t1: { replies: [{ status: 429, code: quota_exceeded }, { status: 503, code: overloaded }, { status: 429, code: overloaded }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: rate_limited, code: quota_exceeded } } }
      - { do: call, operation: things.get, params: { id: t1 }, repeat: 2, expect: { error: { kind: overloaded, code: overloaded } } }

  - name: a-request-too-large-for-any-quota-is-not-retried
    checks: [R70, R37]
    routes:
      GET /things/t1: { replies: [{ status: 429, code: request_too_large }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { code: request_too_large, stop: not_retryable } } }

  - name: a-restricted-operation-is-a-final-refusal
    checks: [R85, outcome.not-applied]
    routes:
      POST /things: { replies: [{ status: 503, code: operation_unavailable }] }
    steps:
      - do: call
        operation: things.create
        body: { name: a }
        expect: { error: { code: operation_unavailable, fault: server, outcome: not_applied, stop: not_retryable } }
        lacking: { unsent: { error: { code: operation_unavailable, fault: server, outcome: unknown, stop: not_retryable } } }

  - name: statuses-have-their-own-kinds
    checks: [R32, usage.guidance]
    routes:
      GET /things/t1: { replies: [{ status: 401 }, { status: 403 }, { status: 404 }, { status: 409 }, { status: 501 }] }
    steps:
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: unauthenticated } } }
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: permission_denied } } }
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: not_found } } }
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: conflict } } }
      - { do: call, operation: things.get, params: { id: t1 }, expect: { error: { kind: server } } }

  - name: an-error-of-any-shape-keeps-its-status-and-body
    checks: [R35, reply.malformed]
    routes:
      GET /things/0: { replies: [{ status: 400, text: "<h1>Bad</h1>" }] }
      GET /things/1: { replies: [{ status: 400, json: { code: [1], retryable: "yes", fault: 3, status: 200 } }] }
      GET /things/2: { replies: [{ status: 400, json: [] }] }
    steps:
      - do: call
        operation: things.get
        params: { id: "${i}" }
        repeat: 3
        expect: { error: { kind: bad_request, status: 400, code: null, body: { $present: true } } }

  - name: another-error-shape-is-read-where-declared
    checks: [R32, R35]
    client: { contract: { errors: { code: /error/type, params: /error/details, codes: { busy: { retryable: true } } } } }
    routes:
      GET /things:
        replies:
          - { status: 400, json: { error: { type: busy } } }
          - { status: 400, json: { error: { type: bad_field, details: { field: name } } } }
    steps:
      - { do: request, method: GET, path: /things, expect: { error: { code: bad_field, params: { field: name }, attempts: 2 } } }
