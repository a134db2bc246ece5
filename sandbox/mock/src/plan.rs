//! What each operation does to which collection, as far as paths and schemas tell.

mod path;
mod shape;

use std::collections::HashMap;
use std::sync::Arc;

use surefoot_contract::{Location, Pointer, Slot};
use surefoot_generator::model::OperationId;
use surefoot_sandbox::server::{Api, Operation};
use surefoot_schema::{Content, Endpoint, Format, SchemaId, Spec};

pub use self::path::{Address, Path};
pub use self::shape::{Shape, id_member};
use crate::Settings;
use crate::values::is_among;

/// A last segment that says what is done to the collection before it.
const LISTS: &str = "list search filter query paginate all json";
const CREATES: &str = "create new add";

/// All that the handlers need to know of a document.
pub struct Plan {
    pub spec: Arc<Spec>,
    pub api: Arc<Api>,
    pub settings: Settings,
    /// One for each operation.
    pub routes: Vec<Route>,
    pub collections: Vec<Collection>,
    by_template: HashMap<String, usize>,
}

pub struct Route {
    pub role: Role,
    /// The index of the collection that it works on.
    pub collection: usize,
    /// The path of its collection, or of its object if it has one.
    pub subject: Path,
    /// Where its reply holds an object, or for a listing the first.
    pub shape: Option<Shape>,
    /// For a listing: the list in its reply.
    pub items: Pointer,
    /// For a listing: where the caller gives a page's size.
    pub size: Option<(Slot, SchemaId)>,
    /// For an action such as `/cancel`: its last segment.
    pub verb: Option<String>,
    /// The long-running operation that it polls, watches or cancels.
    pub follows: Option<Follower>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    List,
    Create,
    Read,
    Update,
    Delete,
    /// It stores nothing.
    Other,
}

pub struct Follower {
    /// The index of an operation that starts such work.
    pub start: usize,
    pub id_parameter: String,
    pub cancels: bool,
}

/// Objects of one kind, such as those at `/shops/{}/orders`. A path such as `/settings` has one.
#[derive(Default)]
pub struct Collection {
    /// What one is called.
    pub noun: String,
    /// The form in which they are stored.
    pub shape: Option<Shape>,
    /// Where each holds its id.
    pub id: Option<Pointer>,
    /// The name and schema of the path parameter that takes an id.
    pub parameter: Option<(String, SchemaId)>,
    /// The first operation that lists them.
    pub listing: Option<usize>,
    pub has_create: bool,
    pub has_put: bool,
    /// They are the resources of long-running operations.
    pub has_jobs: bool,
}

impl Plan {
    pub fn new(spec: Arc<Spec>, api: Arc<Api>, settings: Settings) -> Self {
        let survey = Survey::new(&spec, &api);
        let routes = (0..api.operations.len()).map(|index| survey.route(index)).collect();
        let (collections, by_template) = (Vec::new(), HashMap::new());
        let mut plan = Self { spec, api, settings, routes, collections, by_template };
        plan.gather_collections();
        plan.link_followers();
        plan
    }

    pub fn endpoint(&self, operation: usize) -> &Endpoint {
        &self.spec.endpoints()[operation]
    }

    /// The collection at a path, if any operation works on it.
    pub fn collection_at(&self, path: &Path) -> Option<usize> {
        self.by_template.get(&path.template()).copied()
    }

