//! Gives the session the state token of a reply.

use surefoot_rules::{EarlierCall, Situation, TokenReply};

use super::{Call, Setup};
use crate::Meta;
use crate::contract::StateTokens;
use crate::state::session::resource_ids;
use crate::util::sync::lock;

impl Call {
    /// The call was `retried` if another of its attempts may have been executed.
    pub(super) fn adopt_token(&self, setup: &Setup, meta: &Meta, retried: bool) {
        let Some((token, presented)) = meta.state_token().zip(setup.presented.as_ref()) else {
            return;
        };
        let session = &mut *lock(&self.context.session);
        let record = self.entry.as_ref().and_then(|entry| entry.earlier.as_ref());
        let earlier = match self.resumed.as_ref().or(record.map(|record| &record.intent)) {
            _ if record.is_some_and(|record| record.applied) => Some(EarlierCall::Applied),
            intent => intent.map(|intent| EarlierCall::InDoubt(session.began(intent.id()))),
        };
        let (keys, batch) = (self.operation.idempotency.as_ref(), self.ledgers.batch());
        let Situation { writes, caller_key, resent_unseen, .. } = self.ledgers.situation(false);
        let reply = TokenReply {
            writes,
            not_found: meta.status == 404,
            later_page: self.mode.later_page,
            caller_key,
            marks_replays: keys.is_some_and(|keys| keys.replay_marker.is_some()),
            replayed: meta.replayed(),
            resent_unseen,
            retried,
            mixes_results: batch.is_some_and(|batch| batch.has_results() || self.resumed.is_none()),
            earlier,
        };
        session.view.observe(token, presented, reply.source());
    }

    /// Lets a later read that names what this call wrote present the reply's token.
    pub(super) fn describe_write(&self, setup: &Setup, reply: Option<&Meta>, body: &[u8]) {
        if self.operation.kind.writes()
            && self.context.contract().state_tokens == StateTokens::One
            && let Some(reply) = reply.filter(|reply| reply.status < 400)
            && let Some(token) = reply.state_token()
        {
            let ids = resource_ids::ids(&self.operation.path, &self.message.target, reply, body);
            lock(&self.context.session).view.describe_write(
                token,
                &resource_ids::path(&setup.url),
                &ids,
            );
        }
    }
}
