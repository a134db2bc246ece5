//! Long-running operations. Each goes through its declared states as time passes.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surefoot_contract::{Lifecycle, LongRunning, OperationState, Pointer};
use surefoot_sandbox::Promise;
use surefoot_sandbox::server::{
    Content, Context, Event, Failure, Problem, Queries, Source, json_in,
};
use surefoot_schema::{self as schema, Kind, Recipe, SchemaId};

use super::Call;
use super::resources::escape;
use super::streams::Framing;
use crate::plan::{Plan, Role};
use crate::values::{Replies, closest, text, word};

const SLOWDOWN: u64 = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    id: String,
    /// The index of the operation that started it.
    start: usize,
    /// In milliseconds since 1970.
    began: u64,
    step_ms: u64,
    ending: Ending,
    /// How far along its way it is, as of the last look.
    stage: usize,
    looks: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Ending {
    Success,
    Failure,
    Cancelled,
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis().try_into().unwrap_or(u64::MAX)
}

fn work(plan: &Plan, start: usize) -> &LongRunning {
    plan.api.operations[start].long_running.as_ref().expect("only such operations start jobs")
}

fn place(declared: &Option<Pointer>, default: &str) -> Pointer {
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
    fn load(context: &Context, id: &str) -> rusqlite::Result<Option<Self>> {
        let sql = "SELECT job FROM jobs WHERE book = ? AND id = ?";
        context.db.find(sql, (context.book, id), |row| json_in(row, 0))
    }

    fn save(&self, context: &Context) -> rusqlite::Result<()> {
        let row = (context.book, &self.id, json!(self).to_string());
        context.db.run("REPLACE INTO jobs VALUES (?, ?, ?)", row).map(drop)
    }

    fn way<'p>(&self, plan: &'p Plan) -> Vec<&'p str> {
        self.ending.way(&work(plan, self.start).lifecycle)
    }

    fn is_settled(&self, plan: &Plan) -> bool {
        self.stage + 1 >= self.way(plan).len()
    }

    /// Brings it up to date.
    fn look(&mut self, plan: &Plan, context: &Context) -> rusqlite::Result<()> {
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

    fn cancel(&mut self, plan: &Plan) -> Result<(), Problem> {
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
        self.stage = self.way(plan).len() - 1;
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
        let result = own(&at).map(|it| spec.make(it, Recipe::reply(self.began)).value);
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

impl Call<'_, '_> {
    pub(super) fn start_job(
        &mut self,
        content: Option<&schema::Content>,
    ) -> Result<Value, Problem> {
        let LongRunning { lifecycle, poll, .. } = work(self.plan, self.operation.index);
        let polled = self.plan.index_of(&poll.operation.name).map(|index| &self.plan.routes[index]);
        let home = polled.filter(|route| route.role == Role::Read);
        let home = home.and_then(|route| Some((route.collection, route.subject.split_id()?.0)));
        let (index, path) = home.unwrap_or((self.route.collection, self.route.subject.clone()));
        let (address, object) = self.create(index, path.place(&self.payload.parameters))?;

        let asked = self.context.test_failure.map(word).unwrap_or_default();
        let slowdown = if asked.contains("slow") && asked != "slow" { SLOWDOWN } else { 1 };
        let job = Job {
            id: address.id,
            start: self.operation.index,
            began: now(),
            step_ms: self.context.conditions.export_step_ms.saturating_mul(slowdown),
            ending: if asked.contains("fail") { Ending::Failure } else { Ending::Success },
            stage: 0,
            looks: 0,
        };
        job.save(self.context)?;
        if let Some(header) = &lifecycle.url_header {
            self.set_header(header, self.poll_url(&job.id));
        }
        let Some(content) = content else { return Ok(Value::Null) };
        let mut reply = self.spec.make_content(content, Recipe::reply(self.seed("job"))).value;
        let at = self.route.shape.as_ref().map(|shape| shape.at.clone()).unwrap_or_default();
        self.spec.tell_at(content.schema, &mut reply, &at, object);
        self.spec.tell_at(
            content.schema,
            &mut reply,
            &place(&lifecycle.id, "id"),
            job.id.as_str().into(),
        );
        job.describe(self.plan, content.schema, &mut reply);
        Ok(reply)
    }

    fn poll_url(&self, id: &str) -> String {
        let poll = &work(self.plan, self.operation.index).poll;
        let origin: Vec<_> = self.payload.url.splitn(4, '/').take(3).collect();
        let mut url = origin.join("/") + &poll.operation.path;
        let variable = format!("{{{}}}", poll.id_parameter);
        if !url.contains(&variable) {
            url += &format!(
                "{}{}={variable}",
                if url.contains('?') { '&' } else { '?' },
                poll.id_parameter
            );
        }
        let parameters = self.payload.parameters.iter();
        parameters.fold(url.replace(&variable, &escape(id)), |url, (name, value)| {
            url.replace(&format!("{{{name}}}"), &escape(&text(value)))
        })
    }

    /// A job as it is now, if one has this id.
    pub(super) fn job(&self, id: &str) -> Result<Option<Job>, Problem> {
        let mut job = Job::load(self.context, id)?;
        job.iter_mut().try_for_each(|job| job.look(self.plan, self.context))?;
        Ok(job)
    }

    /// The job that this call polls or cancels. One that nobody started has long since succeeded.
    pub(super) fn followed_job(&self) -> Result<Option<Job>, Problem> {
        let Some(follower) = &self.route.follows else { return Ok(None) };
        let id = self.payload.parameters.get(&follower.id_parameter).map(text).unwrap_or_default();
        let mut job = match self.job(&id)? {
            Some(job) => job,
            None => {
                let ending = if follower.cancels { Ending::Cancelled } else { Ending::Success };
                let mut job = Job {
                    id,
                    start: follower.start,
                    began: 0,
                    step_ms: 0,
                    ending,
                    stage: 0,
                    looks: 0,
                };
                job.stage = job.way(self.plan).len() - 1;
                job
            }
        };
        if follower.cancels {
            job.cancel(self.plan)?;
            job.save(self.context)?;
        }
        Ok(Some(job))
    }

    pub(super) fn watch_job(&self, framing: Framing) -> Result<Content, Problem> {
        let job =
            self.followed_job()?.ok_or_else(|| Problem::internal("the stream follows no work"))?;
        let schema = framing.schema.unwrap_or(SchemaId::ANYTHING);
        let mut resource = self.spec.make(schema, Recipe::reply(self.seed("job"))).value;
        let LongRunning { lifecycle, poll, .. } = work(self.plan, job.start);
        let polled = self.plan.index_of(&poll.operation.name).map(|index| &self.plan.routes[index]);
        if let Some(route) = polled.filter(|route| route.role == Role::Read) {
            let mut parameters = self.payload.parameters.clone();
            parameters.insert(poll.id_parameter.clone(), job.id.as_str().into());
            let object = self.find(route.collection, &route.subject.address(&parameters))?;
            self.spec.tell(schema, &mut resource, &object.value);
        }
        self.spec.tell_at(
            schema,
            &mut resource,
            &place(&lifecycle.id, "id"),
            job.id.as_str().into(),
        );
        Ok(Content::Events(Box::new(Watch {
            plan: self.plan.clone(),
            framing,
            job,
            resource,
            shown: None,
        })))
    }
}

struct Watch {
    plan: Arc<Plan>,
    framing: Framing,
    job: Job,
    resource: Value,
    /// The stage and the ending in the last event.
    shown: Option<(usize, Ending)>,
}

impl Source for Watch {
    fn poll(&mut self, context: &mut Context) -> Result<Vec<Event>, Problem> {
        if self.shown.is_some()
            && let Some(job) = Job::load(context, &self.job.id)?
        {
            self.job = job;
            self.job.look(&self.plan, context)?;
        }
        let now = Some((self.job.stage, self.job.ending));
        if std::mem::replace(&mut self.shown, now) == now {
            return Ok(Vec::new());
        }
        let mut resource = self.resource.clone();
        self.job.describe(
            &self.plan,
            self.framing.schema.unwrap_or(SchemaId::ANYTHING),
            &mut resource,
        );
        let mut event = self.framing.event(&resource, self.is_finished());
        if !self.is_finished() {
            event.name = Some("progress".into());
        }
        Ok([event].into_iter().chain(self.framing.end().filter(|_| self.is_finished())).collect())
    }

    fn is_finished(&self) -> bool {
        self.shown.is_some() && self.job.is_settled(&self.plan)
    }

    fn interval(&self) -> Option<Duration> {
        Some(Duration::from_millis((self.job.step_ms / 4).max(10)))
    }
}
