//! What feeds and subscriptions tell: some made-up entries, and then each write to the objects
//! that their entries are, or hold.

use serde_json::Value;
use surefoot_contract::{Paging, Pointer};
use surefoot_sandbox::server::{Context, Problem, put};
use surefoot_schema::{Content, Recipe, SchemaId};

use super::Call;
use super::listing::{NUMBER_BASE, name};
use super::page::Page;
use crate::objects::Objects;
use crate::plan::Plan;
use crate::request::given;
use crate::values::{Replies, is_among, number, seed_for, text};

const CHECKPOINT: &str = "chk";

/// The entries with one schema. The made-up ones are numbered below zero, and writes by version.
pub struct Log {
    schema: SchemaId,
    seed: u64,
    /// Each collection that it tells of, and where an entry has the object.
    subjects: Vec<(usize, Pointer)>,
}

impl Log {
    pub fn new(plan: &Plan, schema: SchemaId, seed: u64) -> Self {
        let spec = &plan.spec;
        let members =
            spec.properties(schema).into_iter().map(|it| (Pointer::to([it.name]), it.schema));
        let places: Vec<_> = members.chain([(Pointer::default(), schema)]).collect();
        let subjects = plan.collections.iter().enumerate().filter_map(|(index, collection)| {
            let stored = spec.resolve(collection.shape.as_ref()?.schema);
            let found = places.iter().find(|(_, own)| spec.resolve(*own) == stored)?;
            (stored != SchemaId::ANYTHING).then(|| (index, found.0.clone()))
        });
        Self { schema, seed, subjects: subjects.collect() }
    }

    /// The number before the first entry's.
    pub fn start(plan: &Plan) -> i64 {
        -1 - i64::from(plan.settings.items)
    }

    pub fn made_up(&self, plan: &Plan, number: i64) -> Value {
        let recipe = Recipe::reply(seed_for(self.seed, &number.to_string()));
        // They would all be the same example.
        let examples = number == Self::start(plan) + 1;
        let mut entry = plan.spec.make(self.schema, Recipe { examples, ..recipe }).value;
        let members = plan.spec.properties(self.schema);
        for member in members.iter().filter(|it| is_among("sequence seq sequencenumber", it.name)) {
            let sequence = (number - Self::start(plan)).into();
            plan.spec.tell_at(self.schema, &mut entry, &Pointer::to([member.name]), sequence);
        }
        entry
    }

    /// Refuses to go on from a point whose next entry has expired, since that would leave a gap.
    pub fn read(
        &self,
        plan: &Plan,
        context: &Context,
        after: i64,
        limit: usize,
    ) -> Result<Vec<(i64, Value)>, Problem> {
        let made_up = (after.max(Self::start(plan)) + 1..0).take(limit);
        let mut entries: Vec<_> =
            made_up.map(|number| (number, self.made_up(plan, number))).collect();
        let collections: Vec<_> = self.subjects.iter().map(|(index, _)| *index).collect();
        let changes = Objects::of(context).changes(&collections, after, limit - entries.len())?;
        let first =
            if entries.is_empty() { changes.first().map(|it| it.position) } else { Some(0) };
        let horizon = context.expired_through()?;
        if horizon > 0 && first.is_some_and(|position| position <= horizon) {
            return Err(context.resynchronise()?);
        }
        for change in changes {
            let mut entry = self.made_up(plan, change.version);
            if let Some((_, at)) = self.subjects.iter().find(|it| it.0 == change.collection) {
                put(&mut entry, at, change.value);
            }
            entries.push((change.version, entry));
        }
        Ok(entries)
    }
}

impl Call<'_, '_> {
    pub(super) fn feed(
        &self,
        paging: &Paging,
        content: &Content,
        size: u64,
    ) -> Result<Page, Problem> {
        let schema = self.route.shape.as_ref().map_or(SchemaId::ANYTHING, |shape| shape.schema);
        let log = Log::new(self.plan, schema, self.seed("feed"));
        let sent = paging
            .request
            .as_ref()
            .and_then(|slot| Some((slot, given(self.operation, &self.payload, slot)?)));
        let after = match (sent, self.release()) {
            (Some((slot, checkpoint)), _) => {
                match number(checkpoint).and_then(|it| u32::try_from(it).ok()) {
                    Some(number) => i64::from(number) - NUMBER_BASE,
                    None => self.context.verify::<1>(CHECKPOINT, name(slot), &text(checkpoint))?[0],
                }
            }
            (None, Some(position)) => {
                let mut objects = self.objects();
                objects.position = position;
                objects.last_version()?
            }
            (None, None) => Log::start(self.plan),
        };
        let mut entries = log.read(self.plan, self.context, after, size as usize + 1)?;
        let has_more = entries.len() as u64 > size;
        entries.truncate(size as usize);
        let last = entries.last().map_or(after, |(number, _)| *number);
        let choices =
            vec![self.context.sign(CHECKPOINT, &[last]).into(), (last + NUMBER_BASE).into()];
        Ok(Page {
            has_more,
            offset: 0,
            size,
            total: entries.len() as u64,
            next: Some(self.fitting_cursor(paging, content, choices)),
            previous: None,
            release: Some(self.context.release(self.context.position)),
            items: entries.into_iter().map(|(_, entry)| entry).collect(),
        })
    }
}
