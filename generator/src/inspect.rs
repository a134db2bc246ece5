//! The report of `surefoot inspect`.

mod overlay;

use std::fmt;

use serde::Serialize;
use serde_json::json;
use surefoot_contract::{Kind, Paging, RetryClass};

use self::overlay::flow;
use crate::Model;
use crate::diagnostic::printable;
use crate::model::{Coverage, Operation, Skipped};

/// What Surefoot understood of each operation. `Serialize` gives the JSON form, `Display` the text.
#[derive(Debug, Serialize)]
pub struct Inspection {
    operations: Vec<Row>,
    skipped: Vec<Skipped>,
    schemas: Coverage,
    /// Dotted names, each in one list or more.
    unprotected_writes: Vec<String>,
    unrecognised_lists: Vec<String>,
    possible_reads: Vec<String>,
    /// An overlay with a commented action for each operation in those lists; null if there are none.
    overlay: Option<String>,
}

#[derive(Debug, Serialize)]
struct Row {
    id: Option<String>,
    method: String,
    path: String,
    name: String,
    kind: Kind,
    retry: RetryClass,
    pagination: Option<Paging>,
    /// The further methods for streaming, uploading and downloading.
    alternatives: Vec<String>,
}

impl Inspection {
    /// Describes a model's operations.
    pub fn new(model: &Model) -> Self {
        let mut operations: Vec<Row> = Vec::new();
        for operation in &model.operations {
            match operations.last_mut().filter(|_| operation.is_alternative) {
                Some(main) => main.alternatives.push(operation.descriptor.name.clone()),
                None => operations.push(Row::new(operation)),
            }
        }
        let names = |keep: fn(&Operation) -> bool| {
            model
                .primary_operations()
                .filter(|o| keep(o))
                .map(|o| o.descriptor.name.clone())
                .collect()
        };
        Self {
            operations,
            skipped: model.skipped.clone(),
            schemas: model.coverage,
            unprotected_writes: names(|operation| {
                operation.descriptor.retry == RetryClass::Unprotected
            }),
            unrecognised_lists: names(|operation| operation.advice.paging.is_some()),
            possible_reads: names(|operation| operation.advice.looks_like_read),
            overlay: overlay::suggest(model),
        }
    }

    /// The overlay with which the text ends.
    pub fn overlay(&self) -> Option<&str> {
        self.overlay.as_deref()
    }
}

impl Row {
    fn new(operation: &Operation) -> Self {
        let descriptor = &operation.descriptor;
        Self {
            id: operation.id.clone(),
            method: descriptor.method.clone(),
            path: operation.path.clone(),
            name: descriptor.name.clone(),
            kind: descriptor.kind,
            retry: descriptor.retry,
            pagination: descriptor.paging.clone(),
            alternatives: Vec::new(),
        }
    }

    fn cells(&self) -> [String; 7] {
        let paging = self
            .pagination
            .as_ref()
            .map_or_else(|| "-".to_owned(), |paging| flow(&json!(paging.style)));
        let id = printable(self.id.as_deref().unwrap_or("-"));
        [
            self.name.clone(),
            flow(&json!(self.kind)),
            flow(&json!(self.retry)),
            paging,
            self.method.clone(),
            printable(&self.path),
            id,
        ]
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading =
            ["NAME", "KIND", "RETRY", "PAGINATION", "METHOD", "PATH", "ID"].map(str::to_owned);
        let rows: Vec<_> =
            [heading].into_iter().chain(self.operations.iter().map(Row::cells)).collect();
        // One long path should not push every id off the screen.
        let width = |column: usize| {
            rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(56)
        };
        let widths: Vec<_> = (0..7).map(width).collect();
        for row in &rows {
            let cells: Vec<_> =
                row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            writeln!(f, "{}", cells.join("  ").trim_end())?;
        }
        for Skipped { method, path, reason, .. } in &self.skipped {
            writeln!(f, "\nNo method for {method} {}: {reason}.", printable(path))?;
        }
        let class = |class| self.operations.iter().filter(|row| row.retry == class).count();
        let Coverage { typed, untyped } = self.schemas;
        writeln!(
            f,
            "\nOperations: {} ({} safe, {} keyed, {} unprotected)",
            self.operations.len(),
            class(RetryClass::Safe),
            class(RetryClass::Keyed),
            class(RetryClass::Unprotected)
        )?;
        writeln!(f, "Schemas typed: {typed} of {}", typed + untyped)?;
        for (what, names) in [
            ("Unprotected writes", &self.unprotected_writes),
            ("Lists with unrecognised paging", &self.unrecognised_lists),
            ("POSTs that look like reads", &self.possible_reads),
        ] {
            writeln!(f, "{what}: {}", names.len())?;
        }
        match &self.overlay {
            Some(overlay) => write!(
                f,
                "\n# To declare them, save this, uncomment the actions that are true, and pass it with --overlay.\n{overlay}"
            ),
            None => Ok(()),
        }
    }
}
