//! Names as lists of words.

use std::fmt;

use heck::ToSnakeCase;

/// Words of lower-case ASCII letters and digits.
///
/// In the model the first word begins with a letter, and two names in one scope differ even with
/// their words run together, so they differ in every casing and on every file system. Keywords are
/// left to each emitter: no name holds an underscore of its own, so adding one cannot collide.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(Vec<String>);

impl Name {
    /// Splits any text at punctuation and changes of case, transliterating what is not ASCII.
    pub fn new(text: &str) -> Self {
        let snake = deunicode::deunicode(text).to_snake_case();
        Self(snake.split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect())
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// This name followed by another's words.
    pub fn join(&self, other: &Name) -> Name {
        Self([self.words(), other.words()].concat())
    }

    /// This name followed by the words of some text.
    pub fn with(&self, text: &str) -> Name {
        self.join(&Name::new(text))
    }

    /// `payment_intent`
    pub fn snake(&self) -> String {
        self.0.join("_")
    }

    /// `PAYMENT_INTENT`
    pub fn screaming(&self) -> String {
        self.snake().to_ascii_uppercase()
    }

    /// `payment-intent`
    pub fn kebab(&self) -> String {
        self.0.join("-")
    }

    /// `PaymentIntent`
    pub fn pascal(&self) -> String {
        self.0.iter().map(|word| capitalised(word)).collect()
    }

    /// `paymentIntent`
    pub fn camel(&self) -> String {
        let mut words = self.0.iter();
        words.next().cloned().into_iter().chain(words.map(|word| capitalised(word))).collect()
    }
}

fn capitalised(word: &str) -> String {
    let (first, rest) = word.split_at(1);
    first.to_ascii_uppercase() + rest
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.snake())
    }
}
