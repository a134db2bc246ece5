//! The arguments of a write, which must make a new object or act on one that the audit made.

use std::collections::BTreeMap;

use serde_json::Value;
use surefoot::contract::KeyPlacement;
use surefoot_generator::model::{Name, OperationId};

use super::samples::{self, Sample};
use super::{Arguments, Object, each_text, placeholders};
use crate::exchange::{Shared, scalar};
use crate::findings::{Checked, Unchecked, unchecked};
use crate::identity::OWN;
use crate::inputs::Step;
use crate::operation::{Operation, among};
use crate::random;
use crate::session::{Call, Session};

/// Requests that belong together, such as a write, its replays, and what it needs made first.
/// Each probe has series of its own, so that no probe disturbs another's objects.
pub struct Series<'s> {
    session: &'s Session<'s>,
    /// What `{unique}` stands for.
    pub mark: String,
    uuid: String,
    made: BTreeMap<OperationId, Object>,
    /// The ids of those objects.
    own: Vec<Value>,
    /// The writes whose arguments are being worked out, which cannot supply themselves.
    open: Vec<OperationId>,
}

impl<'s> Series<'s> {
    pub fn new(session: &'s Session<'s>) -> Self {
        let (made, own, open) = Default::default();
        Self { session, mark: random::mark(), uuid: random::uuid(), made, own, open }
    }

    /// A call of the write. This sends the named writes that make what it needs.
    pub async fn call(&mut self, operation: Operation<'s>) -> Checked<Call<'s>> {
        let input = self.session.plan.input(operation);
        self.call_with(operation, &input.parameters, input.body.as_ref()).await
    }

    /// A call between a write and its replay.
    pub async fn step(&mut self, operation: Operation<'s>, step: &Step) -> Checked<Call<'s>> {
        let input = self.session.plan.input(operation);
        let mut parameters = input.parameters.clone();
        parameters.extend(step.parameters.clone());
        self.call_with(operation, &parameters, step.body.as_ref().or(input.body.as_ref())).await
    }

    async fn call_with(
        &mut self,
        operation: Operation<'s>,
        parameters: &BTreeMap<String, Value>,
        body: Option<&Value>,
    ) -> Checked<Call<'s>> {
        self.session.gate.check_open()?;
        self.session.plan.permit(operation)?;
        if self.open.contains(&operation.id) {
            return Err(
                format!("`{}` needs an object that only it can make.", operation.name()).into()
            );
        }
        self.open.push(operation.id);
        let arguments = Box::pin(self.arguments(operation, parameters, body)).await;
        self.open.pop();
        Ok(Call::new(operation, arguments?))
    }

    async fn arguments(
        &mut self,
        operation: Operation<'s>,
        parameters: &BTreeMap<String, Value>,
        body: Option<&Value>,
    ) -> Checked<Arguments> {
        let mut arguments = Arguments::default();
        for (name, value) in parameters {
            let at = operation.find_parameter(name).map_err(|error| error.to_string())?;
            arguments.parameters.insert(at, self.fill(value).await?);
        }
        let lacks = |arguments: &Arguments, at: usize| {
            operation.parameters[at].required && !arguments.parameters.contains_key(&at)
        };
        if (0..operation.path_parameters()).any(|at| lacks(&arguments, at))
            && let Some(maker) = self.maker_of_path(operation)
        {
            arguments.set_path(self.object(maker).await?.path_for(operation).unwrap_or_default());
        }
        let name = operation.name();
        for (at, parameter) in operation.parameters.iter().enumerate() {
            if !lacks(&arguments, at) {
                continue;
            }
            let sample = samples::parameter(operation, at).filter(|made| {
                let is_example = !made.from_examples.is_empty();
                at >= operation.path_parameters()
                    && !samples::is_reference(
                        operation.spec,
                        &parameter.wire,
                        &made.value,
                        is_example,
                    )
            });
            arguments
                .parameters
                .insert(at, sample.ok_or_else(|| no_example(&parameter.wire))?.value);
        }

        let acts_on_own =
            arguments.path(operation).iter().flatten().any(|value| self.is_own(value));
        let is_said_to_create = self.session.plan.input(operation).creates;
        if operation.writes() && !acts_on_own && !operation.creates() && !is_said_to_create {
            return Err(format!(
                "It may change an object that the audit did not make. If `{name}` only makes new \
                 ones, say `creates: true` for it in `--inputs`."
            )
            .into());
        }
        arguments.body = match body {
            Some(body) => Some(self.fill(body).await?),
            None => self.sample_body(operation).await?,
        };
        Ok(arguments)
    }

    fn is_own(&self, value: &Value) -> bool {
        let text = scalar(value).unwrap_or_default();
        text.contains(&self.mark) || text.contains(&self.uuid) || self.own.contains(value)
    }

    /// The named writes that could make something for the one whose arguments are being worked out.
    fn makers(&self) -> impl Iterator<Item = Operation<'s>> {
        let plan = self.session.plan;
        let others = plan.writes.iter().filter(|id| !self.open.contains(id));
        others.map(|id| plan.operation(*id)).filter(|write| self.makes_object(*write))
    }

