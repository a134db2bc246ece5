//! The middleware has its own names for what can go wrong. This finds the API's.

use surefoot_contract::CodeRole::{self, *};
use surefoot_contract::Fault::{self, Client, Server};
use surefoot_contract::{Conflict, ErrorCode, Profile};

use super::{Api, Operation};
use crate::problem::Problem;

/// A code, its status, its role, whether to retry, and whose fault it is.
type Row = (&'static str, u16, Option<CodeRole>, bool, Fault);

const BUILT_IN: [Row; 23] = [
    ("invalid_request", 400, Some(Refused), false, Client),
    ("unauthenticated", 401, Some(Refused), false, Client),
    ("permission_denied", 403, Some(Refused), false, Client),
    ("allowance_exhausted", 403, Some(Refused), false, Client),
    ("not_found", 404, Some(Refused), false, Client),
    ("method_not_allowed", 405, Some(Refused), false, Client),
    ("already_exists", 409, Some(Refused), false, Client),
    ("not_cancellable", 422, Some(Refused), false, Client),
    ("request_too_large", 413, Some(Refused), false, Client),
    ("unsupported_media_type", 415, Some(Refused), false, Client),
    ("wrong_region", 400, Some(Refused), false, Client),
    ("idempotency_in_progress", 409, Some(InProgress), true, Client),
    ("idempotency_key_reused", 409, Some(KeyReused), false, Client),
    ("replay_expired", 410, Some(ReplayExpired), false, Client),
    ("subscription_period_changed", 409, Some(PeriodChanged), false, Client),
    ("resynchronise_required", 410, Some(Resynchronise), false, Client),
    ("state_token_invalid", 400, Some(StateTokenRejected), false, Client),
    ("state_token_wrong_region", 400, Some(StateTokenRejected), false, Client),
    ("quota_exceeded", 429, Some(Quota), true, Client),
    ("overloaded", 503, Some(Overload), true, Server),
    ("operation_unavailable", 503, Some(Refused), false, Server),
    ("replica_behind", 503, Some(Refused), true, Server),
    ("deadline_exceeded", 504, Some(Refused), true, Server),
];
const INTERNAL: Row = ("internal_error", 500, None, true, Server);

impl Api {
    /// The API's code for a problem, and its meaning with status, advice and fault filled in.
    pub fn code(&self, operation: Option<&Operation>, problem: &Problem) -> (String, ErrorCode) {
        let own = BUILT_IN.into_iter().find(|row| row.0 == problem.code);
        let declared = match self.contract.errors.codes.get_key_value(&problem.code) {
            Some((name, _)) => Some(name.as_str()),
            None => self.equivalent(problem.status, own),
        };
        let name = declared.unwrap_or(&problem.code);
        let mut meaning = self.contract.code(name);
        if declared.is_none() {
            meaning.role = own.and_then(|row| row.2);
        }
        let same_role = || BUILT_IN.into_iter().find(|row| row.2 == meaning.role);
        let (_, usual, _, retryable, fault) =
            own.or_else(same_role).unwrap_or(match meaning.role {
                Some(Stored) => ("", 422, None, false, Client),
                _ => INTERNAL,
            });
        let usual = match meaning.role {
            // Clients would take a 409 with no declared code for "in progress".
            Some(KeyReused) if declared.is_none() && !self.conflict_is_reuse(operation) => 422,
            _ => usual,
        };
        let status = *meaning.status.insert(problem.status.or(meaning.status).unwrap_or(usual));
        let (retryable, fault) = match status {
            _ if status == usual => (retryable, fault),
            ..500 => (matches!(status, 408 | 429), Client),
            _ => (true, Server),
        };
        meaning.retryable.get_or_insert(retryable);
        meaning.fault.get_or_insert(fault);
        (name.into(), meaning)
    }

    /// The declared code with the same role, or else the only ordinary one with the same status.
    fn equivalent(&self, asked: Option<u16>, own: Option<Row>) -> Option<&str> {
        let (_, status, role, ..) = own.unwrap_or(INTERNAL);
        if let Some(role) = role.filter(|role| *role != Refused) {
            return self.code_with(role);
        }
        let mut alike = self.contract.errors.codes.iter().filter(|(_, code)| match asked {
            Some(status) => code.status == Some(status),
            None => code.status == Some(status) && (code.role.is_none() || code.role == role),
        });
        let first = alike.next().filter(|_| asked.is_some() || alike.next().is_none());
        first.map(|(name, _)| name.as_str())
    }

    pub(crate) fn code_with(&self, role: CodeRole) -> Option<&str> {
        let mut names = self.contract.errors.codes.keys().map(String::as_str);
        names.find(|name| self.contract.code(name).role == Some(role))
    }

    /// Whether a problem is a request's result, to be kept under its key.
    pub(crate) fn stores(&self, problem: &Problem) -> bool {
        self.contract.code(&problem.code).role == Some(Stored)
    }

    fn conflict_is_reuse(&self, operation: Option<&Operation>) -> bool {
        self.contract.profile == Profile::Standard
            || operation.and_then(conflict) == Some(Conflict::KeyReused)
    }

    /// Whether a second request waits for the first with its key, having no way to be refused.
    pub(crate) fn waits_for_keys(&self, operation: &Operation) -> bool {
        matches!(conflict(operation), Some(Conflict::Ordinary | Conflict::KeyReused))
            && self.contract.profile != Profile::Standard
            && self.code_with(InProgress).is_none()
    }
}

fn conflict(operation: &Operation) -> Option<Conflict> {
    operation.idempotency.as_ref()?.conflict
}
