# Every kind of type, and every way in which an operation takes arguments or answers.
openapi: 3.2.0
info: { title: Shapes, version: 2.1.0 }
servers:
  - url: http://127.0.0.1:{port}/{stage}
    variables:
      port: { default: "9" }
      stage: { default: live, enum: [live, test] }
x-surefoot:
  package:
    error: ShapesError
    user_agent: shapes-rust
    license: MIT
    env: { credential: SHAPES_KEY, base_url: SHAPES_URL }
    environments: { local: "http://127.0.0.1:9/local" }
security: [{ key: [] }]
paths:
  /pets/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
    get:
      x-surefoot: { name: pets.get }
      parameters:
        - { name: X-Beta, in: header, required: true, schema: { const: pets=v2 } }
        - { name: fields, in: query, explode: false, schema: { type: array, items: { type: string } } }
        - { name: sizes, in: query, schema: { type: array, items: { $ref: "#/components/schemas/Size" } } }
        - { name: since, in: query, schema: { type: string, format: date-time } }
        - { name: weight, in: query, schema: { type: number } }
        - { name: tags, in: query, style: deepObject, schema: { type: object, additionalProperties: { type: string } } }
        - { name: limit, in: query, schema: { $ref: "#/components/schemas/Limit" } }
        - { name: session, in: cookie, deprecated: true, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Pet" }
        "404": { description: Missing., content: { application/json: { schema: { $ref: "#/components/schemas/Missing" } } } }
    patch:
      x-surefoot: { name: pets.update }
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Update" } } }
      responses:
        "200": { $ref: "#/components/responses/Pet" }
        "204": { description: Nothing changed. }
  /pets:
    post:
      x-surefoot: { name: pets.create }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Pet" } } }
      responses: { "201": { $ref: "#/components/responses/Pet" } }
  /pets/photos:
    post:
      x-surefoot: { name: pets.photos.add }
      requestBody:
        required: true
        content: { multipart/form-data: { schema: { $ref: "#/components/schemas/Photos" } } }
      responses: { "204": { description: Added. } }
  /login:
    post:
      x-surefoot: { name: login }
      parameters: [{ name: remember, in: query, schema: { type: boolean } }]
      requestBody:
        required: true
        content: { application/x-www-form-urlencoded: { schema: { $ref: "#/components/schemas/Login" } } }
      responses: { "200": { description: A greeting., content: { text/plain: { schema: { type: string } } } } }
  /notes:
    put:
      x-surefoot: { name: notes.set }
      requestBody: { required: true, content: { text/plain: { schema: { type: string } } } }
      responses: { "200": { description: Anything., content: { application/json: {} } } }
  /stories:
    post:
      x-surefoot: { name: stories.tell, stream: { when: { body: /stream }, end: "[DONE]" } }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Prompt" } } }
      responses:
        "200":
          description: The story.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Story" } }
            text/event-stream: { schema: { $ref: "#/components/schemas/Story" } }
  /everything:
    put:
      x-surefoot: { name: everything.set }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Everything" } } }
      responses:
        "200": { description: The same., content: { application/json: { schema: { $ref: "#/components/schemas/Everything" } } } }
  /litters:
    get:
      x-surefoot:
        name: litters.list
        paging: { style: cursor, items: /data, request: { query: cursor }, next: /next }
      parameters: [{ name: cursor, in: query, schema: { type: string } }]
      responses:
        "200":
          description: Items that may be null.
          content:
            application/json:
              schema:
                type: object
                properties: { data: { type: array, items: { type: [string, "null"] } }, next: { type: string } }
    post:
      x-surefoot: { name: litters.add }
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [pets], properties: { pets: { $ref: "#/components/schemas/Litters" } } }
      responses: { "204": { description: Added. } }
  /litters/births:
    get:
      x-surefoot: { name: litters.watch }
      responses:
        "200": { description: Events that may be null., content: { application/jsonl: { itemSchema: { type: [integer, "null"] } } } }
  /health:
    get:
      x-surefoot: { name: health }
      responses: { "200": { description: Undescribed. } }
  /shops/{shop}/groomings:
    parameters:
      - { name: shop, in: path, required: true, schema: { type: string } }
      - { name: X-Beta, in: header, required: true, schema: { const: grooming=v1 } }
      - { name: X-Groomer, in: header, required: true, schema: { type: string } }
    post:
      x-surefoot: { name: groomings.start, kind: long-running, long_running: { poll: groomings.get } }
      parameters: [{ name: style, in: query, required: true, schema: { type: string } }]
      responses: { "202": { $ref: "#/components/responses/Grooming" } }
  /shops/{shop}/groomings/{id}:
    get:
      x-surefoot: { name: groomings.get }
      parameters:
        - { name: shop, in: path, required: true, schema: { type: string } }
        - { name: id, in: path, required: true, schema: { type: string } }
        - { name: X-Beta, in: header, schema: { type: string } }
        - { name: X-Groomer, in: header, schema: { type: string } }
      responses: { "200": { $ref: "#/components/responses/Grooming" } }
