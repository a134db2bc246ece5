//! Several copies of a write at once, as when a client sends a second beside a slow first.

use futures_util::future::join_all;
use surefoot::contract::Conflict;

use super::Keyed;
use crate::Verdict;
use crate::findings::{Checked, broken, held, unchecked};
use crate::gate::Manner;
use crate::identity::Likeness;

const COPIES: usize = 4;
/// Copies may fail to overlap, so the race is run again unless a refusal shows that they did.
const ROUNDS: usize = 3;

impl Keyed<'_> {
    pub(super) async fn at_once(&self) -> Checked {
        if self.keys.overlap == Some(false) {
            return Err(
                "The document declares `overlap: false`, so no client sends copies at once.".into(),
            );
        }
        let has_overlapped =
            || self.conflicts.borrow().iter().any(|(meaning, _)| *meaning == Conflict::InProgress);
        let mut judged = self.race().await?;
        for _ in 1..ROUNDS {
            if judged.verdict == Verdict::Held && !has_overlapped() {
                judged = self.race().await?;
            }
        }
        Ok(judged)
    }

    async fn race(&self) -> Checked {
        let (session, (_, call)) = (self.session, self.new_call().await?);
        let together = call.clone().in_manner(Manner::Together);
        session.gate.turn().await?;
        let replies = join_all([(); COPIES].map(|()| session.send(&together))).await;
        let replies = replies.into_iter().collect::<Checked<Vec<_>>>()?;
        let Some(first) = replies.iter().find(|reply| reply.succeeded()) else {
            return Err(unchecked("None of the copies succeeded.", &replies));
        };
        if let Some(other) = replies
            .iter()
            .find(|other| other.succeeded() && self.compare(first, other) == Likeness::Different)
        {
            let evidence = format!(
                "{COPIES} copies at once made more than one object: {}.",
                self.both(first, other)
            );
            return Ok(
                broken(evidence, &replies).mended_by(self.mend(|keys| keys.overlap = Some(false)))
            );
        }

        let refused: Vec<_> = replies.iter().filter(|reply| reply.is_refusal()).collect();
        if !refused.is_empty() && self.repeats(first, &self.resend(&call, true).await?)? {
            // The same request succeeds now, so those refusals meant "not yet".
            self.conflicts
                .borrow_mut()
                .extend(refused.iter().map(|reply| (Conflict::InProgress, (*reply).clone())));
        }
        let successes = replies.iter().filter(|reply| reply.succeeded()).count();
        if successes + refused.len() < COPIES {
            return Err(unchecked(
                "Some copies failed in ways that do not say whether they ran.",
                &replies,
            ));
        }
        if successes > 1 && self.compare(first, first) == Likeness::Unknown {
            return Err(unchecked(
                "The replies have no id that tells one execution from another.",
                &replies,
            ));
        }
        Ok(held(
            format!(
                "{COPIES} copies at once had one result, and {} of them were refused meanwhile.",
                refused.len()
            ),
            &replies,
        ))
    }
}
