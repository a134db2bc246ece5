//! Checks the user's choices against the document, before anything is sent.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use surefoot::contract::{Idempotency, Pointer};
use surefoot::{Cancel, Url};
use surefoot_generator::model::OperationId;
use surefoot_schema::Spec;

use crate::arguments::placeholders;
use crate::inputs::Input;
use crate::operation::{self, Operation};
use crate::secrets::Secrets;
use crate::session::Session;
use crate::{Progress, Report, Settings, check, probes};

/// A choice that cannot be followed. The text includes the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Invalid(pub(crate) String);

/// An audit that is ready to run.
pub struct Audit(Arc<Plan>);

pub(crate) struct Plan {
    pub spec: Spec,
    pub settings: Settings,
    pub base_url: Url,
    /// The writes that were named, each after those that make what it acts on.
    pub writes: Vec<OperationId>,
    /// The reads to audit, each after the listings that give its ids.
    pub reads: Vec<OperationId>,
    pub try_key: Option<Idempotency>,
    pub secrets: Secrets,
    named_reads: BTreeSet<OperationId>,
    inputs: BTreeMap<OperationId, Input>,
    no_input: Input,
}

impl Audit {
    /// Fails on a name that the document does not have, and on any other mistake in the settings.
    pub fn new(spec: Spec, settings: Settings) -> Result<Self, Invalid> {
        let base_url = Url::parse(&settings.base_url)
            .map_err(|why| Invalid(format!("the base URL is unusable: {why}")))?;
        let mut plan = Plan {
            secrets: Secrets::new(&settings, &spec.model.api),
            try_key: settings.try_key.as_deref().map(key_at).transpose()?,
            spec,
            settings,
            base_url,
            writes: Vec::new(),
            reads: Vec::new(),
            named_reads: BTreeSet::new(),
            inputs: BTreeMap::new(),
            no_input: Input::default(),
        };
        plan.check_settings()?;
        plan.writes = plan.in_order(plan.named(&plan.settings.writes, true)?);
        plan.named_reads = plan.named(&plan.settings.reads, false)?;
        plan.reads = plan.in_order(plan.chosen_reads()?);
        plan.inputs = plan.checked_inputs()?;
        Ok(Self(Arc::new(plan)))
    }

    /// What the user must be told before any write is sent. `None` if the audit only reads.
    pub fn warning(&self) -> Option<String> {
        let Plan { writes, base_url, settings, secrets, .. } = &*self.0;
        let names: Vec<_> = writes.iter().map(|id| self.0.operation(*id).name()).collect();
        (!names.is_empty()).then(|| {
            secrets.text(format!(
                "this makes real objects at {}, and does not delete them. It sends up to {} \
                 requests to each of: {}",
                base_url.without_query(),
                settings.limits.writes,
                names.join(", "),
            ))
        })
    }

    /// Once `cancel` fires, nothing more is sent, and the report has what is known so far.
    pub async fn run(
        &self,
        cancel: Cancel,
        progress: impl Fn(Progress<'_>) + Send + Sync + 'static,
    ) -> Result<Report, Invalid> {
        let session = Session::open(&self.0, cancel, Arc::new(progress))?;
        probes::run(&session).await;
        Ok(session.report())
    }
}

fn key_at(place: &str) -> Result<Idempotency, Invalid> {
    if place.starts_with('/') {
        let body = Pointer::try_from(place.to_owned()).map_err(Invalid)?;
        return Ok(Idempotency { body: Some(body), ..Idempotency::default() });
    }
    if http::HeaderName::try_from(place).is_err() {
        let remedy = "give a header such as `Idempotency-Key`, or a pointer such as `/requestId`";
        return Err(Invalid(format!("`{place}` cannot hold a key; {remedy}")));
    }
    Ok(Idempotency { header: Some(place.to_owned()), ..Idempotency::default() })
}

impl Plan {
    pub fn operation(&self, id: OperationId) -> Operation<'_> {
        Operation { id, spec: &self.spec }
    }

