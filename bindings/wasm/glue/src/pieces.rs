//! Cuts the module into a primary, which every page loads, and parts, which share its memory and
//! its table.
//!
//! The primary has all that its exports can reach, up to the entrances of the parts. It calls those
//! through slots of the table, which are empty until the part is loaded. A part has the rest of what
//! it can reach, and so needs no other. Code and constants that two parts need are in both.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use wasm_encoder::{
    CodeSection, ConstExpr, CustomSection, DataSection, ElementSection, Elements, Encode,
    EntityType, ExportKind, ExportSection, FunctionSection, GlobalSection, GlobalType,
    ImportSection, MemorySection, MemoryType, Module, NameMap, NameSection, RawSection, RefType,
    SectionId, TableSection, TableType, ValType,
};
use wasmparser::ExternalKind;

use crate::graph::{Graph, Reached};
use crate::names::Short;
use crate::relocations::Target;
use crate::sections::Sections;

/// The exports that are in parts, by how their names begin. The package calls one only after it has
/// loaded such a part, or with a handle that such a part made.
const EXPORTS: [(&[&str], &[&str]); 8] = [
    (&["batches"], &["call_batch", "batch_"]),
    (&["downloads"], &["call_download", "sequence_bytes", "sequence_text"]),
    (&["mock"], &["mock_", "setup_mock"]),
    (&["operations"], &["call_start", "call_attach", "operation_"]),
    (&["pages"], &["call_pages"]),
    (&["streams"], &["call_stream"]),
    (&["uploads"], &["bodystream_"]),
    (&["downloads", "operations", "pages", "streams"], &["sequence_", "item_"]),
];

/// A function of the primary that is shorter than this is copied into a part, and not shared. Then
/// the optimiser may still inline it.
const SHORT_BODY: usize = 48;

/// Zeros between a part's constants would overwrite the primary's, so a shorter gap is copied.
const SHORT_GAP: u32 = 8;

/// What one file has.
#[derive(Default)]
struct Piece<'a> {
    /// `None` for the primary.
    part: Option<&'a str>,
    exports: Vec<wasmparser::Export<'a>>,
    /// Its own functions, and the host's that they call.
    functions: BTreeSet<u32>,
    /// The primary's functions that it imports.
    shared: BTreeSet<u32>,
    /// The function that it puts in each slot.
    slots: BTreeMap<u32, u32>,
    constants: Vec<(u32, u32)>,
}

/// The name and bytes of each file.
pub fn cut(whole: &Sections, graph: &Graph, names: &Short) -> Result<Vec<(String, Vec<u8>)>> {
    let mut exports: BTreeMap<Option<&str>, Vec<_>> = BTreeMap::new();
    let mut unused: BTreeSet<_> = EXPORTS.iter().flat_map(|(_, starts)| *starts).collect();
    for export in &whole.exports {
        let name = names.usual(export.name).trim_start_matches("__wbg_");
        let mut rules = EXPORTS.iter().flat_map(|(to, starts)| starts.iter().map(move |s| (to, s)));
        let Some((parts, start)) = rules.find(|(_, start)| name.starts_with(*start)) else {
            exports.entry(None).or_default().push(*export);
            continue;
        };
        unused.remove(start);
        parts.iter().for_each(|part| exports.entry(Some(part)).or_default().push(*export));
    }
    ensure!(unused.is_empty(), "no export begins with {unused:?}");

    // The table grows by a slot for each entrance, and then for each function that is shared.
    let mut added = Slots { next: whole.tables[0].initial as u32, of: BTreeMap::new() };
    let entrances = (0..whole.functions.len() as u32).filter_map(|f| Some((f, graph.part_of(f)?)));
    let entrances: Vec<_> = entrances.collect();
    for (function, part) in &entrances {
        added.add(*function);
        exports.entry(Some(part)).or_default();
    }

    let roots = |exports: &[wasmparser::Export]| -> Vec<u32> {
        exports.iter().filter(|it| it.kind == ExternalKind::Func).map(|it| it.index).collect()
    };
    let own_exports = exports.remove(&None).unwrap_or_default();
    let base = graph.reach(roots(&own_exports), None);
    let mut primary = Piece { exports: own_exports, ..Piece::default() };
    primary.functions.clone_from(&base.functions);
    primary.take_targets(whole, &base, &Reached::default());

    let mut parts = Vec::new();
    for (part, exports) in exports {
        let own = entrances.iter().filter(|(_, name)| Some(*name) == part).map(|(f, _)| *f);
        let slots: BTreeMap<_, _> = own.map(|function| (added.of[&function], function)).collect();
        let reached =
            graph.reach([roots(&exports), slots.values().copied().collect()].concat(), part);
        let mut piece = Piece { part, slots, ..Piece::default() };
        piece.take_targets(whole, &reached, &base);
        let mut needed = [roots(&exports), piece.slots.values().copied().collect()].concat();
        while let Some(index) = needed.pop() {
            let function = &whole.functions[index as usize];
            let entrance = graph.part_of(index);
            if base.functions.contains(&index)
                && entrance.is_none()
                && function.body.len() >= SHORT_BODY
            {
                piece.shared.insert(index);
            } else if piece.functions.insert(index) && entrance.is_none_or(|_| entrance == part) {
                needed.extend(function.calls.iter().map(|(_, _, callee)| callee));
            }
        }
        parts.push(Piece { exports, ..piece });
    }
    for function in parts.iter().flat_map(|part| &part.shared) {
        primary.slots.insert(added.add(*function), *function);
    }

    let writer = Writer { whole, graph, added };
    let files = [primary].into_iter().chain(parts).map(|piece| {
        let name = piece.part.map_or("primary".into(), |part| format!("part-{part}"));
        (name, writer.module(&piece))
    });
    Ok(files.collect())
}

