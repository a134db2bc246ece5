//! Downloads the [parts](crate::util::parts) that a call needs, before it sends anything.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use super::Call;
use super::prepare::DEFAULT_DEADLINE;
use super::request::Request;
use crate::contract::Operation;
use crate::host::platform::BoxFuture;
use crate::state::context::Context;
use crate::util::parts::{self, Batches, Forms, Part, Tracing, Uploads};
use crate::wire::encode;
use crate::{Error, ErrorKind, Failure, Intent};

impl Request {
    /// Loads a part, within this request's deadline. A failure has the outcome that its key allows.
    pub async fn load(&mut self, part: &str) -> Result<(), Error> {
        let (context, began) = (&self.context, self.context.now());
        let waited = self.mode.waited.as_deref().map_or(Duration::ZERO, Cell::get);
        let limit = limit(context, &self.operation).saturating_sub(waited);
        let Some(loading) = load(context, part, limit) else { return Ok(()) };
        loading.await.map_err(|failure| self.failure(failure))?;
        let waited = waited + context.now().saturating_sub(began);
        self.mode.waited = Some(Rc::new(Cell::new(waited)));
        Ok(())
    }

    /// Loads the parts that encode it.
    pub(super) async fn load_encoders(&mut self) -> Result<(), Error> {
        let batch = self.operation.batch.is_some().then_some(Batches::NAME);
        let form = encode::is_form(&self.operation, &self.body).then_some(Forms::NAME);
        for part in [batch, form].into_iter().flatten() {
            self.load(part).await?;
        }
        Ok(())
    }
}

impl Call {
    /// Loads the parts that its attempts run.
    pub(super) async fn load_parts(&self) -> Result<(), Box<Failure>> {
        let is_traced = self.tracer().is_some() || self.context.shared.observers.are_tracing();
        let needed = [self.uploads.then_some(Uploads::NAME), is_traced.then_some(Tracing::NAME)];
        for part in needed.into_iter().flatten() {
            if let Some(loading) = load(&self.context, part, self.limit()) {
                loading.await?;
            }
        }
        Ok(())
    }

    /// Loads the part that takes up an intent again.
    pub(super) async fn load_to_resume(
        context: &Context,
        intent: &Intent,
    ) -> Result<(), Box<Failure>> {
        let limit = limit(context, &intent.0.operation);
        match intent.is_batch().then(|| load(context, Batches::NAME, limit)).flatten() {
            Some(loading) => loading.await,
            None => Ok(()),
        }
    }
}

fn limit(context: &Context, operation: &Operation) -> Duration {
    let allowed = context.options.deadline.or(operation.deadline.map(|d| d.0));
    context.shared.moment_in(allowed.unwrap_or(DEFAULT_DEADLINE))
}

fn load<'a>(
    context: &'a Context,
    part: &str,
    limit: Duration,
) -> Option<BoxFuture<'a, Result<(), Box<Failure>>>> {
    let loading = parts::load(part)?;
    Some(Box::pin(async move {
        let loaded = context.within(Some(limit), loading).await;
        let loaded = loaded.map_err(|interrupt| interrupt.failure("loading the runtime"))?;
        loaded.map_err(|why| Failure::new(ErrorKind::Connection, why))
    }))
}
