//! Judges a value against a schema, which is compiled when it is first needed.

mod explain;
mod formats;
mod translate;

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::sync::{Arc, PoisonError, RwLock};
use std::{panic, thread};

use boon::{Compiler, SchemaIndex, UrlLoader};
use serde_json::Value;

use self::translate::{Unit, translate};
use crate::walk::Schemas;
use crate::{Direction, Misfit, Part, SchemaId, Spec};

/// Values that nest deeper are judged on a stack of their own.
const SHALLOW: usize = 16;
const STACK_BYTES: usize = 64 << 20;

/// How closely a schema is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reading {
    /// As a working server or client would, for what others send. A value may fit several types of
    /// a `oneOf`, a request may hold `readOnly` members, and only the common formats are judged.
    Fair,
    /// To the letter, for what we make.
    Exact,
}

pub(crate) struct Validators {
    schemas: Arc<Schemas>,
    compiled: RwLock<Compiled>,
}

#[derive(Default)]
struct Compiled {
    all: boon::Schemas,
    /// The error is the validator's reason for refusing the schema.
    indices: HashMap<Unit, Result<SchemaIndex, String>>,
}

/// The validator's only source of schemas, so it can read no file and no URL.
struct Loader(Arc<Schemas>);

impl Spec {
    /// How a value departs from a schema, as the body of a message. Empty if it fits.
    pub fn check(&self, schema: SchemaId, direction: Direction, value: &Value) -> Vec<Misfit> {
        self.validators.check(Unit { id: schema, direction, reading: Reading::Fair }, value)
    }

    /// Whether a value fits a schema, read in that way.
    pub(crate) fn fits(
        &self,
        id: SchemaId,
        direction: Direction,
        reading: Reading,
        value: &Value,
    ) -> bool {
        self.validators.check(Unit { id, direction, reading }, value).is_empty()
    }
}

impl Validators {
    pub fn new(schemas: Arc<Schemas>) -> Self {
        Self { schemas, compiled: RwLock::default() }
    }

    fn check(&self, unit: Unit, value: &Value) -> Vec<Misfit> {
        if unit.id == SchemaId::ANYTHING {
            return Vec::new();
        }
        let index = match self.index(unit) {
            Ok(index) => index,
            Err(why) => return vec![Misfit::of(Part::Body, format!("cannot be checked: {why}"))],
        };
        let judge = || {
            let compiled = self.compiled.read().unwrap_or_else(PoisonError::into_inner);
            let error = compiled.all.validate(value, index).err();
            error.map_or_else(Vec::new, |error| explain::misfits(&error, &self.schemas))
        };
        if is_within(value, SHALLOW) { judge() } else { on_large_stack(judge) }
    }

    fn index(&self, unit: Unit) -> Result<SchemaIndex, String> {
        let compiled = self.compiled.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = compiled.indices.get(&unit) {
            return known.clone();
        }
        drop(compiled);
        let compiled = &mut *self.compiled.write().unwrap_or_else(PoisonError::into_inner);
        let mut compiler = Compiler::new();
        compiler.use_loader(Box::new(Loader(self.schemas.clone())));
        compiler.enable_format_assertions();
        formats::ALL.into_iter().for_each(|format| compiler.register_format(format));
        // The compiler's time is quadratic in what it takes at once, so it gets the leaves first.
        for unit in self.leaves_first(unit, compiled) {
            let index = compiler.compile(&unit.url(), &mut compiled.all);
            compiled.indices.insert(unit, index.map_err(|error| error.to_string()));
        }
        compiled.indices[&unit].clone()
    }

    /// The units that this one needs and that are not yet compiled, ending with itself.
    fn leaves_first(&self, root: Unit, compiled: &Compiled) -> Vec<Unit> {
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        let mut waiting = vec![(root, false)];
        while let Some((unit, is_ready)) = waiting.pop() {
            if is_ready {
                order.push(unit);
            } else if !compiled.indices.contains_key(&unit) && seen.insert(unit) {
                waiting.push((unit, true));
                let (_, needed) = translate(&self.schemas, unit);
                waiting.extend(needed.into_iter().map(|unit| (unit, false)));
            }
        }
        order
    }
}

impl UrlLoader for Loader {
    fn load(&self, url: &str) -> Result<Value, Box<dyn Error>> {
        let unit = Unit::at(url).ok_or("it is not a schema of the document")?;
        Ok(translate(&self.0, unit).0)
    }
}

fn is_within(value: &Value, depth: usize) -> bool {
    match value {
        Value::Array(items) => depth > 0 && items.iter().all(|it| is_within(it, depth - 1)),
        Value::Object(members) => depth > 0 && members.values().all(|it| is_within(it, depth - 1)),
        _ => true,
    }
}

fn on_large_stack<T: Send>(work: impl Fn() -> T + Copy + Send) -> T {
    thread::scope(|scope| {
        match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work) {
            Ok(worker) => worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)),
            Err(_) => work(),
        }
    })
}
