//! Puts the envelope on an answer, and archives the attempt.

use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use axum::Json;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use surefoot_contract::EnvelopeField::{ClientSupport, ClientVersion, StateToken};
use surefoot_contract::EnvelopeField::{Traceparent, Tracestate};
use surefoot_contract::{CodeRole, Pacing, ResetUnit};

use super::stream::Subscription;
use super::{Answer, Exchange, Success, download, envelope, limiter, view};
use crate::listener::HangUp;
use crate::problem::Failure;
use crate::service::Content;
use crate::shared::lock;
use crate::{ArchivedRequest, Promise, time};

pub fn set_header(response: &mut Response, name: &str, value: &str) {
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
        response.headers_mut().insert(name, value);
    }
}

impl Exchange {
    pub(super) async fn reply(mut self, answer: Answer) -> Response {
        let Answer { result, position, work, replayed, wrote } = answer;
        let (mut response, code) = match result {
            Ok(success) => (self.success(success), None),
            Err(problem) => {
                let (shared, operation) = (&self.site.shared, self.operation.as_deref());
                let failure = Failure::new(&shared.api, operation, &problem, &self.id.0);
                let code = Some((failure.code.clone(), failure.meaning.role));
                (shared.explain(&self.conditions, failure).into_response(), code)
            }
        };
        self.account_for(response.status().as_u16(), code, work, replayed);
        let lose_reply =
            wrote && (self.envelope.test_failure.is("lost-reply") || self.take_lost_reply());
        if wrote && self.conditions.reply_delay_ms > 0 {
            let left = self.envelope.deadline.map_or(Duration::MAX, |at| at - Instant::now());
            tokio::time::sleep(left.min(Duration::from_millis(self.conditions.reply_delay_ms)))
                .await;
        }

        self.describe_call(&mut response, position, work, replayed);
        self.describe_caller(&mut response);
        if let Some(operation) = self.operation {
            response.extensions_mut().insert(operation);
        }
        if lose_reply {
            response.extensions_mut().insert(HangUp);
        }
        response
    }

    fn take_lost_reply(&self) -> bool {
        let mut conditions = lock(&self.site.shared.conditions);
        let any = conditions.lose_replies > 0;
        if any {
            Arc::make_mut(&mut conditions).lose_replies -= 1;
        }
        any
    }

    fn keeps(&self, promise: Promise) -> bool {
        !self.conditions.breaks(promise, self.operation.as_deref())
    }

    fn success(&self, Success { mut status, headers, content }: Success) -> Response {
        let shared = &self.site.shared;
        let mut response = match (content, self.caller.as_ref().zip(self.operation.as_ref())) {
            (Content::Json(value), _) => Json(value).into_response(),
            (Content::Text(text), _) => text.into_response(),
            (Content::File { file, size, sha256 }, _) => {
                if download::range(&self.head.headers, size, &sha256).is_some() {
                    status = StatusCode::PARTIAL_CONTENT.as_u16();
                }
                download::respond(&self.head.headers, file, size, &sha256)
            }
            (Content::Events(source), Some((caller, operation))) => {
                let (shared, caller, operation) =
                    (shared.clone(), caller.clone(), operation.clone());
                let (region, deadline) = (self.region, self.envelope.deadline);
                Subscription { shared, region, caller, operation, source, deadline }.into_response()
            }
            (Content::Empty | Content::Events(_), _) => ().into_response(),
        };
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or_default();
        for (name, value) in &headers {
            set_header(&mut response, name, value);
        }
        let cache = self.operation.as_ref().and_then(|operation| operation.server.cache.as_ref());
        set_header(&mut response, "cache-control", cache.unwrap_or(&shared.api.limits.cache));
        if cache.is_some() {
            set_header(&mut response, "vary", "Authorization");
        }
        response
    }

