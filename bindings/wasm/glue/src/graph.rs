//! What each function can reach: by a call, or by an address that it holds. A call through the table
//! needs no edge, since some code that ran earlier must have taken its callee's address.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, bail};
use walrus::ir::{Instr, InstrLocId, InstrSeq, Value, VisitorMut, dfs_pre_order_mut};
use walrus::{ConstExpr, DataKind, FunctionId, FunctionKind, Module};

use crate::relocations::{Relocations, Target};
use crate::sections::Sections;

/// The function that `Part::run` calls, in `core/src/util/parts.rs`.
const MARK: &str = "util::parts::mark_part";

/// What is known of a function only before the module is written.
#[derive(Default)]
pub struct Note {
    targets: Vec<Target>,
    /// The part that it is an entrance to.
    part: Option<String>,
}

/// Gives the note of each function, by a name that it makes unique. It removes the parts' marks.
pub fn annotate(module: &mut Module, relocations: &Relocations) -> Result<HashMap<String, Note>> {
    let is_mark = |name: &str| name.contains(MARK);
    let mark = module.funcs.iter().find(|function| function.name.as_deref().is_some_and(is_mark));
    let mark = mark.with_context(|| format!("the module has no `{MARK}`"))?.id();
    let mut notes = HashMap::new();
    for function in module.funcs.iter_mut() {
        let name =
            format!("{} {}", function.name.take().unwrap_or_default(), function.id().index());
        function.name = Some(name.clone());
        let FunctionKind::Local(local) = &mut function.kind else { continue };
        let mut reader = Reader { relocations, mark, targets: Vec::new(), marks: Vec::new() };
        dfs_pre_order_mut(&mut reader, local, local.entry_block());
        let part = match reader.marks[..] {
            [] => None,
            [Some((address, length))] => text_at(&module.data, address, length),
            _ => bail!("`{name}` does not name exactly one part"),
        };
        notes.insert(name, Note { targets: reader.targets, part });
    }
    Ok(notes)
}

struct Reader<'a> {
    relocations: &'a Relocations,
    mark: FunctionId,
    targets: Vec<Target>,
    /// The address and length of the name in each mark.
    marks: Vec<Option<(i32, i32)>>,
}

impl VisitorMut for Reader<'_> {
    fn start_instr_seq_mut(&mut self, block: &mut InstrSeq) {
        let is_mark = |instr: &_| matches!(instr, Instr::Call(call) if call.func == self.mark);
        while let Some(at) = block.instrs.iter().position(|(instr, _)| is_mark(instr)) {
            let removed: Vec<_> = block.instrs.drain(at.saturating_sub(2)..=at).collect();
            let number = |index: usize| match removed.get(index)?.0 {
                Instr::Const(walrus::ir::Const { value: Value::I32(number) }) => Some(number),
                _ => None,
            };
            self.marks.push(number(0).zip(number(1)));
        }
        // An instruction still has its position in the linker's file, unless wasm-bindgen made it.
        let original =
            block.instrs.iter().map(|(_, at)| at).filter(|at| !InstrLocId::is_default(at));
        self.targets.extend(original.filter_map(|at| self.relocations.in_code.get(&at.data())));
    }
}

fn text_at(data: &walrus::ModuleData, address: i32, length: i32) -> Option<String> {
    data.iter().find_map(|segment| {
        let DataKind::Active { offset: ConstExpr::Value(Value::I32(start)), .. } = segment.kind
        else {
            return None;
        };
        let bytes = segment.value.get(usize::try_from(address - start).ok()?..)?;
        String::from_utf8(bytes.get(..length as usize)?.to_vec()).ok()
    })
}

pub struct Graph<'a> {
    sections: &'a Sections<'a>,
    pub relocations: &'a Relocations,
    /// By the function's index.
    notes: Vec<Option<&'a Note>>,
}

/// Functions, slots of the table, and ranges of memory.
#[derive(Default)]
pub struct Reached {
    pub functions: BTreeSet<u32>,
    pub targets: BTreeSet<Target>,
}

impl<'a> Graph<'a> {
    pub fn new(
        sections: &'a Sections<'a>,
        notes: &'a HashMap<String, Note>,
        relocations: &'a Relocations,
    ) -> Result<Self> {
        let notes = sections.functions.iter().map(|function| match notes.get(function.name) {
            None if function.import.is_none() => bail!("`{}` has no note", function.name),
            note => Ok(note),
        });
        Ok(Self { sections, relocations, notes: notes.collect::<Result<_>>()? })
    }

    /// The part that a function is an entrance to.
    pub fn part_of(&self, function: u32) -> Option<&'a str> {
        self.notes[function as usize]?.part.as_deref()
    }

    /// All that `roots` can reach, up to the entrances of any part but this one.
    pub fn reach(&self, mut functions: Vec<u32>, part: Option<&str>) -> Reached {
        let (mut reached, mut targets) = (Reached::default(), Vec::new());
        loop {
            if let Some(function) = functions.pop() {
                let is_own = self.part_of(function).is_none_or(|name| Some(name) == part);
                if reached.functions.insert(function) && is_own {
                    let calls = &self.sections.functions[function as usize].calls;
                    functions.extend(calls.iter().map(|(_, _, callee)| callee));
                    targets.extend(self.notes[function as usize].iter().flat_map(|n| &n.targets));
                }
                continue;
            }
            match targets.pop() {
                None => return reached,
                Some(target) if !reached.targets.insert(target) => {}
                Some(Target::Slot(slot)) => functions.extend(self.sections.slots.get(&slot)),
                Some(Target::Data(start, end)) => {
                    targets.extend(self.relocations.in_data.range(start..end).map(|(_, to)| to));
                }
            }
        }
    }
}
