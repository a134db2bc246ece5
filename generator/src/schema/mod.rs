//! Turns schemas into types.
//!
//! A schema's type is known as soon as its kind is: the fields of a struct and the variants of a
//! union wait in a queue. So recursive schemas end, and long chains of them need no deep stack.

mod choices;
mod finish;
mod flat;
mod graph;
mod hint;
mod multipart;
mod objects;
mod passwords;
mod scalars;
mod tags;
mod unions;

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Index;

pub(crate) use choices::property_of;
pub(crate) use flat::{default_of, description_of, kind_named, type_names};
pub(crate) use graph::arrange;
pub(crate) use hint::Hint;
pub(crate) use multipart::holds_files;
pub(crate) use scalars::literal;

use self::choices::Alternative;
use self::flat::Flat;
use crate::diff::TypeNodes;
use crate::document::{Document, MAX_DEPTH, Node, NodeId};
use crate::model::{Coverage, Definition, Field, JsonKind, Shape, Struct, Type, TypeId, Usage};
use crate::settings;

/// More types than any compiler would take; only schemas that multiply each other reach it.
const MAX_TYPES: usize = 500_000;

pub(crate) struct Types<'d> {
    document: &'d Document<'d>,
    drafts: Vec<Draft<'d>>,
    known: HashMap<NodeId, Known>,
    /// The types of several schemas that all apply, or of one kind of value that a schema takes.
    combined: HashMap<(Vec<NodeId>, Option<JsonKind>), Type>,
    /// The names of the document's own schemas.
    components: HashMap<NodeId, Hint>,
    /// For a schema with a discriminator and no `oneOf`, the schemas that extend it.
    subtypes: HashMap<NodeId, Vec<&'d Node>>,
    /// The multipart form of each type that has one.
    forms: HashMap<TypeId, TypeId>,
    queue: VecDeque<(TypeId, Pending<'d>)>,
    /// Unions whose variants have types but no tags yet.
    untagged: Vec<(TypeId, tags::Evidence<'d>)>,
    /// How many schemas are being settled, and how many of those are lists and maps.
    depth: usize,
    containers: usize,
    typed: usize,
    untyped: HashSet<NodeId>,
}

/// A definition whose name is still only a wish.
struct Draft<'d> {
    definition: Definition,
    hint: Hint,
    /// The schemas that it was made from, the most specific last.
    parts: Vec<&'d Node>,
    /// The schemas of each field, the most specific last.
    sources: Vec<Vec<&'d Node>>,
    /// The struct of which this is the multipart form.
    form_of: Option<TypeId>,
}

enum Known {
    /// Being settled, since there were this many containers.
    Open(usize),
    Settled(Type),
}

enum Pending<'d> {
    Fields(Flat<'d>),
    Variants(Vec<Vec<Alternative<'d>>>, Vec<&'d Node>),
}

impl<'d> Types<'d> {
    pub fn new(document: &'d Document<'d>) -> Self {
        let mut types = Self {
            document,
            drafts: Vec::new(),
            known: HashMap::new(),
            combined: HashMap::new(),
            components: HashMap::new(),
            subtypes: HashMap::new(),
            forms: HashMap::new(),
            queue: VecDeque::new(),
            untagged: Vec::new(),
            depth: 0,
            containers: 0,
            typed: 0,
            untyped: HashSet::new(),
        };
        types.name_components();
        types.find_subtypes();
        types
    }

