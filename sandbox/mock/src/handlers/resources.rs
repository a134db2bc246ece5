//! Creating, reading, changing and deleting objects.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use surefoot_contract::Pointer;
use surefoot_generator::model::Status;
use surefoot_sandbox::server::{Problem, put};
use surefoot_schema::{Recipe, SchemaId, Spec};

use super::Call;
use crate::ids;
use crate::objects::{Lookup, Object};
use crate::plan::{Address, Collection, Path, Role};
use crate::request::{FILES, named_parameters};
use crate::values::{Replies, closest, named, seed_for, text, word};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub fn escape(id: &str) -> String {
    utf8_percent_encode(id, RESERVED).to_string()
}

impl Call<'_, '_> {
    /// Does what the operation's role says, and gives its object's id and what is known of it.
    pub(super) fn act(&mut self) -> Result<(String, Value), Problem> {
        let (index, address) =
            (self.route.collection, self.route.subject.address(&self.payload.parameters));
        let value = match self.route.role {
            Role::Create => {
                let place = self.route.subject.place(&self.payload.parameters);
                let (address, object) = self.create(index, place)?;
                self.locate(&address);
                return Ok((address.id, object));
            }
            Role::Read => self.find(index, &address)?.value,
            Role::Update => self.update(&address)?,
            Role::Delete => {
                let Object { number, value, .. } = self.find(index, &address)?;
                // One that was made up is stored first, so that it is known to have gone.
                if self.objects().number_of(&address)?.is_none() {
                    self.objects().save(index, &address, number, &value)?;
                }
                self.objects().delete(&address)?;
                value
            }
            Role::List | Role::Other => named_parameters(&self.payload).into(),
        };
        Ok((address.id, value))
    }

    /// Nothing is found beneath an object that is not.
    pub(super) fn check_ancestors(&self) -> Result<(), Problem> {
        let subject = &self.route.subject;
        let is_collection = !self.route.has_object() && subject.split_id().is_some();
        for path in subject.ancestors().chain(is_collection.then(|| subject.clone())) {
            if let Some(index) = self.plan.collection_at(&path.parent()) {
                self.look_up(index, &path.address(&self.payload.parameters))?;
            }
        }
        Ok(())
    }

    /// Nothing if the object may be made up.
    fn look_up(&self, index: usize, address: &Address) -> Result<Option<Object>, Problem> {
        let collection = &self.plan.collections[index];
        let can_exist = collection.has_create || collection.has_put || collection.listing.is_some();
        let is_strict = self.plan.settings.strict_ids && (can_exist || collection.has_jobs);
        if is_strict && !address.id.is_empty() {
            self.stock(index, &address.place)?;
        }
        match self.objects().find(address)? {
            Lookup::Found(object) => Ok(Some(object)),
            _ if address.id.is_empty() => Ok(None),
            Lookup::Unknown if !is_strict => Ok(None),
            _ => Err(Problem::new("not_found", format!("No {} has this id.", collection.noun))),
        }
    }

    pub(super) fn find(&self, index: usize, address: &Address) -> Result<Object, Problem> {
        match self.look_up(index, address)? {
            Some(object) => Ok(object),
            None => self.make_up(index, address),
        }
    }

    /// The object for an id that nobody has stored. It is the same each time.
    fn make_up(&self, index: usize, address: &Address) -> Result<Object, Problem> {
        let collection = &self.plan.collections[index];
        let seed = seed_for(self.plan.settings.seed, &format!("{} {}", address.place, address.id));
        let mut value = self.invent(collection, Recipe::reply(seed));
        if address.id.is_empty() {
            self.spec.tell(schema(collection), &mut value, &named_parameters(&self.payload).into());
        }
        self.identify(collection, &mut value, &address.id);
        Ok(Object { id: address.id.clone(), number: self.objects().next_number()?, value })
    }

    /// A new object, whose members such as `shop_id` agree with the path.
    fn invent(&self, collection: &Collection, recipe: Recipe) -> Value {
        let Some(shape) = &collection.shape else { return json!({}) };
        let mut value = self.spec.invent(shape, recipe);
        let mut parents = named_parameters(&self.payload);
        let own = self.route.subject.split_id().map(|(_, variable)| variable);
        let own =
            own.filter(|_| std::ptr::eq(collection, self.collection) && self.route.has_object());
        // A parent's bare `id` or `name` is not its child's.
        parents.retain(|name, _| {
            self.operation.path.contains(&format!("{{{name}}}"))
                && Some(name.as_str()) != own
                && !matches!(&*word(name), "id" | "name")
        });
        self.spec.tell(shape.schema, &mut value, &parents.into());
        value
    }

    fn identify(&self, collection: &Collection, value: &mut Value, id: &str) {
        if let Some(at) = collection.id.as_ref().filter(|_| !id.is_empty()) {
            self.spec.tell_at(schema(collection), value, at, id.into());
        }
    }

