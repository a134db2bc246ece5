//! Proposes a resource and a method for an operation.
//!
//! A proposal depends on that operation alone, never on its neighbours. That is why adding an
//! operation renames no other.

use super::words::{among, is_plural, is_verb, singular, version};
use crate::model::Name;

/// What naming knows of an operation.
pub(crate) struct Route<'a> {
    /// Upper case.
    pub method: &'a str,
    pub path: &'a str,
    pub id: Option<&'a str>,
    pub tags: &'a [String],
}

pub(crate) struct Proposal {
    /// Resources and method: the name wanted, then those to fall back on.
    pub candidates: Vec<(Vec<Name>, Name)>,
    /// Of two operations that want one name, the lower rank gets it.
    pub rank: (u64, usize, usize),
}

/// A literal segment of a path, and the parameters that follow it.
struct Segment {
    name: Name,
    parameters: Vec<Name>,
}

/// A path without its API prefix and version.
struct Path {
    segments: Vec<Segment>,
    version: Option<(u64, Name)>,
    /// Parameters before any segment.
    leading: Vec<Name>,
    /// Google's `:cancel`.
    custom_verb: Option<Name>,
}

pub(crate) fn propose(route: &Route<'_>, title: &Name) -> Proposal {
    let path = Path::parse(route.path);
    let id = route.id.map(|id| own_words(id, route)).unwrap_or_default();
    let (mut resource, name) = route.id.and_then(structured).unwrap_or_else(|| {
        let (resource, tail) = path.split(&id);
        let name = from_id(&id, &resource, route, title);
        let name = name.unwrap_or_else(|| from_method(route.method, &path, &resource, &tail));
        (resource, name)
    });
    let name = name.led_by("call");
    let versioned = |resource: &[Name]| {
        path.version.as_ref().map(|(_, v)| [std::slice::from_ref(v), resource].concat())
    };
    // A later version that the operation itself mentions is a generation of the API with its own names.
    let labels = route.id.into_iter().chain(route.tags.iter().map(String::as_str));
    let mentioned = |v: &Name| {
        labels
            .map(Name::new)
            .any(|label| label.words().starts_with(v.words()) || label.words().ends_with(v.words()))
    };
    let apart =
        path.version.as_ref().is_some_and(|(major, v)| (2..100).contains(major) && mentioned(v));
    if apart {
        resource = versioned(&resource).unwrap_or_default();
    }

    let mut candidates = vec![(resource.clone(), name.clone())];
    if let Some((last, parents)) = resource.split_last() {
        // For when a method already has the resource's name.
        let (verb, rest) = name.words().split_at(1);
        candidates.push((parents.to_vec(), Name::of(verb).join(last).join(&Name::of(rest))));
    }
    candidates
        .extend(versioned(&resource).filter(|_| !apart).map(|resource| (resource, name.clone())));
    let parameters: Vec<_> =
        path.leading.iter().chain(path.segments.iter().flat_map(|s| &s.parameters)).collect();
    let fixed_query = route
        .path
        .split_once('?')
        .map(|(_, query)| name.with(query.split('=').next().unwrap_or(query)));
    let last_segment = path.segments.last().filter(|last| {
        !name.run_together().contains(&last.name.run_together()) && !resource.contains(&last.name)
    });
    let others = [
        fixed_query,
        last_segment.map(|last| name.join(&last.name)),
        parameters.last().map(|parameter| name.with("by").join(parameter)),
        Some(id.led_by("call")).filter(|_| !id.is_empty()),
        Some(name.with(route.method)),
    ];
    candidates.extend(others.into_iter().flatten().map(|name| (resource.clone(), name)));
    let rank = (
        path.version.as_ref().map_or(0, |(major, _)| *major),
        path.segments.len(),
        route.path.matches(['{', '?']).count(),
    );
    Proposal { candidates, rank }
}

