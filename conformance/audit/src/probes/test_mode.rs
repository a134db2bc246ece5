//! Whether test mode gives each declared error when it is asked to. The observers then hold each
//! of those errors against its declaration.

use super::new_call;
use crate::findings::{Checked, broken, held, unchecked};
use crate::mend::Mend;
use crate::operation::Operation;
use crate::session::Session;

const MAX_CODES: usize = 40;

pub async fn provoke<'s>(session: &'s Session<'s>, write: Option<Operation<'s>>) -> Checked {
    let write = write
        .ok_or("Failures are provoked on a write that is not a batch; name one with `--writes`.")?;
    let (contract, (_, call)) = (session.contract(), new_call(session, write).await?);
    let mut codes: Vec<_> =
        contract.errors.codes.iter().map(|(code, declared)| (code, declared.status)).collect();
    // These come last, since a live credential may be refused with them too.
    codes.sort_by_key(|(_, status)| matches!(status, Some(401 | 403)));
    let (declared, mut shown) = (codes.len(), Vec::new());
    for (code, status) in codes.into_iter().take(MAX_CODES) {
        let call = call.clone().with_new_key().provoking(code);
        let reply = session.send(&call).await?;
        let given = reply.code(contract);
        if given.as_ref() == Some(code) || (given.is_none() && status == Some(reply.status)) {
            shown.push(reply);
            continue;
        }
        // It stops at once, since each request that is not failed is a real write.
        let is_test = session.plan.settings.credentials.is_test || !shown.is_empty();
        let what = format!("Asked for `{code}`, the server answered {}.", session.answer(&reply));
        return match reply.status {
            200..300 if is_test => {
                let mend = shown.is_empty().then(|| Mend::remove("$['x-surefoot'].test_mode"));
                Ok(broken(what, [&reply]).mended_by(mend))
            }
            200..300 => Err(unchecked(
                format!("{what} If the credential is for test mode, give `--test-credential`."),
                [&reply],
            )),
            401 | 403 if !is_test => {
                Err(unchecked(format!("{what} Use a credential for test mode."), [&reply]))
            }
            _ => Err(unchecked(what, [&reply])),
        };
    }
    if shown.is_empty() {
        return Err("The document declares no error code to provoke.".into());
    }
    let evidence =
        format!("{} of the {declared} declared codes were asked for, and each came.", shown.len());
    Ok(held(evidence, shown.iter().take(2)))
}
