//! An operation's method, which only hands its arguments and its descriptor to the runtime.
//!
//! A body that is a struct gets a second method, which takes its fields as arguments.

use indexmap::IndexSet;
use surefoot_contract::Location;

use super::Context;
use super::resources::member_name;
use super::scope::{Scope, slots};
use super::structs::{self, Layout};
use super::syntax::{self, ARGUMENT_SLOTS, string};
use crate::emit::facts::{self, Kind};
use crate::emit::layout::{Code, Doc, Expr};
use crate::emit::{naming, prose};
use crate::model::{BodyContent, EventType, Field, Json, Name, Operation, Parameter, Reply};
use crate::model::{Resource, Type, TypeId};

/// What a method's own code names.
const TAKEN: &str = "engine extra options";

pub struct Method<'a> {
    operation: &'a Operation,
    /// Those that the caller gives.
    pub parameters: Vec<Argument<'a, Parameter>>,
    /// Those that no JVM method has room for.
    overflow: Vec<&'a Parameter>,
    /// A body's struct and fields, if they can be arguments.
    pub spread: Option<(TypeId, Vec<Argument<'a, Field>>)>,
}

pub struct Argument<'a, Source> {
    pub source: &'a Source,
    pub name: String,
    pub ty: &'a Type,
    pub required: bool,
    note: String,
}

impl<S> Argument<'_, S> {
    fn declare(&self, scope: &mut Scope<'_>) -> String {
        match self.required {
            true => format!("{}: {}", self.name, scope.ty(self.ty)),
            false => format!("{}: {} = null", self.name, scope.optional(self.ty)),
        }
    }

    fn slots(&self) -> usize {
        slots(self.ty, self.required)
    }
}

fn note(deprecated: bool, description: Option<&String>, default: Option<&Json>) -> String {
    let [text, default] = facts::with_default(description.map(String::as_str), default);
    let deprecated = if deprecated { "Deprecated." } else { "" };
    [deprecated, prose::summary(&text), &default].join(" ").trim().to_owned()
}

fn constant(parameter: &Parameter) -> Option<String> {
    match parameter.ty.non_null() {
        Type::Const(value) if parameter.required => Some(syntax::literal(value)),
        _ => None,
    }
}

impl<'a> Method<'a> {
    pub fn new(context: &Context<'a>, operation: &'a Operation) -> Self {
        let open = operation.parameters.iter().filter(|parameter| constant(parameter).is_none());
        let parameters = open.map(|source| Argument {
            source,
            name: syntax::camel(&source.name, TAKEN),
            ty: source.ty.non_null(),
            required: source.required,
            note: note(source.deprecated, source.description.as_ref(), source.default.as_ref()),
        });
        let mut parameters: Vec<_> = parameters.collect();
        parameters.sort_by_key(|parameter| !parameter.required);
        let mut used = 0;
        let (parameters, overflow): (Vec<_>, Vec<_>) = parameters.into_iter().partition(|one| {
            used += one.slots();
            used <= ARGUMENT_SLOTS
        });
        let spread = spread(context, operation).filter(|(_, fields)| {
            used + fields.iter().map(Argument::slots).sum::<usize>() <= ARGUMENT_SLOTS
        });
        let overflow = overflow.iter().map(|argument| argument.source).collect();
        Self { operation, parameters, overflow, spread }
    }

    pub fn descriptor_name(operation: &Operation) -> String {
        format!("OP_{}", operation.name.screaming())
    }