    /// Whether the write makes a new object, in a collection or under a new name.
    pub fn makes_object(&self, write: Operation<'_>) -> bool {
        let input = self.session.plan.input(write);
        let last = write.path_parameters().checked_sub(1);
        let has_new_name = input.parameters.iter().any(|(name, value)| {
            write.find_parameter(name).ok() == last
                && ["{unique}", "{uuid}"].iter().any(|new| value.to_string().contains(new))
        });
        let is_named_anew =
            has_new_name && write.shape().last().is_some_and(|last| last.contains("{}"));
        write.descriptor.method != "DELETE" && (write.creates() || input.creates || is_named_anew)
    }

    /// The write that makes the deepest object in the operation's path.
    fn maker_of_path(&self, operation: Operation<'_>) -> Option<Operation<'s>> {
        let shape = operation.shape();
        let is_above = |maker: &Operation<'_>| {
            let prefix = maker.shape();
            let ids = shape.iter().skip(prefix.len().saturating_sub(1)).take(2);
            shape.starts_with(&prefix) && ids.into_iter().any(|segment| segment.contains("{}"))
        };
        self.makers().filter(is_above).max_by_key(|maker| maker.shape().len())
    }

    /// This series' object from a write, which is made when it is first needed.
    async fn object(&mut self, maker: Operation<'s>) -> Checked<Object> {
        if !self.made.contains_key(&maker.id) {
            let making = async {
                let call = self.call(maker).await?;
                let reply = self.session.succeed(&call).await?;
                self.adopt(maker, &call, &reply)
            };
            let context = format!("`{}` was to make an object for it.", maker.name());
            making.await.map_err(|why| why.during(&context))?;
        }
        Ok(self.made[&maker.id].clone())
    }

    /// Takes what a write answered with as the audit's own, if the reply shows that it is new.
    pub fn adopt(
        &mut self,
        write: Operation<'_>,
        call: &Call<'_>,
        reply: &Shared,
    ) -> Checked<Object> {
        let path = call.arguments().path(write);
        let (ids, collection) = (self.session.ids(write, reply), write.noun());
        let is_its_own = self.session.plan.input(write).id.is_some()
            || ids.places().all(|place| is_of_new_object(place, &collection));
        let id = ids.only().filter(|_| is_its_own).cloned();
        let text = String::from_utf8_lossy(&reply.body);
        let is_new = matches!(reply.status, 201 | 202)
            || [&self.mark, &self.uuid].iter().any(|fresh| text.contains(*fresh))
            || path.iter().flatten().any(|value| self.is_own(value))
            || self.session.makers.borrow().contains(&write.id);
        if !is_new {
            let why = "Its reply does not show that the object is new, so the audit leaves it \
                       alone. Put `{unique}` in a field that the reply repeats.";
            return Err(unchecked(why, [reply]));
        }
        self.own.extend(id.clone());
        let object = Object { source: write.id, path, json: reply.json.clone(), id };
        self.made.insert(write.id, object.clone());
        Ok(object)
    }

    async fn fill(&mut self, value: &Value) -> Checked<Value> {
        let plan = self.session.plan;
        for source in placeholders::sources(value) {
            self.object(plan.find(&source).map_err(|error| error.to_string())?).await?;
        }
        let (mut value, mut absent) = (value.clone(), None);
        placeholders::fill(&mut value, |name| match name {
            "unique" => Some(self.mark.clone().into()),
            "uuid" => Some(self.uuid.clone().into()),
            _ => {
                let (source, pointer) = placeholders::reference(name)?;
                let found = self.made[&plan.find(source).ok()?.id].json.pointer(pointer).cloned();
                if found.is_none() {
                    absent = Some(format!("The reply of `{source}` has nothing at `{pointer}`."));
                }
                found
            }
        });
        absent.map_or(Ok(value), |why| Err(why.into()))
    }