struct Slots {
    next: u32,
    /// The slot of each function.
    of: BTreeMap<u32, u32>,
}

impl Slots {
    fn add(&mut self, function: u32) -> u32 {
        *self.of.entry(function).or_insert_with(|| {
            self.next += 1;
            self.next - 1
        })
    }
}

impl Piece<'_> {
    /// Takes the slots and constants that it reaches, and that are not there already.
    fn take_targets(&mut self, whole: &Sections, reached: &Reached, there: &Reached) {
        for target in reached.targets.difference(&there.targets) {
            match *target {
                Target::Slot(slot) => self.slots.extend(whole.slots.get(&slot).map(|f| (slot, *f))),
                Target::Data(start, end) => self.constants.push((start, end)),
            }
        }
    }
}

struct Writer<'a> {
    whole: &'a Sections<'a>,
    graph: &'a Graph<'a>,
    added: Slots,
}

impl Writer<'_> {
    fn module(&self, piece: &Piece) -> Vec<u8> {
        let whole = self.whole;
        let function = |index: &u32| &whole.functions[*index as usize];
        let (hosts, mut own): (Vec<u32>, Vec<u32>) =
            piece.functions.iter().partition(|index| function(index).import.is_some());
        // Copies of one generic function compress best side by side.
        own.sort_by_key(|index| function(index).name);
        let order = hosts.iter().chain(&piece.shared).chain(&own);
        let index: BTreeMap<u32, u32> = order.copied().zip(0..).collect();

        let mut imports = ImportSection::new();
        for host in hosts.iter().map(function) {
            let Some(import) = &host.import else { continue };
            imports.import(import.module, import.name, EntityType::Function(host.ty));
        }
        for shared in &piece.shared {
            let slot = self.added.of[shared].to_string();
            imports.import("primary", &slot, EntityType::Function(function(shared).ty));
        }

        let (mut types, mut code, mut names) =
            (FunctionSection::new(), CodeSection::new(), NameMap::new());
        for one in &own {
            types.function(function(one).ty);
            code.raw(&self.body(*one, piece, &index));
            names.append(index[one], function(one).name);
        }

        let mut exports = ExportSection::new();
        for export in &piece.exports {
            let (kind, at) = match export.kind {
                ExternalKind::Table => (ExportKind::Table, export.index),
                ExternalKind::Memory => (ExportKind::Memory, export.index),
                ExternalKind::Global => (ExportKind::Global, export.index),
                _ => (ExportKind::Func, index[&export.index]),
            };
            exports.export(export.name, kind, at);
        }

        let mut state = (TableSection::new(), MemorySection::new(), GlobalSection::new());
        for (name, number, entity) in self.state() {
            if piece.part.is_some() {
                imports.import("primary", &name, entity);
                continue;
            }
            let kind = match entity {
                EntityType::Table(table) => (state.0.table(table), ExportKind::Table).1,
                EntityType::Memory(memory) => (state.1.memory(memory), ExportKind::Memory).1,
                EntityType::Global(global) => {
                    state.2.global(global, &ConstExpr::i32_const(whole.globals[number].1));
                    ExportKind::Global
                }
                _ => continue,
            };
            exports.export(&name, kind, number as u32);
        }

        let mut name_section = NameSection::new();
        name_section.functions(&names);
        let features = Cow::Borrowed(whole.features);
        let mut module = Module::new();
        module
            .section(&RawSection { id: SectionId::Type as u8, data: whole.types })
            .section(&imports)
            .section(&types)
            .section(&state.0)
            .section(&state.1)
            .section(&state.2)
            .section(&exports)
            .section(&elements(piece, &index))
            .section(&code)
            .section(&self.data(piece))
            .section(&name_section)
            .section(&CustomSection { name: "target_features".into(), data: features });
        module.finish()
    }

    /// The tables, memories and globals, which the primary exports and each part imports.
    fn state(&self) -> impl Iterator<Item = (String, usize, EntityType)> {
        let tables = self.whole.tables.iter().enumerate().map(|(number, table)| {
            let (element_type, minimum) = match number {
                0 => (RefType::FUNCREF, self.added.next.into()),
                _ => (RefType::EXTERNREF, table.initial),
            };
            let table =
                TableType { element_type, minimum, maximum: None, table64: false, shared: false };
            (format!("table{number}"), number, table.into())
        });
        let memories = self.whole.memories.iter().enumerate().map(|(number, memory)| {
            let (minimum, maximum) = (memory.initial, memory.maximum);
            let memory = MemoryType {
                minimum,
                maximum,
                memory64: false,
                shared: false,
                page_size_log2: None,
            };
            (format!("memory{number}"), number, memory.into())
        });
        let globals = self.whole.globals.iter().enumerate().map(|(number, (global, _))| {
            let global =
                GlobalType { val_type: ValType::I32, mutable: global.mutable, shared: false };
            (format!("global{number}"), number, global.into())
        });
        tables.chain(memories).chain(globals)
    }

    fn body(&self, of: u32, piece: &Piece, index: &BTreeMap<u32, u32>) -> Vec<u8> {
        let function = &self.whole.functions[of as usize];
        if self.graph.part_of(of).is_some_and(|part| Some(part) != piece.part) {
            let mut stub = wasm_encoder::Function::new([]);
            let mut code = stub.instructions();
            for parameter in 0..self.whole.parameter_counts[function.ty as usize] {
                code.local_get(parameter as u32);
            }
            code.i32_const(self.added.of[&of] as i32).call_indirect(0, function.ty).end();
            return stub.into_raw_body();
        }
        let (mut body, mut copied) = (Vec::new(), 0);
        for (start, end, callee) in &function.calls {
            body.extend(&function.body[copied..=*start]);
            index[callee].encode(&mut body);
            copied = *end;
        }
        body.extend(&function.body[copied..]);
        body
    }

    fn data(&self, piece: &Piece) -> DataSection {
        let mut section = DataSection::new();
        let mut add = |at: u32, bytes: Vec<u8>| {
            section.active(0, &ConstExpr::i32_const(at as i32), bytes);
        };
        let constants = &self.graph.relocations.constants;
        for &(base, bytes) in &self.whole.data {
            let within = |start: u32, end: u32| (start - base) as usize..(end - base) as usize;
            let own = piece
                .constants
                .iter()
                .filter(|(start, end)| constants.contains(start) && start < end);
            match (base == constants.start, piece.part) {
                // Statics may have changed by the time that a part is loaded.
                (false, None) => add(base, bytes.to_vec()),
                (false, Some(_)) => {}
                (true, None) => {
                    let mut kept = vec![0; bytes.len()];
                    for &(start, end) in own {
                        kept[within(start, end)].copy_from_slice(&bytes[within(start, end)]);
                    }
                    add(base, kept);
                }
                (true, Some(_)) => {
                    let mut runs: Vec<(u32, u32)> = Vec::new();
                    for &(start, end) in own {
                        match runs.last_mut().filter(|last| start <= last.1 + SHORT_GAP) {
                            Some(last) => last.1 = last.1.max(end),
                            None => runs.push((start, end)),
                        }
                    }
                    runs.into_iter()
                        .for_each(|(start, end)| add(start, bytes[within(start, end)].to_vec()));
                }
            }
        }
        section
    }
}

/// A segment for each run of slots, since those between them are another piece's.
fn elements(piece: &Piece, index: &BTreeMap<u32, u32>) -> ElementSection {
    let slots: Vec<_> =
        piece.slots.iter().map(|(slot, function)| (*slot, index[function])).collect();
    let mut section = ElementSection::new();
    for run in slots.chunk_by(|one, next| one.0 + 1 == next.0) {
        let functions = run.iter().map(|(_, function)| *function).collect();
        section.active(
            None,
            &ConstExpr::i32_const(run[0].0 as i32),
            Elements::Functions(functions),
        );
    }
    section
}
