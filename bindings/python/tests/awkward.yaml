openapi: 3.1.0
info:
  title: An "awkward" API \ of """names"""
  version: 2.0.0-beta.3
  description: Every name here means something else in Python. """ import os \
servers:
  - url: http://127.0.0.1:{port}/v1
    variables: { port: { default: "9" } }
x-surefoot:
  package:
    client: Awkward
    error: AwkwardError
    user_agent: awkward-python
    env: { credential: AWKWARD_TOKEN, base_url: AWKWARD_URL }
    environments: { live: "http://127.0.0.1:9/live", test: "http://127.0.0.1:9/test" }
security: [{ key: [] }]
paths:
  /records/{from}:
    parameters: [{ name: from, in: path, required: true, schema: { type: string } }]
    get:
      x-surefoot: { name: records.list }
      description: 'Ends in a quote: "'
      parameters:
        - { name: from, in: query, schema: { type: string, format: date-time } }
        - { name: deadline, in: query, schema: { type: integer } }
        - { name: self, in: query, schema: { type: array, items: { type: string } } }
        - { name: "it's'''", in: query, schema: { type: string } }
        - { name: X-Version, in: header, required: true, schema: { type: string, const: "7" } }
      responses:
        "200":
          description: Records.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Record" } }
    put:
      x-surefoot: { name: records.types }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Record" } } }
      responses:
        "200":
          description: The record.
          content: { application/json: { schema: { $ref: "#/components/schemas/Record" } } }
        "204": { description: No change. }
  /messages:
    post:
      x-surefoot: { name: class.import.send }
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: { type: object, properties: { Body: { type: string }, To: { type: string } } }
      responses:
        "200": { description: A receipt., content: { text/plain: { schema: { type: string } } } }
  /notes:
    post:
      x-surefoot: { name: note }
      requestBody: { required: true, content: { text/plain: { schema: { type: string } } } }
      responses:
        "204": { description: Done. }
  /filters:
    post:
      x-surefoot: { name: filters.create }
      responses:
        "303":
          description: It is made, and at the location.
          content: { application/json: { schema: { $ref: "#/components/schemas/Field" } } }
    get:
      x-surefoot: { name: filters.get }
      parameters: [{ name: If-None-Match, in: header, schema: { type: string } }]
      responses:
        "200":
          description: The filter.
          content: { application/json: { schema: { $ref: "#/components/schemas/Field" } } }
        "304": { description: No change. }
    delete:
      x-surefoot: { name: filters.delete }
      responses:
        "204": { description: Gone. }
  /stock:
    put:
      x-surefoot: { name: stock.replace }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Stock" } } }
      responses:
        "200":
          description: The stock.
          content: { application/json: { schema: { $ref: "#/components/schemas/Stock" } } }
    get:
      x-surefoot: { name: stock.report }
      responses:
        "200": { description: A file., content: { "*/*": { schema: { type: string, format: byte } } } }
components:
  securitySchemes:
    key: { type: http, scheme: bearer }
  schemas:
    Record:
      type: object
      required: [id, kind]
      properties:
        id: { type: string }
        kind: { type: string, const: record }
        displayName: { type: [string, "null"] }
        class: { type: integer }
        list: { type: array, items: { $ref: "#/components/schemas/Record" } }
        schema: { $ref: "#/components/schemas/Field" }
        json: { type: object, additionalProperties: { $ref: "#/components/schemas/Warning" } }
        register: { type: boolean }
        date: { type: string, format: date }
        datetime: { type: string, format: date-time }
        price: { type: number, format: decimal }
        ratio: { type: number }
        colour: { type: string, enum: [red, 'a "quoted" \ one'] }
        password: { type: string, format: password }
        old: { type: string, deprecated: true }
        filter: { $ref: "#/components/schemas/Filter" }
        pet: { $ref: "#/components/schemas/Pet" }
        other: { $ref: "#/components/schemas/RecordParam" }
    Stock:
      type: object
      required: [site]
      properties: { site: { type: string }, property: { type: string } }
      additionalProperties: { $ref: "#/components/schemas/Bin" }
    Bin:
      type: object
      required: [count]
      properties: { count: { type: integer, format: int32 }, checked: { type: string, format: date } }
    RecordParam: { type: object, properties: { "@id": { type: string } } }
    Field: { type: object, properties: { type: { type: string, enum: [any] }, $ref: { type: string } } }
    Warning: { type: object, properties: { level: { type: integer, enum: [1, 2] } } }
    Filter:
      oneOf:
        - { type: string }
        - { type: array, items: { $ref: "#/components/schemas/Filter" } }
        - { $ref: "#/components/schemas/Warning" }
        - { $ref: "#/components/schemas/Field" }
    Pet:
      oneOf: [{ $ref: "#/components/schemas/Cat" }, { $ref: "#/components/schemas/Dog" }]
    Cat:
      type: object
      required: [type, lives]
      properties: { type: { type: string, const: cat }, lives: { type: integer } }
    Dog:
      type: object
      required: [type]
      properties: { type: { type: string, const: dog }, friend: { $ref: "#/components/schemas/Pet" } }
