//! Puts the envelope on an answer, and archives the attempt.

use std::sync::Arc;
use std::time::{Duration, Instant, UNIX_EPOCH};

use axum::Json;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use surefoot_contract::EnvelopeField::{ClientSupport, ClientVersion, StateToken};
use surefoot_contract::EnvelopeField::{Traceparent, Tracestate};

use super::{Answer, Exchange, download, envelope, limiter, stream, view};
use crate::document::{API, Deprecation};
use crate::handlers::Content;
use crate::listener::HangUp;
use crate::shared::lock;
use crate::{ArchivedRequest, time};

pub fn set_header(response: &mut Response, name: &str, value: &str) {
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
        response.headers_mut().insert(name, value);
    }
}

impl Exchange {
    pub(super) async fn reply(mut self, mut answer: Answer) -> Response {
        if let Ok(Content::File { size, sha256, .. }) = &answer.content
            && download::range(&self.head.headers, *size, sha256).is_some()
        {
            answer.status = StatusCode::PARTIAL_CONTENT.as_u16();
        }
        self.account_for(&answer);
        let Answer { status, content, position, work, replayed, wrote } = answer;
        let lose_reply =
            wrote && (self.envelope.test_failure.is("lost-reply") || self.take_lost_reply());
        if wrote && self.conditions.reply_delay_ms > 0 {
            let left = self.envelope.deadline.map_or(Duration::MAX, |at| at - Instant::now());
            tokio::time::sleep(left.min(Duration::from_millis(self.conditions.reply_delay_ms)))
                .await;
        }

        let mut response = match content {
            Ok(content) => self.success(status, content),
            Err(problem) => problem.respond(&self.id),
        };
        self.describe_call(&mut response, position, work, replayed);
        self.describe_caller(&mut response);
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

    fn success(&self, status: u16, content: Content) -> Response {
        let mut response = match (content, &self.caller) {
            (Content::Json(value), _) => Json(value).into_response(),
            (Content::File { file, size, sha256 }, _) => {
                download::respond(&self.head.headers, file, size, &sha256)
            }
            (Content::Events(source), Some(caller)) => {
                let (shared, deadline) = (self.site.shared.clone(), self.envelope.deadline);
                let body = stream::body(shared, self.region, caller.clone(), source, deadline);
                ([("content-type", "text/event-stream")], body).into_response()
            }
            (Content::Empty | Content::Events(_), _) => ().into_response(),
        };
        *response.status_mut() = StatusCode::from_u16(status).unwrap_or_default();
        let cache = self.operation.and_then(|operation| operation.server.cache.as_ref());
        set_header(&mut response, "cache-control", cache.unwrap_or(&API.server.cache));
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
        let shared = &self.site.shared;
        let replica =
            || shared.region(self.region).replica.position(self.conditions.replica_lag_ms);
        let position = position.or(self.view).unwrap_or_else(replica);
        set_header(response, API.header(StateToken), &view::token(shared, self.region, position));
        let elapsed = self.started.elapsed().as_secs_f64() * 1000.0;
        let timing = format!("work;desc=\"{work}\", total;dur={elapsed:.1}");
        set_header(response, "server-timing", &timing);
        for field in [Traceparent, Tracestate] {
            if let Ok(Some(value)) = envelope::field(&self.head.headers, field) {
                set_header(response, API.header(field), value);
            }
        }
        let Some(operation) = self.operation else { return };
        if let Some(marker) = operation.keys.as_ref().and_then(|keys| keys.replay_marker.as_ref())
            && replayed
        {
            set_header(response, marker, "true");
        }
        if let Some(Deprecation { since, sunset }) = &operation.server.deprecation
            && let [Ok(since), Ok(sunset)] = [since, sunset].map(|at| humantime::parse_rfc3339(at))
        {
            let since = since.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
            set_header(response, "deprecation", &format!("@{since}"));
            set_header(response, "sunset", &httpdate::fmt_http_date(sunset));
        }
    }

    fn describe_caller(&self, response: &mut Response) {
        if let Some(caller) = &self.caller {
            let region = self.site.shared.region(self.region);
            let (policy, state) = limiter(region, &self.conditions, caller).fields();
            set_header(response, "ratelimit-policy", &policy);
            set_header(response, "ratelimit", &state);
        }
        if let Ok(Some(version)) = envelope::field(&self.head.headers, ClientVersion)
            && let Some(status) = self.conditions.client_support.status_of(version)
        {
            set_header(response, API.header(ClientSupport), &status);
        }
        self.site.offer_nonce(&self.head, response);
    }

    fn account_for(&mut self, answer: &Answer) {
        let code = answer.content.as_ref().err().map(|problem| problem.code.as_str());
        let shared = &self.site.shared;
        let mut usage = lock(&shared.region(self.region).usage);
        usage.work += answer.work;
        usage.replays += u64::from(answer.replayed);
        usage.throttled += u64::from(code == Some("quota_exceeded"));
        usage.shed += u64::from(code == Some("overloaded"));
        drop(usage);

        let caller = self.caller.as_ref();
        let request = ArchivedRequest {
            id: self.id.0.clone(),
            region: self.region.name().into(),
            operation: self.operation.map(|operation| operation.name.clone()),
            method: self.head.method.to_string(),
            path: self.head.uri.path().into(),
            status: answer.status,
            code: code.map(str::to_owned),
            tenant: caller.map(|caller| caller.tenant.clone()),
            principals: caller.map(|caller| caller.principals.clone()).unwrap_or_default(),
            envelope: envelope::archived(&self.head.headers, self.operation),
            payload: self.payload.take(),
            work: answer.work,
            replayed: answer.replayed,
            received_at: time::rfc3339(self.received),
        };
        shared.archive.append(request, caller.is_some_and(|caller| caller.test));
    }
}
