//! A write whose reply never arrives, which is what keys are for.
//!
//! Some servers forget a key when its client hangs up. To find that out, the audit has to hang up
//! before it learns the id, and then needs a listing or the replay marker to see what happened.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Keyed;
use crate::arguments;
use crate::exchange::{Shared, scalar};
use crate::findings::{Checked, broken, held, unchecked};
use crate::gate::Manner;
use crate::identity::own_id;
use crate::mend::Mend;
use crate::operation::Operation;
use crate::probes::listing::{self, Size};
use crate::session::Call;

/// A server that answers faster than this cannot be hung up on while it works.
const FASTEST: Duration = Duration::from_millis(10);
/// The least time that the abandoned request is given to end.
const SETTLING: Duration = Duration::from_millis(300);
/// The shares of the write's usual time after which to hang up. Too soon, and it never runs.
const SHARES: [f64; 3] = [0.5, 0.25, 0.75];

/// The objects in a listing that have a mark.
struct Marked {
    ids: BTreeSet<String>,
    is_whole: bool,
    shown: Vec<Shared>,
}

impl<'s> Keyed<'s> {
    /// `latency` is how long the write takes.
    pub(super) async fn lost_reply(&self, latency: Duration, is_locked: bool) -> Checked {
        if !is_locked {
            return Err(
                "Copies that overlap run twice, and that would hide what a lost reply does.".into(),
            );
        }
        let mut verdict = None;
        for share in SHARES {
            let (series, call) = self.new_call().await?;
            let is_labelled = call
                .arguments()
                .body
                .as_ref()
                .is_some_and(|body| body.to_string().contains(&series.mark));
            let listing = self.operation.read_of_path().filter(|read| {
                is_labelled && read.is_listing() && self.session.plan.permit(*read).is_ok()
            });
            if latency < FASTEST || (listing.is_none() && self.keys.replay_marker.is_none()) {
                return self.discard(&call, &self.session.succeed(&call).await?).await;
            }
            let sent = self
                .session
                .attempt(&call.clone().in_manner(Manner::HangUp(latency.mul_f64(share))))
                .await?;
            let (judged, is_final) = match sent.status {
                0 => self.recover(&call, &sent, listing, &series.mark, latency).await?,
                200..300 => (self.discard(&call, &sent).await, false),
                _ => return Err(self.session.refused(&sent)),
            };
            if is_final
                || judged.as_ref().is_ok_and(|judged| judged.verdict == crate::Verdict::Broken)
            {
                return judged;
            }
            verdict = verdict.filter(Result::is_ok).or(Some(judged));
        }
        verdict.unwrap_or_else(|| Err("Nothing was sent.".into()))
    }

    fn unkeyed<'e>(
        &self,
        evidence: String,
        shown: impl IntoIterator<Item = &'e Shared>,
    ) -> Checked {
        Ok(broken(evidence, shown).mended_by(Mend::unkeyed(self.operation)))
    }

    /// The reply came, and the audit acts as if it had not.
    async fn discard(&self, call: &Call<'_>, first: &Shared) -> Checked {
        let again = self.resend(&call.clone().in_manner(Manner::NewConnection), false).await?;
        let what = "The audit dropped a reply once it had come, and a retry on a new connection";
        match self.repeats(first, &again)? {
            true => Ok(held(format!("{what} got the same result."), [first, &again])),
            false => self.unkeyed(format!("{what} did not get it back."), [first, &again]),
        }
    }

    /// Retries a write that was hung up on. Also says whether the first copy is known to have run,
    /// or never can be.
    async fn recover(
        &self,
        call: &Call<'_>,
        lost: &Shared,
        listing: Option<Operation<'_>>,
        mark: &str,
        latency: Duration,
    ) -> Checked<(Checked, bool)> {
        let (session, what) = (self.session, "The audit hung up before the reply, and the retry");
        // With no lock, a retry that came too soon would run for that reason alone.
        let margin = if self.keys.overlap == Some(false) { 5 } else { 1 };
        session.sleep((latency * 2).max(SETTLING) * margin).await?;
        let again = self.resend(call, true).await?;
        if !again.succeeded() {
            return Err(session.refused(&again).during(&format!("{what} failed.")));
        }
        let ledger = &session.gate.ledger;
        if self.is_marked(&again) {
            ledger.resolve(call.key());
            return Ok((Ok(held(format!("{what} got the stored reply."), [lost, &again])), true));
        }
        let Some(listing) = listing else {
            let why = format!(
                "{what} was not marked as a replay. With no listing, nothing shows whether the first copy ran."
            );
            return Ok((Err(unchecked(why, [lost, &again])), false));
        };

        let found = self.find_marked(listing, call, mark).await?;
        found.ids.iter().for_each(|id| ledger.found(self.operation, lost, call.key(), id.clone()));
        let shown = [lost, &again].into_iter().chain(&found.shown);
        let judged = match found.ids.len() {
            2.. => {
                let ids = Vec::from_iter(found.ids.iter().cloned()).join(" and ");
                self.unkeyed(format!("{what} ran again: `{}` has {ids}.", listing.name()), shown)
            }
            1 if found.is_whole => {
                Ok(held(format!("{what} left one object in `{}`.", listing.name()), shown))
            }
            _ => Err(unchecked(
                format!(
                    "{what} succeeded, but `{}` does not show how many objects there are.",
                    listing.name()
                ),
                shown,
            )),
        };
        if judged.is_ok() {
            ledger.resolve(call.key());
        }
        Ok((judged, self.keys.replay_marker.is_none()))
    }

    async fn find_marked(
        &self,
        read: Operation<'_>,
        write: &Call<'_>,
        mark: &str,
    ) -> Checked<Marked> {
        let arguments =
            arguments::for_read_at(self.session, read, write.arguments().path(self.operation))?;
        let call = Call::new(read, arguments);
        let call = Size::of(read).map_or(call.clone(), |size| size.on(read, &call, size.large));
        let walk = listing::walk(self.session, read, &call).await?;
        let mut found =
            Marked { ids: BTreeSet::new(), is_whole: walk.is_whole(), shown: Vec::new() };
        for page in walk.pages {
            let marked = page.items.iter().filter(|item| item.to_string().contains(mark));
            let ids: Vec<_> = marked.filter_map(|item| scalar(own_id(item)?)).collect();
            found.shown.extend((!ids.is_empty()).then_some(page.exchange));
            found.ids.extend(ids);
        }
        Ok(found)
    }
}
