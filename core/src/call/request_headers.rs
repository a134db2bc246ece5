//! The envelope of a request: what every attempt shares, and what is new on each.

use std::time::Duration;

use http::header::{ACCEPT, ACCEPT_LANGUAGE, CONTENT_TYPE, RANGE, USER_AGENT};
use http::{HeaderMap, HeaderName, HeaderValue};
use surefoot_rules::Presented;

use super::{Call, Setup};
use crate::state::shared::uuid;
use crate::util::invalid::listed;
use crate::util::millis;
use crate::wire::encode::header_value;
use crate::wire::fields::TraceParent;
use crate::{Failure, Invalid, Url};

pub(super) type Fields = Vec<(HeaderName, HeaderValue)>;

impl Call {
    /// What the envelope adds to every attempt, and the trace that they are part of.
    pub(super) fn shared_headers(
        &self,
        presented: Option<&Presented>,
        url: &Url,
    ) -> Result<(Fields, Option<TraceParent>), Box<Failure>> {
        let (envelope, options) = (&self.context.shared.envelope, &self.context.options);
        let mut headers = Vec::new();
        if !self.has_envelope(url) {
            return Ok((headers, None));
        }
        let mut set = |name: &HeaderName, text: &str| {
            header_value(name.as_str(), text).map(|value| headers.push((name.clone(), value)))
        };

        if let Some(tenant) = &options.tenant {
            set(declared(&envelope.tenant, "tenant")?, tenant)?;
        }
        if let Some(presented) = presented.filter(|presented| !presented.tokens.is_empty()) {
            let name = declared(&envelope.state_token, "state_token")?;
            set(name, &presented.tokens.join(", "))?;
        }
        if let Some(failure) = &options.provoke {
            set(self.test_header(failure)?, failure)?;
        }
        if envelope.traceparent.is_none() {
            return Ok((headers, None));
        }

        // With no trace context from the caller, none is made up, since servers drop spans whose
        // parent was not sampled.
        let given = options.trace.as_ref().and_then(|t| Some((TraceParent::parse(&t.parent)?, t)));
        let Some((parent, trace)) = given else { return Ok((headers, None)) };
        if let Some((name, state)) = envelope.tracestate.as_ref().zip(trace.state.as_ref()) {
            set(name, state)?;
        }
        Ok((headers, Some(parent)))
    }

    /// The headers of one request, and its id. One that the application set itself is left alone.
    /// Credentials are added after.
    pub(super) fn attempt_headers(
        &self,
        setup: &Setup,
    ) -> Result<(HeaderMap, Option<HeaderValue>), Box<Failure>> {
        let (envelope, has_envelope) =
            (&self.context.shared.envelope, self.has_envelope(&setup.url));
        let mut headers = HeaderMap::with_capacity(self.message.headers.len() + 8);
        for (name, value) in &self.message.headers {
            headers.append(name, value.clone());
        }
        let identity =
            envelope.identity.iter().filter(|(name, _)| has_envelope || *name == USER_AGENT);
        for (name, value) in identity.chain(setup.headers.iter().map(|(name, value)| (name, value)))
        {
            headers.entry(name).or_insert_with(|| value.clone());
        }
        if !has_envelope {
            return Ok((headers, None));
        }
        if let Some((name, deadline)) = envelope.deadline.as_ref().zip(self.deadline) {
            let left = deadline.saturating_sub(self.context.now()).max(Duration::from_millis(1));
            headers.entry(name).or_insert(millis::whole(left).into());
        }
        if setup.trace.is_none() && envelope.request_id.is_none() {
            return Ok((headers, None));
        }
        // One draw serves for both the span id and the request id, since each draw is a system
        // call.
        let [a, b, c, d, e, f, g, h, id @ ..]: [u8; 24] = self.context.shared.random()?;
        if let Some((name, trace)) = envelope.traceparent.as_ref().zip(setup.trace) {
            headers.entry(name).or_insert(trace.with_span([a, b, c, d, e, f, g, h]).to_header());
        }
        let Some(name) = &envelope.request_id else { return Ok((headers, None)) };
        let id = header_value(name.as_str(), &uuid(id))?;
        let id = headers.entry(name).or_insert(id).clone();
        Ok((headers, Some(id)))
    }

    /// A token endpoint on another origin is not part of the API.
    pub(super) fn has_envelope(&self, url: &Url) -> bool {
        !self.mode.bootstrap || url.origin() == self.context.shared.base_url.origin()
    }

    fn test_header(&self, failure: &str) -> Result<&HeaderName, Invalid> {
        let contract = self.context.contract();
        let declared =
            contract.test_mode.as_ref().zip(self.context.shared.envelope.test_mode.as_ref());
        let Some((mode, name)) = declared else {
            return Err(Invalid(
                "the API declares no test mode, so nothing can be provoked".into(),
            ));
        };
        if mode.failures.contains_key(failure) || contract.errors.codes.contains_key(failure) {
            return Ok(name);
        }
        let known = match mode.failures.is_empty() {
            true => String::new(),
            false => listed(&mut mode.failures.keys()) + ", ",
        };
        Err(Invalid(format!(
            "`{}` cannot be provoked; name one of {known}or a declared error code",
            failure.escape_default()
        )))
    }
}

/// The headers that are safe to send after a redirect to another origin.
pub(super) fn for_other_origin(headers: &HeaderMap) -> HeaderMap {
    let mut harmless = HeaderMap::new();
    for name in &[ACCEPT, ACCEPT_LANGUAGE, CONTENT_TYPE, RANGE, USER_AGENT] {
        if let Some(value) = headers.get(name) {
            harmless.append(name, value.clone());
        }
    }
    harmless
}

/// A missing header is an error, since dropping the value silently would change what the call
/// means.
fn declared<'a>(name: &'a Option<HeaderName>, field: &str) -> Result<&'a HeaderName, Invalid> {
    name.as_ref().ok_or_else(|| {
        Invalid(format!(
            "the API declares no header for `{field}`; declare it under `x-surefoot.envelope`, or \
             set the header yourself"
        ))
    })
}