    fn gather_collections(&mut self) {
        // A read shows an object most fully, so its schema is the one that is stored.
        let roles = [Role::Read, Role::Create, Role::Update, Role::List, Role::Delete, Role::Other];
        for role in roles {
            for (index, route) in self.routes.iter_mut().enumerate().filter(|it| it.1.role == role)
            {
                let (path, variable) = match route.subject.split_id() {
                    Some((path, variable)) if route.has_object() => (path, Some(variable)),
                    _ => (route.subject.clone(), None),
                };
                route.collection = *self.by_template.entry(path.template()).or_insert_with(|| {
                    self.collections.push(Collection { noun: path.noun(), ..Default::default() });
                    self.collections.len() - 1
                });
                let collection = &mut self.collections[route.collection];
                if collection.shape.is_none() && !matches!(role, Role::Delete | Role::Other) {
                    collection.shape = route.shape.clone();
                }
                let mut parameters = self.spec.endpoints()[index].parameters.iter();
                let parameter = parameters.find(|it| {
                    it.wire.location == Location::Path && Some(&*it.wire.name) == variable
                });
                let parameter = parameter.map(|it| (it.wire.name.clone(), it.schema));
                collection.parameter = collection.parameter.take().or(parameter);
                collection.listing = collection.listing.or((role == Role::List).then_some(index));
                collection.has_create |= role == Role::Create;
                collection.has_put |= self.api.operations[index].method == "PUT";
            }
        }
        for collection in &mut self.collections {
            let parameter = collection.parameter.as_ref().map(|(name, _)| name.as_str());
            let schema = collection.shape.as_ref().map(|shape| shape.schema);
            collection.id =
                schema.and_then(|it| id_member(&self.spec, it, parameter, &collection.noun));
        }
    }

    fn link_followers(&mut self) {
        for start in &self.api.operations {
            let Some(work) = &start.long_running else { continue };
            let follows = [(Some(&work.poll), false), (work.wait.as_ref(), false)];
            for (follow, cancels) in follows.into_iter().chain([(work.cancel.as_ref(), true)]) {
                let Some(follow) = follow else { continue };
                let Some(index) = self.index_of(&follow.operation.name) else { continue };
                let id_parameter = follow.id_parameter.clone();
                let route = &mut self.routes[index];
                route.follows.get_or_insert(Follower { start: start.index, id_parameter, cancels });
                self.collections[route.collection].has_jobs = true;
            }
        }
    }

    /// The operation with a name, which may be that of its streaming form.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        let is_named = |id: &OperationId| self.spec.model[*id].descriptor.name == name;
        self.spec.endpoints().iter().position(|endpoint| endpoint.operations.iter().any(is_named))
    }
}

impl Route {
    /// Whether it works on one object, and not on a collection.
    pub fn has_object(&self) -> bool {
        matches!(self.role, Role::Read | Role::Update | Role::Delete)
    }
}

/// Every operation's path and reply, from which the role of each is decided.
struct Survey<'a> {
    spec: &'a Spec,
    api: &'a Api,
    paths: Vec<Path>,
    by_template: HashMap<String, Vec<usize>>,
}

impl<'a> Survey<'a> {
    fn new(spec: &'a Spec, api: &'a Api) -> Self {
        let paths: Vec<_> = api.operations.iter().map(|it| Path::parse(&it.path)).collect();
        let mut by_template = HashMap::<_, Vec<_>>::new();
        for (index, path) in paths.iter().enumerate() {
            by_template.entry(path.template()).or_default().push(index);
        }
        Self { spec, api, paths, by_template }
    }

    fn route(&self, index: usize) -> Route {
        let (operation, path) = (&self.api.operations[index], &self.paths[index]);
        let list = self.list(operation);
        let shape = match (&list, &operation.batch) {
            (Some(items), _) => self.shape_at(index, format!("{items}/0")),
            (_, Some(it)) => self.shape_at(index, format!("{}/0{}", it.results, it.value)),
            _ => self.shape(index),
        };
        let parent = path.parent();
        let (role, subject) = match &list {
            Some(_) if path.ends_in(LISTS) && parent.ends_in_name() => (Role::List, &parent),
            Some(_) => (Role::List, path),
            None if operation.batch.is_some() && parent.ends_in_name() => (Role::Create, &parent),
            None => match self.role(operation, path, shape.as_ref()) {
                (role, true) => (role, &parent),
                (role, false) => (role, path),
            },
        };
        Route {
            role,
            collection: 0,
            verb: path
                .last_name()
                .filter(|_| role == Role::Update && subject != path)
                .map(Into::into),
            subject: subject.clone(),
            shape,
            size: list.as_ref().and_then(|_| shape::page_size(self.spec, operation)),
            items: list.unwrap_or_default(),
            follows: None,
        }
    }

