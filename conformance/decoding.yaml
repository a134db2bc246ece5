# Decoding vectors, by requirement. The schemas are in openapi.yaml, and the rules in docs/decoding.md.
#
# operation, status, type, input   the call (`samples.get` unless named) and its reply
# strict                           the client is in strict mode
# variants, values                 what the typed model holds; null means nothing of the declared type
# misfits                          the paths that are reported, by languages that have models
# rounded                          the paths of numbers that lost digits, which every language reports
# misfit_count                     how many are reported in all, if not just those; without models, no more than that
# written                          the value when it is written back, if it is not the input
# refused, refused_with            a decode error: in every language, or in those that have the feature

decode.unions:
  - name: the-variant-that-declares-most-members-wins
    input: '{"pick":{"id":"1","name":"a","tag":"b","note":"x"}}'
    variants: { pick: Labelled }
  - name: a-variant-does-not-depend-on-the-length-of-a-string
    input: ['{"pick":{"id":"1","name":"a","tag":"b","note":"', { times: 500, repeat: x }, '"}}']
    variants: { pick: Labelled }
  - name: the-first-variant-wins-a-tie
    input: '{"pick":{"id":"1","name":"a","note":"x"}}'
    variants: { pick: Noted }
  - name: a-tie-goes-to-the-variant-with-no-misfit
    input: '{"pick":{"id":"1","note":7}}'
    variants: { pick: Numbered }
  - name: a-tie-of-misfits-goes-to-the-first
    input: '{"pick":{"id":"1","note":true}}'
    variants: { pick: Noted }
    misfits: [/pick/note]
  - name: declaring-more-counts-before-fitting-better
    input: '{"pick":{"id":"1","name":"a","tag":7}}'
    variants: { pick: Labelled }
    misfits: [/pick/tag]
  - name: the-next-best-is-tried-when-a-required-field-does-not-fit
    input: '{"pick":{"id":"1","name":7,"tag":"b"}}'
    variants: { pick: Noted }
  - name: a-value-like-no-variant-is-unrecognised
    input: '{"panel":{"gauge":{"needle":1}}}'
    variants: { gauge: unrecognised }
  - name: null-is-unrecognised
    input: '{"panel":{"gauge":null}}'
    variants: { gauge: unrecognised }
  - name: a-value-that-no-variant-decodes-is-unrecognised-and-a-misfit
    input: '{"panel":{"gauge":{"count":"x"}}}'
    variants: { gauge: unrecognised }
    misfits: [/panel/gauge]
  - name: a-missing-required-union-is-a-misfit
    input: '{"panel":{},"count":1}'
    variants: { gauge: null }
    values: { count: "1" }
    misfits: [/panel/gauge]
  - name: a-tag-names-its-variant
    input: '{"figure":{"type":"circle","radius":1,"points":3}}'
    variants: { figure: Circle }
  - name: a-tagged-variant-that-fails-is-a-misfit-within-it
    input: '{"figure":{"type":"circle","points":3}}'
    misfits: [/figure/radius]
  - name: an-unknown-tag-goes-to-a-variant-with-no-tag
    input: '{"figure":{"type":"star","points":5}}'
    variants: { figure: Outline }
  - name: an-unknown-tag-that-fits-no-such-variant-is-unrecognised
    input: '{"figure":{"type":"blob"}}'
    variants: { figure: unrecognised }
  - name: a-string-of-digits-is-a-string
    input: '{"scalar":"12"}'
    variants: { scalar: string }
  - name: a-whole-number-with-a-point-is-an-integer
    input: '{"scalar":12.0}'
    variants: { scalar: integer }
  - name: true-is-not-an-integer
    input: '{"scalar":true}'
    variants: { scalar: unrecognised }
  - name: lists-are-told-apart-by-their-items
    input: '{"scalar":["1","2"]}'
    variants: { scalar: strings }
  - name: an-empty-list-is-the-first-list
    input: '{"scalar":[]}'
    variants: { scalar: integers }
  - name: a-mixed-list-is-unrecognised-and-a-misfit
    input: '{"scalar":[1,"2"]}'
    variants: { scalar: unrecognised }
    misfits: [/scalar]
  - name: nested-unions-are-each-chosen
    input: '{"tree":{"next":{"right":1,"next":{"count":2}}}}'
    variants: { tree: [Left, Right, Counter] }
  - name: a-misfit-in-nested-unions-is-reported-once
    input: '{"tree":{"next":{"next":{"count":"x"}}}}'
    variants: { tree: [Left, Left, unrecognised] }
    misfits: [/tree/next/next]
  # A decoder that doubles its work at each level would never answer.
  - name: a-misfit-under-a-hundred-unions-is-found
    input: ['{"tree":', { times: 100, repeat: '{"next":' }, '{"count":"x"}', { times: 101, repeat: "}" }]
    variants: { tree: { $length: 101, $contains: unrecognised } }
    misfit_count: 1
  - name: the-status-says-which-type-a-success-has
    operation: samples.create
    status: 202
    input: '{"id":"1"}'
    variants: { reply: Ticket }
  - name: the-status-counts-before-the-shape
    operation: samples.create
    input: '{"id":"1","queue":"q"}'
    variants: { reply: Report }
  - name: an-undeclared-status-goes-by-the-shape
    operation: samples.create
    status: 201
    input: '{"id":"1","queue":"q"}'
    variants: { reply: Ticket }
  - name: the-type-of-a-status-needs-its-required-fields
    operation: samples.create
    status: 202
    input: '{"total":1}'
    variants: { reply: Ticket }
    refused_with: required_fields
  - name: strict-mode-accepts-new-members-and-variants
    strict: true
    input: '{"added":1,"figure":{"type":"blob"}}'
    variants: { figure: unrecognised }
  - name: strict-mode-refuses-a-misfit-within-a-variant
    operation: samples.create
    strict: true
    input: '{"id":"1","total":"x"}'
    refused_with: models

