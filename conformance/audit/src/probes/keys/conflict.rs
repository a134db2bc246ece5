//! What a 409 turned out to mean, beside what the document tells a client that it means.

use serde_json::json;
use surefoot::contract::{CodeRole, Conflict};

use super::Keyed;
use crate::exchange::Shared;
use crate::findings::{Checked, broken, held, unchecked};
use crate::mend::Mend;

fn words(meaning: Conflict) -> &'static str {
    match meaning {
        Conflict::InProgress => "the key is in progress",
        Conflict::KeyReused => "the key was used for another request",
        Conflict::Ordinary => "a conflict that has nothing to do with the key",
    }
}

impl Keyed<'_> {
    /// What the document says that a refusal means, if it says.
    fn declared_meaning(&self, reply: &Shared) -> Option<Conflict> {
        match reply.role(self.session.contract()) {
            Some(CodeRole::InProgress) => Some(Conflict::InProgress),
            Some(CodeRole::KeyReused) => Some(Conflict::KeyReused),
            Some(_) => Some(Conflict::Ordinary),
            None if self.declared_code(reply).is_some() => None,
            None => self.keys.conflict.filter(|_| reply.status == 409),
        }
    }

    fn declared_code(&self, reply: &Shared) -> Option<String> {
        let contract = self.session.contract();
        reply.code(contract).filter(|code| {
            contract.errors.codes.contains_key(code) || contract.code(code).role.is_some()
        })
    }

    pub(super) fn judge_conflicts(&self) -> Checked {
        let seen = self.conflicts.borrow();
        let is_conflict = |(meaning, reply): &&(Conflict, Shared)| {
            reply.status == 409 || *meaning == Conflict::InProgress
        };
        let seen: Vec<_> = seen.iter().filter(is_conflict).collect();
        let tell = |(meaning, reply): &(Conflict, Shared)| {
            format!("{} meant: {}", self.session.answer(reply), words(*meaning))
        };
        let mut told: Vec<_> = seen.iter().map(|one| tell(one)).collect();
        told.dedup();
        let (told, shown) = (told.join(". "), seen.iter().map(|(_, reply)| reply));
        if seen.is_empty() {
            return Err("No request got a 409.".into());
        }

        for one @ (meaning, reply) in &seen {
            let Some(declared) =
                self.declared_meaning(reply).filter(|declared| declared != meaning)
            else {
                continue;
            };
            let code = self.declared_code(reply);
            let is_sole_meaning = seen
                .iter()
                .all(|(other, reply)| other == meaning || self.declared_code(reply) != code);
            let mend = match code {
                Some(code) => is_sole_meaning.then(|| give_role(&code, *meaning)),
                // Undeclared, a 409 is "in progress" only if the key may have been sent before.
                None => Some(self.mend(|keys| {
                    keys.conflict = Some(*meaning)
                        .filter(|meaning| is_sole_meaning && *meaning != Conflict::InProgress);
                })),
            };
            // A client would then say "not applied" of a write that is still running.
            let mend = match is_sole_meaning && *meaning != Conflict::InProgress {
                true => mend.map(|mend| {
                    mend.only_if("the server never answers so while a key is in progress")
                }),
                false => mend,
            };
            let evidence = format!("{}. The document says: {}.", tell(one), words(declared));
            return Ok(broken(evidence, [reply]).mended_by(mend));
        }
        let is_understood = |(meaning, reply): &&(Conflict, Shared)| {
            self.declared_meaning(reply).is_some()
                || (reply.status == 409 && *meaning != Conflict::KeyReused)
        };
        match seen.iter().all(is_understood) {
            true => Ok(held(format!("{told}. A client takes it so."), shown)),
            false => Err(unchecked(
                format!("{told}. The document does not say so; give the error's code a role."),
                shown,
            )),
        }
    }
}

fn give_role(code: &str, meaning: Conflict) -> Mend {
    let role = match meaning {
        Conflict::InProgress => CodeRole::InProgress,
        Conflict::KeyReused => CodeRole::KeyReused,
        Conflict::Ordinary => CodeRole::Refused,
    };
    Mend::at_root(json!({ "errors": { "codes": { code: { "role": role } } } }))
}