    fn describe_call(
        &self,
        response: &mut Response,
        position: Option<i64>,
        work: u64,
        replayed: bool,
    ) {
        let (shared, api) = (&self.site.shared, &self.site.shared.api);
        let operation = self.operation.as_deref();
        if let Some(name) = api.header(StateToken).filter(|_| self.keeps(Promise::StateToken)) {
            let replica = || view::replica(shared, &self.conditions, self.region, operation);
            let position = position.or(self.view).unwrap_or_else(replica);
            set_header(response, name, &view::token(shared, self.region, position));
        }
        let elapsed = self.started.elapsed().as_secs_f64() * 1000.0;
        let timing = format!("work;desc=\"{work}\", total;dur={elapsed:.1}");
        set_header(response, "server-timing", &timing);
        for name in [Traceparent, Tracestate].into_iter().filter_map(|field| api.header(field)) {
            if let Ok(Some(value)) = envelope::single(&self.head.headers, name) {
                set_header(response, name, value);
            }
        }
        let Some(operation) = operation else { return };
        let marker = operation.idempotency.as_ref().and_then(|keys| keys.replay_marker.as_ref());
        if let Some(marker) = marker.filter(|_| replayed && self.keeps(Promise::ReplayMarker)) {
            set_header(response, marker, "true");
        }
        if self.keeps(Promise::Deprecation) {
            if let Some(since) = operation.server.deprecated_since {
                let since = since.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
                set_header(response, "deprecation", &format!("@{since}"));
            }
            if let Some(sunset) = operation.server.sunset {
                set_header(response, "sunset", &httpdate::fmt_http_date(sunset));
            }
        }
    }

    fn describe_caller(&self, response: &mut Response) {
        let api = &self.site.shared.api;
        if let Some(caller) = &self.caller {
            let limiter = limiter(self.site.shared.region(self.region), &self.conditions, caller);
            let (policy, state) = limiter.fields();
            set_header(response, "ratelimit-policy", &policy);
            set_header(response, "ratelimit", &state);
            describe_pacing(response, &api.contract.pacing, limiter.requests());
        }
        if let Ok(Some(version)) = envelope::field(api, &self.head.headers, ClientVersion)
            && let Some(status) = self.conditions.client_support.status_of(version)
            && let Some(name) = api.header(ClientSupport)
        {
            set_header(response, name, &status);
        }
        self.site.offer_nonce(&self.head, response);
    }

    fn account_for(
        &mut self,
        status: u16,
        code: Option<(String, Option<CodeRole>)>,
        work: u64,
        replayed: bool,
    ) {
        let (code, role) = code.unzip();
        let shared = &self.site.shared;
        let mut usage = lock(&shared.region(self.region).usage);
        usage.work = usage.work.saturating_add(work);
        usage.replays += u64::from(replayed);
        usage.throttled += u64::from(role == Some(Some(CodeRole::Quota)));
        usage.shed += u64::from(role == Some(Some(CodeRole::Overload)));
        drop(usage);

        let operation = self.operation.as_deref();
        let caller = self.caller.as_ref();
        let request = ArchivedRequest {
            id: self.id.0.clone(),
            region: self.region.name().into(),
            operation: operation.map(|operation| operation.name.clone()),
            method: self.head.method.to_string(),
            path: self.head.uri.path().into(),
            status,
            code,
            tenant: caller.map(|caller| caller.tenant.clone()),
            principals: caller.map(|caller| caller.principals.clone()).unwrap_or_default(),
            envelope: envelope::archived(&shared.api, &self.head.headers, operation),
            payload: self.payload.take(),
            work,
            replayed,
            received_at: time::rfc3339(self.received),
        };
        shared.archive.append(request, caller.is_some_and(|caller| caller.test));
    }
}

/// The rate limit again, in the header fields that the API has of its own.
fn describe_pacing(response: &mut Response, pacing: &Pacing, (limit, left, wait): (u64, u64, u64)) {
    for (name, value) in [(&pacing.limit, limit), (&pacing.remaining, left)] {
        if let Some(name) = name {
            set_header(response, name, &value.to_string());
        }
    }
    let Some(name) = &pacing.reset else { return };
    let at = (time::now().unsigned_abs().div_ceil(1000)).saturating_add(wait);
    let reset = match pacing.reset_unit {
        ResetUnit::Seconds => wait.to_string(),
        ResetUnit::Milliseconds => (wait * 1000).to_string(),
        ResetUnit::EpochSeconds => at.to_string(),
        ResetUnit::Date => httpdate::fmt_http_date(UNIX_EPOCH + Duration::from_secs(at)),
    };
    set_header(response, name, &reset);
}
