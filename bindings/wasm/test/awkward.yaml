# Names and text that mean something to TypeScript.
openapi: 3.1.0
info: { title: "Awkward */ `${API}`", version: 1.0.0 }
paths:
  /records/{class}/{options}:
    post:
      description: "Ends a comment: */ throw 1; /* @ts-expect-error"
      x-surefoot: { name: then.constructor }
      parameters:
        - { name: class, in: path, required: true, schema: { type: string } }
        - { name: options, in: path, required: true, schema: { type: integer } }
        - { name: class, in: query, required: true, schema: { type: string } }
        - { name: "a`${b}\\", in: query, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Record" }
      responses:
        "200":
          description: A promise.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Promise" }
  /{version}/region:
    get:
      parameters: [{ name: version, in: path, required: true, schema: { const: v1 } }]
      x-surefoot: { name: region }
      responses:
        "204": { description: Nothing. }
components:
  schemas:
    Record:
      type: object
      required: [__proto__, "2 words"]
      properties:
        __proto__: { type: string }
        "2 words": { type: array, items: { type: [integer, "null"] } }
        rate: { type: number, format: decimal }
        big: { type: integer, enum: [9007199254740993] }
      additionalProperties: { type: boolean }
    Promise:
      oneOf: [{ $ref: "#/components/schemas/Page" }, { $ref: "#/components/schemas/Intent" }]
      discriminator: { propertyName: kind }
    Page:
      {
        type: object,
        required: [kind],
        properties: { kind: { type: string }, n: { type: number } },
      }
    Intent: { type: object, required: [kind], properties: { kind: { type: string } } }