    /// An id that no object at this place has had.
    fn new_id(
        &self,
        collection: &Collection,
        place: &str,
        like: &Value,
        seeds: (u64, u64),
    ) -> Result<Option<String>, Problem> {
        let own = collection.id.as_ref().map(Pointer::as_str);
        let schemas = own.and_then(|at| self.spec.at(schema(collection), at)).into_iter();
        let schemas: Vec<_> = schemas.chain(collection.parameter.as_ref().map(|it| it.1)).collect();
        let example = own.and_then(|at| like.pointer(at));
        // Where no id fits both the object and its path, the object's schema decides.
        for schemas in [&schemas[..], &schemas[..schemas.len().min(1)]] {
            for id in ids::candidates(self.spec, schemas, example, &collection.noun, seeds) {
                let address = Address { place: place.into(), id: text(&id) };
                if self.objects().number_of(&address)?.is_none() {
                    return Ok(Some(address.id));
                }
            }
        }
        Ok(None)
    }

    /// Gives a listing its first objects: those of its example, and then made-up ones.
    pub(super) fn stock(&self, index: usize, place: &str) -> Result<(), Problem> {
        let collection = &self.plan.collections[index];
        let Some(listing) = collection.listing else { return Ok(()) };
        let mut objects = self.objects();
        if !objects.needs_stock(place)? {
            return Ok(());
        }
        objects.position = 0;
        let contents = self.plan.endpoint(listing).success().map_or(&[][..], |it| &it.contents);
        let items = self.plan.routes[listing].items.as_str();
        let mut examples = contents.iter().flat_map(|content| &content.examples);
        let examples = examples.find_map(|example| example.pointer(items)?.as_array());
        let (count, order) = (self.plan.settings.items, self.plan.order(listing));
        let mut first = Value::Null;
        for at in 0..count {
            let seed = seed_for(self.plan.settings.seed, &format!("{place} {at}"));
            let example = examples.and_then(|items| items.get(at as usize));
            let recipe = Recipe { examples: at == 0 || example.is_some(), ..Recipe::reply(seed) };
            let mut value = self.invent(collection, recipe);
            self.spec.tell(schema(collection), &mut value, example.unwrap_or_default());
            if at == 0 {
                first = value.clone();
            }
            let own = collection.id.as_ref().and_then(|at| example?.pointer(at.as_str()));
            let own = own.map(|id| Address { place: place.into(), id: text(id) });
            let id = match own {
                Some(own) if objects.number_of(&own)?.is_none() => Some(own.id),
                _ => self.new_id(collection, place, &first, (seed, u64::from(at) + 1))?,
            };
            // The ids may be an `enum`, with no more to give.
            let Some(id) = id else { continue };
            self.identify(collection, &mut value, &id);
            let number =
                if order == 1 { i64::from(at) - i64::from(count) } else { -1 - i64::from(at) };
            objects.save(index, &Address { place: place.into(), id }, number, &value)?;
        }
        Ok(())
    }

    pub(super) fn create(&self, index: usize, place: String) -> Result<(Address, Value), Problem> {
        let (collection, objects) = (&self.plan.collections[index], self.objects());
        let number = objects.next_number()?;
        let seed = seed_for(self.plan.settings.seed, &format!("{place} new {number}"));
        let mut value = self.invent(collection, Recipe::reply(seed));
        let serial = number.unsigned_abs() + u64::from(self.plan.settings.items);
        let fresh = self.new_id(collection, &place, &value, (seed, serial))?;
        self.replace(collection, &mut value);

        let sent = self.spec.adapt(schema(collection), self.sent());
        let chosen = collection.id.as_ref().and_then(|at| {
            sent.pointer(at.as_str()).filter(|id| value.pointer(at.as_str()) == Some(id)).map(text)
        });
        let id = chosen.filter(|id| !id.is_empty()).or(fresh).unwrap_or_else(|| serial.to_string());
        let address = Address { place, id };
        let conflict = self.plan.endpoint(self.operation.index).reply(409);
        if conflict.is_some_and(|reply| reply.status == Status::Exact(409))
            && matches!(objects.find(&address)?, Lookup::Found(_))
        {
            return Err(Problem::new(
                "already_exists",
                format!("Another {} has this id.", collection.noun),
            ));
        }
        self.identify(collection, &mut value, &address.id);
        objects.save(index, &address, number, &value)?;
        self.keep_upload(&address)?;
        Ok((address, value))
    }

    fn update(&self, address: &Address) -> Result<Value, Problem> {
        let (index, collection) = (self.route.collection, self.collection);
        let is_put = self.operation.method == "PUT" && self.route.verb.is_none();
        let may_create = is_put || (!collection.has_create && self.route.verb.is_none());
        let Object { number, mut value, .. } = match self.objects().find(address)? {
            Lookup::Unknown if may_create => self.make_up(index, address)?,
            Lookup::Gone if is_put => self.make_up(index, address)?,
            _ => self.find(index, address)?,
        };
        if is_put {
            self.replace(collection, &mut value);
        } else {
            self.spec.tell(schema(collection), &mut value, self.sent());
        }
        if let Some(verb) = &self.route.verb {
            self.enter_state(&mut value, verb);
        }
        self.identify(collection, &mut value, &address.id);
        self.objects().save(index, address, number, &value)?;
        self.keep_upload(address)?;
        Ok(value)
    }