    pub fn write(&self, code: &mut Code, scope: &mut Scope<'_>, owner: &Resource) {
        let operation = self.operation;
        let name = member_name(&operation.name, owner.name.is_empty());
        let suspend = if Kind::of(operation) == Kind::Listing { "" } else { "suspend " };
        let open = format!("{suspend}fun {name}(");
        let (returned, finish) = self.result(scope);
        let close = format!("): {returned} = ");
        let (first, last): (Vec<_>, Vec<_>) = self.parameters.iter().partition(|p| p.required);
        let first: Vec<_> = first.iter().map(|parameter| parameter.declare(scope)).collect();
        let mut last: Vec<_> = last.iter().map(|parameter| parameter.declare(scope)).collect();
        let options = format!("options: {}? = null", scope.runtime("Options"));
        let mut notes: Vec<_> = self.parameters.iter().map(|p| (&*p.name, &*p.note)).collect();
        let mut about = vec![
            facts::introduction(operation),
            facts::conduct(operation),
            errors(scope.context, operation),
            self.overflow_note(),
        ];

        if let Some((id, fields)) = &self.spread {
            let (needed, others): (Vec<_>, Vec<_>) = fields.iter().partition(|f| f.required);
            let mut signature = first.clone();
            signature.extend(needed.iter().chain(&others).map(|field| field.declare(scope)));
            let extra = scope.runtime("Extra");
            signature.extend(last.iter().cloned());
            signature.extend([format!("extra: {extra} = {extra}.NONE"), options.clone()]);
            notes.extend(fields.iter().map(|field| (&*field.name, &*field.note)));
            self.document(code, &about, &std::mem::take(&mut notes));
            let call = self.delegation(scope, &name, *id, fields);
            declare(code, &open, &signature, &close, &call);
            about = vec![
                prose::summary(&about[0]).to_owned(),
                "This form takes the body whole.".into(),
            ];
        }

        let mut signature = first;
        signature.extend(self.body_argument(scope));
        signature.append(&mut last);
        signature.push(options.clone());
        let mut links = self.start(|_| true);
        links.extend(self.body_link(scope).map(Expr::from));
        links.push(finish.clone());
        self.document(code, &about, &notes);
        declare(code, &open, &signature, &close, &Expr::Chain(links));

        if let Expr::List(_, codecs, _) = finish
            && Kind::of(operation) == Kind::LongRunning
        {
            self.write_attach(code, scope, owner, (options, &close), codecs);
        }
    }

    fn overflow_note(&self) -> String {
        let names: Vec<_> = self.overflow.iter().map(|one| prose::code(&one.wire)).collect();
        match names.is_empty() {
            true => String::new(),
            false => format!(
                "A JVM method has no room for these, so give them in `options`: {}.",
                names.join(", ")
            ),
        }
    }

    fn document(&self, code: &mut Code, about: &[String], notes: &[(&str, &str)]) {
        code.gap();
        let parts: Vec<_> = about.iter().map(|part| Doc::Theirs(part)).collect();
        let mut lines = syntax::paragraphs(code, &parts);
        let mut is_first = true;
        for (name, note) in notes.iter().filter(|(_, note)| !note.is_empty()) {
            lines.extend(std::mem::take(&mut is_first).then(String::new));
            let tag = format!("@param {} ", name.trim_matches('`'));
            let width = code.room().saturating_sub(tag.len() + 3).max(40);
            for (index, line) in Doc::Theirs(note).lines(width).iter().enumerate() {
                lines.push(format!(
                    "{}{}",
                    if index == 0 { &tag } else { "  " },
                    syntax::defuse(line)
                ));
            }
        }
        syntax::write_kdoc(code, &lines);
        syntax::deprecation(code, self.operation.descriptor.deprecated);
    }

