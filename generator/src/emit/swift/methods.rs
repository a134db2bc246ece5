//! An operation's methods, which only hand their arguments and its descriptor to the runtime.

use surefoot_contract::Location;

use super::models::Slot;
use super::syntax::{self, DEPRECATED, escaped, labelled};
use super::{Context, names};
use crate::emit::facts::{self, Kind};
use crate::emit::layout::{Code, Doc, Expr};
use crate::emit::{naming, prose};
use crate::model::{BodyContent, EventType, Field, Json, Operation, Reply, Type};

pub struct Method<'a> {
    context: &'a Context<'a>,
    operation: &'a Operation,
    /// One for each of the operation's parameters.
    pub parameters: Vec<Slot<'a>>,
    /// For a body that is a struct, the fields that its first method takes one by one.
    pub fields: Option<Vec<(&'a Field, Slot<'a>)>>,
    /// The label of the call's options, which gives way to the API's own names.
    options: String,
}

impl<'a> Method<'a> {
    pub fn new(context: &'a Context<'a>, operation: &'a Operation) -> Self {
        let fields = operation.body.as_ref().and_then(|body| {
            let all = context.model.as_struct(body.content.ty()?)?.fields.iter();
            let given = all.filter(|field| !field.read_only && !body.filled.contains(&field.wire));
            Some(given.collect::<Vec<_>>())
        });
        let all = operation.parameters.iter().map(|parameter| &parameter.name);
        let all = names::members(all.chain(fields.iter().flatten().map(|field| &field.name)), "");
        let is_taken = |name: &str| all.iter().any(|other| other == name);
        let options = match is_taken("options") {
            true => names::free("call".into(), "Options", is_taken),
            false => "options".into(),
        };

        let mut all = all.into_iter();
        let mut slot = |ty, required| Slot { name: all.next().unwrap_or_default(), ty, required };
        let parameters =
            operation.parameters.iter().map(|one| slot(one.ty.non_null(), one.required)).collect();
        let fields = fields.map(|fields| {
            fields.into_iter().map(|one| (one, slot(&one.ty, one.required))).collect()
        });
        Self { context, operation, parameters, fields, options }
    }

    pub fn write(&self, code: &mut Code, name: &str) {
        let body = self.operation.body.as_ref();
        let is_required = body.is_some_and(|body| body.required);
        let Some(fields) = &self.fields else {
            self.document(code);
            return self.function(code, name, self.whole_body(is_required));
        };

        self.document(code);
        let declared = fields.iter().filter_map(|(_, slot)| slot.declaration(self.context));
        let members =
            fields.iter().map(|(field, slot)| match slot.required && slot.ty.is_nullable() {
                true => (&field.wire, format!("Maybe(orNull: {})", slot.value()).into()),
                false => (&field.wire, slot.value().into()),
            });
        let case = if is_required { ".fields(" } else { ".optionalFields(" };
        self.function(
            code,
            name,
            Some((declared.collect(), syntax::dictionary(case, members, ")"))),
        );

        // Where the first method can leave the body out, this one must not, or a call would fit both.
        let needs_a_field =
            fields.iter().any(|(_, slot)| slot.required && slot.constant().is_none());
        let whole = self.whole_body(is_required || !needs_a_field);
        let is_repeat = matches!(fields.as_slice(), [(field, slot)] if slot.name == "body"
            && Some(field.ty.non_null()) == body.and_then(|body| body.content.ty()));
        if !is_repeat {
            code.gap();
            syntax::docs(code, &[Doc::Ours("The same, with the body given whole.")]);
            self.function(code, name, whole);
        }
    }

