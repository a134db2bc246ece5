//! Nothing prints a panic's message here, and it ends in a trap. If it traps at once, the message,
//! its place in the source and the code that formats it are all left unused.

use std::collections::HashSet;

use walrus::ir::{Instr, InstrLocId, InstrSeq, Unreachable, VisitorMut, dfs_pre_order_mut};
use walrus::{FunctionId, Module};

pub fn trap_at_once(module: &mut Module) {
    let named = module.funcs.iter().filter(|f| f.name.as_deref().is_some_and(only_panics));
    let mut trimmer = Trimmer(named.map(|function| function.id()).collect());
    for (id, function) in module.funcs.iter_local_mut() {
        if trimmer.0.contains(&id) {
            let mut body = function.builder_mut().func_body();
            body.instrs_mut().clear();
            body.unreachable();
        } else {
            dfs_pre_order_mut(&mut trimmer, function, function.entry_block());
        }
    }
}

/// Replaces each call to one of these functions, and the making of its arguments, with a trap.
struct Trimmer(HashSet<FunctionId>);

impl VisitorMut for Trimmer {
    fn start_instr_seq_mut(&mut self, block: &mut InstrSeq) {
        let panics = |instr: &_| matches!(instr, Instr::Call(call) if self.0.contains(&call.func));
        let Some(at) = block.instrs.iter().position(|(instr, _)| panics(instr)) else { return };
        block.instrs.truncate(at);
        while block.instrs.pop_if(|(instr, _)| only_computes(instr)).is_some() {}
        block.instrs.push((Unreachable {}.into(), InstrLocId::default()));
    }
}

/// Whether it neither branches nor calls, so that the trap is sure to follow.
fn only_computes(instr: &Instr) -> bool {
    use Instr::{Binop, Const, Load, LocalGet, LocalSet, LocalTee, Store, Unop};
    matches!(
        instr,
        Binop(_)
            | Const(_)
            | Load(_)
            | LocalGet(_)
            | LocalSet(_)
            | LocalTee(_)
            | Store(_)
            | Unop(_)
    )
}

/// The standard library's functions that never return. Their crate may have a hash, in brackets.
fn only_panics(name: &str) -> bool {
    const PATHS: [&str; 10] = [
        "alloc::handle_alloc_error",
        "cell::panic_already_",
        "option::expect_failed",
        "option::unwrap_failed",
        "panicking::",
        "raw_vec::capacity_overflow",
        "raw_vec::handle_error",
        "result::unwrap_failed",
        "slice::index::slice_index_fail",
        "str::slice_error_fail",
    ];
    let (library, path) = name.split_once("::").unwrap_or_default();
    matches!(library.split('[').next(), Some("core" | "alloc"))
        && PATHS.iter().any(|known| path.starts_with(known))
}
