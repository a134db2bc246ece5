//! Visits the types that the model mentions.

use super::{BodyContent, EventType, Extra, LongRunningTypes, Model, Operation, Reply};
use super::{Definition, Shape, Struct, Type};

/// The definitions that have something of interest anywhere within them.
pub(crate) struct Holders(Vec<bool>);

impl Holders {
    /// `has_it` looks at one shape, and not at the definitions that it mentions.
    pub fn new(types: &[Definition], has_it: impl Fn(&Shape) -> bool) -> Self {
        let mut users = vec![Vec::new(); types.len()];
        for (at, Definition { shape, .. }) in types.iter().enumerate() {
            shape.types().into_iter().filter_map(Type::mentions).for_each(|t| users[t.0].push(at));
        }
        let mut next: Vec<_> = (0..types.len()).filter(|&at| has_it(&types[at].shape)).collect();
        let mut holds = vec![false; types.len()];
        while let Some(at) = next.pop() {
            if !std::mem::replace(&mut holds[at], true) {
                next.extend(&users[at]);
            }
        }
        Self(holds)
    }

    pub fn within(&self, ty: &Type) -> bool {
        ty.mentions().is_some_and(|id| self.0[id.0])
    }
}

impl Model {
    /// The types that requests hold, and those that replies and webhooks do.
    pub(crate) fn travelling_types(&self) -> (Vec<&Type>, Vec<&Type>) {
        let mut sent = Vec::new();
        let mut received: Vec<_> = self.webhooks.iter().map(|webhook| &webhook.payload).collect();
        for operation in &self.operations {
            sent.extend(operation.parameters.iter().map(|parameter| &parameter.ty));
            sent.extend(operation.body.as_ref().and_then(|body| body.content.ty()));
            if let Reply::Json { ty, .. } | Reply::Stream { item: EventType::Json(ty) } =
                &operation.reply
            {
                received.push(ty);
            }
            let responses = operation.successes.iter().chain(&operation.errors);
            received.extend(responses.filter_map(|response| response.ty.as_ref()));
            received.extend(operation.long_running.as_ref().map(|types| &types.resource));
        }
        (sent, received)
    }

    /// Every mention of a type outside the definitions.
    pub(crate) fn types_mut(&mut self) -> impl Iterator<Item = &mut Type> {
        let webhooks = self.webhooks.iter_mut().map(|webhook| &mut webhook.payload);
        let examples = self.examples.iter_mut().map(|example| &mut example.ty);
        self.operations.iter_mut().flat_map(Operation::types_mut).chain(webhooks).chain(examples)
    }
}

impl Operation {
    fn types_mut(&mut self) -> Vec<&mut Type> {
        let mut types: Vec<_> =
            self.parameters.iter_mut().map(|parameter| &mut parameter.ty).collect();
        if let Some(BodyContent::Value(ty) | BodyContent::Multipart(ty)) =
            self.body.as_mut().map(|body| &mut body.content)
        {
            types.push(ty);
        }
        if let Reply::Json { ty, .. } | Reply::Stream { item: EventType::Json(ty) } =
            &mut self.reply
        {
            types.push(ty);
        }
        let responses = self.successes.iter_mut().chain(&mut self.errors);
        types.extend(responses.filter_map(|response| response.ty.as_mut()));
        types.extend(self.page_item.iter_mut().chain(&mut self.batch_value));
        if let Some(LongRunningTypes { resource, state, progress, result }) = &mut self.long_running
        {
            types.extend([resource, state, progress, result]);
        }
        types
    }
}

impl BodyContent {
    /// The type of a body that is built from fields.
    pub fn ty(&self) -> Option<&Type> {
        match self {
            Self::Value(ty) | Self::Multipart(ty) => Some(ty),
            Self::Text | Self::Binary => None,
        }
    }
}

impl Shape {
    pub(crate) fn types_mut(&mut self) -> Vec<&mut Type> {
        match self {
            Self::Struct(Struct { fields, extra }) => {
                let extra = if let Extra::Typed(ty) = extra { Some(ty) } else { None };
                fields.iter_mut().map(|field| &mut field.ty).chain(extra).collect()
            }
            Self::Enum(_) => Vec::new(),
            Self::Union(union) => {
                union.variants.iter_mut().map(|variant| &mut variant.ty).collect()
            }
        }
    }
}

impl Type {
    /// What is inside any lists, maps and nullables.
    pub(crate) fn innermost_mut(&mut self) -> &mut Type {
        match self {
            Self::List(inner) | Self::Map(inner) | Self::Nullable(inner) => inner.innermost_mut(),
            other => other,
        }
    }
}