    /// The parameter for a whole body, and how it is handed on.
    fn whole_body(&self, required: bool) -> Option<(Vec<Expr>, Expr)> {
        let (ty, case) = match &self.operation.body.as_ref()?.content {
            BodyContent::Multipart(Type::Json) => ("[String: any JSONConvertible]".into(), "parts"),
            BodyContent::Value(ty) | BodyContent::Multipart(ty) => {
                (self.context.ty(ty.non_null()), "value")
            }
            BodyContent::Text => ("String".into(), "text"),
            BodyContent::Binary => ("UploadSource".into(), "file"),
        };
        let declared = format!("body: {ty}{}", if required { "" } else { "? = nil" });
        Some((vec![declared.into()], format!(".{case}(body)").into()))
    }

    fn function(&self, code: &mut Code, name: &str, body: Option<(Vec<Expr>, Expr)>) {
        let (operation, kind) = (self.operation, Kind::of(self.operation));
        let (declared, body) = body.unzip();
        // What a call must have comes first, and otherwise the document's order holds.
        let (first, last): (Vec<_>, Vec<_>) =
            self.parameters.iter().partition(|slot| slot.required);
        let declare = |slot: &Slot<'_>| slot.declaration(self.context);
        let signature = first.into_iter().filter_map(declare).chain(declared.into_iter().flatten());
        let signature = signature.chain(last.into_iter().filter_map(declare));

        let (returned, how) = self.result();
        if operation.descriptor.deprecated {
            code.line(DEPRECATED);
        }
        if kind == Kind::Value && operation.descriptor.kind.writes() && returned.is_some() {
            code.line("@discardableResult");
        }
        let (effects, wait) = match kind {
            Kind::Listing => ("", ""),
            _ => (" async throws", "try await "),
        };
        let returned = returned.map(|ty| format!(" -> {ty}")).unwrap_or_default();
        self.open(code, name, signature, &format!("{effects}{returned}"));
        let call = self.call(name, |_| true, body);
        syntax::write(code, wait, &call, &format!(".{how}()"));
        code.close("}");
    }

    /// `start` is the name of the method that begins such operations.
    pub fn write_attach(&self, code: &mut Code, name: &str, start: &str) {
        let is_in_path = |index: usize| self.operation.parameters[index].location == Location::Path;
        let path = self.parameters.iter().enumerate().filter(|(index, _)| is_in_path(*index));
        let path = path.filter(|(_, slot)| slot.constant().is_none()).filter_map(|(_, slot)| {
            Slot { name: slot.name.clone(), ty: slot.ty, required: false }.declaration(self.context)
        });
        let signature = ["_ _operation: OperationReference".into()].into_iter().chain(path);
        syntax::docs(code, &[Doc::Ours(&format!("Takes up an operation that `{start}` started."))]);
        let returned = self.result().0.unwrap_or_default();
        self.open(code, name, signature, &format!(" async throws -> {returned}"));
        syntax::write(
            code,
            "try await ",
            &self.call(start, is_in_path, None),
            ".attach(_operation)",
        );
        code.close("}");
    }

    fn open(&self, code: &mut Code, name: &str, signature: impl Iterator<Item = Expr>, end: &str) {
        let signature = signature.chain([format!("{}: CallOptions? = nil", self.options).into()]);
        let function = Expr::call(&format!("public func {}", escaped(name)), signature);
        syntax::write(code, "", &function, &format!("{end} {{"));
        code.indent();
    }

    fn call(&self, name: &str, is_passed: impl Fn(usize) -> bool, body: Option<Expr>) -> Expr {
        let all = self.operation.parameters.iter().zip(&self.parameters).enumerate();
        let passed = all.filter(|(index, _)| is_passed(*index)).map(|(_, (parameter, slot))| {
            (naming::parameter_key(self.operation, parameter), Expr::from(slot.value()))
        });
        let passed: Vec<_> = passed.collect();
        let mut arguments = vec![Expr::from(format!("_Descriptors.{name}"))];
        arguments
            .extend((!passed.is_empty()).then(|| syntax::dictionary("arguments: ", passed, "")));
        arguments.extend(body.map(|body| labelled("body", body)));
        arguments.push(labelled("options", &self.options));
        Expr::call("_engine.call", arguments)
    }

