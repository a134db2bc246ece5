//! Starting, polling, watching and cancelling long-running operations.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use surefoot_contract::LongRunning;
use surefoot_sandbox::server::{Content, Context, Event, Problem, Source};
use surefoot_schema::{self as schema, Recipe, SchemaId};

use super::Call;
use super::resources::escape;
use super::streams::Framing;
use crate::job::{Ending, Job, place, work};
use crate::plan::{Plan, Role};
use crate::values::{Replies, text, word};

const SLOWDOWN: u64 = 20;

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
        let step_ms = self.context.conditions.export_step_ms.saturating_mul(slowdown);
        let ending = if asked.contains("fail") { Ending::Failure } else { Ending::Success };
        let job = Job::new(address.id, self.operation.index, step_ms, ending);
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
                let mut job = Job::new(id, follower.start, 0, ending);
                job.settle(self.plan);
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
