//! Writes errors with the statuses and in the shapes that the document declares.

use serde_json::{Value, json};
use surefoot_contract::Pointer;
use surefoot_generator::model::Status;
use surefoot_sandbox::server::{ErrorReply, Failure, put};
use surefoot_sandbox::{Conditions, Promise};
use surefoot_schema::{Content, Endpoint, Format, Kind, Recipe, SchemaId};

use crate::handlers::required_headers;
use crate::plan::Plan;
use crate::values::{Replies, closest, word};

/// Says what was wrong, since an API's own shape may have no room for that.
const DETAIL_HEADER: &str = "surefoot-problem";
const MAX_DETAIL_CHARACTERS: usize = 1000;
const CODE_PLACES: [&str; 6] =
    ["/code", "/errorCode", "/error_code", "/type", "/error/code", "/error/type"];

impl Plan {
    pub fn explain(&self, failure: &Failure, conditions: &Conditions) -> ErrorReply {
        let endpoint = failure.operation.map(|operation| self.endpoint(operation.index));
        let status = endpoint.map_or(failure.status, |endpoint| self.status(failure, endpoint));
        let (code, meaning) = (failure.code.clone(), failure.meaning.clone());
        let failure = &Failure { status, code, meaning, ..*failure };
        let mut reply = failure.reply();
        let declared = endpoint.and_then(|endpoint| endpoint.reply(status));
        match declared
            .and_then(|reply| reply.contents.first())
            .or_else(|| self.usual_error(endpoint))
        {
            Some(content) if content.format == Format::Json => {
                let mut body = self.error_body(failure, content.schema, &content.examples);
                if conditions.breaks(Promise::ErrorSchema, failure.operation) {
                    let code = self.api.contract.errors.code.iter();
                    let relied_on: Vec<_> = code.flat_map(Pointer::segments).collect();
                    self.spec.spoil(content.schema, &mut body, &relied_on);
                }
                reply.content = Some((media_type(content, "application/json"), body));
            }
            Some(content) if content.format != Format::Any => {
                let detail = failure.problem.detail.as_str();
                reply.content = Some((media_type(content, "text/plain"), detail.into()));
            }
            _ => {
                let body = self.error_body(failure, SchemaId::ANYTHING, &[]);
                reply.content = Some(("application/problem+json".into(), body));
            }
        }
        reply.headers = required_headers(self, declared, self.settings.seed);
        let detail = failure.problem.detail.chars().take(MAX_DETAIL_CHARACTERS);
        let detail = detail.map(|it| if it.is_ascii_graphic() { it } else { ' ' });
        reply.headers.push((DETAIL_HEADER.into(), detail.collect()));
        reply
    }

    /// A request that does not fit gets whichever of the usual statuses the operation declares.
    fn status(&self, failure: &Failure, endpoint: &Endpoint) -> u16 {
        let declared = self.api.contract.errors.codes.get(&failure.code).and_then(|it| it.status);
        let usual = failure.status;
        if declared.or(failure.problem.status).is_some() || !matches!(usual, 400 | 413 | 415 | 422)
        {
            return usual;
        }
        let is_exact =
            |it: &u16| endpoint.reply(*it).is_some_and(|reply| reply.status == Status::Exact(*it));
        match endpoint.reply(usual) {
            Some(_) if usual != 400 => usual,
            _ => [usual, 400, 422].into_iter().find(is_exact).unwrap_or(usual),
        }
    }

    /// The shape of another error, of this operation if it has one.
    fn usual_error<'a>(&'a self, endpoint: Option<&'a Endpoint>) -> Option<&'a Content> {
        let replies = endpoint.into_iter().chain(self.spec.endpoints()).flat_map(|it| &it.replies);
        let errors = replies.filter(|reply| {
            matches!(reply.status, Status::Exact(400..) | Status::Range(4..) | Status::Default)
        });
        errors.flat_map(|reply| &reply.contents).find(|content| content.format == Format::Json)
    }

