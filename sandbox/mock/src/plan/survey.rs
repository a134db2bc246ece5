//! Decides each operation's role from its path, its reply, and those of its neighbours.

use std::collections::HashMap;

use surefoot_contract::Pointer;
use surefoot_sandbox::server::{Api, Operation};
use surefoot_schema::{Content, Format, SchemaId, Spec};

use super::{Path, Role, Route, Shape, id_member, shape};
use crate::values::is_among;

/// A last segment that says what is done to the collection before it.
const LISTS: &str = "list search filter query paginate all json";
const CREATES: &str = "create new add";

/// Every operation's path and reply, from which the role of each is decided.
pub struct Survey<'a> {
    spec: &'a Spec,
    api: &'a Api,
    paths: Vec<Path>,
    by_template: HashMap<String, Vec<usize>>,
}

impl<'a> Survey<'a> {
    pub fn new(spec: &'a Spec, api: &'a Api) -> Self {
        let paths: Vec<_> = api.operations.iter().map(|it| Path::parse(&it.path)).collect();
        let mut by_template = HashMap::<_, Vec<_>>::new();
        for (index, path) in paths.iter().enumerate() {
            by_template.entry(path.template()).or_default().push(index);
        }
        Self { spec, api, paths, by_template }
    }

    pub fn route(&self, index: usize) -> Route {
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
            id: None,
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
