//! A write that is sent again, at once or after something else has happened.

use std::time::Duration;

use serde_json::json;
use surefoot::contract::Conflict;
use tokio::time::Instant;

use super::{Keyed, Written, has_same_body};
use crate::Verdict;
use crate::exchange::Shared;
use crate::findings::{Checked, broken, held, unchecked};
use crate::identity::Likeness;
use crate::mend::Mend;

/// How long a client assumes that a key is kept, where the document does not say.
const USUAL_RETENTION: Duration = Duration::from_secs(600);

/// A write, its replay, and unless that has failed already, the control.
pub struct Trial {
    first: Shared,
    again: Shared,
    control: Option<Shared>,
}

impl Trial {
    fn exchanges(&self) -> impl Iterator<Item = &Shared> {
        [&self.first, &self.again].into_iter().chain(&self.control)
    }

    /// The requests that ran the write.
    pub fn executions(&self) -> impl Iterator<Item = &Shared> {
        [&self.first].into_iter().chain(&self.control).filter(|one| one.succeeded())
    }
}

impl<'s> Keyed<'s> {
    pub(super) async fn trial(&self, written: &Written<'_>) -> Checked<Trial> {
        let Written { call, reply: first, .. } = written;
        let again = self.resend(call, false).await?;
        let mut trial = Trial { first: first.clone(), again, control: None };
        if self.repeats(first, &trial.again).is_ok_and(|repeats| repeats) {
            let control = self.session.send(&call.clone().with_new_key()).await?;
            if control.status == 409 {
                self.conflicts.borrow_mut().push((Conflict::Ordinary, control.clone()));
            }
            trial.control = Some(control);
        }
        if trial.exchanges().any(|later| self.compare(first, later) == Likeness::Different) {
            self.session.makers.borrow_mut().insert(self.operation.id);
        }
        Ok(trial)
    }

    pub(super) fn judge_replay(&self, trial: &Trial) -> Checked {
        self.judge(trial, "Sent again with its key")
    }

    fn judge(&self, trial: &Trial, when: &str) -> Checked {
        let (Trial { first, again, control }, session) = (trial, self.session);
        let unkeyed = |what: String| {
            Ok(broken(format!("{when}, {what}."), trial.exchanges())
                .mended_by(Mend::unkeyed(self.operation)))
        };
        // A long-running operation's reply shows how far it has come.
        let is_stored = again.status == first.status
            && (has_same_body(first, again) || self.operation.descriptor.long_running.is_some());
        if again.is_refusal() {
            return unkeyed(format!("it got {}, and not the first result", session.answer(again)));
        } else if again.succeeded() && self.compare(first, again) == Likeness::Different {
            return unkeyed(format!("it gave another object: {}", self.both(first, again)));
        } else if again.succeeded() && session.is_standard() && !is_stored {
            return unkeyed(
                "it got another reply than the first, which the standard profile promises"
                    .to_owned(),
            );
        }
        self.repeats(first, again)?;

        let control = control.as_ref().ok_or("No control was sent.")?;
        let contrast = match self.compare(first, control) {
            _ if control.is_refusal() => format!("got {}", session.answer(control)),
            _ if !control.succeeded() => {
                return Err(session.refused(control).during("A new key was tried for comparison."));
            }
            Likeness::Different => "made another object".to_owned(),
            Likeness::Unknown if !has_same_body(first, control) => "got another reply".to_owned(),
            _ => {
                let why = "It gave the first result again, but so did a new key, so the reply does not show whether it ran twice.";
                return Err(unchecked(why, trial.exchanges()));
            }
        };
        Ok(held(
            format!("{when}, it gave the first result. With a new key it {contrast}."),
            trial.exchanges(),
        ))
    }

    pub(super) fn judge_marker(&self, trial: &Trial, marker: &str) -> Checked {
        let fault = if !trial.again.succeeded() {
            return Err(self.session.refused(&trial.again));
        } else if trial.executions().any(|execution| self.is_marked(execution)) {
            format!("A request with a new key was marked with `{marker}`.")
        } else if self.is_marked(&trial.again) {
            return Ok(held(
                format!("Only the replay was marked with `{marker}`."),
                trial.exchanges(),
            ));
        } else {
            format!("The replay was not marked with `{marker}`.")
        };
        Ok(broken(fault, trial.exchanges()).mended_by(self.mend(|keys| keys.replay_marker = None)))
    }

    /// A write, then the user's steps, then its replay. A client may resend at any time within the
    /// key's retention, whatever has happened meanwhile.
    pub(super) async fn late_replay(&self) -> Checked {
        let (session, operation) = (self.session, self.operation);
        let (mut series, call) = self.new_call().await?;
        let started = Instant::now();
        let reply = session.succeed(&call).await?;
        series.adopt(operation, &call, &reply)?;

        let mut steps = Vec::new();
        for step in &session.plan.input(operation).between {
            if let Some(time) = step.wait {
                steps.push(format!("a wait of {}", humantime::format_duration(time.0)));
                session.sleep(time.0).await?;
            }
            if let Some(name) = &step.call {
                steps.push(format!("`{name}`"));
                let other = session.plan.find(name).map_err(|error| error.to_string())?;
                let sent = async { session.succeed(&series.step(other, step).await?).await };
                sent.await.map_err(|why| why.during(&format!("`{name}` was to come between.")))?;
            }
        }
        let retention = self.keys.retention.map_or(USUAL_RETENTION, |period| period.0);
        if started.elapsed() >= retention.mul_f64(0.9) {
            return Err(
                "The steps outlasted the key's retention, after which no client resends.".into()
            );
        }
        let trial = self.trial(&Written { series, call, reply }).await?;
        self.judge(&trial, &format!("Sent again with its key after {}", steps.join(" and ")))
    }

    /// Tries a key that the document does not declare. Nothing was promised, so nothing is broken.
    pub(super) async fn try_key(&self, written: &Written<'_>) -> Checked {
        let trial = self.trial(written).await?;
        let declined =
            |why: &str| Err(unchecked(format!("{why} Do not declare the key."), trial.exchanges()));
        if !self.repeats(&trial.first, &trial.again)? {
            return declined("The same key did not give the first result.");
        }
        let made_another = |control: &Shared| {
            control.succeeded() && self.compare(&trial.first, control) == Likeness::Different
        };
        if !trial.control.as_ref().is_some_and(made_another) {
            return declined(
                "A new key made no second object, so nothing shows that the key was read.",
            );
        }
        if !self.session.plan.input(self.operation).between.is_empty() {
            let late = self.late_replay().await?;
            if late.verdict != Verdict::Held {
                return Err(late.into_unchecked().followed_by("Do not declare the key."));
            }
        }
        let mut mend = Mend::replace(self.operation, "idempotency", self.keys);
        if self.operation.endpoint().declared["x-surefoot"].get("retry").is_some() {
            mend = mend.and(Mend::merge(self.operation, json!({ "retry": "keyed" })));
        }
        let mend = mend.only_if("the server's documentation or source promises to honour this key");
        let evidence = "The same key gave the first result, and a new key made a second object.";
        Ok(held(evidence, trial.exchanges()).mended_by(mend))
    }
}