    /// The call by which the method that takes fields reaches the one that takes a body.
    fn delegation(
        &self,
        scope: &mut Scope<'_>,
        method: &str,
        id: TypeId,
        fields: &[Argument<'_, Field>],
    ) -> Expr {
        scope.uses(self.operation.descriptor.deprecated);
        scope.uses(fields.iter().any(|field| field.source.deprecated));
        let given = fields.iter().map(|f| format!("{} = {}", structs::property(f.source), f.name));
        let mut body =
            Expr::call(&scope.named(id), given.chain(["extra = extra".into()]).map(Expr::from));
        if self.operation.body.as_ref().is_some_and(|body| !body.required) {
            body = Expr::call("engine.unlessEmpty", [body]);
        }
        let (first, last): (Vec<_>, Vec<_>) = self.parameters.iter().partition(|p| p.required);
        let name = |parameter: &&Argument<'_, _>| Expr::from(&parameter.name);
        let arguments = first.iter().map(name).chain([body]).chain(last.iter().map(name));
        Expr::call(method, arguments.chain(["options".into()]))
    }

    fn body_argument(&self, scope: &mut Scope<'_>) -> Option<String> {
        let body = self.operation.body.as_ref()?;
        let ty = match &body.content {
            BodyContent::Multipart(ty) if scope.context.model.as_struct(ty).is_none() => {
                "Map<String, Any?>".into()
            }
            BodyContent::Value(ty) | BodyContent::Multipart(ty) => scope.ty(ty.non_null()),
            BodyContent::Text => "String".into(),
            BodyContent::Binary => scope.runtime("Upload"),
        };
        // With a default here too, a call that gives no field would be ambiguous.
        let has_default = !self.spread.as_ref().is_some_and(|(_, f)| f.iter().all(|f| !f.required));
        Some(match (body.required, has_default) {
            (true, _) => format!("body: {ty}"),
            (false, true) => format!("body: {ty}? = null"),
            (false, false) => format!("body: {ty}?"),
        })
    }

    fn body_link(&self, scope: &Scope<'_>) -> Option<&'static str> {
        Some(match &self.operation.body.as_ref()?.content {
            BodyContent::Value(_) => ".json(body)",
            BodyContent::Multipart(ty) if scope.context.model.as_struct(ty).is_none() => {
                ".parts(body)"
            }
            BodyContent::Multipart(_) => ".form(body)",
            BodyContent::Text => ".text(body)",
            BodyContent::Binary => ".file(body)",
        })
    }

    /// The call up to its body, with the parameters that are wanted.
    fn start(&self, is_wanted: impl Fn(&Parameter) -> bool) -> Vec<Expr> {
        let operation = self.operation;
        let call = format!(".call({}, options)", Self::descriptor_name(operation));
        let passed = operation.parameters.iter().filter(|p| is_wanted(p)).filter_map(|parameter| {
            let given = self.parameters.iter().find(|given| given.source.name == parameter.name);
            let value = constant(parameter).or_else(|| Some(given?.name.clone()))?;
            let key = string(&naming::parameter_key(operation, parameter));
            Some(format!(".argument({key}, {value})"))
        });
        [format!("engine{call}")].into_iter().chain(passed).map(Expr::from).collect()
    }

    /// The type that is returned, and the link that makes the call.
    fn result(&self, scope: &mut Scope<'_>) -> (String, Expr) {
        let operation = self.operation;
        let plain = |ty: &str, how: &str| (ty.to_owned(), Expr::from(format!(".{how}()")));
        let (class, how, types) =
            match (&operation.long_running, &operation.batch, &operation.reply) {
                (Some(types), ..) => {
                    let parts = [&types.resource, &types.progress, &types.result];
                    ("OperationHandle", ".start", parts.map(Type::non_null).to_vec())
                }
                (_, Some(types), _) => ("Batch", ".batch", vec![&types.value]),
                (.., Reply::Stream { item: EventType::Json(ty) }) => {
                    ("EventStream", ".stream", vec![ty])
                }
                (.., Reply::Stream { item: EventType::Text }) => {
                    return plain(
                        &format!("{}<String>", scope.runtime("EventStream")),
                        "textStream",
                    );
                }
                (.., Reply::Json { ty, optional }) => match &operation.page_item {
                    Some(item) => ("Pager", ".pages", vec![item, ty]),
                    None if *optional => {
                        return (
                            scope.optional(ty),
                            Expr::call(".optionalValue", [scope.codec(ty).into()]),
                        );
                    }
                    None => return (scope.ty(ty), Expr::call(".value", [scope.codec(ty).into()])),
                },
                (.., Reply::Download) => return plain(&scope.runtime("Download"), "download"),
                (.., Reply::Text) => return plain("String", "textValue"),
                (.., Reply::Empty) => return plain("Unit", "send"),
            };
        let arguments: Vec<_> = types.iter().map(|ty| scope.ty(ty)).collect();
        let returned = format!("{}<{}>", scope.runtime(class), arguments.join(", "));
        (returned, Expr::call(how, types.iter().map(|ty| scope.codec(ty).into())))
    }

    fn write_attach(
        &self,
        code: &mut Code,
        scope: &mut Scope<'_>,
        owner: &Resource,
        (options, close): (String, &str),
        codecs: Vec<Expr>,
    ) {
        let operation = self.operation;
        let name = naming::attach_method(scope.context.model, owner, operation, Name::camel);
        let is_in_path = |parameter: &Parameter| parameter.location == Location::Path;
        let path: Vec<_> = self.parameters.iter().filter(|p| is_in_path(p.source)).collect();
        let [saved, resumed, id] = ["saved", "resumed", "operationId"].map(|name| {
            if path.iter().any(|p| p.name == name) { format!("{name}_") } else { name.to_owned() }
        });
        let mut signature = vec![
            format!("{saved}: String? = null"),
            format!("{resumed}: {}? = null", scope.runtime("Response")),
            format!("{id}: String? = null"),
        ];
        signature
            .extend(path.iter().map(|p| format!("{}: {} = null", p.name, scope.optional(p.ty))));
        signature.push(options);
        let about = format!(
            "Takes up an operation that `{}` started. Give one of `{saved}`, from a handle's \
             `export`; `{resumed}`, which `resume` returned; or `{id}`, with the path's arguments.",
            operation.name.camel()
        );
        code.gap();
        syntax::kdoc(code, &[Doc::Ours(&about)]);
        let mut links = self.start(is_in_path);
        let arguments = [saved, resumed, id].map(Expr::from).into_iter().chain(codecs);
        links.push(Expr::call(".attach", arguments));
        declare(code, &format!("suspend fun {name}("), &signature, close, &Expr::Chain(links));
    }
}

/// A function whose body is an expression. It begins on the signature's line, as ktlint asks.
fn declare(code: &mut Code, open: &str, signature: &[String], close: &str, body: &Expr) {
    let flat = format!("{open}{}{close}", signature.join(", "));
    if flat.len() + body.flat().len() <= code.room() {
        return code.expr(&flat, body, "");
    }
    code.open(open);
    signature.iter().for_each(|argument| code.line(format!("{argument},")));
    code.dedent();
    match body {
        Expr::Chain(links) if close.len() + body.flat().len() > code.room() => {
            code.open(format!("{close}{}", links[0].flat()));
            links[1..].iter().for_each(|link| code.expr("", link, ""));
            code.dedent();
        }
        _ => code.expr(close, body, ""),
    }
}

fn spread<'a>(
    context: &Context<'a>,
    operation: &'a Operation,
) -> Option<(TypeId, Vec<Argument<'a, Field>>)> {
    let body = operation.body.as_ref()?;
    let Type::Named(id) = body.content.ty()?.non_null() else { return None };
    let definition = &context.model[*id];
    let layout = Layout::of(definition.shape.as_struct()?, definition.usage);
    let (given, left): (Vec<_>, Vec<_>) = layout.arguments.iter().copied().partition(|field| {
        !field.read_only && !body.filled.contains(&field.wire) && structs::constant(field).is_none()
    });
    if !layout.overflow.is_empty() || left.iter().any(|field| layout.is_needed(field)) {
        return None;
    }
    let fields = given.into_iter().map(|source| Argument {
        source,
        name: syntax::camel(&source.name, TAKEN),
        ty: &source.ty,
        required: source.required,
        note: note(source.deprecated, source.description.as_ref(), source.default.as_ref()),
    });
    Some((*id, fields.collect()))
}

/// Which types an error's body may have.
fn errors(context: &Context<'_>, operation: &Operation) -> String {
    let named = operation.errors.iter().filter_map(|error| match error.ty.as_ref()?.non_null() {
        Type::Named(id) => Some(format!("`{}`", context.class(*id))),
        _ => None,
    });
    match Vec::from_iter(named.collect::<IndexSet<_>>()).as_slice() {
        [] => String::new(),
        names => format!("An error's body decodes as {}.", names.join(" or ")),
    }
}
