//! Prints the tables of `core/rules/src/kind.rs` in each language, as its formatter would.

use serde::Serialize;
use surefoot::{ErrorClass, ErrorKind, StopReason};

use crate::{camel, constant, each, word};

fn class_of(kind: ErrorKind) -> ErrorClass {
    kind.parent().unwrap_or_else(|| panic!("give the kind a class: `{kind:?} => SomeClass`"))
}

fn kinds_in(class: ErrorClass) -> Vec<ErrorKind> {
    ErrorKind::ALL.iter().map(|&(kind, _)| kind).filter(|kind| kind.is_in(class)).collect()
}

/// The name in Python and Kotlin.
fn name(class: ErrorClass) -> String {
    format!("{class:?}Error")
}

/// Python and Kotlin have their own exceptions of nearly these names, and JavaScript has not.
fn typescript_name(class: ErrorClass) -> String {
    match class {
        ErrorClass::ConnectionFailed => "ConnectionError".into(),
        ErrorClass::TimedOut => "TimeoutError".into(),
        ErrorClass::CallCancelled => "CancelledError".into(),
        _ => name(class),
    }
}

/// Every class below the base, in alphabetical order.
fn names(name: fn(ErrorClass) -> String) -> Vec<String> {
    let mut names: Vec<_> = ErrorClass::ALL.iter().map(|&(class, _)| name(class)).collect();
    names.push("UnknownOutcomeError".into());
    names.sort();
    names
}

pub fn python() -> String {
    let mut all = [names(name), vec!["Error".into()]].concat();
    all.sort();
    let all = each(all, |name| format!("    \"{name}\",\n"));
    let classes = each(ErrorClass::ALL, |&(class, doc)| {
        let parent = class.parent().map_or("Error".into(), name);
        let also = if class == ErrorClass::InvalidInput { ", ValueError" } else { "" };
        let status = if class == ErrorClass::Status { "\n    status: int\n" } else { "" };
        format!("\n\nclass {}({parent}{also}):\n    \"\"\"{doc}\"\"\"\n{status}", name(class))
    });
    let kinds = each(ErrorKind::ALL, |&(kind, _)| {
        format!("    \"{}\": {},\n", word(kind), name(class_of(kind)))
    });
    format!(
        "from ._error_base import Error, UnknownOutcomeError\n\n__all__ = [\n{all}]\n{classes}\n\n\
        BY_KIND: dict[str, type[Error]] = {{\n{kinds}}}\n"
    )
}

pub fn typescript_kinds() -> String {
    let kinds = each(ErrorKind::ALL, |&(kind, _)| {
        format!("  {}: \"{}\",\n", word(kind), typescript_name(class_of(kind)))
    });
    let stops = each(StopReason::ALL, |(stop, _)| format!("  | \"{}\"\n", word(stop)));
    format!(
        "/** The class of each kind. */\nexport const CLASS_NAMES = {{\n{kinds}}} as const;\n\n\
        /** What went wrong last. */\n\
        export type ErrorKind = keyof typeof CLASS_NAMES | (string & {{}});\n\n\
        /** Why no further attempt was made. */\n\
        export type StopReason =\n{stops}  | (string & {{}});\n"
    )
}

pub fn typescript_classes() -> String {
    let classes = each(ErrorClass::ALL, |&(class, doc)| {
        let name = typescript_name(class);
        let parent = class.parent().map_or("SurefootError".into(), typescript_name);
        let status =
            if class == ErrorClass::Status { "  declare readonly status: number;\n" } else { "" };
        format!(
            "\n/** {doc} */\nexport class {name} extends {parent} {{\n  \
            override name = \"{name}\";\n{status}}}\n"
        )
    });
    format!("import {{ SurefootError }} from \"./error-base.js\";\n{classes}")
}

