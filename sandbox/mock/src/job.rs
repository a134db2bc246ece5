//! The work of a long-running operation, which goes through its declared states as time passes.

use std::collections::VecDeque;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surefoot_contract::{Lifecycle, LongRunning, OperationState, Pointer};
use surefoot_sandbox::Promise;
use surefoot_sandbox::server::{Context, Failure, Problem, Queries, json_in};
use surefoot_schema::{Kind, Recipe, SchemaId};

use crate::plan::Plan;
use crate::values::{Replies, closest, seed_for};

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub id: String,
    /// The index of the operation that started it.
    pub start: usize,
    /// In milliseconds since 1970.
    began: u64,
    pub step_ms: u64,
    pub ending: Ending,
    /// How far along its way it is, as of the last look.
    pub stage: usize,
    looks: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Success,
    Failure,
    Cancelled,
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().try_into().unwrap_or(u64::MAX)
}

pub fn work(plan: &Plan, start: usize) -> &LongRunning {
    plan.api.operations[start].long_running.as_ref().expect("only such operations start jobs")
}

pub fn place(declared: &Option<Pointer>, default: &str) -> Pointer {
    declared.clone().unwrap_or_else(|| Pointer::to([default]))
}

impl Ending {
    fn words(self) -> &'static str {
        match self {
            Self::Success => "succe complete done finish",
            Self::Failure => "fail error",
            Self::Cancelled => "cancel abort stop",
        }
    }

    /// The declared state in which a job ends so.
    fn state(self, lifecycle: &Lifecycle) -> Option<&str> {
        let states = lifecycle.states.iter();
        let ends = states.filter(|(_, it)| it.terminal && it.succeeded == (self == Self::Success));
        let ends: Vec<_> = ends.map(|(name, _)| name.as_str()).collect();
        closest(&ends, self.words()).or(ends.first().copied())
    }

    /// The states that lead to it, the shortest way that is declared. An empty name is undeclared.
    fn way(self, lifecycle: &Lifecycle) -> Vec<&str> {
        let states = &lifecycle.states;
        let open = states.iter().filter(|(_, state)| !state.terminal).map(|(name, _)| name);
        let first = open.min_by_key(|name| states.values().any(|state| state.to.contains(name)));
        let first = lifecycle.initial.as_ref().or(first).map_or("", String::as_str);
        let last = self.state(lifecycle).unwrap_or_default();
        let (mut ways, mut seen) = (VecDeque::from([vec![first]]), vec![first]);
        while let Some(way) = ways.pop_front() {
            for next in states.get(way[way.len() - 1]).into_iter().flat_map(|state| &state.to) {
                let longer = [&way[..], &[next]].concat();
                if next == last {
                    return longer;
                } else if !seen.contains(&next.as_str()) {
                    seen.push(next);
                    ways.push_back(longer);
                }
            }
        }
        vec![first, last]
    }
}

impl Job {
    /// One that starts now. With no time between its steps, it is over at the first look.
    pub fn new(id: String, start: usize, step_ms: u64, ending: Ending) -> Self {
        Self { id, start, began: now(), step_ms, ending, stage: 0, looks: 0 }
    }

    /// Takes it to its end.
    pub fn settle(&mut self, plan: &Plan) {
        self.stage = self.way(plan).len() - 1;
    }

    pub fn load(context: &Context, id: &str) -> rusqlite::Result<Option<Self>> {
        let sql = "SELECT job FROM jobs WHERE book = ? AND id = ?";
        context.db.find(sql, (context.book, id), |row| json_in(row, 0))
    }

    pub fn save(&self, context: &Context) -> rusqlite::Result<()> {
        let row = (context.book, &self.id, json!(self).to_string());
        context.db.run("REPLACE INTO jobs VALUES (?, ?, ?)", row).map(drop)
    }