    /// The role, and whether it is played on the path's parent.
    fn role(&self, operation: &Operation, path: &Path, shape: Option<&Shape>) -> (Role, bool) {
        let (method, parent) = (operation.method.as_str(), path.parent());
        let on_object = match method {
            "DELETE" => Role::Delete,
            _ if operation.writes() => Role::Update,
            _ => Role::Read,
        };
        if path.split_id().is_some() {
            return (on_object, false);
        }
        let schema = shape.map(|shape| self.spec.resolve(shape.schema));
        let is_like = |other: &Operation| {
            let other = self.shape(other.index).map(|shape| self.spec.resolve(shape.schema));
            other == schema && schema.is_some_and(|it| !self.spec.properties(it).is_empty())
        };
        let posts = method == "POST" && operation.writes();
        let is_collection = self.by_template.contains_key(&format!("{}/{{}}", path.template()))
            || self.at(path).any(|other| self.list(other).is_some());
        let is_read = self.at(path).any(|other| other.method == "GET" && other.stream.is_none());
        let shows_parent =
            parent.split_id().is_some() && (path.ends_in("json") || self.at(&parent).any(is_like));
        let adds_to_parent = parent.ends_in_name()
            && (path.ends_in(CREATES)
                || self.at(&parent).any(|it| it.method == "POST" && is_like(it)));
        let has_id =
            || schema.and_then(|it| id_member(self.spec, it, None, &path.noun())).is_some();
        match on_object {
            _ if posts && is_collection => (Role::Create, false),
            _ if is_collection => (Role::Other, false),
            Role::Read | Role::Update if shows_parent => (on_object, true),
            _ if is_read && (operation.writes() || method == "GET") => (on_object, false),
            _ if posts && adds_to_parent => (Role::Create, true),
            _ if posts && has_id() => (Role::Create, false),
            _ => (Role::Other, false),
        }
    }

    fn at(&self, path: &Path) -> impl Iterator<Item = &Operation> {
        let indices = self.by_template.get(&path.template()).into_iter().flatten();
        indices.map(|index| &*self.api.operations[*index])
    }

    /// Where the reply has its list, if the operation is a listing with pages or without.
    fn list(&self, operation: &Operation) -> Option<Pointer> {
        if let Some(paging) = &operation.paging {
            return Some(paging.items.clone());
        }
        let path = &self.paths[operation.index];
        // A list that is set as a whole is one object.
        let is_set = self.at(path).any(|other| matches!(&*other.method, "PUT" | "PATCH"));
        let reads = !operation.writes() || path.last_name().is_some_and(|it| is_among(LISTS, it));
        let content = self.json(operation.index).filter(|_| reads && !is_set)?;
        let is_plain = operation.stream.is_none() && path.ends_in_name();
        shape::list_member(self.spec, content.schema, path.last_name()?).filter(|_| is_plain)
    }

    fn json(&self, index: usize) -> Option<&Content> {
        let contents = &self.spec.endpoints()[index].success()?.contents;
        contents.iter().find(|content| content.format == Format::Json)
    }

    fn shape(&self, index: usize) -> Option<Shape> {
        let noun = self.paths[index].noun();
        self.shape_at(index, shape::wrapper(self.spec, self.json(index)?.schema, &noun).to_string())
    }

    fn shape_at(&self, index: usize, pointer: String) -> Option<Shape> {
        let content = self.json(index)?;
        let examples = content.examples.iter().filter_map(|example| example.pointer(&pointer));
        Some(Shape {
            schema: self.spec.at(content.schema, &pointer).unwrap_or(SchemaId::ANYTHING),
            examples: examples.cloned().collect(),
            at: pointer.try_into().ok()?,
        })
    }
}
