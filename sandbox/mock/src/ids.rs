//! Makes ids that look like the document's own.

use serde_json::Value;
use surefoot_schema::{Kind, Recipe, SchemaId, Spec};

use crate::values::{Replies, seed_for, text};

/// How many letters and digits at the end of an example are changed.
const VARIED: usize = 12;

/// Ids that fit an object's schema and its path's, the best first. `serial` is for numbered ones.
pub fn candidates<'a>(
    spec: &'a Spec,
    schemas: &'a [SchemaId],
    example: Option<&Value>,
    noun: &str,
    (seed, serial): (u64, u64),
) -> impl Iterator<Item = Value> + 'a {
    let is_number = |schema: &SchemaId| spec.kinds(*schema).contains(&Kind::Integer);
    let example = example.map(text).unwrap_or_default();
    let prefix: String = noun.split(' ').next_back().unwrap_or_default().chars().take(12).collect();
    let mut usual = vec![format!("{prefix}_{seed:016x}"), (seed >> 2 | 1 << 60).to_string()];
    // A long example with digits shows the form of a real id. A word such as `string` does not.
    let is_real = example.len() >= VARIED && example.contains(|it: char| it.is_ascii_digit());
    usual.insert(if is_real { 0 } else { 1 }, vary(&example, seed));
    if schemas.iter().any(is_number) {
        usual = vec![
            serial.to_string(),
            (example.parse().unwrap_or(0u64) % (1 << 52) + serial).to_string(),
        ];
    }
    let made = (0..4).flat_map(move |round| {
        let recipe =
            Recipe { examples: false, ..Recipe::reply(seed_for(seed, &round.to_string())) };
        schemas.iter().map(move |schema| text(&spec.make(*schema, recipe).value))
    });
    let fits = move |id: &Value, schema: &SchemaId| spec.allows(*schema, &spec.adapt(*schema, id));
    let ids = usual.into_iter().chain(made).filter(|id| !id.is_empty()).map(Value::from);
    ids.filter(move |id| schemas.iter().all(|schema| fits(id, schema)))
}

/// Changes the end of an id. Each character keeps its class, so that a pattern or format still fits.
fn vary(example: &str, seed: u64) -> String {
    let mut characters: Vec<_> = example.chars().collect();
    let kept = example.chars().position(|it| it == '_').map_or(0, |at| at + 1);
    let changed = characters[kept..].iter_mut().rev().filter(|it| it.is_ascii_alphanumeric());
    for (at, character) in changed.take(VARIED).enumerate() {
        let (first, count) = match character {
            '0'..='9' => (b'0', 10),
            'a'..='f' => (b'a', 6),
            'A'..='F' => (b'A', 6),
            'g'..='z' => (b'g', 20),
            _ => (b'G', 20),
        };
        *character = char::from(first + (seed_for(seed, &at.to_string()) % count) as u8);
    }
    characters.into_iter().collect()
}