components:
  securitySchemes:
    key: { type: apiKey, in: header, name: X-Key }
  responses:
    Pet: { description: A pet., content: { application/json: { schema: { $ref: "#/components/schemas/Pet" } } } }
    Grooming:
      description: A grooming.
      content:
        application/json:
          schema: { type: object, properties: { id: { type: string }, settled: { type: boolean } } }
  schemas:
    Litters:
      anyOf:
        - { type: array, items: { $ref: "#/components/schemas/Pet" } }
        - { type: array, items: { type: array, items: { $ref: "#/components/schemas/Pet" } } }
    Pet:
      oneOf: [{ $ref: "#/components/schemas/Cat" }, { $ref: "#/components/schemas/Dog" }]
      discriminator: { propertyName: kind }
    Animal:
      type: object
      required: [id, name]
      properties:
        id: { type: integer, readOnly: true }
        name: { type: string }
        size: { $ref: "#/components/schemas/Size" }
        friend: { $ref: "#/components/schemas/Pet" }
    Cat:
      allOf:
        - $ref: "#/components/schemas/Animal"
        - { required: [kind], properties: { kind: { const: cat }, lives: { type: integer, format: int32 } } }
    Dog:
      allOf:
        - $ref: "#/components/schemas/Animal"
        - { required: [kind], properties: { kind: { const: dog }, mother: { $ref: "#/components/schemas/Dog" } } }
    Size: { type: string, enum: [small, large] }
    Level: { type: integer, enum: [-1, 0, 1] }
    Limit: { anyOf: [{ type: integer }, { const: unlimited }] }
    Missing: { type: object, required: [looked_in], properties: { looked_in: { type: string } } }
    Update:
      type: object
      properties:
        name: { type: [string, "null"] }
        size: { $ref: "#/components/schemas/Size" }
    Login:
      type: object
      required: [user, password]
      properties:
        user: { type: string }
        password: { type: string, format: password }
    Photos:
      type: object
      required: [files]
      properties:
        files: { type: array, items: { type: string, format: binary } }
        caption: { type: string }
    Prompt: { type: object, required: [about], properties: { about: { type: string }, stream: { type: boolean } } }
    Story: { type: object, required: [text], properties: { text: { type: string } } }
    Endless: { type: object, required: [next], properties: { next: { $ref: "#/components/schemas/Endless" } } }
    Tree: { anyOf: [{ type: string }, { type: array, items: { $ref: "#/components/schemas/Tree" } }] }
    Counts:
      type: object
      properties: { total: { type: integer } }
      additionalProperties: { type: integer }
    Everything:
      type: object
      required: [day, moment, bytes, big, exact, ratio, level, limit, tree, counts, any, labels, grid, maybe, version]
      properties:
        day: { type: string, format: date }
        moment: { type: string, format: date-time }
        bytes: { type: string, format: byte }
        big: { type: integer, maximum: 1000000000000000000000000 }
        exact: { type: number, format: decimal }
        ratio: { type: number }
        level: { $ref: "#/components/schemas/Level" }
        limit: { $ref: "#/components/schemas/Limit" }
        tree: { $ref: "#/components/schemas/Tree" }
        counts: { $ref: "#/components/schemas/Counts" }
        any: {}
        labels: { type: object, additionalProperties: { type: string } }
        grid: { type: array, items: { type: array, items: { type: [integer, "null"] } } }
        maybe: { type: [string, "null"] }
        version: { const: 2 }
        endless: { $ref: "#/components/schemas/Endless" }
      example:
        day: "2030-01-31"
        moment: "2030-01-31T09:30:00.50+01:00"
        bytes: AQI=
        big: 123456789012345678901234
        exact: 0.10000000000000000000001
        ratio: 0.5
        level: -1
        limit: unlimited
        tree: [a, [b, []]]
        counts: { total: 3, red: 1 }
        any: { a: [null] }
        labels: { a: b }
        grid: [[1, null]]
        maybe: null
        version: 2
