//! What is secret: the same fields in descriptors as in debug output.

use surefoot_generator::Model;

use crate::support::{model, operation};

const SCHEMAS: &str = "
components:
  schemas:
    Password: { type: string, format: password }
    Login: { properties: { user: { type: string }, password: { $ref: '#/components/schemas/Password' } } }
    Group:
      properties:
        pin: { type: integer, format: password }
        owner: { $ref: '#/components/schemas/Login' }
        groups: { type: array, items: { $ref: '#/components/schemas/Group' } }
";

fn with_schemas(paths: &str) -> Model {
    let refer = |text: String, name: &str| {
        text.replace(&name.to_uppercase(), &format!("{{ $ref: '#/components/schemas/{name}' }}"))
    };
    model(&(["Password", "Login", "Group"].into_iter().fold(paths.to_owned(), refer) + SCHEMAS))
}

fn posting(media_type: &str, schema: &str, settings: &str) -> Model {
    with_schemas(&format!(
        "paths: {{ /a: {{ post: {{ x-surefoot: {{ name: a.b, {settings} }}, \
         requestBody: {{ content: {{ {media_type}: {{ schema: {schema} }} }} }} }} }} }}"
    ))
}

fn sensitive(model: &Model) -> Vec<&str> {
    operation(model, "a.b").descriptor.sensitive.iter().map(|pointer| pointer.as_str()).collect()
}

/// The fields that debug output hides, but for those of the shared schemas.
fn hidden(model: &Model) -> Vec<&str> {
    let own = model.types.iter().filter(|ty| !["Login", "Group"].contains(&&*ty.name.pascal()));
    let fields = own.filter_map(|ty| ty.shape.as_struct()).flat_map(|object| &object.fields);
    fields.filter(|field| field.secret).map(|field| field.wire.as_str()).collect()
}

#[test]
fn a_password_is_sensitive_wherever_a_body_holds_it() {
    for (field, pointers, is_hidden) in [
        ("{ type: string }", &[][..], false),
        ("PASSWORD", &["/x"], true),
        ("{ type: integer, format: password }", &["/x"], true),
        ("{ anyOf: [PASSWORD, { type: 'null' }] }", &["/x"], true),
        ("{ anyOf: [{ type: string }, PASSWORD] }", &["/x"], true),
        ("{ allOf: [PASSWORD, { minLength: 8 }] }", &["/x"], true),
        ("{ type: array, items: PASSWORD }", &["/x/**"], true),
        ("{ type: object, additionalProperties: PASSWORD }", &["/x/**"], true),
        ("LOGIN", &["/x/password"], false),
        ("{ type: array, items: LOGIN }", &["/x/*/password"], false),
        ("{ type: object, additionalProperties: LOGIN }", &["/x/*/password"], false),
        ("{ properties: { a: {} }, additionalProperties: LOGIN }", &["/x/*/password"], false),
        (
            "{ oneOf: [LOGIN, { type: array, items: LOGIN }] }",
            &["/x/*/password", "/x/password"],
            false,
        ),
        ("GROUP", &["/**/password", "/**/pin"], false),
    ] {
        let model = posting("application/json", &format!("{{ properties: {{ x: {field} }} }}"), "");
        assert_eq!(sensitive(&model), pointers, "{field}");
        assert_eq!(hidden(&model) == ["x"], is_hidden, "{field}");
    }
}

#[test]
fn a_password_is_sensitive_in_every_kind_of_body() {
    let upload = "{ properties: { file: { type: string, format: binary }, key: PASSWORD } }";
    for (media_type, schema, pointer) in [
        ("application/x-www-form-urlencoded", "LOGIN", "/password"),
        ("multipart/form-data", upload, "/key"),
        ("application/json", "{ type: array, items: LOGIN }", "/*/password"),
        ("application/json", "{ type: object, additionalProperties: PASSWORD }", "/**"),
        ("text/plain", "PASSWORD", "/**"),
    ] {
        assert_eq!(sensitive(&posting(media_type, schema, "")), [pointer], "{schema}");
    }
}

#[test]
fn what_is_declared_sensitive_is_hidden_too_and_listed_once() {
    let schema = "{ properties: { key: PASSWORD, note: { type: string }, cards: { type: array, \
                  items: { properties: { cvc: { type: string }, brand: { type: string } } } } } }";
    let model = posting("application/json", schema, "sensitive: [/key, /cards/*/cvc]");
    assert_eq!(sensitive(&model), ["/key", "/cards/*/cvc"]);
    let mut hidden = hidden(&model);
    hidden.sort();
    assert_eq!(hidden, ["cvc", "key"]);
}

#[test]
fn a_password_parameter_is_sensitive_also_when_it_follows_other_work() {
    let model = with_schemas(
        "
paths:
  /jobs:
    post:
      x-surefoot: { name: a.start, long_running: { poll: a.b } }
      responses: { 202: { content: { application/json: { schema: {} } } } }
  /jobs/{id}:
    get:
      x-surefoot: { name: a.b }
      parameters:
        - { name: id, in: path, schema: PASSWORD }
        - { name: page, in: query, schema: { type: string } }
        - { name: pin, in: query, schema: { type: integer, format: password } }
        - { name: login, in: query, style: deepObject, schema: LOGIN }
        - { name: X-Unlock, in: header, schema: PASSWORD }
      responses: { 200: { content: { application/json: { schema: {} } } } }",
    );
    let poll = &operation(&model, "a.b").descriptor;
    let plain: Vec<_> = poll.parameters.iter().filter(|p| !p.sensitive).map(|p| &p.name).collect();
    assert_eq!((poll.parameters.len(), plain), (5, vec![&"page".to_owned()]));
    let start = &operation(&model, "a.start").descriptor;
    assert_eq!(start.long_running.as_ref().unwrap().poll.operation, *poll);
    assert!(poll.is_sensitive() && !start.is_sensitive());
}
