//! Choosing the variant of a union.
//!
//! A tag and constant fields narrow the choice. Of the variants that remain, the first that
//! understands the whole value is taken, or else the one that leaves the fewest bytes untyped.
//! Choices are remembered while an outer union is still trying its own variants, so nested unions
//! cost time in proportion to their depth and not exponentially.

use std::borrow::Cow;

use super::Json;
use super::json::equal;
use super::misfit::Read;
use super::reader::{OBJECT, Reader};
use super::view::Slot;

pub struct Choices {
    /// The field that names the variant.
    pub tag: Option<&'static str>,
    pub variants: &'static [Choice],
    /// The JSON text of each variant that is one fixed value.
    pub literals: &'static [&'static str],
}

/// How a variant is known. A value here is the content of a string, or else JSON text.
pub struct Choice(
    /// The values of the tag that select it. With none, it is tried when no other is selected.
    pub &'static [&'static str],
    /// Fields that, where they are present, have these values.
    pub &'static [(&'static str, &'static str)],
);

pub trait Variants {
    /// Becomes a blank of the variant at this index.
    fn select(&mut self, index: usize) -> &mut dyn Slot;
    /// Becomes the fixed value at an index, or keeps what is not recognised.
    fn settle(&mut self, literal: Result<usize, Json>);
}

#[cold]
pub fn no_variant() -> ! {
    unreachable!("a union selects only the variants that it lists")
}

pub fn read_union(reader: &mut Reader<'_>, choices: &Choices, union: &mut dyn Variants) -> Read {
    // A union counts as a level, because one may have itself as a variant.
    reader.descend()?;
    choose(reader, choices, union).inspect(|()| reader.ascend())
}

fn choose(reader: &mut Reader<'_>, choices: &Choices, union: &mut dyn Variants) -> Read {
    let start = reader.mark();
    if !choices.literals.is_empty() && !matches!(reader.peek(), Some(b'{' | b'[')) {
        let found = reader.skip()?.get();
        if let Some(index) = choices.literals.iter().position(|json| equal(json, found)) {
            union.settle(Ok(index));
            return Ok(());
        }
        reader.rewind(start);
    }
    let tag = choices.tag.map(|name| find_tag(reader, name)).transpose()?.flatten();
    reader.rewind(start);
    let all = 0..choices.variants.len();
    let names =
        |index: &usize| tag.as_deref().is_some_and(|tag| choices.variants[*index].0.contains(&tag));
    let named = all.clone().filter(names).count();
    let mut candidates = all.filter(|index| match (&tag, named) {
        (None, _) => true,
        (Some(_), 0) => choices.variants[*index].0.is_empty(),
        (Some(_), _) => names(index),
    });
    if named == 1
        && let Some(index) = candidates.next()
    {
        return union.select(index).read_into(reader);
    }

    let place = (std::ptr::from_ref(choices).addr(), start.at);
    let choice = match reader.chosen.get(&place) {
        Some(&choice) => choice,
        None => {
            let (choice, is_read) = try_each(reader, choices, &mut candidates, union)?;
            if reader.trials > 0 {
                reader.chosen.insert(place, choice);
            }
            if is_read {
                return Ok(());
            }
            choice
        }
    };
    match choice {
        Some(index) => union.select(index).read_into(reader),
        None => reader.keep().map(|raw| union.settle(Err(raw))),
    }
}

/// Finds the best variant, and says whether `union` already holds it.
fn try_each(
    reader: &mut Reader<'_>,
    choices: &Choices,
    candidates: &mut dyn Iterator<Item = usize>,
    union: &mut dyn Variants,
) -> Read<(Option<usize>, bool)> {
    let start = reader.mark();
    let mut best: Option<(usize, usize)> = None;
    let mut candidates = candidates.peekable();
    while let Some(index) = candidates.next() {
        if !has_constants(reader, choices.variants[index].1)? {
            continue;
        }
        reader.trials += 1;
        let result = union.select(index).read_into(reader);
        reader.trials -= 1;
        match result {
            Ok(()) => {
                let untyped = reader.untyped_since(start);
                if best.is_none_or(|(_, least)| untyped < least) {
                    if untyped == 0 || candidates.peek().is_none() {
                        return Ok((Some(index), true));
                    }
                    best = Some((index, untyped));
                }
            }
            Err(misfit) if misfit.is_fatal() => return Err(misfit),
            Err(_) => {}
        }
        reader.rewind(start);
    }
    Ok((best.map(|(index, _)| index), false))
}

fn has_constants(reader: &mut Reader<'_>, constants: &[(&str, &str)]) -> Read<bool> {
    let start = reader.mark();
    for (name, wanted) in constants {
        let found = find_tag(reader, name)?;
        reader.rewind(start);
        if found.is_some_and(|found| found != *wanted) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn find_tag<'a>(reader: &mut Reader<'a>, name: &str) -> Read<Option<Cow<'a, str>>> {
    let mut more = reader.peek() == Some(b'{') && reader.open(OBJECT)?;
    while more {
        if reader.key()? == name {
            return match reader.peek() {
                Some(b'"') => reader.string().map(Some),
                _ => reader.skip().map(|raw| Some(raw.get().into())),
            };
        }
        reader.skip()?;
        more = reader.advance(OBJECT)?;
    }
    Ok(None)
}
