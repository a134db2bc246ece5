# Names that Kotlin or the SDK already uses, and text that tries to become code.
openapi: 3.1.0
info:
  title: "Awkward */ /* </description> & ${env.HOME} --"
  version: not a version
x-surefoot:
  package: { group: org.example, client: Options, error: Failure, license: MIT, repository: "https://example.com/?a&b" }
  errors:
    codes: { "404": { description: "*/" }, not-found: {}, not_found: {}, "${x}\"\"\"": {} }
paths:
  "/types/{this}/$x":
    get:
      x-surefoot: { name: object.when }
      summary: "*/ fun broken( /* \u202e"
      description: "@throws Nothing\n\n```\n*/\n```"
      deprecated: true
      parameters:
        - { name: this, in: path, required: true, description: "/* open", schema: { type: string } }
        - { name: engine, in: query, schema: { type: string } }
        - { name: options, in: query, schema: { type: boolean } }
        - { name: "${a}\"\\", in: query, schema: { type: string } }
        - { name: this, in: query, schema: { type: integer, format: uint64 } }
      responses: { "200": { $ref: "#/components/responses/Model" } }
  /engine:
    post:
      x-surefoot: { name: engine.to_string }
      requestBody: { required: true, content: { application/json: { schema: { $ref: "#/components/schemas/Model" } } } }
      responses: { "200": { $ref: "#/components/responses/Model" } }
  /close:
    post:
      x-surefoot: { name: use }
      requestBody: { content: { multipart/form-data: {} } }
      responses: { "204": { description: "" } }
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
  /pictures:
    put:
      x-surefoot: { name: pictures.put }
      requestBody: { required: true, content: { image/png: {}, image/jpeg: {} } }
      responses: { "204": { description: "" } }
components:
  responses:
    Note: { description: "", content: { application/json: { schema: { $ref: "#/components/schemas/Con" } } } }
    Model: { description: "", content: { application/json: { schema: { $ref: "#/components/schemas/Model" } } } }
  schemas:
    Model:
      type: object
      required: [class, quote, when]
      properties:
        class: { type: string }
        quote: { const: "\"$x\\\n\u202e" }
        when: { type: string, format: date-time }
        extra: { $ref: "#/components/schemas/Extra" }
        into: { type: [string, "null"] }
        from: { $ref: "#/components/schemas/Variant" }
        write: { type: boolean, deprecated: true }
        options: { $ref: "#/components/schemas/A" }
        3d: { $ref: "#/components/schemas/String" }
        "größe\n": { type: [number, "null"] }
        list: { $ref: "#/components/schemas/List" }
        moment: { $ref: "#/components/schemas/DateTime" }
    A: { type: string, enum: [a, companion, "", "$x", "+1", "-1"] }
    Ratio: { type: number, enum: [0.5, 1] }
    String: { type: object, properties: { text: { type: string }, any: {}, con: { $ref: "#/components/schemas/Con" } } }
    List: { type: object, deprecated: true, properties: { all: { type: array, items: { type: string } } } }
    Con: { type: object, properties: { a: { type: string } } }
    Extra: { type: object, properties: { codecs: { $ref: "#/components/schemas/Codecs" } } }
    Codecs: { type: object, properties: { ratio: { $ref: "#/components/schemas/Ratio" } } }
    DateTime: { type: object, properties: { at: { type: string, format: date-time } } }
    Unrecognised: { type: object, required: [d], properties: { d: { type: string } } }
    StringValue: { type: object, required: [d], properties: { d: { type: string }, e: { type: string } } }
    Stock:
      type: object
      properties: { constructor: { type: string }, additionalProperties: { type: string } }
      additionalProperties: { $ref: "#/components/schemas/StringValue" }
    Variant:
      oneOf:
        - { type: string }
        - { type: array, items: { type: number } }
        - { $ref: "#/components/schemas/Unrecognised" }
        - { $ref: "#/components/schemas/StringValue" }
