format: 1
define:
  - &created { status: 201, json: { id: f1 } }
  - &on-disk { type: path, path: "${dir}/upload.txt" }

cases:
  - name: a-retried-upload-sends-the-same-bytes
    checks: [resend.keyed]
    routes:
      POST /files:
        replies: [{ fault: reset }, *created]
        sees: { body: "one\r\ntwo é" }
        same: [headers.idempotency-key]
    steps:
      - { do: call, operation: files.upload, file: { type: bytes, text: "one\r\ntwo é" }, expect: { value: { id: f1 } } }

  - name: a-retried-form-keeps-its-boundary
    checks: [resend.keyed, intent.fixed]
    routes:
      POST /forms:
        replies: [{ status: 500 }, *created]
        sees:
          headers: { content-type: { $regex: "^multipart/form-data; ?boundary=" } }
          body: { $contains: "\r\n\r\nthe content\r\n--", $regex: 'name="name"[^-]*(-[^-]+)*\r\n\r\nreport\r\n' }
        same: [headers.idempotency-key, headers.content-type, body]
    steps:
      - { do: call, operation: files.submit, body: { name: report }, file: { type: bytes, text: the content } }

  - name: a-body-that-cannot-be-replayed-is-never-resent
    checks: [resend.class]
    routes:
      POST /files: { replies: [{ status: 500, sees: { body: once } }] }
    steps:
      - do: call
        operation: files.upload
        file: { type: once, text: once }
        expect: { error: { outcome: unknown, stop: not_replayable } }

  - name: a-file-is-read-again-for-resume
    checks: [intent.fixed]
    client: { retry: { max_attempts: 1 } }
    routes:
      POST /files: { replies: [{ fault: reset }, *created], sees: { body: before }, same: [headers.idempotency-key] }
    steps:
      - { do: write_file, name: upload.txt, text: before }
      - { do: call, operation: files.upload, file: *on-disk, as: lost, expect: { error: { outcome: unknown } } }
      - { do: resume, intent: "${lost.error.intent.saved}", expect: { value: { id: f1 } } }

  - name: a-changed-file-is-not-resumed
    checks: [resend.guards]
    client: { retry: { max_attempts: 1 } }
    routes:
      POST /files: { replies: [{ fault: reset }] }
    steps:
      - { do: write_file, name: upload.txt, text: before }
      - { do: call, operation: files.upload, file: *on-disk, as: lost, expect: { error: { outcome: unknown } } }
      - { do: write_file, name: upload.txt, text: BEFORE }
      - { do: resume, intent: "${lost.error.intent.saved}", expect: { error: { kind: resend_refused, outcome: unknown } } }

  - name: a-download-streams-past-the-reply-cap
    checks: [reply.limits]
    client: { max_reply_bytes: 1000 }
    routes:
      GET /files/f1: { replies: [{ text: end, pad: 5000, headers: { Content-Type: application/octet-stream } }] }
    steps:
      - { do: call, operation: files.download, params: { id: f1 }, expect: { value: { $length: 5003, $regex: "^ +end$" } } }

  - name: a-cut-download-is-never-a-short-file
    checks: [resend.safe]
    routes:
      GET /files/f1: { replies: [{ text: "0123456789", end: cut }, { text: "0123456789" }], attempts: { min: 1, max: 2 } }
    steps:
      - do: call
        operation: files.download
        params: { id: f1 }
        expect: { error: { $any_of: [null, { kind: connection }] }, value: { $any_of: [null, "0123456789"] } }

  - name: a-silent-download-meets-the-idle-timeout
    checks: [time.deadline]
    client: { retry: { max_attempts: 1 } }
    routes:
      GET /files/f1: { replies: [{ text: "0123456789", end: stall }], attempts: { min: 1 } }
    steps:
      - { do: call, operation: files.download, params: { id: f1 }, options: { idle_timeout_ms: 1500 }, expect: { error: { kind: timeout } } }
