//! Turns the document's operations into methods, each with its descriptor and its types.

mod advice;
mod arguments;
mod batch;
mod body;
mod client_parameters;
mod content;
mod deprecation;
mod endpoints;
mod examples;
mod follow;
mod imported;
mod keys;
mod listing;
mod naming;
mod paging;
mod paging_shapes;
mod paging_words;
mod parameters;
mod places;
mod query_format;
mod repeats;
mod replies;
mod routes;
mod sample;
mod select;
mod sensitive;
mod streams;
mod webhooks;

use std::collections::HashSet;

use surefoot_contract::{self as contract, Kind, Pointer};

pub use content::{Format, format_of};
pub(crate) use examples::examples_of;
pub(crate) use follow::refresh_followers;
pub(crate) use replies::settle_empty_replies;
pub(crate) use select::{Found, find, selector};

use self::arguments::Arguments;
use self::places::Places;
use self::replies::{Answer, Replies};
use crate::api;
use crate::diff::{Nodes, OperationNodes};
use crate::document::{Document, Node, NodeId};
use crate::lock::{Keeper, MethodOrigin};
use crate::model::{Advice, BodyContent, Cost, Field, Model, Name, Operation, Reply, Sample};
use crate::model::{Server, Shape, Type};
use crate::names::Placed;
use crate::schema::{Hint, Types};
use crate::settings::{self, RootSettings};
use crate::spec::Declarations;
use crate::suggest::did_you_mean;

struct Builder<'a, 'd> {
    document: &'d Document<'d>,
    settings: &'a RootSettings,
    types: Types<'d>,
    model: &'a mut Model,
    keeper: &'a mut Keeper<'d>,
    nodes: Nodes<'d>,
}

/// Gives the model its operations, its webhooks and every type that is needed.
pub(crate) fn build<'d>(
    document: &'d Document<'d>,
    settings: &RootSettings,
    model: &mut Model,
    keeper: &mut Keeper<'d>,
    declare: bool,
) -> (Nodes<'d>, Option<Declarations>) {
    let mut selection = select::select(document, settings, model, keeper);
    let mut builder = Builder {
        document,
        settings,
        types: Types::new(document),
        model,
        keeper,
        nodes: Nodes::default(),
    };
    let unused = builder.named_schemas(&selection.left_out);
    let starts = builder.operations(&selection.entries, &mut selection.places);
    let declarations = declare.then(|| builder.declarations(&selection.entries, &starts));
    builder.webhooks();
    builder.relax_repeats();
    let Builder { types, model, keeper, mut nodes, .. } = builder;
    (nodes.types, nodes.webhooks) = (types.nodes(), webhooks::operations(document).collect());
    model.coverage = types.coverage();
    types.finish(model, unused, &mut keeper.origins);
    (nodes, declarations)
}

