//! Prints which calls only read, for the hosts that must know it without asking the core: Kotlin
//! before a call starts, and TypeScript once the module has trapped.

use surefoot::contract::Kind;

use crate::word;

fn methods() -> String {
    Kind::READ_METHODS.map(|method| format!("\"{method}\"")).join(", ")
}

/// A host takes a kind that is missing here for a write, which is the safe mistake.
fn kinds() -> String {
    let all = [Kind::Query, Kind::Mutation, Kind::Subscription, Kind::LongRunning];
    let reads = all.into_iter().filter(|kind| !kind.writes());
    reads.map(|kind| format!("\"{}\"", word(kind))).collect::<Vec<_>>().join(", ")
}

pub fn typescript() -> String {
    let (methods, kinds) = (methods(), kinds());
    format!("export const READ_METHODS = [{methods}];\nexport const READ_KINDS = [{kinds}];\n")
}

pub fn kotlin() -> String {
    let (methods, kinds) = (methods(), kinds());
    format!(
        "package surefoot\n\ninternal val READ_METHODS = setOf({methods})\n\
        internal val READ_KINDS = setOf({kinds})\n"
    )
}