    pub fn find(&self, name: &str) -> Result<Operation<'_>, Invalid> {
        let model = &self.spec.model;
        let found = model.find_operation(name).map_err(|error| Invalid(error.to_string()))?;
        let is_it = |id: &OperationId| std::ptr::eq(&model[*id], found);
        let primary =
            operation::all(&self.spec).find(|one| one.endpoint().operations.iter().any(is_it));
        Ok(primary.expect("every operation has an endpoint"))
    }

    pub fn input(&self, operation: Operation<'_>) -> &Input {
        self.inputs.get(&operation.id).unwrap_or(&self.no_input)
    }

    /// Whether the operation may be called at all, and if not, why.
    pub fn permit(&self, operation: Operation<'_>) -> Result<(), String> {
        let name = operation.name();
        if operation.writes() {
            let refusal = || format!("`{name}` is a write; give `--writes {name}` to allow it.");
            return self.writes.contains(&operation.id).then_some(()).ok_or_else(refusal);
        }
        match operation.needs_naming().filter(|_| !self.named_reads.contains(&operation.id)) {
            Some(why) => Err(format!("{why}; give `--reads {name}` to call it.")),
            None => Ok(()),
        }
    }

    fn check_settings(&self) -> Result<(), Invalid> {
        let Settings { skip, credentials, limits, parameters, try_key, writes, .. } =
            &self.settings;
        let refuse = |message: String| Err(Invalid(message));
        let checks: Vec<_> = check::ALL.iter().map(|check| check.name).collect();
        if let Some(unknown) = skip.iter().find(|name| !checks.contains(&name.as_str())) {
            return refuse(format!(
                "there is no check `{unknown}`; they are {}",
                checks.join(", ")
            ));
        }
        let is_taken = |name: &str| {
            operation::all(&self.spec).any(|one| !one.writes() && one.find_parameter(name).is_ok())
        };
        if let Some((name, _)) = parameters.iter().find(|(name, _)| !is_taken(name)) {
            let remedy = "the parameters of a write go in the file that `--inputs` names";
            return refuse(format!("no read has a parameter `{name}`; {remedy}"));
        }
        let tokens = [&credentials.token, &credentials.second_token, &credentials.other_token];
        let tokens: Vec<_> = tokens.into_iter().flatten().collect();
        if BTreeSet::from_iter(&tokens).len() < tokens.len() {
            return refuse("two of the credentials are the same; give different ones".into());
        }
        if try_key.is_some() && writes.is_empty() {
            return refuse("`--try-key` needs a write to try it on; give `--writes`".into());
        }
        if !(0.01..=10_000.0).contains(&limits.rate) {
            return refuse("the rate must be from 0.01 to 10000 requests a second".into());
        }
        if limits.deadline.max(limits.wait).as_secs() > 24 * 60 * 60 {
            return refuse("the deadline and the wait can be a day at most".into());
        }
        Ok(())
    }

    fn named(&self, names: &[String], writes: bool) -> Result<BTreeSet<OperationId>, Invalid> {
        let find = |name: &String| match self.find(name)? {
            found if found.writes() == writes => Ok(found.id),
            _ if writes => Err(Invalid(format!("`{name}` is not a write; leave out `--writes`"))),
            _ => Err(Invalid(format!(
                "`{name}` is a write; name it with `--writes`, or declare `kind: query` if it only reads"
            ))),
        };
        names.iter().map(find).collect()
    }

    fn chosen_reads(&self) -> Result<BTreeSet<OperationId>, Invalid> {
        let all = || operation::all(&self.spec);
        let mut chosen = self.named_reads.clone();
        if self.settings.only.is_empty() {
            chosen.extend(all().map(|one| one.id));
        }
        for name in &self.settings.only {
            let prefix = format!("{name}.");
            let beneath: Vec<_> = all().filter(|one| one.name().starts_with(&prefix)).collect();
            match beneath.is_empty() {
                true => chosen.extend([self.find(name)?.id]),
                false => chosen.extend(beneath.iter().map(|one| one.id)),
            }
        }
        chosen.retain(|id| !self.operation(*id).writes());
        Ok(chosen)
    }

    fn in_order(&self, ids: BTreeSet<OperationId>) -> Vec<OperationId> {
        let mut ids = Vec::from_iter(ids);
        ids.sort_by_cached_key(|id| self.operation(*id).shape().len());
        ids
    }

    fn checked_inputs(&self) -> Result<BTreeMap<OperationId, Input>, Invalid> {
        let check = |(name, input): (&String, &Input)| {
            let checked = self.find(name).and_then(|operation| {
                self.check_input(operation, input)?;
                Ok((operation.id, input.clone()))
            });
            checked.map_err(|Invalid(why)| Invalid(format!("in the inputs, under `{name}`: {why}")))
        };
        self.settings.inputs.0.iter().map(check).collect()
    }

    fn check_input(&self, operation: Operation<'_>, input: &Input) -> Result<(), Invalid> {
        let mut calls = vec![(operation, &input.parameters, vec![&input.body, &input.changed])];
        for step in &input.between {
            match (&step.call, step.wait) {
                (Some(name), None) => {
                    calls.push((self.find(name)?, &step.parameters, vec![&step.body]))
                }
                (None, Some(_)) if step.parameters.is_empty() && step.body.is_none() => {}
                _ => return Err(Invalid("a step has either a `call` or a `wait`".into())),
            }
        }
        for (called, parameters, bodies) in calls {
            for name in parameters.keys() {
                called.find_parameter(name).map_err(|error| Invalid(error.to_string()))?;
            }
            if called.body.is_none() && bodies.iter().any(|body| body.is_some()) {
                return Err(Invalid(format!("`{}` takes no body", called.name())));
            }
            let values = parameters.values().chain(bodies.into_iter().flatten());
            for source in values.flat_map(placeholders::sources) {
                if !self.find(&source)?.writes() {
                    return Err(Invalid(format!("`{source}` is not a write, so it makes nothing")));
                }
            }
        }
        Ok(())
    }
}