decode.numbers:
  - name: an-integer-may-have-a-point-or-an-exponent
    input: '{"count":1.0,"small":1e2}'
    values: { count: "1", small: "100" }
  - name: a-large-integer-with-a-point-is-exact
    input: '{"count":9007199254740993.0}'
    values: { count: "9007199254740993" }
  - name: a-fraction-is-not-an-integer
    input: '{"count":1.5}'
    values: { count: null }
    misfits: [/count]
  - name: a-string-or-a-boolean-is-not-a-number
    input: '{"count":"1","small":true,"ratio":"0.5"}'
    values: { count: null, small: null, ratio: null }
    misfits: [/count, /small, /ratio]
  - name: an-integer-past-its-format-is-a-misfit
    input: '{"count":9223372036854775808,"small":2147483648}'
    misfits: [/count, /small]
  - name: a-number-that-a-double-holds-is-no-misfit
    input: '{"ratio":0.30000000000000004,"quote":{"price":2}}'
    values: { ratio: 0.30000000000000004, quote: 2 }
  - name: a-long-fraction-gives-the-nearest-double-and-keeps-its-digits
    input: '{"ratio":0.12345678901234567890123}'
    values: { ratio: 0.12345678901234568 }
    rounded: [/ratio]
  - name: strict-mode-refuses-a-number-that-would-be-rounded
    strict: true
    input: '{"ratio":0.12345678901234567890123}'
    refused: true
  - name: a-decimal-keeps-its-digits
    input: '{"price":0.12345678901234567890123}'
    values: { price: "0.12345678901234567890123" }
  - name: a-decimal-is-known-by-its-schema-and-not-its-name
    input: '{"price":19.989999999999998,"quote":{"price":19.989999999999998},"parts":[{"price":1.00000000000000000001}]}'
    values: { price: "19.989999999999998", quote: 19.99 }
    rounded: [/quote/price]
  - name: numbers-in-unknown-members-keep-their-value
    input: '{"added":[1e400,0.12345678901234567890123,-1e-400,123456789012345678901234567890]}'
    misfit_count: { max: 3 }
  - name: a-number-past-every-double-is-written-back
    input: '{"ratio":1e400}'
    values: { ratio: null }
    rounded: [/ratio]

