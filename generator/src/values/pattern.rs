//! JSON Schema's regular expressions: matching them, and making text that matches.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::Dice;

/// The characters that read best, in order.
const PREFERRED: [&str; 3] =
    ["abcdefghijklmnopqrstuvwxyz123456789", "ABCDEFGHIJKLMNOPQRSTUVWXYZ0", "_-.:+/ "];

/// A `pattern` that could be compiled. Its look-arounds are left out, so it may match more than the
/// document's does, and never less.
#[derive(Debug)]
pub struct Pattern {
    regex: Regex,
    syntax: Hir,
}

/// Documents repeat a few patterns thousands of times.
static COMPILED: LazyLock<Mutex<HashMap<String, Option<Arc<Pattern>>>>> =
    LazyLock::new(Mutex::default);

impl Pattern {
    /// `None` if it is malformed, enormous, or refers back to a group.
    pub fn of(source: &str) -> Option<Arc<Self>> {
        let compile = || {
            let source = translate(source);
            let syntax = regex_syntax::parse(&source).ok()?;
            Some(Arc::new(Self { regex: Regex::new(&source).ok()?, syntax }))
        };
        let mut compiled = COMPILED.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.entry(source.to_owned()).or_insert_with(compile).clone()
    }

    /// The pattern in the syntax of the `regex` crate.
    pub fn as_str(&self) -> &str {
        self.regex.as_str()
    }

    /// Whether it matches anywhere in the text.
    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// Text that should match, with up to `extra` more repetitions than it needs.
    pub(super) fn sample(&self, mut extra: usize, dice: &mut Dice) -> String {
        let mut text = String::new();
        write(&self.syntax, &mut extra, dice, &mut text);
        text
    }
}

fn write(syntax: &Hir, extra: &mut usize, dice: &mut Dice, text: &mut String) {
    match syntax.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let has =
                |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            let groups = PREFERRED.map(|group| group.chars().filter(has).collect::<Vec<_>>());
            let group = groups.iter().find(|group| !group.is_empty());
            let preferred = group.map(|group| group[dice.below(group.len())]);
            text.extend(preferred.or(class.iter().next().map(|range| range.start())));
        }
        HirKind::Repetition(repetition) => {
            let room = repetition.max.map_or(usize::MAX, |max| (max - repetition.min) as usize);
            // Repeating a group adds much at a time, so it is left to the characters within.
            let is_short = repetition.sub.properties().maximum_len().is_some_and(|len| len <= 4);
            let more = (*extra).min(if is_short { room } else { room.min(1) });
            *extra -= more;
            (0..repetition.min as usize + more)
                .for_each(|_| write(&repetition.sub, extra, dice, text));
        }
        HirKind::Capture(capture) => write(&capture.sub, extra, dice, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, extra, dice, text)),
        HirKind::Alternation(all) => write(&all[dice.below(all.len())], extra, dice, text),
    }
}

/// From ECMAScript's syntax, in which `\d` and `\w` are ASCII and stray brackets are literal.
fn translate(source: &str) -> String {
    let (mut translated, mut rest, mut in_class) = (String::new(), source, false);
    // For each open group, where it began if it is a look-around.
    let mut groups: Vec<Option<usize>> = Vec::new();
    while let Some(first) = rest.chars().next() {
        let second = rest.chars().nth(1).filter(|_| first == '\\');
        let (token, after) = rest.split_at(first.len_utf8() + second.map_or(0, char::len_utf8));
        rest = after;
        let is_property = translated.ends_with(r"\p") || translated.ends_with(r"\P");
        let is_count = after.starts_with(|c: char| c.is_ascii_digit());
        translated.push_str(match (token, in_class) {
            (r"\d", true) => "0-9",
            (r"\w", true) => "0-9A-Za-z_",
            (r"\d", false) => "[0-9]",
            (r"\w", false) => "[0-9A-Za-z_]",
            (r"\D", _) => "[^0-9]",
            (r"\W", _) => "[^0-9A-Za-z_]",
            (r"\<", _) => "<",
            (r"\>", _) => ">",
            ("[", true) => r"\[",
            ("&", true) => r"\&",
            ("~", true) => r"\~",
            ("{", false) if !is_count && !is_property => r"\{",
            _ => token,
        });
        match (token, in_class) {
            ("[", _) => in_class = true,
            ("]", _) => in_class = false,
            // After a class such as `\w`, a hyphen cannot begin a range.
            (r"\d" | r"\w", true) if rest.starts_with('-') => translated.push('\\'),
            ("(", false) => {
                let looks = ["?=", "?!", "?<=", "?<!"].iter().any(|mark| rest.starts_with(mark));
                groups.push(looks.then_some(translated.len() - 1));
            }
            (")", false) if let Some(Some(start)) = groups.pop() => translated.truncate(start),
            _ => {}
        }
    }
    translated
}
