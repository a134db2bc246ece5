use std::borrow::Cow;
use std::fmt;

/// A place where JSON departs from its type. It never quotes the value, which may be secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    path: String,
    problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Problem {
    Missing,
    Expected { wanted: &'static str, found: &'static str },
    Rounded,
    NoVariant,
    TooDeep,
    Malformed(Cow<'static, str>),
}

/// The result of reading a value. The error is boxed to keep success cheap.
pub type Read<T = ()> = Result<T, Box<Misfit>>;

impl Misfit {
    pub(super) fn new(problem: Problem) -> Box<Self> {
        Box::new(Self { path: String::new(), problem })
    }

    pub(crate) fn not_text() -> Self {
        *Self::new(Problem::Expected { wanted: "UTF-8 text", found: "other bytes" })
    }

    /// The place, as a JSON Pointer such as `/data/0/id`. It is empty for the whole value.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What is wrong there.
    pub fn problem(&self) -> impl fmt::Display {
        &self.problem
    }

    /// Whether the whole reply fails, even if this is within an optional field.
    pub(super) fn is_fatal(&self) -> bool {
        matches!(self.problem, Problem::Malformed(_) | Problem::TooDeep)
    }

    /// Whether the place is the member of this name, or is under it.
    pub(super) fn is_within(&self, name: &str) -> bool {
        let step = self.path.split('/').nth(1);
        step.is_some_and(|step| step.replace("~1", "/").replace("~0", "~") == name)
    }

    /// Moves the place under a field or index. Paths are built this way, from the inside out, so
    /// that JSON which fits pays nothing for them.
    pub(super) fn nest(&mut self, step: &dyn fmt::Display) {
        let step = step.to_string().replace('~', "~0").replace('/', "~1");
        self.path = format!("/{step}{}", self.path);
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("a required field is missing"),
            Self::Expected { wanted, found } => write!(f, "expected {wanted}, found {found}"),
            Self::Rounded => f.write_str("the number was rounded to fit a 64-bit float"),
            Self::NoVariant => f.write_str("no variant of the union fits"),
            Self::TooDeep => f.write_str("the value is nested too deeply"),
            Self::Malformed(reason) => write!(f, "not valid JSON ({reason})"),
        }
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "at {}: ", self.path.escape_debug())?;
        }
        self.problem.fmt(f)
    }
}

impl std::error::Error for Misfit {}
