//! Following a redirect, within one attempt.

use http::Method;
use http::header::LOCATION;
use surefoot_rules::{Ending, Hop, Redirect};

use super::in_flight::{Flight, Outgoing};
use super::{Call, Setup};
use crate::{Failure, Meta};

impl Call {
    /// The next request of the attempt, if the reply is a redirect to follow.
    pub(super) async fn redirect(
        &mut self,
        setup: &Setup,
        flight: &Flight<'_>,
        (reply, last): (&Meta, Hop),
    ) -> Option<Result<Outgoing, Box<Failure>>> {
        if !matches!(reply.status, 300..=399) {
            return None;
        }
        let target = reply.url.join(reply.header(LOCATION)?).ok()?;
        let writes = self.operation.kind.writes() && !last.as_get;
        let result = Ending::of_status(reply.status, writes, &self.operation.results)
            .filter(|ending| matches!(ending, Ending::Accepted { .. }));
        let offer = Redirect {
            status: reply.status,
            followed: flight.followed,
            writes,
            leads_to_result: result.is_some() && !self.operation.returns_nothing,
            bodiless: last.as_get || matches!(self.method, Method::GET | Method::HEAD),
            replayable: last.as_get || self.message.payload.is_replayable(),
            on_origin: !last.bare && target.origin() == setup.url.origin(),
            downgrades: reply.url.is_https() && !target.is_https(),
            pinned: self.role.bootstrap || self.client.region().is_some(),
        };
        let hop = offer.follow()?;
        match result {
            Some(accepted) => self.record(&accepted, flight.overlapped),
            None => self.record_redirect(),
        }
        let hop = Hop { as_get: hop.as_get || last.as_get, ..hop };
        Some(self.outgoing(setup, &flight.grants, target, hop).await)
    }
}