/// An id that spells out its resources: `v1.message.list`, `repos/get` or `Pets_List`.
fn structured(id: &str) -> Option<(Vec<Name>, Name)> {
    let capitalised =
        |part: &str| part.starts_with(char::is_uppercase) && part.contains(char::is_lowercase);
    let parts: Vec<_> = match id.split_once('_') {
        Some((group, method))
            if capitalised(group) && capitalised(method) && !method.contains(['_', '.']) =>
        {
            Name::new(group).words().first().filter(|word| !is_verb(word))?;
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

/// The words that a person put in an id; none if a tool made it from the method and path.
fn own_words(id: &str, route: &Route<'_>) -> Name {
    let method = route.method.to_lowercase();
    let mangled: String =
        route.path.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
    // FastAPI appends the path and method, Springfox `UsingGET`, and NestJS leads with the class.
    let id = id.strip_suffix(&format!("{mangled}_{method}")).unwrap_or(id);
    let id = id.split_once(&format!("Using{}", route.method)).map_or(id, |(own, _)| own);
    let id = id.split_once("Controller_").map_or(id, |(_, own)| own);
    let name = Name::new(id);
    let Some(rest) = name.run_together().strip_prefix(&method).map(str::to_owned) else {
        return name;
    };
    let whole = Name::new(route.path);
    let unversioned: Vec<_> =
        whole.words().iter().skip_while(|word| is_prefix(word)).cloned().collect();
    if rest == whole.run_together() || rest == unversioned.concat() {
        Name::default()
    } else {
        name
    }
}

fn is_prefix(word: &str) -> bool {
    among("api apis rest", word) || version(word).is_some()
}

/// The id without the words that the resources already say, verb first.
fn from_id(id: &Name, resource: &[Name], route: &Route<'_>, title: &Name) -> Option<Name> {
    let words: Vec<_> =
        id.words().iter().map(String::as_str).filter(|word| version(word).is_none()).collect();
    let in_resource = |word: &str| {
        resource.iter().flat_map(Name::words).any(|said| singular(said) == singular(word))
    };
    let leads = is_verb(words.first()?) && !(in_resource(words[0]) && is_verb(words.last()?));
    let verb = if leads {
        Some(0)
    } else {
        words.iter().rposition(|word| is_verb(word) && !in_resource(word))
    };

    let mut said: Vec<_> =
        resource.iter().flat_map(Name::words).map(|word| singular(word)).collect();
    said.extend(resource.iter().map(|name| singular(&name.run_together())));
    said.extend(["namespaced".to_owned(), "method".to_owned()].into_iter().filter(|_| {
        !resource.is_empty() && route.path.contains('{') && !route.path.contains("method")
    }));
    // The API's title and the operation's tag add nothing, unless the path needs the word.
    let path = Name::new(route.path);
    let context: Vec<_> = route
        .tags
        .first()
        .map(|tag| Name::new(tag))
        .unwrap_or_default()
        .join(title)
        .words()
        .iter()
        .map(|word| singular(word))
        .collect();
    said.extend(
        context.into_iter().filter(|word| !path.words().iter().any(|used| singular(used) == *word)),
    );

    let mut kept: Vec<&str> = verb.map(|at| words[at]).into_iter().collect();
    let mut at = 0;
    while at < words.len() {
        let spans = |length: &usize| {
            let span = words
                .get(at..at + length)
                .filter(|_| verb.is_none_or(|verb| verb < at || verb >= at + length));
            span.is_some_and(|span| said.contains(&singular(&span.concat())))
        };
        let repeated = (1..=3).rev().find(spans);
        if repeated.is_none() && Some(at) != verb {
            kept.push(words[at]);
        }
        at += repeated.unwrap_or(1);
    }
    while kept.last().is_some_and(|word| among("a an and by for from in of on the to with", word)) {
        kept.pop();
    }
    kept.retain(|word| !among("a an the", word));
    // `createPayments` beside `createPayment`: what tells them apart is in the path.
    let tail = Path::parse(route.path).split(id).1;
    if let ([_], false) = (
        kept.as_slice(),
        tail.is_empty()
            || tail
                .words()
                .iter()
                .any(|word| is_verb(word) || *word == "json" || kept.contains(&word.as_str())),
    ) && verb.is_some()
    {
        return Some(Name::of(&kept).join(&tail));
    }
    (!kept.is_empty()).then(|| Name::of(&kept))
}

/// A name from the method and the shape of the path alone.
fn from_method(method: &str, path: &Path, resource: &[Name], tail: &Name) -> Name {
    let parameters = path.segments.last().map_or(&path.leading, |last| &last.parameters);
    let plural =
        resource.last().and_then(|name| name.words().last()).is_some_and(|word| is_plural(word));
    let collection = tail.is_empty() && plural;
    let acts = path.custom_verb.is_some() || tail.words().first().is_some_and(|word| is_verb(word));
    let verb = match (method, parameters.is_empty()) {
        ("GET" | "POST", _) if acts => "",
        ("POST", true) if !tail.is_empty() => "",
        ("GET", true) if collection => "list",
        ("DELETE", true) if collection => "delete all",
        ("PUT", true) if collection => "replace all",
        ("PATCH", true) if collection => "update all",
        ("POST", true) => "create",
        ("POST" | "PATCH", _) => "update",
        ("PUT", _) if tail.is_empty() => "replace",
        ("PUT", _) => "set",
        (other, _) => other,
    };
    let name = Name::new(verb).join(tail);
    match parameters.last() {
        Some(last) if !acts && (parameters.len() > 1 || !collection) => {
            let owner =
                path.segments.last().map(|segment| segment.name.words()).unwrap_or_default();
            let own = last.words().strip_prefix(owner).filter(|rest| !rest.is_empty());
            name.with("by").join(&Name::of(own.unwrap_or(last.words())))
        }
        _ => name,
    }
}

impl Path {
    fn parse(template: &str) -> Self {
        let template = template.split(['?', '#']).next().unwrap_or_default();
        let (template, custom_verb) = match template.rsplit_once(':') {
            Some((rest, verb)) if !rest.ends_with('/') && !verb.contains(['/', '}']) => {
                (rest, Some(Name::new(verb)))
            }
            _ => (template, None),
        };
        let mut path =
            Self { segments: Vec::new(), version: None, leading: Vec::new(), custom_verb };
        let pieces: Vec<_> = template.split('/').filter(|piece| !piece.is_empty()).collect();
        for (at, piece) in pieces.iter().enumerate() {
            let piece = piece.strip_suffix(".json").unwrap_or(piece);
            let more = at + 1 < pieces.len();
            let before_version = pieces.get(at + 1).is_some_and(|next| version(next).is_some());
            let dated = piece.starts_with(|c: char| c.is_ascii_digit())
                && !piece.contains(char::is_alphabetic);
            if let Some((_, inside)) = piece.split_once('{') {
                let name = Name::new(inside.split(['}', '=']).next().unwrap_or(inside));
                path.segments
                    .last_mut()
                    .map_or(&mut path.leading, |last| &mut last.parameters)
                    .push(name);
            } else if let Some(major) = version(piece).filter(|_| path.version.is_none()) {
                path.version = Some((major, Name::new(piece)));
            } else if !(more
                && (dated || is_prefix(piece))
                && (path.segments.is_empty() || before_version))
            {
                let name = Name::new(piece);
                path.segments.extend(
                    (!name.is_empty())
                        .then(|| Segment { name: name.led_by("n"), parameters: Vec::new() }),
                );
            }
        }
        path
    }

    /// The resources, and the words of an action or attribute after them.
    fn split(&self, id: &Name) -> (Vec<Name>, Name) {
        let is_action = |segment: &Segment| match segment.name.words() {
            [only] => is_verb(only),
            // `run_steps` and `import_jobs` are things when they have ids of their own.
            [first, .., last] => {
                is_verb(first) && (segment.parameters.is_empty() || !is_plural(last))
            }
            [] => false,
        };
        let mut segments: Vec<_> = self.segments.iter().collect();
        let mut tail = self.custom_verb.clone().unwrap_or_default();
        if let Some(last) = segments.last().filter(|_| tail.is_empty()) {
            let plural = last.name.words().last().is_some_and(|word| is_plural(word));
            let named_as_thing = plural
                && id
                    .words()
                    .first()
                    .is_some_and(|verb| is_verb(verb) && *verb != last.name.words()[0]);
            let action = is_action(last) && !named_as_thing;
            if action || (!plural && segments.len() > 1) {
                tail = last.name.clone();
                segments.pop();
            }
        }
        // A namespace only scopes the resources beneath it.
        let scopes = |at: usize| {
            at + 1 < segments.len()
                && segments[at].name.snake() == "namespaces"
                && !segments[at].parameters.is_empty()
        };
        let resource =
            (0..segments.len()).filter(|&at| !scopes(at)).map(|at| segments[at].name.clone());
        (resource.collect(), tail)
    }
}