impl<'d> Builder<'_, 'd> {
    /// Types the document's own schemas. They come first, so that no operation can take their
    /// names. Those that are internal or `left_out` are typed only if an operation needs them.
    fn named_schemas(&mut self, left_out: &HashSet<NodeId>) -> Vec<Type> {
        let mut types = Vec::new();
        for (key, schema) in Types::declared(self.document) {
            let target = self.document.step(schema).map(|target| target.node);
            let hidden = |node: &Node| {
                left_out.contains(&node.id())
                    || (self.settings.exclude.internal && node.flag("x-internal"))
            };
            if self.types.is_named(schema) && !hidden(schema) && !target.is_some_and(hidden) {
                let ty = self.types.of(schema, &Hint::new(Name::new(key)));
                self.collect_examples(schema, &ty, key);
                types.push(ty);
            }
        }
        types
    }

    /// Returns the index of each entry's first method.
    fn operations(&mut self, entries: &[(Found<'d>, Placed)], places: &mut Places) -> Vec<usize> {
        self.check_schemes();
        let mut starts = Vec::new();
        for (found, placed) in entries {
            starts.push(self.model.operations.len());
            self.add(found, placed, places);
            let parameters = self.declared_parameters(found).iter().map(|it| it.node).collect();
            let nodes = OperationNodes { operation: found.node, parameters };
            self.nodes.operations.resize(self.model.operations.len(), nodes);
        }
        self.client_parameters(entries);
        self.follow_all(entries, &starts);
        self.deprecate_all(entries, &starts);
        let mut servers: Vec<_> =
            self.model.operations.iter().filter_map(|o| o.descriptor.server.clone()).collect();
        servers.sort();
        servers.dedup();
        self.model.api.servers = servers;
        starts
    }

    /// Adds a method for each way of sending the request and each way of taking the reply.
    fn add(&mut self, found: &Found<'d>, placed: &Placed, places: &mut Places) {
        let (path, parameters) = self.parameters(found, placed);
        let bodies = self.bodies(found, placed);
        let replies = self.replies(found, placed);
        for (uploads, body) in bodies.into_iter().enumerate().map(|(at, body)| (at > 0, body)) {
            let mut arguments =
                Arguments { path: path.clone(), parameters: parameters.clone(), body };
            let answers = self.answers(found, placed, &replies, &mut arguments);
            for (further, answer) in
                answers.into_iter().enumerate().map(|(at, answer)| (at > 0, answer))
            {
                let suffix = match (further, answer.stream.is_some()) {
                    (true, true) => "stream",
                    (true, false) => "as file",
                    (false, _) => "",
                };
                let is_alternative = uploads || further;
                let suffix = Name::new(if uploads { "with files" } else { "" }).with(suffix);
                let (key, placed) = match is_alternative {
                    true => places.alternative(self.keeper, (&found.route(), &suffix), placed),
                    false => (found.route(), placed.clone()),
                };
                let operation =
                    self.method(found, placed, is_alternative, arguments.clone(), &replies, answer);
                let declared_parameters = arguments.declared(&operation);
                self.keeper.origins.methods.push(MethodOrigin { key, declared_parameters });
                self.model.operations.push(operation);
            }
        }
    }

    fn method(
        &mut self,
        found: &Found<'d>,
        placed: Placed,
        is_alternative: bool,
        mut arguments: Arguments<'d>,
        replies: &Replies<'d>,
        answer: Answer,
    ) -> Operation {
        let mut descriptor = contract::Operation::new(&found.method, &arguments.path);
        descriptor.name = placed.dotted();
        descriptor.server = self.server(found);
        descriptor.kind = self.kind(found, descriptor.kind, answer.stream.is_some());
        descriptor.security = api::security(self.document, &self.model.api, found.node);
        let transfers = answer.stream.is_some()
            || answer.reply == Reply::Download
            || arguments.body.as_ref().is_some_and(|body| {
                matches!(body.typed.content, BodyContent::Multipart(_) | BodyContent::Binary)
            });
        descriptor.deadline =
            found.settings.deadline.or(self.settings.deadline.filter(|_| !transfers));
        descriptor.deprecated =
            found.node.flag("deprecated") || found.settings.server.deprecation.is_some();
        descriptor.download = answer.reply == Reply::Download;
        descriptor.returns_nothing = answer.reply == Reply::Empty;
        descriptor.results = replies.results.clone();
        descriptor.accept = answer.accept;
        descriptor.stream = answer.stream;
        descriptor.sensitive = self.sensitive(found, &mut arguments);
        self.protect(found, &placed, &mut descriptor, &mut arguments, !is_alternative);
        self.share_with_body(found, &mut arguments);
        self.ask_for_stream(found, descriptor.stream.is_some(), &mut arguments);
        arguments.settle_names(&self.types);

        let is_conditional = arguments.parameters.iter().any(|argument| {
            let name = argument.typed.wire.to_ascii_lowercase();
            matches!(&*name, "if-none-match" | "if-modified-since")
        });
        let inherited = |key| {
            found
                .node
                .prose(key)
                .or_else(|| found.items.iter().rev().find_map(|item| item.prose(key)))
        };
        let facts = &found.settings.server;
        let mut operation = Operation {
            id: found.id.map(str::to_owned),
            resource: placed.resource,
            name: placed.name,
            full_name: placed.full_name,
            descriptor,
            path: found.path.to_owned(),
            is_alternative,
            summary: inherited("summary"),
            description: inherited("description"),
            deprecation: None,
            cost: Cost { work: facts.work, page: facts.page, metered: facts.metered },
            tags: found.tags.clone(),
            parameters: Vec::new(),
            body: None,
            reply: match answer.reply {
                // Servers often send a body that their documents do not mention.
                Reply::Empty if replies.may_have_body => {
                    Reply::Json { ty: Type::Json, optional: true }
                }
                Reply::Json { ty, .. } if replies.results.contains(&304) && is_conditional => {
                    Reply::Json { ty, optional: true }
                }
                reply => reply,
            },
            successes: replies.successes.clone(),
            errors: replies.errors.clone(),
            page_item: None,
            batch_value: None,
            long_running: None,
            sample: Sample::default(),
            advice: Advice { target: found.target.clone(), ..Advice::default() },
        };
        self.advise(found, &mut operation, &arguments);
        if !is_alternative {
            self.page(found, &mut operation, &arguments, replies);
            self.batch(found, &mut operation, &arguments);
        }
        operation.sample = self.sample(&arguments);
        arguments.install(&mut operation);
        operation
    }

    fn kind(&self, found: &Found<'d>, by_method: Kind, streams: bool) -> Kind {
        let declared = &found.settings;
        let at = settings::place(found.node, &["kind"]);
        match (declared.kind, declared.long_running.is_some()) {
            (None | Some(Kind::LongRunning), true) => Kind::LongRunning,
            (Some(kind), follows) => {
                if follows || kind == Kind::LongRunning {
                    let remedy = "give `kind: long-running` together with `long_running: { poll: <operation> }`";
                    self.document.report.error(
                        at,
                        "`kind` and `long_running` do not agree",
                        remedy,
                    );
                }
                if kind == Kind::Subscription && !streams { Kind::Query } else { kind }
            }
            (None, false) if streams && by_method == Kind::Query => Kind::Subscription,
            (None, false) => by_method,
        }
    }

    /// The operation's own server, unless it is also served where the rest are.
    fn server(&self, found: &Found<'d>) -> Option<String> {
        let owners = [found.node].into_iter().chain(found.items.iter().rev().copied());
        let own = owners
            .map(|owner| api::servers(self.document, owner))
            .find(|servers| !servers.is_empty())?;
        // A base URL that the document does not list stands for its first server.
        let shared: Vec<_> = self.model.servers.iter().map(Server::default_url).collect();
        let base = self.model.api.base_url.as_ref();
        let in_use = base.filter(|base| shared.contains(base)).or(shared.first());
        if own.iter().any(|server| [base, in_use].contains(&Some(&server.default_url()))) {
            return None;
        }
        let url = own[0].default_url();
        let base = base.and_then(|base| base.parse::<http::Uri>().ok());
        let origin =
            base.and_then(|base| Some(format!("{}://{}", base.scheme()?, base.authority()?)));
        let url = if url.starts_with('/') || url.is_empty() {
            origin.unwrap_or_default() + &url
        } else {
            url
        };
        if !api::is_absolute(&url) {
            let message = format!("the server `{url}` is not a full URL, so the base URL is used");
            self.document.report.warn(
                found.node,
                message,
                "give its scheme and host, and a default for each variable",
            );
            return None;
        }
        Some(url)
    }

    /// The fields of a struct, or of each struct in a union.
    fn fields(&self, ty: &Type) -> Vec<(&Field, &[&'d Node])> {
        match self.types.shape(ty) {
            Some(Shape::Union(union)) => {
                union.variants.iter().flat_map(|v| self.types.fields(&v.ty)).collect()
            }
            _ => self.types.fields(ty).collect(),
        }
    }

    /// The type at a pointer, which is `Json` past the point where the schemas stop. Otherwise, the
    /// name that is missing and the type that lacks it.
    fn at(&self, ty: &Type, pointer: &Pointer) -> Result<Type, (String, Type)> {
        pointer.segments().try_fold(ty.clone(), |ty, step| match ty.non_null() {
            Type::Json => Ok(Type::Json),
            Type::Map(inner) => Ok((**inner).clone()),
            Type::List(inner) if step.parse::<usize>().is_ok() => Ok((**inner).clone()),
            _ => {
                let field = self.fields(&ty).into_iter().find(|(field, _)| field.wire == step);
                field.map(|(field, _)| field.ty.clone()).ok_or((step, ty.clone()))
            }
        })
    }

    /// The type at a declared pointer, or an error at `place` if the schema has nothing there.
    fn expect(&self, ty: &Type, pointer: &Pointer, place: &Node, within: &str) -> Type {
        self.at(ty, pointer).unwrap_or_else(|(missing, holder)| {
            let known = self.fields(&holder).into_iter().map(|(field, _)| field.wire.as_str());
            let remedy = did_you_mean(
                &missing,
                known,
                "point at a field of the schema, or add the field to it",
            );
            self.document.report.error(
                place,
                format!("{within} has nothing at `{pointer}`"),
                remedy,
            );
            Type::Json
        })
    }

    /// The item of the list at a declared pointer.
    fn expect_list(&self, ty: &Type, pointer: &Pointer, place: &Node, within: &str) -> Type {
        match self.expect(ty, pointer, place, within).non_null() {
            Type::List(item) => (**item).clone(),
            Type::Json => Type::Json,
            _ => {
                self.document.report.error(
                    place,
                    format!("{within} has no list at `{pointer}`"),
                    "point at an array",
                );
                Type::Json
            }
        }
    }
}