    /// The request's body, without the wrapper that its reply has too.
    pub(super) fn sent(&self) -> &Value {
        let wrapper = self.route.shape.as_ref().map_or("", |shape| shape.at.as_str());
        self.payload.body.pointer(wrapper).filter(|it| it.is_object()).unwrap_or(&self.payload.body)
    }

    /// Makes an object say what the request does, and no more where the request could have spoken.
    fn replace(&self, collection: &Collection, value: &mut Value) {
        let (spec, schema) = (self.spec, schema(collection));
        let mut facts = self.payload.parameters.get(FILES).map_or(json!({}), |files| {
            let Value::Object(mut file) = files[0].clone() else { return json!({}) };
            file.insert("bytes".into(), file["size"].clone());
            file.insert("name".into(), file["filename"].clone());
            file.retain(|_, fact| !fact.is_null());
            file.into()
        });
        spec.tell(schema, value, &facts);
        facts = spec.adapt(schema, self.sent());
        let body = self.plan.endpoint(self.operation.index).bodies.first();
        let offered = body.map_or(SchemaId::ANYTHING, |body| body.schema);
        let mut bare = value.clone();
        strip(spec, (schema, offered), &mut bare, &facts);
        if let Some(at) = &collection.id
            && let Some(id) = value.pointer(at.as_str())
        {
            put(&mut bare, at, id.clone());
        }
        if spec.allows(schema, &bare) {
            *value = bare;
        }
        spec.tell(schema, value, &facts);
    }

    /// After `/cancel`, an object is `cancelled` if it has such a state.
    fn enter_state(&self, value: &mut Value, verb: &str) {
        let schema = schema(self.collection);
        for at in ["status", "state"].map(|name| Pointer::to([name])) {
            let Some(states) = self.spec.at(schema, at.as_str()) else { continue };
            let (mut states, verb) = (self.spec.choices(states), word(verb));
            states.retain(|state| word(state).starts_with(&verb));
            if let Some(state) = closest(&states, &verb) {
                self.spec.tell_at(schema, value, &at, state.into());
            }
        }
    }

    /// Names a new object in `Location`, if the reply declares that.
    fn locate(&mut self, address: &Address) {
        let success = self.plan.endpoint(self.operation.index).success();
        let mut declared = success.into_iter().flat_map(|reply| &reply.headers);
        if declared.any(|header| header.wire.name.eq_ignore_ascii_case("location")) {
            let url = self.payload.url.split('?').next().unwrap_or_default().trim_end_matches('/');
            let is_beneath = self.route.subject != Path::parse(&self.operation.path);
            let url = url.rsplit_once('/').filter(|_| is_beneath).map_or(url, |(parent, _)| parent);
            self.set_header("location", format!("{url}/{}", escape(&address.id)));
        }
    }

    fn keep_upload(&self, address: &Address) -> Result<(), Problem> {
        let Some(upload) = &self.payload.upload else { return Ok(()) };
        Ok(self.objects().keep_upload(address, &std::fs::read(upload)?)?)
    }

    /// The file that came with this object, or with the nearest one above it.
    pub(super) fn uploaded(&self) -> Result<Option<Vec<u8>>, Problem> {
        let subject = &self.route.subject;
        let paths: Vec<_> = subject.ancestors().chain([subject.clone()]).collect();
        for path in paths.iter().rev().take(2) {
            if let Some(bytes) = self.objects().upload(&path.address(&self.payload.parameters))? {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }
}

/// Takes out of a made-up object what a request could have said, and leaves its defaults.
fn strip(spec: &Spec, (schema, offered): (SchemaId, SchemaId), value: &mut Value, sent: &Value) {
    let Value::Object(members) = value else { return };
    let offers = spec.properties(offered);
    for member in spec.properties(schema) {
        let Some(offer) = named(&offers, member.name).filter(|it| !it.read_only) else { continue };
        match (sent.get(member.name), members.get_mut(member.name), &spec[offer.schema].default) {
            // A map is the caller's alone.
            (Some(Value::Object(_)), Some(own), _) if spec.properties(member.schema).is_empty() => {
                *own = json!({});
            }
            (Some(sent), Some(own), _) => strip(spec, (member.schema, offer.schema), own, sent),
            (None, Some(own), Some(default)) if spec.allows(member.schema, default) => {
                own.clone_from(default);
            }
            (None, ..) if !member.required => drop(members.remove(member.name)),
            _ => {}
        }
    }
}

fn schema(collection: &Collection) -> SchemaId {
    collection.shape.as_ref().map_or(SchemaId::ANYTHING, |shape| shape.schema)
}
