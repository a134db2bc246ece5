//! An operation's method, which only hands its arguments and its descriptor to the runtime.

use surefoot_contract::Location;

use super::Context;
use super::resources::{Flavour, member_name};
use super::scope::{Scope, Way};
use super::syntax::{self, dict, literal, named, string};
use crate::emit::facts::Kind;
use crate::emit::layout::{Code, Doc, Expr};
use crate::emit::{facts, naming, prose};
use crate::model::{BodyContent, EventType, Json, Name, Operation, Reply, Resource, Type};

/// The arguments that every method has.
const TAKEN: &str = "deadline extra_body extra_headers extra_query idempotency_key kwargs \
    on_progress retry_class self start_at";

pub struct Argument<'a> {
    pub name: String,
    pub wire: &'a str,
    pub ty: &'a Type,
    pub required: bool,
    pub positional: bool,
    deprecated: bool,
    description: Option<&'a str>,
    default: Option<&'a Json>,
}

pub struct Method<'a> {
    operation: &'a Operation,
    /// One for each of the operation's parameters.
    pub parameters: Vec<Argument<'a>>,
    /// The fields of a body that is a struct.
    pub fields: Option<Vec<Argument<'a>>>,
    /// The argument that takes a whole body.
    pub body: &'static str,
}

/// Which of a body's two forms a signature takes.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Fields,
    Whole,
    Either,
}

impl Argument<'_> {
    /// The value that the SDK fills in for the caller.
    pub fn constant(&self) -> Option<String> {
        match self.ty {
            Type::Const(value) if self.required => Some(literal(value)),
            _ => None,
        }
    }

    fn declare(&self, scope: &mut Scope<'_>, required: bool) -> String {
        declare(
            scope,
            &self.name,
            |scope, more| scope.union(&[self.ty], Way::Given, more),
            required,
        )
    }
}

