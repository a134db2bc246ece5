//! What a call gives for each reply that its document declares.

use surefoot_contract::EmptyReply;
use surefoot_generator::Model;
use surefoot_generator::model::Shape;

use crate::support::{definition, model, operation, signature};

const TEXT: &str = "{ content: { application/json: { schema: { type: string } } } }";

#[test]
fn a_declared_redirect_or_304_is_a_result_where_it_cannot_mean_anything_else() {
    for (method, settings, responses, results, reply) in [
        ("post", "", "303: TEXT", &[303][..], "empty"),
        ("post", "", "302: {}, 400: TEXT", &[302], "empty"),
        ("post", "", "204: {}, 304: {}", &[304], "empty"),
        ("post", "", "201: TEXT, 302: {}, 303: {}", &[303], "string?"),
        ("put", "", "200: TEXT, 304: {}", &[304], "string?"),
        ("post", "", "2XX: TEXT, 302: {}", &[], "string"),
        ("post", "", "200: TEXT, 301: {}, 307: {}, 3XX: {}", &[], "string"),
        ("post", "kind: query", "200: TEXT, 303: {}", &[], "string"),
        ("get", "", "200: TEXT, 303: {}, 304: {}", &[304], "string"),
        ("get", "", "302: {}", &[], "download"),
        ("delete", "", "204: {}, 404: TEXT", &[], "empty"),
        ("delete", "", "200: TEXT, 204: {}", &[], "string?"),
    ] {
        let model = model(&format!(
            "paths: {{ /a: {{ {method}: {{ x-surefoot: {{ name: a.b, {settings} }}, \
             responses: {{ {} }} }} }} }}",
            responses.replace("TEXT", TEXT)
        ));
        let descriptor = &operation(&model, "a.b").descriptor;
        assert_eq!(
            (&descriptor.results[..], descriptor.returns_nothing, signature(&model, "a.b")),
            (results, reply == "empty", format!("() -> {reply}")),
            "{method} {responses}"
        );
    }
}

/// A document whose one operation, `a.b`, is a GET with these members.
fn reading(members: &str) -> Model {
    let members = members.replace("#/", "#/components/schemas/");
    model(&format!(
        "paths: {{ /a: {{ get: {{ x-surefoot: {{ name: a.b }}, {members} }} }} }}
components:
  schemas:
    Chunk: {{ required: [text], properties: {{ text: {{ type: string }} }} }}
    Note: {{ properties: {{ note: {{ type: string }} }} }}
    Job: {{ required: [id], properties: {{ id: {{ type: string }} }} }}"
    ))
}

fn content(media_type: &str, schema: &str) -> String {
    format!("{{ content: {{ '{media_type}': {{ schema: {schema} }} }} }}")
}

fn answering(media_type: &str, schema: &str) -> Model {
    reading(&format!("responses: {{ 200: {} }}", content(media_type, schema)))
}

#[test]
fn a_success_with_no_schema_gives_whatever_comes() {
    for (responses, reply) in
        [("200: {}", "json?"), ("default: {}", "json?"), ("404: {}", "json?"), ("204: {}", "empty")]
    {
        let model = reading(&format!("responses: {{ {responses} }}"));
        assert_eq!(signature(&model, "a.b"), format!("() -> {reply}"), "{responses}");
    }
}

#[test]
fn a_conditional_read_may_give_no_value() {
    let model = reading(&format!(
        "parameters: [{{ name: if-modified-since, in: header, schema: {{ type: string }} }}], \
         responses: {{ 200: {TEXT}, 304: {{}} }}"
    ));
    assert_eq!(signature(&model, "a.b"), "(if_modified_since: string) -> string?");
}

#[test]
fn an_empty_body_is_read_as_the_type_allows() {
    for (schema, empty) in [
        ("{ $ref: '#/Note' }", EmptyReply::Object),
        ("{ additionalProperties: { type: string } }", EmptyReply::Object),
        ("{ oneOf: [{ $ref: '#/Chunk' }, { type: 'null' }] }", EmptyReply::Null),
        ("{}", EmptyReply::Null),
        ("{ $ref: '#/Chunk' }", EmptyReply::Refused),
        ("{ items: { type: string } }", EmptyReply::Refused),
    ] {
        let model = answering("application/json", schema);
        assert_eq!(operation(&model, "a.b").descriptor.empty_reply, empty, "{schema}");
    }
}

#[test]
fn each_variant_of_a_result_knows_its_statuses() {
    let json = |schema| content("application/json", schema);
    let (either, job) =
        (json("{ oneOf: [{ $ref: '#/Chunk' }, { $ref: '#/Note' }] }"), json("{ $ref: '#/Job' }"));
    let model = reading(&format!("responses: {{ 200: {either}, 201: {job}, 202: {job} }}"));
    let result = model.types.iter().find(|definition| definition.name.pascal() == "ABResult");
    let Shape::Union(union) = &result.unwrap().shape else { panic!("the result is no union") };
    let statuses = union.variants.iter().map(|v| format!("{} {:?}", v.name, v.statuses));
    assert_eq!(Vec::from_iter(statuses), ["chunk [200]", "note [200]", "job [201, 202]"]);
}

#[test]
fn a_success_that_may_be_any_json_keeps_the_result_untyped_wherever_it_stands() {
    let job = content("application/json", "{ $ref: '#/Job' }");
    let any = "{ content: { application/json: {} } }";
    let model = reading(&format!("responses: {{ 200: {job}, 201: {any}, 202: {job} }}"));
    assert_eq!(signature(&model, "a.b"), "() -> json");
}

#[test]
fn a_schema_that_describes_an_events_frame_gives_the_type_of_its_data() {
    let data = "data: { $ref: '#/Chunk' }";
    for (schema, event) in [
        (format!("{{ properties: {{ event: {{ type: string }}, {data} }} }}"), "Chunk"),
        (format!("{{ required: [data], properties: {{ {data} }} }}"), "Chunk"),
        (format!("{{ allOf: [{{ properties: {{ id: {{}}, retry: {{}}, {data} }} }}] }}"), "Chunk"),
        (format!("{{ items: {{ oneOf: [{{ properties: {{ {data} }} }}] }} }}"), "Chunk"),
        (format!("{{ properties: {{ type: {{ type: string }}, {data} }} }}"), "ABEvent"),
    ] {
        let model = answering("text/event-stream", &schema);
        assert_eq!(signature(&model, "a.b"), format!("() -> stream of {event}"), "{schema}");
    }
}

#[test]
fn bytes_of_any_media_type_are_a_download() {
    let model = answering("*/*", "{ type: string, format: byte }");
    assert_eq!(signature(&model, "a.b"), "() -> download");
}

#[test]
fn a_number_that_may_also_be_given_as_its_digits_is_a_number() {
    let digits = r"pattern: '^-?(?:0|[1-9]\d*)$'";
    let schema = format!(
        "{{ properties: {{
            count: {{ type: [integer, string], format: int32, {digits} }},
            ticks: {{ type: ['null', number, string], {digits} }},
            port: {{ type: [integer, string], pattern: '^[a-z]+$' }} }} }}"
    );
    assert_eq!(
        definition(&answering("application/json", &schema), "ABResponse"),
        "count?: i32, ticks?: number|null, port?: ABResponsePort"
    );
}