    /// The document's example, or else a made-up body, with no id but the audit's own.
    async fn sample_body(&mut self, operation: Operation<'s>) -> Checked<Option<Value>> {
        let Some(declared) = &operation.spec.model[operation.id].body else { return Ok(None) };
        let Some(mut sample) = Sample::of(operation, None) else {
            return Ok(Some(self.mark.clone().into()));
        };
        let batch = operation.descriptor().batch.as_ref();
        batch.iter().for_each(|batch| sample.ensure_item(&batch.items));
        let keys =
            operation.descriptor().idempotency.as_ref().or(self.session.plan.try_key.as_ref());
        let key = keys.and_then(|keys| match keys.placement() {
            KeyPlacement::Body(pointer) => pointer.segments().next(),
            KeyPlacement::Header(_) => None,
        });
        // The core fills these in, from the key and the parameters.
        if let Some(members) = sample.value.as_object_mut() {
            members.retain(|name, _| !declared.filled.contains(name) && Some(name) != key.as_ref());
        }
        if samples::is_reference(operation.spec, "", &sample.value, true) {
            return Err(no_example("the body"));
        }

        sample.replace_addresses(&self.mark);
        sample.label(
            &batch.map(|batch| format!("{}/0", batch.items)).unwrap_or_default(),
            &self.mark,
        );

        let fields = operation.descriptor().body.iter().flat_map(|body| &body.fields);
        let files: Vec<_> = fields.filter(|(_, field)| field.file).map(|(name, _)| name).collect();
        for (parent, name) in sample.references() {
            let value = sample.value.pointer(&parent).map(|parent| &parent[&name]);
            let is_marked = value.is_some_and(|value| self.is_own(value) && value.is_string());
            if is_marked || (parent.is_empty() && files.contains(&&name)) {
                continue;
            }
            let is_item_key =
                batch.is_some_and(|batch| batch.key.last_name().as_ref() == Some(&name));
            if is_item_key || sample.set(&parent, &name, None) {
                continue;
            }
            let field = Name::new(&name);
            let maker = self.makers().find(|maker| samples::is_singular_of(&field, &maker.noun()));
            let values = match maker {
                Some(maker) => Vec::from_iter(self.object(maker).await?.id),
                // The caller chooses the new object's id.
                None if name == "id" && parent.is_empty() => {
                    vec![self.uuid.clone().into(), self.mark.clone().into()]
                }
                None => Vec::new(),
            };
            if !values.into_iter().any(|value| sample.set(&parent, &name, Some(value))) {
                return Err(no_example(&name));
            }
        }
        Ok(Some(sample.value))
    }

    /// The same arguments with another valid body.
    pub async fn changed(
        &mut self,
        operation: Operation<'s>,
        first: &Arguments,
    ) -> Checked<Arguments> {
        let with = |body| Ok(Arguments { body: Some(body), ..first.clone() });
        if let Some(changed) = &self.session.plan.input(operation).changed {
            return with(self.fill(changed).await?);
        }
        let Some(mut body) = first.body.clone() else {
            return Err("It has no body to change.".into());
        };
        let mark = random::mark();
        each_text(&mut body, &mut |text| {
            *text = text.as_str().unwrap_or_default().replace(&self.mark, &mark).into();
        });
        if Some(&body) != first.body.as_ref() {
            return with(body);
        }
        if let Some(mut sample) = Sample::of(operation, Some(body))
            && (sample.label("", &mark) || sample.change_number())
        {
            return with(sample.value);
        }
        Err("The audit knows no safe change to the body; give `changed` in `--inputs`.".into())
    }
}

/// In the reply to `POST /orders`, `/id`, `/order_id` and `/data/id` are the new order's.
/// `/parent_id` and `/owner/id` are those of objects that were there before.
fn is_of_new_object(place: &str, collection: &Name) -> bool {
    place.split('/').filter(|name| !name.is_empty()).all(|name| {
        OWN.contains(&name)
            || among("Location data result", name)
            || samples::is_singular_of(&Name::new(name), collection)
    })
}

fn no_example(name: &str) -> Unchecked {
    format!(
        "`{name}` may name an object that the audit did not make, and no example is used for \
         that. Name the write that makes one with `--writes`, or give a value in `--inputs`."
    )
    .into()
}
