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
        let snake = keep_acronyms_whole(&deunicode::deunicode(text)).to_snake_case();
        Self(snake.split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect())
    }

    pub(crate) fn of(words: &[impl AsRef<str>]) -> Self {
        Self(words.iter().map(|word| word.as_ref().to_owned()).collect())
    }

    /// This name, after `word` if it would otherwise be empty or begin with a digit.
    pub(crate) fn led_by(&self, word: &str) -> Self {
        let begins_well =
            self.0.first().is_some_and(|first| first.starts_with(char::is_alphabetic));
        if begins_well { self.clone() } else { Self::new(word).join(self) }
    }

    /// What two names must not share, if they are to differ in every casing.
    pub(crate) fn run_together(&self) -> String {
        self.0.concat()
    }

    /// The words, for a language to join in its own case.
    pub fn words(&self) -> &[String] {
        &self.0
    }

    /// Whether it has no words.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// This name followed by another's words.
    pub fn join(&self, other: &Name) -> Name {
        Self([self.words(), other.words()].concat())
    }

    /// The words of all these names, in order.
    pub(crate) fn concat(names: &[Name]) -> Name {
        Self(names.iter().flat_map(Name::words).cloned().collect())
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

/// Respells `userIDs`, `IPv4`, `OAuth` and `V1API`, which a change of case would split in the wrong place.
fn keep_acronyms_whole(text: &str) -> String {
    let mut bytes = text.replace("OAuth", "Oauth").replace("IPv", "Ipv").into_bytes();
    for at in 2..bytes.len() {
        let ends_word = !bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        if bytes[at] == b's' && ends_word && bytes[at - 2..at].iter().all(u8::is_ascii_uppercase) {
            bytes[at] = b'S';
        }
    }
    let mut respelt = String::with_capacity(bytes.len());
    for (at, byte) in bytes.iter().enumerate() {
        let after_version = at > 1 && bytes[at - 2] == b'V' && bytes[at - 1].is_ascii_digit();
        if after_version && byte.is_ascii_uppercase() {
            respelt.push('_');
        }
        respelt.push(char::from(*byte));
    }
    respelt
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
