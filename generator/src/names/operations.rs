//! Proposes a resource and a method for an operation.
//!
//! A proposal depends on that operation alone, never on its neighbours. That is why adding an
//! operation renames no other.

use super::path::{Path, is_prefix};
use super::words::{among, is_also_noun, is_plural, is_verb, singular, version};
use crate::model::Name;

/// What naming knows of an operation.
pub(crate) struct Route<'a> {
    /// Upper case.
    pub method: &'a str,
    pub path: &'a str,
    pub id: Option<&'a str>,
    pub tags: &'a [String],
    /// Whether its reply holds a list, if the document says.
    pub lists: Option<bool>,
    /// The API's title.
    pub title: &'a Name,
}

pub(crate) struct Proposal {
    /// Resources and method: the name wanted, then those to fall back on.
    pub candidates: Vec<(Vec<Name>, Name)>,
    /// Of two operations that want one name, the lower rank gets it.
    pub rank: (u64, usize, usize),
}

/// A route with its path read.
struct Naming<'a> {
    route: &'a Route<'a>,
    path: Path,
    resource: Vec<Name>,
    /// The action or attribute after the resources.
    tail: Name,
}

pub(crate) fn propose(route: &Route<'_>) -> Proposal {
    let path = Path::parse(route.path);
    let (resource, tail) = path.split();
    let naming = Naming { route, path, resource, tail };
    let (mut resource, name) = route
        .id
        .and_then(|id| structured(dotted(route.path, id)))
        .unwrap_or_else(|| (naming.resource.clone(), naming.method()));
    let (path, name) = (&naming.path, name.led_by("call"));

    let versioned = |resource: &[Name]| {
        path.version.as_ref().map(|(_, v)| [std::slice::from_ref(v), resource].concat())
    };
    // A later version that the operation itself mentions is an API with names of its own.
    let mut labels =
        route.id.into_iter().chain(route.tags.iter().map(String::as_str)).map(Name::new);
    let apart = path.version.as_ref().is_some_and(|(major, v)| {
        (2..100).contains(major)
            && labels.any(|label| {
                label.words().starts_with(v.words()) || label.words().ends_with(v.words())
            })
    });
    if apart {
        resource = versioned(&resource).unwrap_or_default();
    }

    let mut candidates = vec![(resource.clone(), name.clone())];
    candidates
        .extend(versioned(&resource).filter(|_| !apart).map(|resource| (resource, name.clone())));
    let parameter =
        path.leading.iter().chain(path.segments.iter().flat_map(|s| &s.parameters)).last();
    let unsaid = |last: &&Name| {
        !name.run_together().contains(&last.run_together()) && !resource.contains(last)
    };
    let others = [
        path.segments.last().map(|last| &last.name).filter(unsaid).map(|last| name.join(last)),
        parameter.map(|parameter| name.with("by").join(parameter)),
        route.id.map(|id| Name::new(id).led_by("call")),
        Some(name.with(route.method))
            .filter(|_| !name.words()[0].eq_ignore_ascii_case(route.method)),
    ];
    candidates.extend(others.into_iter().flatten().map(|name| (resource.clone(), name)));
    let major = path.version.as_ref().map_or(0, |(major, _)| *major);
    Proposal {
        candidates,
        rank: (major, path.segments.len(), route.path.matches(['{', '?']).count()),
    }
}

/// The id, or the path where that is the same words with dots between, as in `/chat.postMessage`.
fn dotted<'a>(path: &'a str, id: &'a str) -> &'a str {
    let last = path.rsplit('/').next().unwrap_or_default();
    if last.contains('.') && Name::new(last) == Name::new(id) { last } else { id }
}

/// An id that spells out its resources: `v1.message.list`, `repos/get` or `Pets_List`.
fn structured(id: &str) -> Option<(Vec<Name>, Name)> {
    let capitalised =
        |part: &str| part.starts_with(char::is_uppercase) && part.contains(char::is_lowercase);
    let parts: Vec<_> = match id.split_once('_') {
        Some((group, method))
            if capitalised(group) && capitalised(method) && !method.contains(['_', '.']) =>
        {
            // `List_Pets` has no group, but `ExportJobs_List` has.
            let acts = Name::new(method).words().first().is_some_and(|word| is_verb(word));
            let is_thing = |word: &&String| !is_verb(word) || (acts && is_also_noun(word));
            Name::new(group).words().first().filter(is_thing)?;
            vec![group, method]
        }
        _ => id.split(['.', '/']).collect(),
    };
    let plain = |part: &&str| part.starts_with(char::is_alphabetic) && !part.contains([' ', '{']);
    if !parts.iter().all(plain) || among("get put post patch delete", &parts[0].to_lowercase()) {
        return None;
    }
    let mut names: Vec<_> = parts
        .into_iter()
        .filter(|part| version(part).is_none())
        .map(|part| Name::new(part).led_by("n"))
        .collect();
    let name = names.pop()?;
    (!names.is_empty()).then_some((names, name))
}

