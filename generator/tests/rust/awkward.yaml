# Names that Rust or the SDK already uses, and text that tries to become code.
openapi: 3.1.0
info:
  title: "Awkward \"\n[dependencies]\r*/"
  version: not a version
  description: "Indented:\n\n    panic!(\"a doctest\")\n\rcompile_error!(\"after a bare CR\");"
x-surefoot:
  optional_replies: true
  errors:
    codes:
      "404": { description: "```\npanic!()\n```" }
      not-found: {}
      not_found: {}
      self: {}
      "\"#; compile_error!(\"code\"); \u202e": {}
paths:
  "/types/{self}/\"#":
    get:
      x-surefoot: { name: types.match }
      summary: "*/ #![no_std] \u202e <script>alert(1)</script> [Nothing] https://example.com"
      description: "- item\n\n  ~~~rust\n  panic!()\n  ~~~\n1. a\nlazy line\n\n\tcompile_error!(\"tab\");"
      deprecated: true
      parameters:
        - { name: self, in: path, required: true, description: "```\npanic!()", schema: { type: string } }
        - { name: type, in: query, schema: { type: string, default: "`\n```\npanic!()" } }
        - { name: deadline, in: query, schema: { type: string } }
        - { name: send, in: query, schema: { type: boolean } }
        - { name: "a\"b\\", in: query, schema: { type: string } }
      responses: { "200": { $ref: "#/components/responses/Self" } }
  /descriptors:
    get: { responses: { "204": { description: Nothing. } } }
  /call:
    post:
      x-surefoot: { name: call.call }
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Self" } } } }
      responses: { "200": { $ref: "#/components/responses/Self" } }
  /con:
    get: { x-surefoot: { name: con.next }, responses: { "204": { description: "" } } }
  /crate:
    get: { x-surefoot: { name: crate.super.new }, responses: { "204": { description: "" } } }
  /string:
    get:
      x-surefoot: { name: string.from_str }
      parameters: [{ name: ids, in: query, required: true, schema: { type: array, items: { type: string } } }]
      responses: { "204": { description: "" } }
  /sdk:
    get: { x-surefoot: { name: sdk }, responses: { "204": { description: "" } } }
components:
  responses:
    Self: { description: "", content: { application/json: { schema: { $ref: "#/components/schemas/Self" } } } }
  schemas:
    Self:
      type: object
      required: [type, crate, quote]
      properties:
        type: { type: string }
        crate: { $ref: "#/components/schemas/Option" }
        quote: { const: "\"#\\\n\u202e" }
        extra: { type: string }
        new: { type: boolean }
        default: { $ref: "#/components/schemas/Default" }
        from: { $ref: "#/components/schemas/From" }
        is_ok: { type: boolean }
        3d: { $ref: "#/components/schemas/String" }
        "größe\n": { $ref: "#/components/schemas/Vec" }
        box: { $ref: "#/components/schemas/Box" }
        maybe: { $ref: "#/components/schemas/Maybe" }
    Option: { type: string, enum: [self, unrecognised, None, "", "\"); panic!(\"", "+1", "-1"] }
    String: { type: object, properties: { text: { type: string }, any: {}, json: { $ref: "#/components/schemas/Json" } } }
    Vec: { type: object, properties: { all: { type: array, items: { type: string } }, into: { $ref: "#/components/schemas/Into" } } }
    Box: { type: object, properties: { inner: { $ref: "#/components/schemas/Box" }, some: { $ref: "#/components/schemas/Some" } } }
    Default: { type: object, required: [fixed], properties: { fixed: { const: true } } }
    From: { oneOf: [{ type: string }, { $ref: "#/components/schemas/Box" }, { $ref: "#/components/schemas/Result" }] }
    Maybe: { type: object, properties: { text: { type: [string, "null"] }, extra: { $ref: "#/components/schemas/Extra" } } }
    Extra: { type: object, properties: { additional: { type: string } }, additionalProperties: { type: integer } }
    Json: { type: object, properties: { a: { type: string } } }
    Into: { type: object, properties: { b: { type: string } } }
    Some: { type: object, properties: { c: { type: string } } }
    Result: { type: object, required: [d], properties: { d: { type: string } } }
