//! The table that tells the runtime where a reply has a `number` or a decimal. Its format is
//! declared in the runtime's `schema.ts`.

use serde_json::{Map, Value, json};

use crate::model::{EventType, Holders, IntegerFormat, Literal, Model, Operation, Reply};
use crate::model::{Shape, Type, TypeId, Union, Variant};

/// `None` if no reply has either.
pub fn table(model: &Model) -> Option<Value> {
    let has_number =
        |shape: &Shape| shape.types().iter().any(|ty| number(ty.innermost()).is_some());
    let table = Table { model, holders: Holders::new(&model.types, has_number) };
    let types = (model.types.iter().enumerate())
        .filter(|(at, ty)| ty.usage.reply && table.holders.within(&Type::Named(TypeId(*at))))
        .map(|(_, ty)| (ty.name.pascal(), table.definition(&ty.shape)));
    let operations =
        model.operations.iter().map(|one| (&one.descriptor.name, table.operation(one)));
    let operations = object(operations);
    (!operations.is_null())
        .then(|| json!({ "types": Map::from_iter(types), "operations": operations }))
}

struct Table<'m> {
    model: &'m Model,
    holders: Holders,
}

/// Throughout, null stands for a shape that holds no such number.
impl Table<'_> {
    fn shape(&self, ty: &Type) -> Value {
        match ty {
            Type::Nullable(inner) => self.shape(inner),
            Type::List(inner) | Type::Map(inner) => object([("others", self.shape(inner))]),
            Type::Named(id) if self.holders.within(ty) => self.model[*id].name.pascal().into(),
            other => number(other).into(),
        }
    }

    fn definition(&self, shape: &Shape) -> Value {
        match shape {
            Shape::Struct(declared) => {
                let others = declared.additional().map_or(Value::Null, |ty| self.shape(ty));
                let fields = (declared.fields.iter())
                    .map(|field| (field.wire.clone(), self.shape(&field.ty)))
                    .filter(|(_, shape)| !shape.is_null() || !others.is_null());
                object([("fields", Map::from_iter(fields).into()), ("others", others.clone())])
            }
            Shape::Union(union) => {
                let variants = union.variants.iter().map(|one| self.variant(union, one));
                object([
                    ("discriminator", json!(union.discriminator)),
                    ("variants", variants.collect()),
                ])
            }
            Shape::Enum(_) => Value::Null,
        }
    }

    fn variant(&self, union: &Union, variant: &Variant) -> Value {
        let fit = &variant.fit;
        // Lists of members are long, and are needed only where neither kind nor tag decides.
        let alike =
            union.variants.iter().filter(|v| v.fit.kind == fit.kind && v.tags == variant.tags);
        let ranked = self.model.as_struct(&variant.ty).filter(|_| alike.count() > 1);
        let declares = ranked.iter().flat_map(|object| &object.fields).map(|f| json!(f.wire));
        let members = [
            ("shape", self.shape(&variant.ty)),
            ("kind", fit.kind.name().into()),
            ("constants", object(fit.constants.iter().map(|(name, one)| (name, literal(one))))),
            ("declares", declares.collect()),
        ];
        let lists = variant.lists().map(|(key, list)| (key, list.iter().map(literal).collect()));
        object(members.into_iter().chain(lists))
    }

    fn operation(&self, operation: &Operation) -> Value {
        let shape = |ty: Option<&Type>| ty.map_or(Value::Null, |ty| self.shape(ty));
        let (reply, event) = match &operation.reply {
            Reply::Json { ty, .. } => (Some(ty), None),
            Reply::Stream { item: EventType::Json(ty) } => (None, Some(ty)),
            _ => (None, None),
        };
        let running = operation.long_running.as_ref();
        let item = (operation.page_item.as_ref())
            .or(operation.batch_value.as_ref())
            .or(running.map(|types| &types.resource))
            .or(event);
        let status = object([
            ("progress", shape(running.map(|types| &types.progress))),
            ("result", shape(running.map(|types| &types.result))),
        ]);
        let mut parts = object([
            ("reply", shape(reply)),
            ("item", shape(item)),
            ("status", object([("fields", status)])),
        ]);
        // An error with no numbers is listed too, or it would take the shape of a wider status.
        if operation.errors.iter().any(|error| !shape(error.ty.as_ref()).is_null()) {
            for error in &operation.errors {
                parts[error.status.to_string()] = shape(error.ty.as_ref());
            }
        }
        parts
    }
}

fn number(ty: &Type) -> Option<&'static str> {
    match ty {
        Type::Number | Type::Integer(IntegerFormat::I32) => Some("number"),
        Type::Decimal => Some("decimal"),
        _ => None,
    }
}

fn literal(literal: &Literal) -> Value {
    serde_json::from_str(literal.to_json().as_str()).unwrap_or_default()
}

/// An object without its nulls and empty lists, or null if nothing is left.
fn object<K: ToString>(members: impl IntoIterator<Item = (K, Value)>) -> Value {
    let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
    let kept = members.into_iter().filter(|(_, value)| !is_empty(value));
    let kept: Map<_, _> = kept.map(|(key, value)| (key.to_string(), value)).collect();
    if kept.is_empty() { Value::Null } else { kept.into() }
}