    pub fn error_body(&self, failure: &Failure, schema: SchemaId, examples: &[Value]) -> Value {
        let spec = &self.spec;
        if spec.properties(schema).is_empty() {
            let mut body = failure.details();
            self.declared_facts(failure).for_each(|(at, fact)| put(&mut body, at, fact));
            if spec.allows(schema, &body) {
                return body;
            }
        }
        // Optional members are left out where they can be: made-up advice would mislead a client.
        let make =
            |optional| spec.make(schema, Recipe { optional, ..Recipe::reply(self.settings.seed) });
        let example = examples.iter().find(|example| spec.allows(schema, example)).cloned();
        let facts = self.usual_facts(failure, schema);
        let tell = |mut body| {
            spec.tell(schema, &mut body, &facts);
            body
        };
        let mut body = tell(example.unwrap_or_else(|| make(false).value));
        if body == json!({}) {
            body = tell(make(true).value);
        }
        let errors = &self.api.contract.errors;
        let usual = CODE_PLACES.into_iter().filter_map(|it| Pointer::try_from(it.to_owned()).ok());
        for at in usual.chain(errors.code.clone()) {
            let choices =
                spec.at(schema, at.as_str()).map(|it| spec.choices(it)).unwrap_or_default();
            if let Some(code) = self.listed_code(failure, choices) {
                spec.tell_at(schema, &mut body, &at, code.into());
            }
        }
        for (at, fact) in self.declared_facts(failure) {
            spec.tell_at(schema, &mut body, at, fact);
        }
        body
    }

    /// The facts under each name that APIs commonly give them.
    fn usual_facts(&self, failure: &Failure, schema: SchemaId) -> Value {
        let is = |at, kind| {
            self.spec.at(schema, at).is_some_and(|it| self.spec.kinds(it).contains(&kind))
        };
        let (mut facts, detail) = (failure.details(), &failure.problem.detail);
        for name in ["message", "error_message", "msg"] {
            facts[name] = detail.as_str().into();
        }
        facts["error_code"] = failure.code.as_str().into();
        facts["status_code"] = failure.status.into();
        let inner = facts.clone();
        if is("/code", Kind::Integer) {
            facts["code"] = failure.status.into();
        }
        if is("/detail", Kind::Array) {
            let place: Vec<_> = failure.problem.params.get("field").into_iter().collect();
            facts["detail"] = json!([{ "loc": place, "msg": detail, "type": failure.code }]);
        }
        facts["errors"] = json!([inner]);
        facts["error"] = if is("/error", Kind::Object) { inner } else { detail.as_str().into() };
        facts
    }

    /// The facts whose places the contract gives.
    fn declared_facts<'a>(
        &'a self,
        failure: &Failure<'a>,
    ) -> impl Iterator<Item = (&'a Pointer, Value)> {
        let (errors, problem) = (&self.api.contract.errors, failure.problem);
        let paging = failure.operation.and_then(|operation| operation.paging.as_ref());
        let facts = [
            (errors.code.as_ref(), json!(failure.code)),
            (errors.message.as_ref(), json!(problem.detail)),
            (errors.retryable.as_ref(), json!(failure.meaning.retryable)),
            (errors.wait.as_ref(), json!(problem.wait())),
            (errors.fault.as_ref(), json!(failure.meaning.fault)),
            (errors.params.as_ref(), json!(problem.params)),
            (errors.request_id.as_ref(), json!(failure.request_id)),
            (
                paging.and_then(|it| it.resynchronise_from.as_ref()),
                json!(problem.params.get("release")),
            ),
        ];
        facts.into_iter().filter_map(|(at, fact)| Some((at?, fact)).filter(|(_, it)| !it.is_null()))
    }

    /// Where codes are an `enum`: the one that says most nearly the same, and promises no more.
    fn listed_code<'c>(&self, failure: &Failure, mut choices: Vec<&'c str>) -> Option<&'c str> {
        if let Some(own) = choices.iter().find(|choice| word(choice) == word(&failure.code)) {
            return Some(own);
        }
        choices.retain(|choice| !self.api.contract.errors.codes.contains_key(*choice));
        let words = match failure.status {
            401 => "unauth auth",
            403 => "forbid permission denied",
            404 => "notfound missing invalidrequest",
            409 => "conflict exists idempoten",
            429 => "ratelimit toomany quota",
            500.. => "internal unavailable server apierror",
            _ => "invalidrequest validation badrequest invalid",
        };
        closest(&choices, words).or(choices.first().copied())
    }
}

/// A content's media type, unless that is a range.
pub fn media_type(content: &Content, otherwise: &str) -> String {
    if content.media_type.contains('*') { otherwise.into() } else { content.media_type.clone() }
}
