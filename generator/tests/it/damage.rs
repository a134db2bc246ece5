//! Whatever is wrong with a document, the answer is a model or a diagnostic.

use surefoot_generator::model::{Shape, Type};
use surefoot_generator::{Inspection, Model};

use crate::support::{fixture_path, in_project, load_files};

/// Values to put in the wrong place.
const STRAYS: [&str; 12] = [
    "null",
    "true",
    "7",
    "''",
    "'é}{'",
    "[]",
    "{}",
    "[{}]",
    "{ $ref: '#' }",
    "{ $ref: '#/no' }",
    "{ type: array }",
    "{ oneOf: [{ type: 'null' }] }",
];

/// The text with the value of the key at `colon` replaced, if that value ends on its line.
fn replaced(text: &str, colon: usize, stray: &str) -> String {
    let rest = &text[colon + 2..];
    let mut depth = 0;
    let end = rest.find(|c| {
        depth += i32::from(matches!(c, '{' | '[')) - i32::from(matches!(c, '}' | ']'));
        depth < 0 || c == '\n' || (depth == 0 && c == ',')
    });
    format!("{}: {stray}{}", &text[..colon], &rest[end.unwrap_or(rest.len())..])
}

fn assert_sound(model: &Model) {
    for definition in &model.types {
        if let Shape::Union(union) = &definition.shape {
            assert!(union.variants.len() > 1);
            for variant in &union.variants {
                let is_union = matches!(variant.ty, Type::Named(id) if matches!(model[id].shape, Shape::Union(_)));
                assert!(
                    !is_union && !variant.ty.is_nullable() && variant.ty != Type::Json,
                    "{definition:?}"
                );
            }
        }
    }
    for operation in &model.operations {
        assert_eq!(operation.parameters.len(), operation.descriptor.parameters.len());
        assert_eq!(operation.parameters.len(), operation.sample.arguments.len());
    }
    assert!(Inspection::new(model).to_string().contains("Operations:"));
}

/// Damages every `step`th value, with `strays` values each. Returns how many loaded, and how many not.
fn damage(step: usize, strays: usize) -> (usize, usize) {
    let (mut loaded, mut refused) = (0, 0);
    let fixtures = ["types.yaml", "operations.yaml", "swagger.yaml"].map(fixture_path);
    for path in fixtures.into_iter().chain([in_project("examples/payments/openapi.yaml")]) {
        let text = std::fs::read_to_string(path).unwrap();
        for (at, (colon, _)) in text.match_indices(": ").enumerate().step_by(step) {
            for stray in STRAYS.iter().cycle().skip(at % STRAYS.len()).take(strays) {
                match load_files(replaced(&text, colon, stray), &[]) {
                    Ok(result) => {
                        assert_sound(&result.model);
                        loaded += 1;
                    }
                    Err(errors) => {
                        assert!(
                            errors
                                .0
                                .iter()
                                .all(|error| error.place.line > 0 && !error.remedy.is_empty()),
                            "{errors}"
                        );
                        refused += 1;
                    }
                }
            }
        }
    }
    (loaded, refused)
}

#[test]
fn a_stray_value_gives_a_sound_model_or_a_placed_error() {
    let (loaded, refused) = damage(13, 1);
    assert!(loaded > 50 && refused > 10, "{loaded} loaded, {refused} refused");
}

#[test]
#[ignore = "slow: loads hundreds of damaged documents"]
fn many_more_stray_values_give_a_sound_model_or_a_placed_error() {
    assert!(damage(2, 1).0 > 300);
}
