//! Turns the validator's tree of errors into a short list of places and reasons.

use std::cmp::Reverse;
use std::collections::HashSet;

use boon::{ErrorKind, InstanceToken, Type, ValidationError};
use serde_json::{Number, Value};

use super::translate::Unit;
use crate::misfit::child;
use crate::walk::Schemas;
use crate::{Misfit, Part};

/// The most values of an `enum` that a reason lists.
const MAX_LISTED: usize = 8;

struct Finding {
    misfit: Misfit,
    depth: usize,
    sort: Sort,
}

/// What a finding says of whether its schema was the one that the sender meant.
#[derive(Clone, PartialEq)]
enum Sort {
    /// The value is of none of these types.
    Type(Vec<Type>),
    /// The value is not the one that the schema fixes, as a tag of another branch is not.
    Constant,
    Other,
}

pub(super) fn misfits(error: &ValidationError<'_, '_>, schemas: &Schemas) -> Vec<Misfit> {
    let mut seen = HashSet::new();
    let all = findings(error, schemas).into_iter().map(|finding| finding.misfit);
    let mut all: Vec<_> =
        all.filter(|misfit| seen.insert((misfit.pointer.clone(), misfit.reason.clone()))).collect();
    all.sort_by(|a, b| a.pointer.cmp(&b.pointer));
    all
}

fn findings(error: &ValidationError<'_, '_>, schemas: &Schemas) -> Vec<Finding> {
    let tokens = &error.instance_location.tokens;
    let pointer = tokens.iter().fold(String::new(), |pointer, token| match token {
        InstanceToken::Prop(name) => child(&pointer, name),
        InstanceToken::Item(index) => child(&pointer, &index.to_string()),
    });
    let finding = |pointer, reason, sort| {
        let schema = Unit::at(error.schema_url).and_then(|unit| schemas[unit.id].name.clone());
        let misfit = Misfit { part: Part::Body, pointer, reason, schema };
        Finding { misfit, depth: tokens.len(), sort }
    };
    let member =
        |name: &str, reason: &str| finding(child(&pointer, name), reason.to_owned(), Sort::Other);
    let causes = || error.causes.iter().map(|cause| findings(cause, schemas));
    match &error.kind {
        // A schema that leads back to itself asks nothing more.
        ErrorKind::RefCycle { .. } => Vec::new(),
        ErrorKind::Required { want } => want.iter().map(|it| member(it, "is required")).collect(),
        ErrorKind::AdditionalProperties { got } => {
            got.iter().map(|name| member(name, "is not a declared member")).collect()
        }
        ErrorKind::PropertyName { prop } => vec![member(prop, "has a name that is not allowed")],
        ErrorKind::AnyOf | ErrorKind::OneOf(None) => nearest(causes().collect(), tokens.len()),
        ErrorKind::Group
        | ErrorKind::Schema { .. }
        | ErrorKind::Reference { .. }
        | ErrorKind::AllOf => causes().flatten().collect(),
        ErrorKind::Type { got, want } => {
            let wanted: Vec<_> = want.iter().collect();
            let reason = format!("is {}, and must be {}", noun(*got), nouns(&wanted));
            vec![finding(pointer.clone(), reason, Sort::Type(wanted))]
        }
        kind => {
            let is_fixed = matches!(kind, ErrorKind::Enum { want } if want.len() == 1);
            let sort = if is_fixed { Sort::Constant } else { Sort::Other };
            vec![finding(pointer.clone(), reason(kind), sort)]
        }
    }
}

