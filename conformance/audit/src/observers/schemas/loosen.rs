//! The overlay action that lets a named schema take what a server sent.
//!
//! Only the three common departures have one: a member that is missing, a null, and a value that an
//! enum lacks. Any other needs a person to say what the schema should be.

use serde_json::{Value, json};
use surefoot::contract::Pointer;
use surefoot_schema::{Kind, SchemaId, Spec};

use crate::mend::Mend;

/// `$ref` and `allOf` can lead round in circles.
const MAX_PARTS: usize = 64;

/// A schema, with its JSONPath if it stands in a named one.
type Place = (SchemaId, Option<String>);

pub fn mend(spec: &Spec, schema: SchemaId, body: &Value, pointer: &str) -> Option<Mend> {
    let steps: Vec<_> = Pointer::try_from(pointer.to_owned()).ok()?.segments().collect();
    let (last, above) = steps.split_last()?;
    let parent = above.iter().try_fold((schema, None), |place, step| child(spec, place, step))?;
    let Some(value) = body.pointer(pointer) else {
        let (_, path) =
            parts(spec, parent).into_iter().find(|(id, _)| spec[*id].required.contains(last))?;
        return Some(Mend::remove(&format!("{}.required[?@ == {}]", path?, literal(last))));
    };
    let place = child(spec, parent, last)?;
    if value.is_null() {
        return nullable(spec, place);
    }
    let (id, path) = parts(spec, place).into_iter().find(|(id, _)| spec[*id].values.len() > 1)?;
    let is_new =
        value.is_string() && spec[id].values[0].is_string() && !spec[id].values.contains(value);
    Some(Mend::update(&path?, &json!({ "enum": [value] }))).filter(|_| is_new)
}

fn nullable(spec: &Spec, (id, path): Place) -> Option<Mend> {
    let ([kind], []) = (&spec[id].types[..], &spec[id].values[..]) else { return None };
    let name = match kind {
        Kind::Null => return None,
        other => format!("{other:?}").to_lowercase(),
    };
    let update = match spec.root["openapi"].as_str() {
        None => json!({ "x-nullable": true }),
        Some(version) if version.starts_with("3.0") => json!({ "nullable": true }),
        Some(_) => json!({ "type": [name, "null"] }),
    };
    Some(Mend::update(&path?, &update))
}

fn child(spec: &Spec, place: Place, step: &str) -> Option<Place> {
    parts(spec, place).into_iter().find_map(|(id, path)| {
        let member = spec[id]
            .property(step)
            .map(|member| (member, format!(".properties[{}]", literal(step))));
        let item = || {
            step.parse::<usize>().ok().and(spec[id].items).map(|item| (item, ".items".to_owned()))
        };
        let (child, suffix) = member.or_else(item)?;
        Some((child, path.map(|path| path + &suffix)))
    })
}

/// A schema, and all that it includes by `$ref` and `allOf`.
fn parts(spec: &Spec, place: Place) -> Vec<Place> {
    let home =
        if spec.root.get("swagger").is_some() { "$.definitions" } else { "$.components.schemas" };
    let (mut parts, mut open) = (Vec::new(), vec![place]);
    while let Some((id, path)) = open.pop().filter(|_| parts.len() < MAX_PARTS) {
        let path = spec[id].name.as_ref().map(|name| format!("{home}[{}]", literal(name))).or(path);
        let all = spec[id].all_of.iter().enumerate();
        open.extend(
            all.map(|(at, part)| (*part, path.as_ref().map(|path| format!("{path}.allOf[{at}]")))),
        );
        open.extend(spec[id].reference.map(|target| (target, None)));
        parts.push((id, path));
    }
    parts
}

/// A string in JSONPath.
fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'"))
}
