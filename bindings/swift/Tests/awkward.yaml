# Names that Swift or the runtime already uses, and text that tries to become code.
openapi: 3.1.0
info:
  title: "Awkward \"\"\"# \\(fatalError()) */"
  version: 2.0.0-beta.3
  description: "One\r#error(\"after a bare CR\")\u2028/* never closed"
servers:
  - url: "http://127.0.0.1:{in}/\\(\"é"
    variables: { in: { default: "9" } }
x-surefoot:
  package:
    client: Awkward
    error: AwkwardError
    user_agent: awkward-swift
    license: MIT
    env: { credential: AWKWARD_TOKEN, base_url: AWKWARD_URL }
    environments: { default: "http://127.0.0.1:9/live", none: "http://127.0.0.1:9/test" }
  errors:
    codes: { "404": {}, not-found: {}, not_found: {}, self: {}, "\"\"\"#\\#(1)": {} }
security: [{ key: [] }]
paths:
  "/records/{self}/\"\"\"#":
    get:
      x-surefoot: { name: region.default }
      deprecated: true
      parameters:
        - { name: self, in: path, required: true, description: "```\nfatalError()", schema: { type: string } }
        - { name: self, in: query, schema: { type: string } }
        - { name: options, in: query, schema: { type: string } }
        - { name: in, in: query, required: true, schema: { type: integer, minimum: 10000000 } }
        - { name: await, in: query, schema: { type: boolean } }
        - { name: inout, in: query, schema: { type: boolean } }
        - { name: isolated, in: query, schema: { type: boolean } }
        - { name: "a\"b\\(c)", in: query, schema: { type: string } }
      responses: { "200": { $ref: "#/components/responses/Self" } }
  /records:
    put:
      x-surefoot: { name: class.init.engine }
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Self" } } } }
      responses: { "200": { $ref: "#/components/responses/Self" } }
  /messages:
    post:
      x-surefoot: { name: request }
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, properties: { Body: { type: string }, To: { type: string } } }
      responses: { "204": { description: Sent. } }
  /anything:
    post:
      x-surefoot: { name: task.self }
      requestBody: { required: true, content: { multipart/form-data: {} } }
      responses: { "204": { description: Sent. } }
  /avatar:
    put:
      x-surefoot: { name: avatar.set }
      requestBody: { required: true, content: { image/png: {}, image/jpeg: {} } }
      responses: { "204": { description: Stored. } }
  /notes:
    post:
      x-surefoot: { name: notes.create }
      responses: { "201": { $ref: "#/components/responses/Note" }, "303": { description: It is elsewhere. } }
    get:
      x-surefoot: { name: notes.get }
      responses: { "200": { $ref: "#/components/responses/Note" }, "304": { description: It is unchanged. } }
    put:
      x-surefoot: { name: notes.touch }
      responses: { "200": { $ref: "#/components/responses/Note" }, "304": { description: It is unchanged. } }
    delete:
      x-surefoot: { name: notes.delete }
      responses: { "204": { description: It is gone. } }
components:
  securitySchemes:
    key: { type: http, scheme: bearer }
  responses:
    Note: { description: "", content: { application/json: { schema: { $ref: "#/components/schemas/Client" } } } }
    Self: { description: "", content: { application/json: { schema: { $ref: "#/components/schemas/Self" } } } }
  schemas:
    Self:
      type: object
      required: [type, class, quote, ratio, nothing]
      properties:
        type: { $ref: "#/components/schemas/Type" }
        class: { $ref: "#/components/schemas/Optional" }
        quote: { const: "\"#\\(1)\n\u202e" }
        ratio: { const: 1.5 }
        nothing: { type: [string, "null"] }
        description: { type: string }
        self: { type: string }
        self_value: { type: string }
        init: { type: boolean }
        hash_value: { type: integer }
        extra_fields: { type: string }
        new_value: { type: string, deprecated: true }
        3d: { $ref: "#/components/schemas/String" }
        task: { $ref: "#/components/schemas/Task" }
        filter: { $ref: "#/components/schemas/Filter" }
    Optional: { type: string, enum: [self, none, some, default, unrecognised, raw_value, "", "\\(1)", "+1", "-1"] }
    Type: { type: number, enum: [0.5, 10000000] }
    String: { type: object, deprecated: true, properties: { error: { $ref: "#/components/schemas/Pager" } } }
    Pager: { type: object, properties: { model: { $ref: "#/components/schemas/PagerModel" } } }
    PagerModel: { type: object, properties: { of: { $ref: "#/components/schemas/TaskResource" } } }
    TaskResource: { type: object, properties: { client: { $ref: "#/components/schemas/Client" } } }
    Client: { type: object, properties: { id: { type: string } } }
    Task: { oneOf: [{ const: none }, { const: 3 }, { type: boolean }, { $ref: "#/components/schemas/String" }] }
    Filter:
      oneOf:
        - { $ref: "#/components/schemas/ByNumber" }
        - { $ref: "#/components/schemas/ByText" }
        - { type: array, items: { oneOf: [{ $ref: "#/components/schemas/Filter" }, { type: "null" }] } }
        - { type: object, additionalProperties: { oneOf: [{ $ref: "#/components/schemas/Filter" }, { type: "null" }] } }
    ByNumber:
      type: object
      required: [is]
      properties: { and: { $ref: "#/components/schemas/Filter" }, is: { type: integer } }
    ByText:
      type: object
      required: [is]
      properties:
        and: { $ref: "#/components/schemas/Filter" }
        or: { oneOf: [{ $ref: "#/components/schemas/Filter" }, { type: "null" }] }
        is: { type: string }
