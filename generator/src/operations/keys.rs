//! Decides where an operation takes its idempotency key, and when it may be sent again.

use surefoot_contract::{
    self as contract, Idempotency, KeyPlacement, Location, OrFalse, Pointer, RetryClass, Slot,
};

use super::advice::looks_like_read;
use super::arguments::Arguments;
use super::{Builder, Found};
use crate::model::{Name, Shape, Type};
use crate::names::Placed;
use crate::{api, settings};

impl<'d> Builder<'_, 'd> {
    pub(super) fn protect(
        &mut self,
        found: &Found<'d>,
        placed: &Placed,
        descriptor: &mut contract::Operation,
        arguments: &mut Arguments<'d>,
        is_main: bool,
    ) {
        let declared = &found.settings;
        let key = match &declared.idempotency {
            Some(OrFalse::False) => None,
            Some(OrFalse::Value(key)) => {
                api::check_idempotency(self.document, found.node, key);
                if is_main {
                    self.check_key(found, key, arguments);
                }
                Some(key.clone()).filter(|key| is_main || self.can_carry(key, arguments))
            }
            None if declared.retry.is_some_and(|class| class != RetryClass::Keyed) => None,
            None => self.inherited_key(found, placed, descriptor, arguments),
        };
        let key = key.and_then(|key| self.fitted(found, key, arguments));
        let keyless = RetryClass::without_key(descriptor.kind, &descriptor.method);
        let at = settings::place(found.node, &["retry"]);
        descriptor.retry = match (declared.retry, &key) {
            (None | Some(RetryClass::Keyed), Some(_)) => RetryClass::Keyed,
            (None | Some(RetryClass::Keyed), None) if declared.batch.is_some() && is_main => {
                RetryClass::Keyed
            }
            (Some(RetryClass::Keyed), None) if is_main => {
                let remedy =
                    "say where the key goes, as in `idempotency: { header: Idempotency-Key }`";
                self.document.report.error(at, "the operation is `keyed` but has no key", remedy);
                keyless
            }
            (None | Some(RetryClass::Keyed), None) => keyless,
            (Some(class), None) => class,
            (Some(class), Some(_)) => {
                self.document.report.error(
                    at,
                    "an operation with a key is `keyed`",
                    "remove `retry` or `idempotency`",
                );
                class
            }
        };
        if let Some(key) = &key {
            let slot = match key.placement() {
                KeyPlacement::Header(name) => Slot::Header(name.to_owned()),
                KeyPlacement::Body(pointer) => Slot::Body(pointer.clone()),
            };
            arguments.reserve(&slot, &mut self.types);
        }
        descriptor.idempotency = key;
    }

    /// A key that is too long would be refused, or cut short. `None` if no safe one fits.
    fn fitted(
        &self,
        found: &Found<'d>,
        key: Idempotency,
        arguments: &Arguments<'d>,
    ) -> Option<Idempotency> {
        let sources = match key.placement() {
            KeyPlacement::Header(name) => {
                let at = arguments.position(Location::Header, name);
                at.map(|at| arguments.parameters[at].sources.as_slice())
            }
            KeyPlacement::Body(pointer) => arguments.body_type().and_then(|body| {
                let field = pointer.segments().try_fold((body, &[][..]), |(ty, _), step| {
                    let mut fields = self.fields(ty).into_iter();
                    let (field, sources) = fields.find(|(field, _)| field.wire == step)?;
                    Some((&field.ty, sources))
                });
                field.map(|(_, sources)| sources)
            }),
        };
        let stated = sources.into_iter().flatten().filter_map(|source| source.number("maxLength"));
        let stated =
            stated.map(|most| most as u32).filter(|most| *most < Idempotency::USUAL_LENGTH);
        let max_length = key.max_length.or(stated.min());
        if let Some(most @ ..Idempotency::SHORTEST) = max_length {
            self.document.report.warn(
                found.node,
                format!("a random key needs {} characters and this one may have {most}, so none is sent", Idempotency::SHORTEST),
                "if the server takes longer keys, declare `idempotency.max_length`",
            );
            return None;
        }
        Some(Idempotency { max_length, ..key })
    }

    /// The root's key where it applies, or else one that the operation's own parameters name.
    fn inherited_key(
        &self,
        found: &Found<'d>,
        placed: &Placed,
        descriptor: &contract::Operation,
        arguments: &Arguments<'d>,
    ) -> Option<Idempotency> {
        let contract = &self.model.api.contract;
        if contract.idempotency == Some(OrFalse::False) {
            return None;
        }
        let applies = |key: &Idempotency| match key.placement() {
            KeyPlacement::Header(name) => {
                descriptor.kind.writes() || arguments.position(Location::Header, name).is_some()
            }
            KeyPlacement::Body(_) => descriptor.kind.writes() && self.can_carry(key, arguments),
        };
        let is_key = |name: &Name| {
            matches!(name.run_together().as_str(), "idempotencykey" | "xidempotencykey")
        };
        // In a search, or in `cancel_by_idempotency_key`, a body field of that name is the key of
        // an earlier write. A fresh one would find nothing.
        let refers = !descriptor.kind.writes()
            || looks_like_read(found, &placed.resource, &placed.name)
            || [found.id.unwrap_or_default(), found.path]
                .iter()
                .any(|text| Name::new(text).run_together().contains("byidempotencykey"));
        let named =
            || self.key_named(arguments, &is_key).filter(|key| key.body.is_none() || !refers);
        contract.default_idempotency().filter(applies).or_else(named)
    }

    /// The header or top-level text field whose name passes `is_key`.
    pub(super) fn key_named(
        &self,
        arguments: &Arguments<'d>,
        is_key: &dyn Fn(&Name) -> bool,
    ) -> Option<Idempotency> {
        let mut headers = arguments
            .parameters
            .iter()
            .map(|argument| &argument.wire)
            .filter(|p| p.location == Location::Header);
        if let Some(header) = headers.find(|header| is_key(&Name::new(&header.name))) {
            return Some(Idempotency {
                header: Some(header.name.clone()),
                ..Idempotency::default()
            });
        }
        let fields = self
            .fields(arguments.body_type()?)
            .into_iter()
            .filter(|(field, _)| is_key(&Name::new(&field.wire)));
        let mut keys = fields.map(|(field, _)| Idempotency {
            body: Some(Pointer::to([&field.wire])),
            ..Idempotency::default()
        });
        keys.find(|key| self.can_carry(key, arguments))
    }

    /// Whether every form of the body has a writable text field where the key goes.
    fn can_carry(&self, key: &Idempotency, arguments: &Arguments<'d>) -> bool {
        let (Some(pointer), body) = (&key.body, arguments.body_type()) else { return true };
        let has_field = |ty: &Type| {
            let field = pointer.segments().try_fold((ty, false), |(ty, _), step| {
                self.types.as_struct(ty)?.field(&step).map(|field| (&field.ty, field.read_only))
            });
            field.is_some_and(|(ty, read_only)| {
                matches!(ty.non_null(), Type::String(_)) && !read_only
            })
        };
        body.is_some_and(|body| match self.types.shape(body) {
            Some(Shape::Union(union)) => {
                union.variants.iter().all(|variant| has_field(&variant.ty))
            }
            _ => has_field(body),
        })
    }

    /// A server would ignore a key in a field that it does not have, and run each retry.
    fn check_key(&self, found: &Found<'d>, key: &Idempotency, arguments: &Arguments<'d>) {
        let Some(pointer) = &key.body else { return };
        let place = settings::place(found.node, &["idempotency", "body"]);
        let ty = arguments.body_type().map(|body| self.expect(body, pointer, place, "the request"));
        if pointer.as_str().is_empty()
            || !matches!(ty.as_ref().map(Type::non_null), Some(Type::String(_) | Type::Json))
        {
            self.document.report.error(
                place,
                format!("the request has no text field at `{pointer}`"),
                "point at a string in a JSON or form body",
            );
        }
    }
}
