//! What the linker knows and the finished module does not say: which of its numbers are addresses.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use wasmparser::{BinaryReader, KnownCustom, Linking, Parser, Payload, RelocationType, SymbolInfo};

use crate::sections::segment_of;

/// What an address leads to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// A function, by its place in the table.
    Slot(u32),
    /// A constant or a static, by its first address and the one after its last.
    Data(u32, u32),
}

#[derive(Default)]
pub struct Relocations {
    /// By the position in the file of the instruction that holds the address.
    pub in_code: BTreeMap<u32, Target>,
    /// By where in memory the address is held.
    pub in_data: BTreeMap<u32, Target>,
    /// The memory that is never written.
    pub constants: Range<u32>,
}

impl Relocations {
    pub fn read(module: &[u8]) -> Result<Self> {
        let mut found = Self::default();
        let (mut code_at, mut data_at) = (0, 0);
        // Each segment's position in the file, and its addresses.
        let mut segments: Vec<(usize, Range<u32>)> = Vec::new();
        let mut symbols = Vec::new();
        // The linker writes these sections in the order in which they are needed.
        for payload in Parser::new(0).parse_all(module) {
            let custom = match payload? {
                Payload::CodeSectionStart { range, .. } => {
                    code_at = range.start;
                    continue;
                }
                Payload::DataSection(section) => {
                    data_at = section.range().start;
                    for data in section {
                        let data = data?;
                        let (start, bytes) = segment_of(&data)?;
                        let addresses = start..start + bytes.len() as u32;
                        segments.push((data.range.end - bytes.len(), addresses));
                    }
                    continue;
                }
                Payload::CustomSection(custom) => custom,
                _ => continue,
            };
            match (custom.name(), custom.as_known()) {
                (_, KnownCustom::Linking(linking)) => {
                    for subsection in linking {
                        found.read_linking(subsection?, &segments, &mut symbols)?;
                    }
                }
                (name @ ("reloc.CODE" | "reloc.DATA"), KnownCustom::Reloc(section)) => {
                    let is_code = name == "reloc.CODE";
                    for entry in section.entries() {
                        let entry = entry?;
                        let at = entry.offset as usize + if is_code { code_at } else { data_at };
                        let symbol = symbols.get(entry.index as usize).copied().flatten();
                        let Some(target) = target(entry.ty, &module[at..], symbol)? else {
                            continue;
                        };
                        if is_code {
                            found.in_code.insert(instruction_at(module, at)?, target);
                        } else if let Some((from, addresses)) =
                            segments.iter().rfind(|(from, _)| *from <= at)
                        {
                            found.in_data.insert(addresses.start + (at - from) as u32, target);
                        }
                    }
                }
                _ => {}
            }
        }
        ensure!(!found.in_code.is_empty(), "the module was not linked with `--emit-relocs`");
        Ok(found)
    }

    fn read_linking(
        &mut self,
        subsection: Linking<'_>,
        segments: &[(usize, Range<u32>)],
        symbols: &mut Vec<Option<Target>>,
    ) -> Result<()> {
        match subsection {
            Linking::SymbolTable(table) => {
                for info in table {
                    // A static that starts as zeros has no segment in the file.
                    let SymbolInfo::Data { symbol: Some(data), .. } = info? else {
                        symbols.push(None);
                        continue;
                    };
                    symbols.push(segments.get(data.index as usize).map(|(_, addresses)| {
                        let start = addresses.start.wrapping_add(data.offset);
                        Target::Data(start, start + data.size)
                    }));
                }
            }
            Linking::SegmentInfo(infos) => {
                for (info, (_, addresses)) in infos.into_iter().zip(segments) {
                    if info?.name == ".rodata" {
                        self.constants = addresses.clone();
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// `None` for what is not an address, and for memory that starts as zeros.
fn target(kind: RelocationType, value: &[u8], symbol: Option<Target>) -> Result<Option<Target>> {
    use RelocationType::*;
    let mut value = BinaryReader::new(value, 0);
    Ok(match kind {
        TableIndexSleb => Some(Target::Slot(value.read_var_i32()? as u32)),
        TableIndexI32 => Some(Target::Slot(value.read_u32()?)),
        MemoryAddrLeb | MemoryAddrSleb | MemoryAddrI32 => symbol,
        FunctionIndexLeb | TypeIndexLeb | GlobalIndexLeb | TableNumberLeb => None,
        // The standard library is position-independent, but here its bases are constants.
        MemoryAddrRelSleb => symbol,
        other => bail!("the module has a relocation of the kind {other:?}, which is not followed"),
    })
}

/// An address follows the opcode of a constant, or the opcode and alignment of a load or a store.
fn instruction_at(module: &[u8], address_at: usize) -> Result<u32> {
    let at = match module[address_at - 2..address_at] {
        [_, 0x41] => Some(address_at - 1),
        [0x28..=0x3e, _] => Some(address_at - 2),
        _ => None,
    };
    Ok(at.with_context(|| format!("an unknown instruction holds an address, at {address_at}"))?
        as u32)
}
