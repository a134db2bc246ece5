//! An operation, and what its path and name tell of the objects that it acts on.

use std::ops::Deref;

use surefoot::contract::{self, Location};
use surefoot_generator::model::{self, Name, OperationId, Reply, Status, Type};
use surefoot_schema::{Endpoint, Spec};

/// Verbs that change what exists already.
const CHANGES: &str = "accept activate approve archive cancel clear confirm deactivate delete \
    destroy disable enable kill logout merge purge reject remove replace reset restart revoke \
    rotate set shutdown signout stop terminate truncate unsubscribe update upsert";
const CREATES: &str = "add create insert new upload";
/// Other verbs that make a GET suspect.
const ACTS: &str = "execute refresh resend send start trigger";

/// An operation of the document, with its schemas.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub id: OperationId,
    pub spec: &'a Spec,
}

pub fn among(words: &str, word: &str) -> bool {
    words.split(' ').any(|one| one == word)
}

/// The document's operations, without the alternatives that SDKs add.
pub fn all(spec: &Spec) -> impl Iterator<Item = Operation<'_>> {
    spec.endpoints().iter().map(move |endpoint| Operation { id: endpoint.id(), spec })
}

impl Deref for Operation<'_> {
    type Target = model::Operation;

    fn deref(&self) -> &model::Operation {
        &self.spec.model[self.id]
    }
}

impl<'a> Operation<'a> {
    pub fn descriptor(self) -> &'a contract::Operation {
        &self.spec.model[self.id].descriptor
    }

    pub fn name(self) -> &'a str {
        &self.descriptor().name
    }

    pub fn endpoint(self) -> &'a Endpoint {
        self.spec.endpoint(self.id)
    }

    pub fn writes(self) -> bool {
        self.descriptor.kind.writes()
    }

    /// The segments of its path, with `{}` for each parameter, so that paths can be compared.
    pub fn shape(self) -> Vec<String> {
        let path = self.descriptor.path.split('?').next().unwrap_or_default();
        let anonymous = |segment: &str| {
            let mut parts = segment.split('{');
            let start = parts.next().unwrap_or_default().to_owned();
            parts.fold(start, |text, part| text + "{}" + part.split_once('}').unwrap_or_default().1)
        };
        path.split('/').filter(|segment| !segment.is_empty()).map(anonymous).collect()
    }

    /// The parameters in its path, which come first among all its parameters.
    pub fn path_parameters(self) -> usize {
        self.parameters.iter().take_while(|one| one.location == Location::Path).count()
    }

    /// The last segment of its path that is not a parameter.
    pub fn noun(self) -> Name {
        let shape = self.shape();
        Name::new(shape.iter().rfind(|segment| *segment != "{}").map_or("", String::as_str))
    }

    pub fn is_listing(self) -> bool {
        let is_list = |ty: &Type| matches!(ty.non_null(), Type::List(_));
        self.descriptor.paging.is_some()
            || matches!(&self.reply, Reply::Json { ty, .. } if is_list(ty))
    }

    /// The GET on the same path.
    pub fn read_of_path(self) -> Option<Self> {
        self.read_at(&self.shape())
    }

    /// The GET of one of the objects at this path.
    pub fn read_of_item(self) -> Option<Self> {
        self.read_at(&[self.shape(), vec!["{}".to_owned()]].concat())
    }

    fn read_at(self, shape: &[String]) -> Option<Self> {
        all(self.spec).find(|other| other.descriptor.method == "GET" && other.shape() == shape)
    }

    /// Whether the document shows that it adds an object, and changes none. In doubt, it does not.
    pub fn creates(self) -> bool {
        let (id, noun) =
            (Name::new(self.spec.model[self.id].id.as_deref().unwrap_or("")), self.noun());
        let mut words = id.words().iter().chain(self.name.words()).chain(noun.words());
        let ends_in_parameter = self.shape().last().is_some_and(|last| last.contains("{}"));
        if self.descriptor.method != "POST"
            || ends_in_parameter
            || words.any(|word| among(CHANGES, word))
        {
            return false;
        }
        let is_collection =
            self.read_of_item().is_some() || self.read_of_path().is_some_and(Self::is_listing);
        // A name is no evidence for a path that is one object, such as `/account`, or under one.
        let is_named_so = self.read_of_path().is_none()
            && self.path_parameters() == 0
            && id.words().iter().any(|word| among(CREATES, word));
        let answers_created = self.successes.iter().any(|reply| reply.status == Status::Exact(201));
        is_collection || is_named_so || (answers_created && self.path_parameters() == 0)
    }

    /// Why a read is called only if the user names it.
    pub fn needs_naming(self) -> Option<&'static str> {
        let noun = self.noun();
        let id = Name::new(self.spec.model[self.id].id.as_deref().unwrap_or(""));
        // As in `/delete_all`, `/auth.revoke`, `/sign_out` and `purgeCache`.
        let joined = noun.words().concat();
        let words = [noun.words().first(), noun.words().last(), Some(&joined), id.words().first()];
        let is_verb =
            |word: &String| [CHANGES, CREATES, ACTS].iter().any(|verbs| among(verbs, word));
        if !matches!(self.descriptor.method.as_str(), "GET" | "HEAD" | "QUERY") {
            Some("Only the document says that it changes nothing")
        } else if self.cost.metered {
            Some("It is metered")
        } else if words.into_iter().flatten().any(is_verb) {
            Some("Its path or its `operationId` reads like a write")
        } else {
            None
        }
    }
}
