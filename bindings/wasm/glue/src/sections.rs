//! The bound module, read as far as cutting it needs.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use wasmparser::{
    ConstExpr, Data, DataKind, ElementItems, ElementKind, Export, GlobalType, Import, KnownCustom,
    MemoryType, Name, Operator, Parser, Payload, TableType, TypeRef,
};

#[derive(Default)]
pub struct Sections<'a> {
    /// The content of the type section, which every piece shares.
    pub types: &'a [u8],
    pub parameter_counts: Vec<usize>,
    /// By index. The imported ones come first.
    pub functions: Vec<Function<'a>>,
    /// The first has the functions whose addresses are taken.
    pub tables: Vec<TableType>,
    pub memories: Vec<MemoryType>,
    pub globals: Vec<(GlobalType, i32)>,
    pub exports: Vec<Export<'a>>,
    /// The function in each slot of the first table.
    pub slots: BTreeMap<u32, u32>,
    /// Each segment, with its address.
    pub data: Vec<(u32, &'a [u8])>,
    /// The section from which the optimiser learns which instructions it may use.
    pub features: &'a [u8],
}

#[derive(Default)]
pub struct Function<'a> {
    pub name: &'a str,
    pub ty: u32,
    pub import: Option<Import<'a>>,
    pub body: &'a [u8],
    /// Each call: where it starts and ends in the body, and its callee.
    pub calls: Vec<(usize, usize, u32)>,
}

impl<'a> Sections<'a> {
    pub fn read(module: &'a [u8]) -> Result<Self> {
        let mut all = Self::default();
        let mut next_body = 0;
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::TypeSection(section) => {
                    all.types = &module[section.range()];
                    for ty in section.into_iter_err_on_gc_types() {
                        all.parameter_counts.push(ty?.params().len());
                    }
                }
                Payload::ImportSection(section) => {
                    for import in section.into_imports() {
                        let import = import?;
                        let TypeRef::Func(ty) = import.ty else {
                            bail!("{import:?} is no function")
                        };
                        all.functions.push(Function {
                            ty,
                            import: Some(import),
                            ..Default::default()
                        });
                    }
                    next_body = all.functions.len();
                }
                Payload::FunctionSection(section) => {
                    for ty in section {
                        all.functions.push(Function { ty: ty?, ..Default::default() });
                    }
                }
                Payload::TableSection(section) => {
                    for table in section {
                        all.tables.push(table?.ty);
                    }
                }
                Payload::MemorySection(section) => {
                    all.memories = section.into_iter().collect::<Result<_, _>>()?;
                }
                Payload::GlobalSection(section) => {
                    for global in section {
                        let global = global?;
                        all.globals.push((global.ty, constant(&global.init_expr)?));
                    }
                }
                Payload::ExportSection(section) => {
                    all.exports = section.into_iter().collect::<Result<_, _>>()?;
                }
                Payload::ElementSection(section) => {
                    for element in section {
                        let element = element?;
                        let (
                            ElementKind::Active { table_index: None | Some(0), offset_expr },
                            ElementItems::Functions(functions),
                        ) = (element.kind, element.items)
                        else {
                            bail!(
                                "an element segment is not a list of the first table's functions"
                            );
                        };
                        for (slot, function) in (constant(&offset_expr)? as u32..).zip(functions) {
                            all.slots.insert(slot, function?);
                        }
                    }
                }
                Payload::CodeSectionEntry(body) => {
                    let (function, start) = (&mut all.functions[next_body], body.range().start);
                    next_body += 1;
                    function.body = body.as_bytes();
                    let mut operators = body.get_operators_reader()?;
                    while !operators.eof() {
                        match operators.read_with_offset()? {
                            (Operator::Call { function_index }, at) => {
                                let end = operators.original_position();
                                function.calls.push((at - start, end - start, function_index));
                            }
                            (
                                other @ (Operator::RefFunc { .. } | Operator::ReturnCall { .. }),
                                _,
                            ) => {
                                bail!("{other:?} is not followed");
                            }
                            _ => {}
                        }
                    }
                }
                Payload::DataSection(section) => {
                    for data in section {
                        all.data.push(segment_of(&data?)?);
                    }
                }
                Payload::CustomSection(section) if section.name() == "target_features" => {
                    all.features = section.data();
                }
                Payload::CustomSection(section) => {
                    let KnownCustom::Name(names) = section.as_known() else { continue };
                    for name in names {
                        let Name::Function(functions) = name? else { continue };
                        for naming in functions {
                            let naming = naming?;
                            all.functions[naming.index as usize].name = naming.name;
                        }
                    }
                }
                Payload::StartSection { .. } | Payload::TagSection(_) => {
                    bail!("a module with a start function or with tags cannot be cut");
                }
                _ => {}
            }
        }
        ensure!(all.tables.first().is_some_and(|table| table.element_type.is_func_ref()));
        Ok(all)
    }
}

/// A data segment's address and bytes.
pub fn segment_of<'a>(data: &Data<'a>) -> Result<(u32, &'a [u8])> {
    let DataKind::Active { offset_expr, .. } = &data.kind else { bail!("a segment is passive") };
    Ok((constant(offset_expr)? as u32, data.data))
}

fn constant(expression: &ConstExpr<'_>) -> Result<i32> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok(value),
        other => bail!("{other:?} is not a constant"),
    }
}
