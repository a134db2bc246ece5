//! What an SDK's documentation says of an operation, in words that suit every language.

use surefoot_contract::{Delivery, RetryClass, SecurityScheme};

use super::prose::{code, summary};
use crate::model::{BodyContent, Field, Json, Model, Operation, Reply, Status, TypeId};
use crate::plan::{Argument, Method};

/// The paragraphs of a method's documentation. `name` is how the language refers to a type.
pub fn about(method: &Method<'_>, name: impl Fn(TypeId) -> String) -> [String; 3] {
    let errors = method.errors.iter().map(|(id, statuses)| {
        let listed = statuses.iter().map(Status::to_string);
        match statuses[..] {
            [Status::Default] => name(*id),
            _ => format!("{} ({})", name(*id), listed.collect::<Vec<_>>().join(", ")),
        }
    });
    let errors = match errors.collect::<Vec<_>>().join(" or ") {
        types if types.is_empty() => types,
        types => format!("An error's body decodes as {types}."),
    };
    [introduction(method.operation), conduct(method.operation), errors]
}

/// What a list of arguments says of one. It may be empty.
pub fn note(argument: &Argument<'_>) -> String {
    let [text, default] = of_argument(argument);
    let deprecated = if argument.deprecated { "Deprecated." } else { "" };
    [deprecated, summary(&text), &default].join(" ").trim().to_owned()
}

/// The summary and the description, as the document's Markdown.
pub fn introduction(operation: &Operation) -> String {
    let summary = operation.summary.as_deref().map(str::trim);
    let description = operation.description.as_deref().map(str::trim);
    // Many documents repeat the one in the other.
    let summary = summary.filter(|s| !description.is_some_and(|text| text.starts_with(s)));
    let parts: Vec<_> = summary.into_iter().chain(description).collect();
    parts.join("\n\n")
}

/// The method and path, whether it is safe to retry, what a stream promises, and the scopes.
pub fn conduct(operation: &Operation) -> String {
    let descriptor = &operation.descriptor;
    let mut sentences =
        vec![format!("{}.", code(&format!("{} {}", descriptor.method, operation.path)))];
    let retry = match descriptor.retry {
        RetryClass::Keyed if descriptor.batch.is_some() => {
            "Safe to retry: each item keeps its idempotency key, and so is executed once."
        }
        RetryClass::Keyed => {
            "Safe to retry: every attempt of a call sends the same idempotency key."
        }
        RetryClass::Safe if descriptor.kind.writes() => "Safe to retry: repeating it does no harm.",
        RetryClass::Safe => "Safe to retry: it only reads.",
        RetryClass::Unprotected => {
            "Not safe to retry: it is sent again only after a failure that proves it was not applied."
        }
    };
    sentences.push(retry.into());
    if let Some(stream) = &descriptor.stream {
        let delivery = stream.delivery.map(|delivery| match delivery {
            Delivery::AtMostOnce => "Each event arrives at most once.",
            Delivery::AtLeastOnce => "Each event arrives at least once.",
            Delivery::ExactlyOnce => "Each event arrives exactly once.",
        });
        let order = stream.ordered.map(|ordered| match ordered {
            true => "Events are in order.",
            false => "Events may be out of order.",
        });
        let resume = stream.resume.then_some("A broken stream resumes by itself.");
        sentences.extend([delivery, order, resume].into_iter().flatten().map(String::from));
    }
    let scopes = descriptor.security.iter().flatten().map(|requirement| {
        requirement.values().flatten().map(|scope| code(scope)).collect::<Vec<_>>().join(" and ")
    });
    let scopes: Vec<_> = scopes.filter(|scopes| !scopes.is_empty()).collect();
    if !scopes.is_empty() {
        sentences.push(format!("Scopes: {}.", scopes.join(", or ")));
    }
    sentences.join(" ")
}

pub fn of_argument(argument: &Argument<'_>) -> [String; 2] {
    with_default(argument.description, argument.default)
}

pub fn of_field(field: &Field) -> [String; 2] {
    with_default(field.description.as_deref(), field.default.as_ref())
}

/// A description, followed by what the server assumes when the value is left out.
fn with_default(description: Option<&str>, default: Option<&Json>) -> [String; 2] {
    let default = default.filter(|json| json.as_str().len() <= 80 && json.as_str() != "null");
    let default = default.map(|json| format!("Default: {}.", code(json.as_str())));
    [description.unwrap_or_default().to_owned(), default.unwrap_or_default()]
}

/// What the environment supplies to a client, as Markdown.
pub fn variables(model: &Model) -> String {
    let package = &model.package;
    let all =
        [(&package.credential_variable, "credential"), (&package.base_url_variable, "base URL")];
    let sentences = all.into_iter().filter_map(|(variable, what)| {
        Some(format!("The {what} comes from {} unless it is given.", code(variable.as_ref()?)))
    });
    sentences.collect::<Vec<_>>().join(" ")
}

/// The operation for a README: the simplest, and one that only reads if there is any.
pub fn first_call(model: &Model) -> Option<&Operation> {
    model.primary_operations().min_by_key(|operation| {
        let required = operation.parameters.iter().filter(|p| p.required).count();
        let sends_file = operation.body.as_ref().is_some_and(|body| {
            matches!(body.content, BodyContent::Multipart(_) | BodyContent::Binary)
        });
        (
            operation.descriptor.kind != surefoot_contract::Kind::Query,
            operation.descriptor.deprecated,
            sends_file || !matches!(operation.reply, Reply::Json { .. }),
            required + usize::from(operation.body.is_some()),
            operation.page_item.is_none(),
        )
    })
}

/// The scheme that a README should show for an operation.
pub fn credential<'a>(model: &'a Model, operation: &Operation) -> Option<&'a SecurityScheme> {
    let schemes: Vec<_> = match &operation.descriptor.security {
        Some(requirements) => {
            let names = requirements.iter().flat_map(|requirement| requirement.keys());
            names.filter_map(|name| model.api.security.get(name)).collect()
        }
        None => model.api.security.values().collect(),
    };
    let sent = schemes.into_iter().filter(|scheme| **scheme != SecurityScheme::MutualTls);
    sent.min_by_key(|scheme| **scheme == SecurityScheme::Basic)
}