    /// The document's named schemas.
    pub fn declared(
        document: &Document<'d>,
    ) -> impl Iterator<Item = (&'d str, &'d Node)> + use<'d> {
        let definitions = document.member(document.root, "definitions");
        document.components("schemas").chain(definitions.into_iter().flat_map(Node::members))
    }

    /// The finished type of a schema. `hint` names it unless the document does.
    pub fn of(&mut self, schema: &'d Node, hint: &Hint) -> Type {
        let ty = self.type_of(schema, hint);
        self.complete();
        ty
    }

    /// The finished type of a value that fits any of several schemas.
    pub fn any_of(&mut self, schemas: &[&'d Node], hint: &Hint) -> Type {
        let ty = self.union_of(schemas, hint);
        self.complete();
        ty
    }

    /// Counts a schema that declares a shape and gets no type, and says why.
    pub fn give_up(&mut self, schema: &Node, why: &str, remedy: &str) -> Type {
        self.untyped.insert(schema.id());
        self.document.report.warn(schema, format!("this schema is left untyped: {why}"), remedy);
        Type::Json
    }

    /// The schemas of every type so far, by [`Definition::origin`].
    pub fn nodes(&self) -> Vec<TypeNodes<'d>> {
        let nodes = |draft: &Draft<'d>| {
            let wires = draft.definition.shape.fields().iter().map(|field| field.wire.clone());
            let parts = &draft.form_of.map_or(draft, |original| &self.drafts[original.0]).parts;
            TypeNodes { parts: parts.clone(), fields: wires.zip(draft.sources.clone()).collect() }
        };
        self.drafts.iter().map(nodes).collect()
    }

    pub fn coverage(&self) -> Coverage {
        Coverage { typed: self.typed, untyped: self.untyped.len() }
    }

    pub fn as_struct(&self, ty: &Type) -> Option<&Struct> {
        self.shape(ty)?.as_struct()
    }

    pub fn shape(&self, ty: &Type) -> Option<&Shape> {
        match ty.non_null() {
            Type::Named(id) => Some(&self[*id]),
            _ => None,
        }
    }

    /// The fields of a struct, each with the schemas that describe it.
    pub fn fields(&self, ty: &Type) -> impl Iterator<Item = (&Field, &[&'d Node])> + use<'_, 'd> {
        let draft =
            if let Type::Named(id) = ty.non_null() { Some(&self.drafts[id.0]) } else { None };
        draft.into_iter().flat_map(|draft| {
            draft.definition.shape.fields().iter().zip(draft.sources.iter().map(Vec::as_slice))
        })
    }

    /// Every schema that applies along with this one, itself last.
    pub fn parts(&self, schema: &'d Node) -> Vec<&'d Node> {
        self.annotated(&[schema])
    }

    /// Lets the caller leave out a field that the runtime fills in, in a struct or a union of them.
    pub fn make_optional(&mut self, ty: &Type, wire: &str) {
        let Type::Named(id) = ty.non_null() else { return };
        match &mut self.drafts[id.0].definition.shape {
            Shape::Struct(object) => {
                object
                    .fields
                    .iter_mut()
                    .filter(|f| f.wire == wire)
                    .for_each(|f| f.required = false);
            }
            Shape::Union(union) => {
                union.variants.iter_mut().for_each(|v| v.fit.required.retain(|name| name != wire));
                let variants: Vec<_> = union.variants.iter().map(|v| v.ty.clone()).collect();
                for variant in variants.iter().filter(|v| v.mentions() != Some(*id)) {
                    self.make_optional(variant, wire);
                }
            }
            Shape::Enum(_) => {}
        }
    }

    /// Records which variants of the union of an operation's successes a status has.
    pub fn note_status(&mut self, successes: &Type, status: u16, ty: &Type) {
        let own = match self.shape(ty) {
            Some(Shape::Union(union)) => union.variants.iter().map(|v| v.ty.clone()).collect(),
            _ => vec![ty.non_null().clone()],
        };
        if let Type::Named(id) = successes.non_null()
            && let Shape::Union(union) = &mut self.drafts[id.0].definition.shape
            && own.iter().all(|ty| union.variants.iter().any(|variant| variant.ty == *ty))
        {
            let variants = union.variants.iter_mut().filter(|variant| own.contains(&variant.ty));
            variants.for_each(|variant| variant.statuses.push(status));
        }
    }

    fn complete(&mut self) {
        while let Some((id, pending)) = self.queue.pop_front() {
            match pending {
                Pending::Fields(flat) => self.fill_struct(id, &flat),
                Pending::Variants(groups, discriminators) => {
                    self.fill_union(id, groups, discriminators)
                }
            }
        }
        for (id, evidence) in std::mem::take(&mut self.untagged) {
            self.tag_union(id, &evidence);
        }
    }

    fn type_of(&mut self, schema: &'d Node, hint: &Hint) -> Type {
        match self.known.get(&schema.id()) {
            Some(Known::Settled(ty)) => return ty.clone(),
            Some(Known::Open(containers)) if *containers == self.containers => {
                self.document.report_loop(schema.get("$ref").unwrap_or(schema));
                return Type::Json;
            }
            Some(Known::Open(_)) => {
                let remedy = "put an object with properties, or a `oneOf`, somewhere in the loop";
                return self.give_up(schema, "it is a list or map of nothing but itself", remedy);
            }
            None => {}
        }
        if self.depth >= MAX_DEPTH || self.drafts.len() > MAX_TYPES {
            self.report_excess(schema);
            return Type::Json;
        }
        let hint = self.hint_for(schema, hint);
        self.known.insert(schema.id(), Known::Open(self.containers));
        self.depth += 1;
        let ty = self.settle(schema, &hint);
        self.depth -= 1;
        if ty.mentions().is_none()
            && schema.get(settings::KEY).is_some_and(|own| own.has("name"))
            && !schema.has("in")
        {
            let message = "only an object, an enum or a union has a type to name";
            self.document.report.warn(
                settings::place(schema, &["name"]),
                message,
                "to rename a property, use `field`",
            );
        }
        self.known.insert(schema.id(), Known::Settled(ty.clone()));
        ty
    }

    fn report_excess(&self, schema: &Node) {
        let message = format!(
            "schemas here nest more than {MAX_DEPTH} deep, or combine into more than {MAX_TYPES} types"
        );
        self.document.report.error(
            schema,
            message,
            "shorten the chain of `$ref`, `allOf` and `items`",
        );
    }

    fn settle(&mut self, schema: &'d Node, hint: &Hint) -> Type {
        let flat = self.flatten(&[schema]);
        let ty = match self.only_wraps(schema) {
            Some(inner) => self.type_of(inner.node, &self.hint_within(inner, hint)),
            None => {
                let ty = self.build(&flat, None, hint);
                // A free-form object or list declares no shape, so it counts neither way.
                let free = matches!(ty.non_null(), Type::Json)
                    || matches!(ty.non_null(), Type::List(item) | Type::Map(item) if **item == Type::Json);
                self.typed += usize::from(!free);
                ty
            }
        };
        nullable_if(flat.is_nullable(), ty)
    }

    /// The type of a value that fits all of `schemas` and, if one is given, is of this kind.
    fn all_of(&mut self, schemas: &[&'d Node], kind: Option<JsonKind>, hint: &Hint) -> Type {
        if let ([schema], None) = (schemas, kind) {
            return self.type_of(schema, hint);
        }
        let key = (schemas.iter().map(|schema| schema.id()).collect(), kind);
        if let Some(ty) = self.combined.get(&key) {
            return ty.clone();
        }
        if self.drafts.len() > MAX_TYPES {
            self.report_excess(schemas[0]);
            return Type::Json;
        }
        let flat = self.flatten(schemas);
        let ty = nullable_if(flat.is_nullable(), self.build(&flat, kind, hint));
        self.combined.insert(key, ty.clone());
        ty
    }

    fn build(&mut self, flat: &Flat<'d>, kind: Option<JsonKind>, hint: &Hint) -> Type {
        let kinds = flat.kinds();
        let chooses =
            kinds.len() > 1 || self.open_choice(flat).is_some() || self.family(flat).is_some();
        match kind.or(kinds.first().copied()) {
            _ if kind.is_none() && chooses => self.choose(flat, hint),
            Some(JsonKind::Object) => self.object(flat, hint),
            Some(JsonKind::Array) => self.list(flat, hint),
            Some(scalar) => self.scalar(flat, scalar, hint),
            None => self.shapeless(flat),
        }
    }

    fn shapeless(&mut self, flat: &Flat<'d>) -> Type {
        let schema = flat.roots[0];
        // A dangling reference has been reported, and `type: "null"` is nothing to mend.
        if flat.dangling || (flat.is_only_null() && flat.get("type").is_some()) {
            self.untyped.insert(schema.id());
        } else if flat.loops {
            self.document.report_loop(schema);
        } else if let Some(name) = flat
            .nodes()
            .flat_map(|part| part.texts("type"))
            .find(|name| !matches!(*name, "null" | "any"))
        {
            self.give_up(
                schema,
                &format!("there is no type `{name}`"),
                "use `string`, `integer`, `number`, `boolean`, `array` or `object`",
            );
        }
        Type::Json
    }

    fn define(&mut self, shape: Shape, parts: &[&'d Node], hint: &Hint) -> TypeId {
        let definition = Definition {
            name: hint.name.clone(),
            description: description_of(parts).or_else(|| hint.description.clone()),
            deprecated: parts.last().is_some_and(|part| part.flag("deprecated")),
            shape,
            usage: Usage::default(),
            origin: self.drafts.len(),
        };
        self.drafts.push(Draft {
            definition,
            hint: hint.clone(),
            parts: parts.to_vec(),
            sources: Vec::new(),
            form_of: None,
        });
        TypeId(self.drafts.len() - 1)
    }
}

impl Index<TypeId> for Types<'_> {
    type Output = Shape;

    fn index(&self, id: TypeId) -> &Shape {
        &self.drafts[id.0].definition.shape
    }
}

fn nullable_if(nullable: bool, ty: Type) -> Type {
    match ty {
        Type::Json | Type::Nullable(_) => ty,
        ty if nullable => Type::Nullable(Box::new(ty)),
        ty => ty,
    }
}
