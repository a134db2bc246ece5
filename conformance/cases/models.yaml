# `round_trip` fetches a thing and sends the model back, so the server sees what the model kept.
format: 1
define:
  - &round-trip { do: round_trip, thing: t1 }
  - &stored { replies: [{ json: { id: t1 } }] }

cases:
  - name: unknown-fields-are-written-back-at-every-depth
    checks: [R102]
    routes:
      GET /things/t1:
        replies:
          - json: &with-fields
              id: t1
              added: { list: [1, null, { deep: true }], Mixed_case-Name: "" }
              shape: { type: circle, radius: 2, centre: [0, 0] }
              parts: [{ id: t2, __proto__: kept, constructor: 1 }]
      PUT /things/t1: { replies: [{ json: { id: t1 }, sees: { json: { $exact: *with-fields } } }] }
    steps: [*round-trip]

  - name: read-only-fields-are-not-sent-back
    checks: [R102]
    routes:
      GET /things/t1:
        replies: [{ json: { id: t1, revision: 3, parts: [{ id: t2, revision: 1 }], added: { revision: 2 } } }]
      PUT /things/t1:
        replies: [{ json: { id: t1 }, sees: { json: { $exact: { id: t1, parts: [{ id: t2 }], added: { revision: 2 } } } } }]
    steps: [*round-trip]

  - name: an-unknown-enum-member-is-written-back
    checks: [R102]
    routes:
      GET /things/t1: { replies: [{ json: &with-member { id: t1, colour: Ultra Violet, parts: [{ id: t2, colour: red }] } }] }
      PUT /things/t1: { replies: [{ json: { id: t1 }, sees: { json: { $exact: *with-member } } }] }
    steps: [*round-trip]

  - name: an-unknown-variant-is-written-back
    checks: [R102]
    routes:
      GET /things/t1:
        replies: [{ json: &with-variant { id: t1, shape: { type: star, points: 5, radius: 2 }, parts: [{ id: t2, shape: { type: square, side: 1 } }] } }]
      PUT /things/t1: { replies: [{ json: { id: t1 }, sees: { json: { $exact: *with-variant } } }] }
    steps: [*round-trip]

  - name: absent-null-and-empty-stay-apart
    checks: [model.exact]
    routes:
      GET /things/t1:
        replies: [{ json: &with-nulls { id: t1, note: null, count: 0, parts: [{ id: t2 }, { id: t3, note: "", parts: [] }] } }]
      PUT /things/t1: { replies: [{ json: { id: t1 }, sees: { json: { $exact: *with-nulls } } }] }
    steps: [*round-trip]

  - name: a-caller-can-send-null-or-nothing
    checks: [model.exact]
    routes:
      POST /things:
        replies:
          - { status: 201, json: { id: t1 }, sees: { json: { $exact: { name: a, note: null } } } }
          - { status: 201, json: { id: t2 }, sees: { json: { $exact: { name: a } } } }
    steps:
      - { do: call, operation: things.create, body: { name: a, note: null } }
      - { do: call, operation: things.create, body: { name: a } }

  - name: integers-beyond-2-to-the-53-are-exact
    checks: [model.exact]
    routes:
      GET /things/t1:
        replies:
          - times: 2
            json: &with-integers
              id: t1
              count: 9007199254740993
              parts: [{ id: t2, count: -9223372036854775808 }, { id: t3, count: 9223372036854775807 }]
              added: 18446744073709551615
      PUT /things/t1: { replies: [{ json: { id: t1 }, sees: { json: { $exact: *with-integers } } }] }
    steps:
      - *round-trip
      - { do: call, operation: things.get, params: { id: t1 }, expect: { value: { count: 9007199254740993 } } }

  - name: a-page-keeps-its-integers-exact
    checks: [model.exact]
    routes:
      GET /things: { replies: [{ json: { data: [{ id: t1, count: 9007199254740993 }] } }] }
    steps:
      - { do: iterate, operation: things.list, expect: { items: [{ count: 9007199254740993 }] } }

  - name: fractions-and-text-are-unchanged
    checks: [model.exact]
    routes:
      GET /things/t1: { replies: [{ text: '{"id":"t1","weight":0.30000000000000004,"name":"\u0000\"\\\ud83d\ude00\u2028é"}' }] }
      PUT /things/t1:
        replies: [{ json: { id: t1 }, sees: { body: { $contains: "0.30000000000000004" }, json: { name: "\0\"\\😀\u2028é" } } }]
    steps: [*round-trip]

  - name: a-misfitting-optional-field-is-kept
    checks: [model.lenient]
    routes:
      GET /things/t1: { replies: [{ json: &with-misfits { id: t1, count: many, name: null, parts: 3 } }] }
      PUT /things/t1: { replies: [{ json: { id: t1 }, sees: { json: { $exact: *with-misfits } } }] }
    steps: [*round-trip]

  - name: an-undeclared-2xx-uses-the-declared-type
    checks: [model.lenient, outcome.applied]
    routes:
      POST /things: *stored
    steps:
      - { do: call, operation: things.create, body: { name: a }, expect: { value: { id: t1 }, meta: { status: 200 } } }

  - name: a-page-and-an-error-follow-their-charsets
    checks: [decode.bodies]
    routes:
      GET /things:
        replies:
          - { headers: &latin { Content-Type: application/json; charset=iso-8859-1 }, content: ['{"data":[{"id":"', 0xe9, '"}],"next_cursor":"c"}'] }
          - { status: 400, headers: *latin, content: ['{"code":"refus', 0xe9, '"}'] }
    steps:
      - { do: iterate, operation: things.list, expect: { items: [{ id: é }], error: { code: refusé } } }