fn declare(
    scope: &mut Scope<'_>,
    name: &str,
    annotate: impl FnOnce(&mut Scope<'_>, &[&str]) -> String,
    required: bool,
) -> String {
    if required {
        return format!("{name}: {}", annotate(scope, &[]));
    }
    let unset = scope.runtime("Unset");
    format!("{name}: {} = {}", annotate(scope, &[&unset]), scope.runtime("UNSET"))
}

impl<'a> Method<'a> {
    pub fn new(context: &Context<'a>, operation: &'a Operation) -> Self {
        let parameters = operation.parameters.iter().map(|parameter| Argument {
            name: syntax::snake(&parameter.name, TAKEN),
            wire: &parameter.wire,
            ty: parameter.ty.non_null(),
            required: parameter.required,
            positional: parameter.location == Location::Path && parameter.required,
            deprecated: parameter.deprecated,
            description: parameter.description.as_deref(),
            default: parameter.default.as_ref(),
        });
        let fields = operation.body.as_ref().and_then(|body| {
            let fields = context.model.as_struct(body.content.ty()?)?.fields.iter();
            let fields =
                fields.filter(|field| !field.read_only && !body.filled.contains(&field.wire));
            let fields = fields.map(|field| Argument {
                name: syntax::snake(&field.name, TAKEN),
                wire: &field.wire,
                ty: &field.ty,
                required: field.required,
                positional: false,
                deprecated: field.deprecated,
                description: field.description.as_deref(),
                default: field.default.as_ref(),
            });
            Some(fields.collect::<Vec<_>>())
        });
        let is_taken = fields.iter().flatten().any(|field| field.name == "body");
        let body = if is_taken { "body_" } else { "body" };
        Self { operation, parameters: parameters.collect(), fields, body }
    }

    fn open_parameters(&self) -> impl Iterator<Item = &Argument<'a>> {
        self.parameters.iter().filter(|parameter| parameter.constant().is_none())
    }

    pub fn open_fields(&self) -> impl Iterator<Item = &Argument<'a>> {
        self.fields.iter().flatten().filter(|field| field.constant().is_none())
    }

    pub fn write(
        &self,
        code: &mut Code,
        scope: &mut Scope<'_>,
        owner: &Resource,
        flavour: Flavour,
    ) {
        let (operation, kind) = (self.operation, Kind::of(self.operation));
        let waits = flavour == Flavour::Async && kind != Kind::Listing;
        let (def, wait) = if waits { ("async def", "await ") } else { ("def", "") };
        let open = format!("{def} {}(", member_name(&operation.name, owner.name.is_empty()));
        let returned = self.returned(scope, flavour);

        // A required field is not needed beside a whole body, which takes two signatures to say.
        if self.open_fields().any(|field| field.required) {
            for form in [Form::Fields, Form::Whole] {
                code.line(format!("@{}", scope.import("typing", "overload")));
                code.list(&open, self.signature(scope, form), &format!(") -> {returned}: ..."));
            }
        }
        if operation.descriptor.deprecated {
            let message = string(&format!("{} is deprecated", operation.descriptor.name));
            let marker = scope.import("typing_extensions", "deprecated");
            code.line(format!("@{marker}({message}, category=None)"));
        }
        code.list(&open, self.signature(scope, Form::Either), &format!(") -> {returned}:"));
        code.indent();
        self.document(code, scope.context);

        let mut arguments = vec![Expr::from(self.constant_name()), "kwargs".into()];
        arguments.extend(self.pass_parameters(|_| true));
        if self.fields.is_some() {
            let fields = self.open_fields().map(|field| (field.wire, field.name.clone()));
            arguments.push(named("fields", dict(fields)));
        }
        arguments.extend(operation.body.iter().map(|_| named("body", self.body.into())));
        let how = match kind {
            Kind::Value if operation.reply == Reply::Empty => "send",
            Kind::Value => "value",
            Kind::Listing => "pages",
            Kind::Stream => "stream",
            Kind::Download => "download",
            Kind::LongRunning => "start",
            Kind::Batch => "batch",
        };
        code.expr(
            &format!("return {wait}"),
            &Expr::call(&format!("self._engine.{how}"), arguments),
            "",
        );
        code.dedent();

        if kind == Kind::LongRunning {
            self.write_attach(code, scope, owner, (def, wait), &returned);
        }
    }

    fn signature(&self, scope: &mut Scope<'_>, form: Form) -> Vec<String> {
        let (first, rest): (Vec<_>, Vec<_>) = self.open_parameters().partition(|p| p.positional);
        let mut keywords: Vec<_> = rest.iter().map(|p| p.declare(scope, p.required)).collect();
        for field in self.open_fields().filter(|_| form != Form::Whole) {
            keywords.push(field.declare(scope, field.required && form == Form::Fields));
        }
        if let Some(body) = self.operation.body.as_ref().filter(|_| form != Form::Fields) {
            let annotate = |scope: &mut Scope<'_>, more: &[&str]| match &body.content {
                BodyContent::Value(ty) | BodyContent::Multipart(ty) => {
                    scope.union(&[ty], Way::Given, more)
                }
                BodyContent::Text => scope.union(&[&Type::STRING], Way::Given, more),
                BodyContent::Binary => scope.union(&[&Type::File], Way::Given, more),
            };
            let required = body.required && (form == Form::Whole || self.fields.is_none());
            keywords.push(declare(scope, self.body, annotate, required));
        }
        let mut all = vec!["self".to_owned()];
        all.extend(first.iter().map(|parameter| parameter.declare(scope, true)));
        all.extend((!keywords.is_empty()).then(|| "*".to_owned()));
        all.extend(keywords);
        all.push(self.options(scope));
        all
    }

    fn options(&self, scope: &mut Scope<'_>) -> String {
        let has_cursor = matches!(Kind::of(self.operation), Kind::Listing | Kind::Stream);
        let options = scope.runtime(if has_cursor { "ListOptions" } else { "CallOptions" });
        format!("**kwargs: {}[{options}]", scope.import("typing_extensions", "Unpack"))
    }

    fn pass_parameters(&self, is_wanted: impl Fn(&Argument<'_>) -> bool) -> Option<Expr> {
        let all = self.parameters.iter().zip(&self.operation.parameters);
        let passed =
            all.filter(|(argument, _)| is_wanted(argument)).map(|(argument, parameter)| {
                let key = naming::parameter_key(self.operation, parameter);
                (key, argument.constant().unwrap_or_else(|| argument.name.clone()))
            });
        let passed: Vec<_> = passed.collect();
        (!passed.is_empty()).then(|| named("params", dict(passed)))
    }

    fn returned(&self, scope: &mut Scope<'_>, flavour: Flavour) -> String {
        let types = self.types(scope);
        let part = |name| types.iter().find(|(key, _)| *key == name).map(|(_, ty)| ty.as_str());
        let (reply, item) = (part("reply"), part("item"));
        let mut generic = |name: &str, types: &[Option<&str>]| {
            let text = scope.builtin("str");
            let types: Vec<_> = types.iter().map(|ty| ty.unwrap_or(&text)).collect();
            format!("{}[{}]", scope.runtime(name), types.join(", "))
        };
        match Kind::of(self.operation) {
            Kind::Value if self.operation.reply == Reply::Text => scope.builtin("str"),
            Kind::Value => reply.unwrap_or("None").to_owned(),
            Kind::Listing => generic(&flavour.of("Pager"), &[item, reply]),
            Kind::Stream => generic(&flavour.of("Stream"), &[item]),
            Kind::Batch => generic("Batch", &[item]),
            Kind::LongRunning => {
                generic(&flavour.of("OperationHandle"), &[reply, part("progress"), part("result")])
            }
            Kind::Download => scope.runtime(&flavour.of("Download")),
        }
    }

    /// The types of the JSON that comes back, by the runtime's names for its parts.
    fn types(&self, scope: &mut Scope<'_>) -> Vec<(&'static str, String)> {
        let operation = self.operation;
        let mut optional = false;
        let types = match (&operation.long_running, &operation.batch, &operation.reply) {
            (Some(types), ..) => vec![
                ("reply", &types.resource),
                ("progress", types.progress.non_null()),
                ("result", types.result.non_null()),
            ],
            (_, Some(types), _) => vec![("item", &types.value)],
            (.., Reply::Stream { item: EventType::Json(ty) }) => vec![("item", ty)],
            (.., Reply::Json { ty, optional: may_be_empty }) => {
                optional = *may_be_empty && operation.page_item.is_none();
                [("reply", ty)]
                    .into_iter()
                    .chain(operation.page_item.iter().map(|ty| ("item", ty)))
                    .collect()
            }
            _ => Vec::new(),
        };
        let more: &[_] = if optional { &["None"] } else { &[] };
        types
            .into_iter()
            .map(|(part, ty)| (part, scope.union(&[ty], Way::Received, more)))
            .collect()
    }

    fn document(&self, code: &mut Code, context: &Context<'_>) {
        let width = code.room() - 4;
        let operation = self.operation;
        let parts =
            [facts::introduction(operation), facts::conduct(operation), errors(context, operation)];
        let mut parts = parts.map(|part| Doc::Theirs(&part).lines(width)).to_vec();
        let mut notes = Vec::new();
        for argument in self.open_parameters().chain(self.open_fields()) {
            let [text, default] = facts::with_default(argument.description, argument.default);
            let deprecated = if argument.deprecated { "Deprecated." } else { "" };
            let note = [deprecated, prose::summary(&text), &default].join(" ");
            for (index, line) in Doc::Theirs(note.trim()).lines(width - 8).iter().enumerate() {
                match index {
                    0 if argument.name.len() + line.len() + 6 <= width => {
                        notes.push(format!("    {}: {line}", argument.name));
                    }
                    0 => {
                        notes.extend([format!("    {}:", argument.name), format!("        {line}")])
                    }
                    _ => notes.push(format!("        {line}")),
                }
            }
        }
        if self.open_fields().next().is_some() {
            notes.push(format!("    {}: The whole body, as a model or a dict.", self.body));
        }
        if !notes.is_empty() {
            parts.push([vec!["Args:".into()], notes].concat());
        }
        parts.retain(|lines| !lines.is_empty());
        syntax::write_docstring(code, &parts.join(&String::new()));
    }

    fn write_attach(
        &self,
        code: &mut Code,
        scope: &mut Scope<'_>,
        owner: &Resource,
        (def, wait): (&str, &str),
        returned: &str,
    ) {
        let name = naming::attach_method(scope.context.model, owner, self.operation, Name::snake);
        // No name of the API's begins with an underscore.
        let free = |name: &str| match self.parameters.iter().any(|p| p.positional && p.name == name)
        {
            true => format!("_{name}"),
            false => name.to_owned(),
        };
        let (saved, id, text) = (free("saved"), free("operation_id"), scope.builtin("str"));
        let mut signature = vec![
            "self".to_owned(),
            format!("{saved}: {text} | {} | None = None", scope.runtime("Response")),
            "*".to_owned(),
            format!("{id}: {text} | None = None"),
        ];
        let path = self.open_parameters().filter(|parameter| parameter.positional);
        signature.extend(path.map(|parameter| parameter.declare(scope, false)));
        signature.push(self.options(scope));
        code.gap();
        code.list(&format!("{def} {name}("), signature, &format!(") -> {returned}:"));
        code.indent();
        let about = format!("Takes up an operation that `{}` started.", self.operation.name);
        let how = format!(
            "`{saved}` is from a handle's `export`, or is what `resume` returned. Otherwise give \
             its id, with the arguments of its path."
        );
        syntax::docstring(code, &[Doc::Ours(&about), Doc::Ours(&how)]);
        let arguments = [self.constant_name(), "kwargs".into(), saved, id].map(Expr::from);
        let arguments = arguments.into_iter().chain(self.pass_parameters(|p| p.positional));
        code.expr(&format!("return {wait}"), &Expr::call("self._engine.attach", arguments), "");
        code.dedent();
    }

    fn constant_name(&self) -> String {
        format!("_{}", self.operation.name.screaming())
    }

    pub fn write_descriptor(&self, code: &mut Code, scope: &mut Scope<'_>) {
        let operation = self.operation;
        code.open(format!("{} = {}(", self.constant_name(), scope.runtime("Operation")));
        code.line("__name__,");
        syntax::descriptor(code, &operation.descriptor);
        let kind = Kind::of(operation);
        for (part, ty) in self.types(scope) {
            let ty =
                if (kind, part) == (Kind::Listing, "item") { format!("list[{ty}]") } else { ty };
            code.line(format!("{part}={},", string(&ty)));
        }
        match (kind, &operation.reply) {
            (Kind::Value, Reply::Text) => code.line(format!("reply={},", scope.runtime("TEXT"))),
            (Kind::Stream, Reply::Stream { item: EventType::Text }) => {
                code.line(format!("item={},", scope.runtime("TEXT")));
            }
            _ => {}
        }
        let required = self.open_fields().filter(|field| field.required);
        let required: Vec<_> = required.map(|field| (field.wire, string(&field.name))).collect();
        let constants = self.fields.iter().flatten().filter_map(|f| Some((f.wire, f.constant()?)));
        for (name, members) in [("required", required), ("constants", constants.collect())] {
            if !members.is_empty() {
                code.expr("", &named(name, dict(members)), ",");
            }
        }
        if operation.body.as_ref().is_some_and(|body| body.content == BodyContent::Text) {
            code.line("sends_text=True,");
        }
        code.close(")");
    }
}

/// Which types an error's body may have.
fn errors(context: &Context<'_>, operation: &Operation) -> String {
    let named = operation.errors.iter().filter_map(|error| match error.ty.as_ref()?.non_null() {
        Type::Named(id) => Some(format!("`types.{}`", context.type_name(*id))),
        _ => None,
    });
    match Vec::from_iter(named.collect::<indexmap::IndexSet<_>>()).as_slice() {
        [] => String::new(),
        names => format!("An error's body decodes as {}.", names.join(" or ")),
    }
}