/// The findings of the branch that the value comes nearest to.
fn nearest(mut branches: Vec<Vec<Finding>>, depth: usize) -> Vec<Finding> {
    let wrong_type = |branch: &[Finding]| {
        branch.iter().find_map(|finding| match &finding.sort {
            Sort::Type(wanted) if finding.depth == depth => Some(wanted.clone()),
            _ => None,
        })
    };
    let wanted: Option<Vec<_>> = branches.iter().map(|branch| wrong_type(branch)).collect();
    if let Some(wanted) = wanted.filter(|wanted| !wanted.is_empty()) {
        let mut wanted = wanted.concat();
        wanted.sort_by_key(|kind| Reverse(*kind as u8));
        wanted.dedup();
        let mut first = branches.swap_remove(0);
        first.retain(|finding| finding.depth == depth && matches!(finding.sort, Sort::Type(_)));
        first.truncate(1);
        for finding in &mut first {
            let got = finding.misfit.reason.split(',').next().unwrap_or_default();
            finding.misfit.reason = format!("{got}, and must be {}", nouns(&wanted));
            finding.sort = Sort::Type(wanted.clone());
        }
        return first;
    }
    let distance = |branch: &Vec<Finding>| {
        let is_tag = |it: &Finding| it.sort == Sort::Constant && it.depth <= depth + 1;
        let shallowest = branch.iter().map(|finding| finding.depth).min().unwrap_or(usize::MAX);
        (wrong_type(branch).is_some(), branch.iter().any(is_tag), Reverse(shallowest), branch.len())
    };
    branches.into_iter().min_by_key(distance).unwrap_or_default()
}

fn reason(kind: &ErrorKind<'_, '_>) -> String {
    let number = |number: &Number| number.as_f64().unwrap_or_default();
    match kind {
        ErrorKind::FalseSchema => "must not be sent".to_owned(),
        ErrorKind::Enum { want } if want.len() == 1 => format!("must be {}", want[0]),
        ErrorKind::Enum { want } => {
            let listed: Vec<_> = want.iter().take(MAX_LISTED).map(Value::to_string).collect();
            let more = want.len() - listed.len();
            let more = if more > 0 { format!(" and {more} more") } else { String::new() };
            format!("must be one of {}{more}", listed.join(", "))
        }
        ErrorKind::Format { want, .. } if want.starts_with("0.") => {
            format!("must be a multiple of {want}")
        }
        ErrorKind::Format { want, .. } => format!("must have the format `{want}`"),
        ErrorKind::Pattern { want, .. } => format!("must match `{want}`"),
        ErrorKind::MinLength { want, .. } => format!("must have a length of at least {want}"),
        ErrorKind::MaxLength { want, .. } => format!("must have a length of at most {want}"),
        ErrorKind::Minimum { want, .. } => format!("must be at least {}", number(want)),
        ErrorKind::Maximum { want, .. } => format!("must be at most {}", number(want)),
        ErrorKind::ExclusiveMinimum { want, .. } => format!("must be more than {}", number(want)),
        ErrorKind::ExclusiveMaximum { want, .. } => format!("must be less than {}", number(want)),
        ErrorKind::MultipleOf { want, .. } => format!("must be a multiple of {}", number(want)),
        ErrorKind::MinItems { got, want } => format!("needs {want} or more items, and has {got}"),
        ErrorKind::MaxItems { got, want } => format!("has {got} items, and may have {want}"),
        ErrorKind::AdditionalItems { .. } => "has too many items".to_owned(),
        ErrorKind::UniqueItems { got: [a, b] } => format!("has equal items at {a} and {b}"),
        ErrorKind::MinProperties { got, want } => {
            format!("needs {want} or more members, and has {got}")
        }
        ErrorKind::MaxProperties { got, want } => format!("has {got} members, and may have {want}"),
        ErrorKind::Contains | ErrorKind::MinContains { .. } | ErrorKind::MaxContains { .. } => {
            "does not have the items that `contains` asks for".to_owned()
        }
        ErrorKind::Not => "fits the schema that `not` rules out".to_owned(),
        ErrorKind::OneOf(_) => "fits more than one branch of `oneOf`".to_owned(),
        _ => "does not fit its schema".to_owned(),
    }
}

fn noun(kind: Type) -> &'static str {
    match kind {
        Type::Null => "null",
        Type::Boolean => "a boolean",
        Type::Number => "a number",
        Type::Integer => "an integer",
        Type::String => "a string",
        Type::Array => "an array",
        Type::Object => "an object",
    }
}

fn nouns(kinds: &[Type]) -> String {
    kinds.iter().map(|kind| noun(*kind)).collect::<Vec<_>>().join(" or ")
}
