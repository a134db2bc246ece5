//! What each operation does to which collection, as far as paths and schemas tell.

mod path;
mod shape;
mod survey;

use std::collections::HashMap;
use std::sync::Arc;

use surefoot_contract::{Location, Pointer, Slot};
use surefoot_generator::model::OperationId;
use surefoot_sandbox::server::Api;
use surefoot_schema::{Endpoint, SchemaId, Spec};

pub use self::path::{Address, Path};
pub use self::shape::{Shape, id_member};
use self::survey::Survey;
use crate::Settings;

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
    /// Where that object has its id.
    pub id: Option<Pointer>,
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
        for role in [Role::Read, Role::Create, Role::Update, Role::List] {
            for route in self.routes.iter_mut().filter(|route| route.role == role) {
                let collection = &mut self.collections[route.collection];
                let parameter = collection.parameter.as_ref().map(|(name, _)| name.as_str());
                let schema = route.shape.as_ref().map(|shape| shape.schema);
                route.id =
                    schema.and_then(|it| id_member(&self.spec, it, parameter, &collection.noun));
                // The form that is stored is a read's, unless only a later one has an id.
                if collection.shape.is_none() || (collection.id.is_none() && route.id.is_some()) {
                    (collection.shape, collection.id) = (route.shape.clone(), route.id.clone());
                }
            }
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
