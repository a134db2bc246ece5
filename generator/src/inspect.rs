//! The report of `surefoot inspect`.

use std::fmt;

use serde::Serialize;

use crate::Model;

/// What Surefoot understood of each operation. `Serialize` gives the JSON form, `Display` the text.
#[derive(Debug, Serialize)]
pub struct Inspection {
    operations: Vec<String>,
}

impl Inspection {
    pub fn new(model: &Model) -> Self {
        Self { operations: model.operations.iter().map(|o| o.descriptor.name.clone()).collect() }
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.operations.iter().try_for_each(|name| writeln!(f, "{name}"))
    }
}