impl Naming<'_> {
    fn method(&self) -> Name {
        // `POST /orders/{id}/cancel` says it best itself.
        let name = if self.route.method == "POST" && self.acts() { None } else { self.by_id() };
        name.unwrap_or_else(|| self.by_path()).join(&self.variant())
    }

    /// What a fixed query string adds: `beta` for `?beta=true`, `list_users` for `?Action=ListUsers`.
    fn variant(&self) -> Name {
        let query = self.route.path.split_once('?').filter(|(path, _)| !path.ends_with('{'));
        let first = query.and_then(|(_, query)| query.split('&').next()).unwrap_or_default();
        match first.split_once('=') {
            Some((_, value)) if value.contains('{') => Name::default(),
            Some((key, value)) if value.len() < 2 || value == "true" => Name::new(key),
            Some((_, value)) => Name::new(value),
            None => Name::new(first),
        }
    }

    fn acts(&self) -> bool {
        self.path.custom_verb.is_some()
            || self.tail.words().first().is_some_and(|word| is_verb(word))
    }

    /// Whether the last segment is a plural resource, with or without ids after it.
    fn is_plural(&self) -> bool {
        let last = self.resource.last().and_then(|name| name.words().last());
        self.tail.is_empty() && last.is_some_and(|word| is_plural(word))
    }

    fn is_collection(&self) -> bool {
        self.is_plural() && self.path.trailing().is_empty()
    }

    /// The words that a person put in the id; none if a tool made it, or ran them together.
    fn own_words(&self) -> Option<Name> {
        let (id, route) = (self.route.id?, self.route);
        let method = route.method.to_lowercase();
        let mangled: String =
            route.path.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
        // FastAPI appends the path and method, Springfox `UsingGET`, and NestJS leads with the class.
        let id = id.strip_suffix(&format!("{mangled}_{method}")).unwrap_or(id);
        let id = id.split_once(&format!("Using{}", route.method)).map_or(id, |(own, _)| own);
        let name = Name::new(id.split_once("Controller_").map_or(id, |(_, own)| own));

        let path = Name::new(route.path);
        let unversioned: Vec<_> =
            path.words().iter().skip_while(|word| is_prefix(word)).cloned().collect();
        let mechanical = name
            .run_together()
            .strip_prefix(&method)
            .is_some_and(|rest| rest == path.run_together() || rest == unversioned.concat());
        let is_jumble = |word: &String| {
            let swallows = |part: &String| {
                part.len() > 3 && word.len() > part.len() + 2 && word.contains(&singular(part))
            };
            let sentence =
                word.len() > 17 || (3..9).any(|end| word.len() > end + 3 && is_verb(&word[..end]));
            sentence && path.words().iter().any(swallows)
        };
        (!mechanical && !name.words().iter().any(is_jumble)).then_some(name)
    }

    /// The singular words that the resources, the version, the title and the tag already say.
    fn already_said(&self) -> Vec<String> {
        let path = Name::new(self.route.path);
        let in_path = |word: &String| path.words().iter().any(|used| singular(used) == *word);
        let tag = self.route.tags.first().map(|tag| Name::new(tag)).unwrap_or_default();
        let context = tag.join(self.route.title).with("namespaced method");
        let mut said: Vec<_> = context
            .words()
            .iter()
            .map(|word| singular(word))
            .filter(|word| !in_path(word))
            .collect();
        said.extend(
            self.resource
                .iter()
                .chain([&self.variant()])
                .flat_map(Name::words)
                .map(|word| singular(word)),
        );
        said.extend(
            self.resource
                .iter()
                .chain(self.path.version.iter().map(|(_, v)| v))
                .map(|name| singular(&name.run_together())),
        );
        said
    }

    /// The id without what is already said. A verb at its end moves to the front.
    fn by_id(&self) -> Option<Name> {
        let id = self.own_words()?;
        let variant = self.variant();
        let is_label = |word: &&str| version(word).is_some() || variant.words() == [*word];
        let words: Vec<_> = id.words().iter().map(String::as_str).skip_while(is_label).collect();
        let (first, last) = (*words.first()?, *words.last()?);
        let in_resource = |word: &str| {
            self.resource.iter().flat_map(Name::words).any(|said| singular(said) == singular(word))
        };
        let verb = match () {
            () if is_verb(first) && !(in_resource(first) && is_verb(last)) => Some(0),
            () if is_verb(last) && !in_resource(last) && !among("bulk batch", first) => {
                Some(words.len() - 1)
            }
            // `inviteUser` on `/invites`.
            () if self.route.method != "GET"
                && words.len() > 1
                && in_resource(first)
                && !words.iter().any(|word| is_verb(word))
                && self.tail.is_empty() =>
            {
                Some(0)
            }
            () => None,
        };
        let mut kept = without(&words, verb, &self.already_said());
        let by_id = matches!(self.path.trailing(), [only] if only.words().last().is_some_and(|word| word == "id"));
        if kept.ends_with(&["by", "id"]) && by_id && self.is_plural() {
            kept.pop();
        }
        while kept.last().is_some_and(|word| among("and by for from in of on to with", word)) {
            kept.pop();
        }
        let of_many =
            self.is_collection() && words.iter().any(|word| is_plural(word) && in_resource(word));
        let lists = of_many && self.route.lists != Some(false);
        let name = match (self.route.method, kept.as_slice()) {
            (_, []) => return None,
            // `getPets` stands beside `getPet`, and `deletePets` beside `deletePet`.
            ("GET", [verb, rest @ ..])
                if lists
                    && among("get read fetch retrieve find show", verb)
                    && (rest.is_empty() || rest == ["all"]) =>
            {
                Name::new("list")
            }
            ("DELETE", [verb]) if of_many => Name::new(verb).with("all"),
            ("GET", _) if !kept.iter().any(|word| is_verb(word)) => {
                Name::new(if lists { "list" } else { "get" }).join(&Name::of(&kept))
            }
            // `createPayments` stands beside `createPayment`, and only the path tells them apart.
            (_, [only])
                if verb.is_some()
                    && !self
                        .tail
                        .words()
                        .iter()
                        .any(|word| is_verb(word) || word == "json" || word == only) =>
            {
                Name::new(only).join(&self.tail)
            }
            _ => Name::of(&kept),
        };
        Some(name)
    }

    /// A name from the method and the shape of the path alone.
    fn by_path(&self) -> Name {
        let (parameters, tail, collection) =
            (self.path.trailing(), &self.tail, self.is_collection());
        let updates = self.route.id.is_some_and(|id| id.to_lowercase().starts_with("update"));
        let verb = match self.route.method {
            "GET" | "POST" if self.acts() => "",
            "POST" if updates => "update",
            "POST"
                if tail.words().last().is_some_and(|word| among("settings preferences", word)) =>
            {
                "update"
            }
            "POST" if parameters.is_empty() && !tail.is_empty() => "",
            "POST" if parameters.is_empty() => "create",
            "GET" if collection && self.route.lists != Some(false) => "list",
            "DELETE" if collection => "delete all",
            "PUT" if collection => "replace all",
            "PATCH" if collection => "update all",
            "POST" | "PATCH" => "update",
            "PUT" if tail.is_empty() => "replace",
            "PUT" => "set",
            other => other,
        };
        let name = Name::new(verb).join(tail);
        match parameters.last() {
            Some(last) if !self.acts() && (parameters.len() > 1 || !self.is_plural()) => {
                let owner = self
                    .path
                    .segments
                    .last()
                    .map(|segment| segment.name.words())
                    .unwrap_or_default();
                let own = last.words().strip_prefix(owner).filter(|rest| !rest.is_empty());
                name.with("by").join(&Name::of(own.unwrap_or(last.words())))
            }
            _ => name,
        }
    }
}

/// The verb, and then the other words but for articles and runs that are `said`.
fn without<'w>(words: &[&'w str], verb: Option<usize>, said: &[String]) -> Vec<&'w str> {
    let others: Vec<_> =
        (0..words.len()).filter(|at| Some(*at) != verb).map(|at| words[at]).collect();
    let mut kept: Vec<_> = verb.map(|at| words[at]).into_iter().collect();
    let mut rest = others.as_slice();
    while let Some(word) = rest.first() {
        let repeated = (1..=rest.len().min(3))
            .rev()
            .find(|&length| said.contains(&singular(&rest[..length].concat())));
        if repeated.is_none() && !among("a an the", word) {
            kept.push(word);
        }
        rest = &rest[repeated.unwrap_or(1)..];
    }
    kept
}
