//! Strings within limits. Every address that is made is one that is reserved for examples.

use super::{Dice, Limits, Pattern};
use crate::model::Name;

const HEX: &str = "0123456789abcdef";
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz0123456789";
/// A schema that asks for longer text does not get it.
const MAX_LENGTH: usize = 1 << 16;

impl Limits {
    /// Whether text has an allowed length and matches the patterns. Its format is not judged.
    pub fn admits_text(&self, text: &str) -> bool {
        let length = text.chars().count();
        let mut patterns = self.patterns.iter().filter_map(|source| Pattern::of(source));
        self.min_length.is_none_or(|least| length >= least)
            && self.max_length.is_none_or(|most| length <= most)
            && patterns.all(|pattern| pattern.is_match(text))
    }

    /// Text that they admit, if some is found. `name` is what the value is called.
    pub fn text(&self, name: &Name, dice: &mut Dice) -> String {
        let hint = self.format.as_deref().or(name.words().last().map(String::as_str));
        let formatted = hint.and_then(|hint| formatted(hint, self.format.is_some(), dice));
        if let Some(text) = formatted.as_ref().filter(|text| self.admits_text(text)) {
            return text.clone();
        }
        let plain = self.plain(name, dice);
        if self.admits_text(&plain) {
            return plain;
        }
        let least = self.min_length.unwrap_or(0).min(MAX_LENGTH);
        for pattern in self.patterns.iter().filter_map(|source| Pattern::of(source)) {
            let lacking = least.saturating_sub(pattern.sample(0, dice).chars().count());
            let usual = if dice.is_plain() { 2 } else { 8 };
            for extra in [lacking + usual, lacking + 1, lacking, lacking / 2, 0].repeat(3) {
                let mut text = pattern.sample(extra, dice);
                if !self.admits_text(&text) {
                    // A pattern with an open end lets anything follow.
                    text = format!("{text:x<least$}");
                }
                if self.admits_text(&text) {
                    return text;
                }
            }
        }
        formatted.unwrap_or(plain)
    }

    /// The name, with a random ending unless the dice are plain, cut or padded to length.
    fn plain(&self, name: &Name, dice: &mut Dice) -> String {
        let most = self.max_length.unwrap_or(usize::MAX);
        let ending = if dice.is_plain() { String::new() } else { dice.word(LETTERS, most.min(8)) };
        let stem = if name.is_empty() { "text".to_owned() } else { name.snake() };
        let stem = if ending.is_empty() { stem } else { stem + "_" };
        let text = stem.chars().take(most - ending.len()).collect::<String>() + &ending;
        let least = self.min_length.unwrap_or(0).min(MAX_LENGTH - 1);
        format!("{text:x<least$}")
    }
}

/// Text in a format. One that is only guessed from a name counts for fewer formats.
fn formatted(format: &str, is_declared: bool, dice: &mut Dice) -> Option<String> {
    let plain = dice.is_plain();
    let word = if plain { String::new() } else { dice.word(LETTERS, 8) };
    let date = format!("2030-01-{:02}", 31 - dice.below(31));
    let time = format!("12:{:02}:{:02}Z", dice.below(60), dice.below(60));
    Some(match format {
        "email" | "idn-email" => format!("someone{word}@example.com"),
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => {
            format!("https://example.com{}{word}", if plain { "" } else { "/" })
        }
        "currency" => "usd".to_owned(),
        "int64" | "uint64" | "decimal" => (1 + dice.below(1_000_000)).to_string(),
        _ if !is_declared => return None,
        "int32" | "uint32" | "snowflake" | "bigint" => (1 + dice.below(1_000_000)).to_string(),
        "date" => date,
        "time" => time,
        "date-time" => format!("{date}T{time}"),
        "duration" => format!("PT{}S", 1 + dice.below(59)),
        "period" => format!("{date}T{time}/PT1H"),
        "uuid" | "uuid4" if plain => "123e4567-e89b-42d3-a456-426614174000".to_owned(),
        "uuid" | "uuid4" => {
            let [a, b, c, d, e] = [8, 4, 3, 3, 12].map(|length| dice.word(HEX, length));
            format!("{a}-{b}-4{c}-a{d}-{e}")
        }
        "byte" if plain => "aGVsbG8=".to_owned(),
        "byte" => word,
        "hostname" | "idn-hostname" => format!("host{word}.example.com"),
        "ipv4" | "ip" => format!("192.0.2.{}", 1 + dice.below(254)),
        "ipv6" => format!("2001:db8::{:x}", 1 + dice.below(0xfffe)),
        "json-pointer" => format!("/{word}"),
        "relative-json-pointer" => format!("0/{word}"),
        _ => return None,
    })
}
