//! Whether each error is as its code is declared.

use serde_json::{Value, json};
use surefoot::contract::CodeRole;

use crate::check;
use crate::exchange::Shared;
use crate::findings::{Judgement, broken, held};
use crate::mend::Mend;
use crate::session::Session;

pub fn observe(session: &Session<'_>, error: &Shared) {
    if let Some(judged) = judge(session, error) {
        session.record(None, check::ERROR_CODES, Ok(judged));
    }
}

fn judge(session: &Session<'_>, error: &Shared) -> Option<Judgement> {
    let (contract, status) = (session.contract(), error.status);
    let (code, shape) = (error.code(contract)?, &contract.errors);
    let fault = |what: String, declaration: Value| {
        let mend = Mend::at_root(json!({ "errors": { "codes": { &code: declaration } } }));
        Some(broken(format!("`{code}` {what}."), [error]).mended_by(mend))
    };
    let known = contract.code(&code);
    if !shape.codes.contains_key(&code) && known.role.is_none() {
        // Only the standard profile promises to declare every code.
        let is_complete = session.is_standard() && !shape.codes.is_empty();
        return fault("is not a declared code".to_owned(), json!({ "status": status }))
            .filter(|_| is_complete);
    }
    if let Some(declared) = known.status.filter(|declared| *declared != status) {
        return fault(
            format!("came with {status}, and is declared with {declared}"),
            json!({ "status": status }),
        );
    }
    let retryable = error.fact(&shape.retryable, &["/retryable"]).and_then(Value::as_bool);
    if let Some((given, _)) =
        retryable.zip(known.retryable).filter(|(given, declared)| given != declared)
    {
        return fault(
            format!("came with `retryable: {given}`, against its declaration"),
            json!({ "retryable": given }),
        );
    }
    let blamed = error.fact(&shape.fault, &["/fault"]).and_then(Value::as_str);
    let blamed = blamed.filter(|blamed| ["client", "server", "upstream"].contains(blamed));
    if let Some((given, _)) =
        blamed.zip(known.fault).filter(|(given, declared)| *given != declared.as_str())
    {
        return fault(
            format!("came with `fault: {given}`, against its declaration"),
            json!({ "fault": given }),
        );
    }
    let needs_wait =
        session.is_standard() && matches!(known.role, Some(CodeRole::Quota | CodeRole::Overload));
    if needs_wait && error.header("retry-after").is_none() && error.fact(&shape.wait, &[]).is_none()
    {
        return Some(broken(format!("`{code}` came with no `Retry-After`."), [error]));
    }
    Some(held("Each error was as its code is declared.", [error]))
}
