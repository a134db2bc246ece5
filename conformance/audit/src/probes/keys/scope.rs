//! Whose key it is: a caller's under any credential, and no other caller's.

use surefoot::contract::{CodeRole, KeyScope};

use super::{Keyed, Written};
use crate::exchange::Caller;
use crate::findings::{Checked, broken, held, unchecked};
use crate::identity::Likeness;
use crate::secrets::is_credential;

impl Keyed<'_> {
    /// Fails unless the token would be all that tells the server who is calling.
    fn can_call_as(&self, token: &Option<String>, wanted: &str) -> Checked<()> {
        let settings = &self.session.plan.settings;
        if token.is_none() {
            Err(format!("It needs {wanted}.").into())
        } else if self.operation.descriptor.security.as_ref().is_some_and(Vec::is_empty) {
            Err("It takes no credential.".into())
        } else if settings.credentials.token.is_none()
            || settings.network.client_certificate.is_some()
            || settings.credentials.headers.iter().any(|(name, _)| is_credential(name))
        {
            Err("The first credential must be SUREFOOT_TOKEN alone, and not a header or a certificate.".into())
        } else {
            Ok(())
        }
    }

    pub(super) async fn second_credential(
        &self,
        Written { call, reply: first, .. }: &Written<'_>,
    ) -> Checked {
        let token = &self.session.plan.settings.credentials.second_token;
        self.can_call_as(token, "another credential of the same caller, in SUREFOOT_SECOND_TOKEN")?;
        let again = self.resend(&call.clone().by(Caller::Second), false).await?;
        let shown = [first, &again];
        let unknown = "Under a second credential the key did not give the first result";
        Ok(match (self.repeats(first, &again)?, self.keys.scope) {
            (true, _) => held("Under a second credential the key gave the first result.", shown),
            (false, KeyScope::Credential) => {
                held(format!("{unknown}, as `scope: credential` says."), shown)
            }
            (false, KeyScope::Principal) => {
                broken(format!("{unknown}, so a retry after a rotation can run twice."), shown)
                    .mended_by(self.mend(|keys| keys.scope = KeyScope::Credential))
            }
        })
    }

    pub(super) async fn other_caller(
        &self,
        Written { call, reply: first, .. }: &Written<'_>,
    ) -> Checked {
        let session = self.session;
        self.can_call_as(
            &session.plan.settings.credentials.other_token,
            "another caller's credential, in SUREFOOT_OTHER_TOKEN",
        )?;
        if !session.makers.borrow().contains(&self.operation.id)
            || self.operation.path_parameters() > 0
        {
            return Err("It does not make an object that another caller could make too.".into());
        }
        let reply = session.send(&call.clone().by(Caller::Other)).await?;
        let shown = [first, &reply];
        let collides = matches!(
            reply.role(session.contract()),
            Some(CodeRole::KeyReused | CodeRole::InProgress)
        );
        let what = match self.compare(first, &reply) {
            _ if collides => "Another caller was refused because the first had used the key.",
            _ if !reply.succeeded() => return Err(session.refused(&reply)),
            Likeness::Same => "Another caller who sent the same key got the first caller's result.",
            Likeness::Different => {
                return Ok(held(
                    "Another caller's request with the same key ran by itself.",
                    shown,
                ));
            }
            Likeness::Unknown => {
                return Err(unchecked("The other caller's reply has no id.", shown));
            }
        };
        match self.promises_records() {
            true => Ok(broken(what, shown)),
            false => {
                Err(unchecked(format!("{what} The document does not promise otherwise."), shown))
            }
        }
    }
}