decode.formats:
  - name: base64-is-read-with-padding
    input: '{"blob":"+/8="}'
    values: { blob: [251, 255] }
  - name: base64-is-read-in-the-url-alphabet-with-no-padding
    input: '{"blob":"-_8"}'
    values: { blob: [251, 255] }
  - name: a-date-time-is-read
    input: '{"at":"2030-01-31T09:30:00Z","day":"2028-02-29"}'
    values: { at: 1896082200000, day: [2028, 2, 29] }
  - name: a-date-time-may-have-a-space
    input: '{"at":"2030-01-31 09:30:00Z"}'
    values: { at: 1896082200000 }
  - name: a-date-time-may-be-in-lower-case
    input: '{"at":"2030-01-31t09:30:00z"}'
    values: { at: 1896082200000 }
  - name: a-date-time-keeps-its-offset-and-every-digit
    input: '{"at":"2030-01-31T11:00:00.250000001234+01:30"}'
    values: { at: 1896082200250 }
  # A language that parses these only when it is asked has nothing to report as it reads.
  - name: what-is-no-date-and-no-base64-is-kept-and-gives-no-value
    input: '{"at":"2030-02-30T09:30:00Z","day":"2030-02-29","blob":"a*b="}'
    values: { at: null, day: null, blob: null }
    misfit_count: { max: 3 }
  - name: extra-members-have-their-declared-type
    input: '{"shelf":{"name":"s","a":{"count":1},"b":{"count":2}}}'
    values: { shelf: { $exact: { a: 1, b: 2 } } }
  - name: an-extra-member-that-does-not-fit-is-kept
    input: '{"shelf":{"a":{"count":1},"b/c":"many"}}'
    values: { shelf: { $exact: { a: 1 } } }
    misfits: [/shelf/b~1c]

decode.bodies:
  - name: an-empty-body-is-a-model-whose-fields-are-all-optional
    written: "{}"
  - name: so-is-an-undeclared-204
    status: 204
    written: "{}"
  - name: an-empty-body-is-null-where-null-is-allowed
    operation: samples.find
    input: " \n"
    written: "null"
  - name: an-empty-body-is-refused-where-a-value-is-promised
    operation: samples.create
    status: 202
    refused: true
  - name: not-modified-is-no-value
    operation: samples.refresh
    status: 304
    written: "null"
  - name: a-conditional-read-otherwise-gives-its-value
    operation: samples.refresh
    input: '{"id":"1"}'
  - name: a-body-that-is-not-json-is-refused
    operation: samples.create
    input: '{"id":"1"} and more'
    refused: true
  - name: a-byte-order-mark-is-dropped
    input: [0xef, 0xbb, 0xbf, '{"count":1}']
    written: '{"count":1}'
  - name: json-follows-its-charset
    type: application/json; charset=ISO-8859-1
    input: ['{"scalar":"Orl', 0xe9, 'ans"}']
    written: '{"scalar":"Orléans"}'
  - name: text-follows-its-charset
    operation: samples.describe
    type: text/plain; Charset="Shift_JIS"
    input: [0x93, 0x8c, 0x8b, 0x9e]
    written: '"東京"'
  - name: text-with-no-charset-is-utf-8
    operation: samples.describe
    type: text/plain
    input: Orléans
    written: '"Orléans"'
  - name: text-is-never-mended-in-silence
    operation: samples.describe
    type: text/plain
    input: [Orl, 0xe9, ans]
    refused: true
  - name: json-is-never-mended-in-silence
    input: ['{"scalar":"Orl', 0xe9, 'ans"}']
    refused: true
  - name: a-reply-with-no-schema-is-given-as-json
    operation: samples.peek
    input: '{"id":"1","total":9007199254740993}'
  - name: text-with-no-schema-is-given-as-a-string
    operation: samples.peek
    type: text/plain
    input: OK
    written: '"OK"'
  - name: an-empty-reply-with-no-schema-is-no-value
    operation: samples.peek
    written: "null"

decode.limits:
  - name: models-are-read-128-levels-deep
    input: [{ times: 63, repeat: '{"parts":[' }, '{"quote":{"price":1}}', { times: 63, repeat: "]}" }]
  - name: unknown-members-are-read-128-levels-deep
    input: ['{"added":', { times: 127, repeat: "[" }, { times: 127, repeat: "]" }, "}"]
  - name: models-that-are-too-deep-are-refused
    input: [{ times: 500, repeat: '{"parts":[' }, { times: 500, repeat: "]}" }]
    refused_with: models
  - name: the-first-twenty-misfits-are-reported
    input: ['{"parts":[', { times: 49, repeat: '{"count":"x"},' }, '{"count":"x"}]}']
    misfits: [/parts/0/count, /parts/19/count]
    misfit_count: 20
