//! The module `types`.

use std::collections::{BTreeMap, HashSet};

use super::scope::Scope;
use super::storage::Storage;
use super::{enums, source, structs, syntax};
use crate::emit::layout::{Code, Doc};
use crate::emit::prose;
use crate::model::{Definition, Model, Shape, TypeId};
use crate::output::File;

/// With more types than this, those that begin with the same word share a file.
const ONE_FILE: usize = 100;

const INTRODUCTION: &str = "\
//! The values that the API takes and gives.
//!
//! Whatever a reply has that this SDK does not know is kept, in `extra` or `Unrecognised`, and is
//! written back unchanged. Every type works with serde.";

pub fn files(model: &Model, storage: &Storage<'_>) -> Vec<File> {
    let names = model.types.iter().map(|definition| syntax::type_name(&definition.name)).collect();
    let mut head = Code::default();
    head.lines(INTRODUCTION);
    if !model.webhooks.is_empty() {
        head.line("//!");
        head.docs("//!", &[Doc::Ours("# Webhooks"), Doc::Ours(&webhooks(model))]);
    }
    let all: Vec<_> = (0..model.types.len()).map(TypeId).collect();
    if all.len() <= ONE_FILE {
        return vec![source("types.rs", &group(model, storage, &names, head, &all))];
    }

    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for id in all {
        groups.entry(syntax::module(&model[id].name.words()[0], "types")).or_default().push(id);
    }
    head.gap();
    groups.keys().for_each(|module| head.line(format!("mod {module};")));
    head.gap();
    groups.keys().for_each(|module| head.line(format!("pub use self::{module}::*;")));
    let mut files = vec![source("types.rs", &head.finish())];
    for (module, ids) in groups {
        let code = group(model, storage, &names, Code::default(), &ids);
        files.push(source(&format!("types/{module}.rs"), &code));
    }
    files
}

fn webhooks(model: &Model) -> String {
    let lines = model.webhooks.iter().filter_map(|webhook| {
        let name = syntax::type_name(&model[webhook.payload.mentions()?].name);
        Some(format!("- {}: [`{name}`]", prose::word(&webhook.event)))
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// `ids` are in order.
fn group(
    model: &Model,
    storage: &Storage<'_>,
    names: &HashSet<String>,
    head: Code,
    ids: &[TypeId],
) -> String {
    let mut scope = Scope::new(model, names, true);
    let mut code = Code::default();
    for definition in ids.iter().map(|id| &model[*id]) {
        code.gap();
        match &definition.shape {
            Shape::Struct(object) => {
                structs::write(&mut code, &mut scope, storage, definition, object)
            }
            Shape::Enum(members) => enums::write_enum(&mut code, &mut scope, definition, members),
            Shape::Union(union) => enums::write_union(&mut code, &mut scope, definition, union),
        }
    }
    for id in std::mem::take(&mut scope.mentioned) {
        if ids.binary_search(&id).is_err() {
            scope.import_sibling(syntax::type_name(&model[id].name));
        }
    }
    scope.file(head, code)
}

/// Everything above a type's declaration.
pub fn preamble(code: &mut Code, definition: &Definition, derives: &str) {
    syntax::describe(code, &[Doc::of(&definition.description)], definition.deprecated);
    code.line(format!("#[derive({derives})]"));
    code.line("#[non_exhaustive]");
}