    /// The type that it returns, and the runtime's method that gives one.
    fn result(&self) -> (Option<String>, &'static str) {
        let operation = self.operation;
        let ty = |ty: &Type| self.context.ty(ty);
        let (returned, how) = match (&operation.long_running, &operation.batch, &operation.reply) {
            (Some(types), ..) => {
                let parts = [&types.resource, types.progress.non_null(), types.result.non_null()];
                (format!("OperationHandle<{}>", parts.map(ty).join(", ")), "start")
            }
            (_, Some(types), _) => (format!("BatchOutcome<{}>", ty(&types.value)), "batch"),
            (.., Reply::Json { ty: body, optional }) => match &operation.page_item {
                Some(item) => (format!("Pager<{}, {}>", ty(item), ty(body)), "pages"),
                None if *optional => (ty(body.non_null()) + "?", "optionalValue"),
                None => (ty(body), "value"),
            },
            (.., Reply::Stream { item: EventType::Json(item) }) => {
                (format!("EventStream<{}>", ty(item)), "stream")
            }
            (.., Reply::Stream { .. }) => ("EventStream<String>".into(), "textStream"),
            (.., Reply::Download) => ("FileDownload".into(), "download"),
            (.., Reply::Text) => ("String".into(), "text"),
            (.., Reply::Empty) => return (None, "send"),
        };
        (Some(returned), how)
    }

    fn document(&self, code: &mut Code) {
        let operation = self.operation;
        let width = code.room() - 4;
        let parts = [facts::introduction(operation), facts::conduct(operation), self.errors()];
        let mut parts = parts.map(|part| Doc::Theirs(&part).lines(width)).to_vec();

        let parameters = operation.parameters.iter().zip(&self.parameters);
        let parameters =
            parameters.map(|(p, slot)| (slot, p.deprecated, &p.description, &p.default));
        let fields = self.fields.iter().flatten();
        let fields = fields.map(|(f, slot)| (slot, f.deprecated, &f.description, &f.default));
        let notes = parameters.chain(fields).filter(|(slot, ..)| slot.constant().is_none());
        let notes: Vec<_> = notes
            .flat_map(|(slot, deprecated, text, default)| {
                note(&slot.name, deprecated, text.as_deref(), default.as_ref(), width)
            })
            .collect();
        if !notes.is_empty() {
            parts.push([vec!["- Parameters:".into()], notes].concat());
        }
        parts.retain(|lines| !lines.is_empty());
        for line in parts.join(&String::new()) {
            code.line(format!("/// {line}").trim_end());
        }
    }

    /// Which types an error's body may have.
    fn errors(&self) -> String {
        let types = self.operation.errors.iter().filter_map(|error| error.ty.as_ref());
        let named = types.map(Type::non_null).filter(|ty| matches!(ty, Type::Named(_)));
        let names = named.map(|ty| format!("`{}`", self.context.ty(ty)));
        match Vec::from_iter(names.collect::<indexmap::IndexSet<_>>()).as_slice() {
            [] => String::new(),
            names => format!("An error's body decodes as {}.", names.join(" or ")),
        }
    }
}

/// An item of a doc comment's list of parameters.
fn note(
    name: &str,
    deprecated: bool,
    description: Option<&str>,
    default: Option<&Json>,
    width: usize,
) -> Vec<String> {
    let [text, default] = facts::with_default(description, default);
    let deprecated = if deprecated { "Deprecated." } else { "" };
    let note = [deprecated, prose::summary(&text), &default].join(" ");
    let lines = Doc::Theirs(note.trim()).lines(width.saturating_sub(name.len() + 6).max(40));
    let indent = |(index, line)| match index {
        0 => format!("  - {name}: {line}"),
        _ => format!("    {line}"),
    };
    lines.into_iter().enumerate().map(indent).collect()
}
