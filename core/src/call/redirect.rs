//! Following a redirect, within one attempt.

use http::Method;
use http::header::LOCATION;
use surefoot_rules::{AttemptResult, Hop, Redirect};

use super::in_flight::{Attempt, Outgoing};
use super::{Call, Setup};
use crate::{Failure, Meta};

impl Call {
    /// The next request of the attempt, if the reply is a redirect to follow.
    pub(super) async fn redirect(
        &mut self,
        setup: &Setup,
        attempt: &Attempt<'_>,
        reply: &Meta,
        last: Hop,
    ) -> Result<Option<Outgoing>, Box<Failure>> {
        let location = matches!(reply.status, 300..=399).then(|| reply.header(LOCATION)).flatten();
        let Some(target) = location.and_then(|to| reply.url.join(to).ok()) else { return Ok(None) };
        let writes = self.operation.kind.writes() && !last.as_get;
        let result = AttemptResult::of_status(reply.status, writes, &self.operation.results)
            .filter(|result| matches!(result, AttemptResult::Accepted { .. }));
        let offer = Redirect {
            status: reply.status,
            followed: attempt.followed,
            writes,
            leads_to_result: result.is_some() && !self.operation.returns_nothing,
            bodiless: last.as_get || matches!(self.method, Method::GET | Method::HEAD),
            replayable: last.as_get || self.message.payload.is_replayable(),
            on_origin: !last.cross_origin && target.origin() == setup.url.origin(),
            downgrades: reply.url.is_https() && !target.is_https(),
            pinned: self.mode.bootstrap || self.context.region.name().is_some(),
        };
        let Some(hop) = offer.follow() else { return Ok(None) };
        match result {
            Some(accepted) => self.record(&accepted, attempt.overlapped),
            None => self.ledgers.record_redirect(),
        }
        let hop = Hop { as_get: hop.as_get || last.as_get, ..hop };
        self.outgoing(setup, &attempt.auth, target, hop).await.map(Some)
    }
}