    fn way<'p>(&self, plan: &'p Plan) -> Vec<&'p str> {
        self.ending.way(&work(plan, self.start).lifecycle)
    }

    pub fn is_settled(&self, plan: &Plan) -> bool {
        self.stage + 1 >= self.way(plan).len()
    }

    /// Brings it up to date.
    pub fn look(&mut self, plan: &Plan, context: &Context) -> rusqlite::Result<()> {
        let last = self.way(plan).len() - 1;
        let start = &plan.api.operations[self.start];
        if self.stage < last && context.conditions.breaks(Promise::OperationStates, Some(start)) {
            self.stage = [last - 1, 0].get(self.looks).copied().unwrap_or(last);
            self.looks += 1;
            return self.save(context);
        }
        let steps = now().saturating_sub(self.began).checked_div(self.step_ms);
        let steps = steps.and_then(|steps| steps.try_into().ok()).unwrap_or(last);
        self.stage = self.stage.max(steps).min(last);
        Ok(())
    }

    pub fn cancel(&mut self, plan: &Plan) -> Result<(), Problem> {
        let lifecycle = &work(plan, self.start).lifecycle;
        let state = self.way(plan)[self.stage];
        let OperationState { to, .. } = lifecycle.states.get(state).cloned().unwrap_or_default();
        let may = Ending::Cancelled
            .state(lifecycle)
            .is_none_or(|end| to.is_empty() || to.iter().any(|it| it == end));
        if self.ending != Ending::Cancelled && (self.is_settled(plan) || !may) {
            let detail = "The operation is past the point where it can be cancelled.";
            return Err(Problem::new("not_cancellable", detail).with("state", state));
        }
        self.ending = Ending::Cancelled;
        self.settle(plan);
        Ok(())
    }

    /// Writes its state into a resource, wherever the schema has a place for that.
    pub fn describe(&self, plan: &Plan, schema: SchemaId, resource: &mut Value) {
        let (spec, lifecycle) = (&plan.spec, &work(plan, self.start).lifecycle);
        let (way, settled) = (self.way(plan), self.is_settled(plan));
        let succeeded = settled && self.ending == Ending::Success;
        let own = |at: &Pointer| spec.at(schema, at.as_str());
        let mut set = |at: Pointer, fact: Option<Value>| match fact {
            Some(fact) => spec.tell_at(schema, resource, &at, fact),
            None => drop(spec.clear(schema, resource, &at)),
        };

        let at = place(&lifecycle.state, "state");
        let words = if settled { self.ending.words() } else { "running progress pending queued" };
        let choices = own(&at).map(|it| spec.choices(it)).unwrap_or_default();
        let state = Some(way[self.stage]).filter(|it| !it.is_empty()).or(closest(&choices, words));
        let state = state.unwrap_or(match (settled, self.ending) {
            (false, _) => "running",
            (true, Ending::Success) => "succeeded",
            (true, Ending::Failure) => "failed",
            (true, Ending::Cancelled) => "cancelled",
        });
        set(at, Some(state.into()));
        set(place(&lifecycle.settled, "settled"), Some(settled.into()));
        set(place(&lifecycle.succeeded, "succeeded"), Some(succeeded.into()));
        set(place(&lifecycle.succeeded, "succeeded"), settled.then_some(succeeded.into()));

        let (at, total) = (place(&lifecycle.progress, "progress"), way.len() - 1);
        let percent = self.stage * 100 / total;
        let progress = match own(&at).is_some_and(|it| !spec.kinds(it).contains(&Kind::Object)) {
            true => percent.into(),
            false => {
                json!({ "phase": state, "completed": self.stage, "total": total, "percent": percent })
            }
        };
        set(at, Some(progress));

        let at = place(&lifecycle.result, "result");
        let result = own(&at)
            .map(|it| spec.make(it, Recipe::reply(seed_for(plan.settings.seed, &self.id))).value);
        set(at, result.filter(|_| succeeded));

        let at = place(&lifecycle.error, "error");
        let error = (settled && !succeeded).then(|| {
            let codes =
                plan.api.contract.errors.codes.iter().filter(|(_, code)| code.role.is_none());
            let codes: Vec<_> = codes.map(|(name, _)| name.as_str()).collect();
            let word = if self.ending == Ending::Cancelled { "cancelled" } else { "failed" };
            let code = closest(&codes, word).map_or(format!("operation_{word}"), str::to_owned);
            let problem = Problem::new(&code, format!("The operation has {word}."));
            let failure = Failure { code, ..Failure::new(&plan.api, None, &problem, &self.id) };
            match own(&at) {
                Some(schema) if spec.kinds(schema).contains(&Kind::String) => {
                    problem.detail.as_str().into()
                }
                schema => plan.error_body(&failure, schema.unwrap_or(SchemaId::ANYTHING), &[]),
            }
        });
        set(at, error);
    }
}