pub fn kotlin() -> String {
    fn entries(table: &[(impl Serialize, &str)]) -> String {
        let entries = each(table, |(variant, doc)| {
            format!("\n    /** {doc} */\n    {},\n", word(variant).to_uppercase())
        });
        format!("{{{entries}}}\n")
    }
    let classes = each(ErrorClass::ALL, |&(class, doc)| {
        let (own, parent) = (name(class), class.parent().map_or("Error".into(), name));
        let has_kind = ErrorKind::ALL.iter().any(|&(kind, _)| class_of(kind) == class);
        let has_subclass = ErrorClass::ALL.iter().any(|(inner, _)| inner.parent() == Some(class));
        let head = match (has_kind, has_subclass) {
            (false, _) => format!("sealed class {own}"),
            (true, true) => format!("open class {own} internal constructor"),
            (true, false) => format!("class {own} internal constructor"),
        };
        format!("\n/** {doc} */\n{head}(facts: Facts) : {parent}(facts)\n")
    });
    let arms = each(ErrorKind::ALL, |&(kind, _)| {
        format!("    ErrorKind.{} -> {}(facts)\n", word(kind).to_uppercase(), name(class_of(kind)))
    });
    let (kinds, stops) = (entries(ErrorKind::ALL), entries(StopReason::ALL));
    format!(
        "package surefoot\n\n/** What went wrong last. */\nenum class ErrorKind {kinds}\n\
        /** Why no further attempt was made. */\nenum class StopReason {stops}{classes}\n\
        internal fun classify(facts: Facts): Error = when (facts.kind) {{\n{arms}}}\n"
    )
}

/// Swift's errors are structs, so a class of several kinds is a `Group` there.
pub fn swift() -> String {
    fn cases(table: &[(impl Serialize, &str)]) -> String {
        let cases = each(table, |(variant, doc)| {
            let word = word(variant);
            let raw = if word.contains('_') { format!(" = \"{word}\"") } else { String::new() };
            format!("    /// {doc}\n    case {}{raw}\n", case(variant))
        });
        format!("String, Sendable, CaseIterable {{\n{cases}}}\n")
    }
    fn case(variant: impl Serialize) -> String {
        match camel(&word(variant)) {
            keyword if ["internal", "protocol"].contains(&&*keyword) => format!("`{keyword}`"),
            name => name,
        }
    }
    let groups = ErrorClass::ALL.iter().filter(|&&(class, _)| kinds_in(class).len() > 1);
    let groups = each(groups, |&(class, doc)| {
        let kinds = each(kinds_in(class), |kind| format!("            .{},\n", camel(&word(kind))));
        let head = format!("public static let {} = Self(kinds: [", case(class));
        format!("\n        /// {doc}\n        {head}\n{kinds}        ])\n")
    });
    let (kinds, stops) = (cases(ErrorKind::ALL), cases(StopReason::ALL));
    format!(
        "/// What went wrong last.\npublic enum CallErrorKind: {kinds}\n\
        extension CallErrorKind {{\n    /// Kinds that are handled alike.\n    \
        public struct Group: Sendable {{\n        public let kinds: Set<CallErrorKind>\n\
        {groups}    }}\n}}\n\n\
        /// Why no further attempt was made.\npublic enum StopReason: {stops}"
    )
}

/// The classes that an SDK exports. Python's export all of the runtime's without a list.
pub fn exports() -> String {
    constant("KOTLIN_ERRORS", names(name)) + &constant("TYPESCRIPT_ERRORS", names(typescript_name))
}

pub fn manual() -> String {
    let classes = each(ErrorClass::ALL, |&(class, doc)| {
        let (name, other) = (name(class), typescript_name(class));
        let other = if other == name { String::new() } else { format!(" (`{other}`)") };
        let parent = class.parent().map(|parent| format!("`{}` ", self::name(parent)));
        format!("| `{name}`{other} | {}| {doc} |\n", parent.unwrap_or_default())
    });
    let kinds = each(ErrorKind::ALL, |&(kind, doc)| {
        format!("| `{}` | `{}` | {doc} |\n", word(kind), name(class_of(kind)))
    });
    let stops = each(StopReason::ALL, |(stop, doc)| format!("| `{}` | {doc} |\n", word(stop)));
    let page = include_str!("errors.txt");
    page.replace("{classes}\n", &classes).replace("{kinds}\n", &kinds).replace("{stops}\n", &stops)
}

#[test]
fn every_class_has_a_kind_and_follows_its_parent() {
    for &(class, _) in ErrorClass::ALL {
        // Python and TypeScript define the classes in this order.
        let follows = class.parent().is_none_or(|parent| (parent as u8) < class as u8);
        assert!(follows, "list {class:?} after the class that it is in");
        assert!(!kinds_in(class).is_empty(), "no kind is in {class:?}");
    }
}

#[test]
fn a_status_handler_catches_no_kind_that_may_lack_a_reply_or_follow_an_applied_write() {
    use ErrorKind::{Decode, Overloaded, PeriodChanged, RateLimited, ReplayExpired, Timeout};
    for kind in [Decode, PeriodChanged, RateLimited, ReplayExpired, Timeout] {
        assert!(!kind.is_in(ErrorClass::Status), "{kind:?}");
    }
    assert!(Overloaded.is_in(ErrorClass::Server) && Overloaded.is_in(ErrorClass::Status));
}
