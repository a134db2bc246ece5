//! What a seed settles before anything runs.

use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use surefoot::contract::{Batch, Conflict, Period, Pointer, RetryClass, StateTokens};
use surefoot::contract::{CodeRole, Contract, Discovery, ErrorCode, Idempotency, Operation};

use crate::runtime::{ms, percent, pick, up_to};

pub const REGIONS: [&str; 2] = ["east", "west"];
/// The client keeps a tenth of this spare. Every delay in the model, added up, is less.
pub const RETENTION: Duration = ms(1_000_000);
pub const REPLAY_MARKER: &str = "idempotent-replayed";

#[derive(Clone, Debug)]
pub struct Plan {
    pub token_list: bool,
    pub marks_replays: bool,
    /// Errors have declared codes. Otherwise the client has only their statuses.
    pub codes: bool,
    /// The contract says that a 409 to a key means "in progress".
    pub declares_conflict: bool,
    pub discovery: bool,
    pub browser: bool,
    pub durable: bool,
    pub reserve: u32,
    /// When the first region is down.
    pub outage: Option<Range<Duration>>,
    /// The application may come back from a crash with somebody else's credential.
    pub principal_changes: bool,
    pub defect: Option<Defect>,
}

/// A way to break a promise on purpose, to show that the checks can fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    ServerIgnoresKeys,
    ServerIgnoresTokens,
    ServerLosesWrites,
    ServerThrottlesAfterExecuting,
    ProxyDropsRetryAfter,
    ProxyRewritesKeys,
    JournalLosesEntries,
    ClientHasNoBudget,
    ClientTriesForever,
    ClientHasLongerDeadline,
    ClientCutsSlowAttempts,
    ClientDoesNotPace,
    ApplicationCarriesTokenOver,
}

/// The API's operations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Op {
    #[default]
    Read,
    Keyed,
    Put,
    Delete,
    Unprotected,
    Batch,
}

impl Plan {
    pub fn draw(defect: Option<Defect>) -> Self {
        let outage = percent(25).then(|| {
            let start = up_to(1500);
            start..start + up_to(pick(&[3000, 60_000, 2_000_000]))
        });
        Self {
            token_list: percent(50),
            marks_replays: percent(50),
            codes: percent(70),
            declares_conflict: percent(30),
            discovery: percent(if outage.is_some() { 80 } else { 20 }),
            browser: percent(20),
            durable: percent(50),
            reserve: pick(&[0, 2, 10, 10]),
            outage,
            principal_changes: percent(10),
            defect,
        }
    }

    pub fn has(&self, defect: Defect) -> bool {
        self.defect == Some(defect)
    }

    pub fn contract(&self) -> Contract {
        let mut contract = Contract::standard();
        contract.state_tokens = if self.token_list { StateTokens::List } else { StateTokens::One };
        contract.discovery = (self.discovery)
            .then(|| Discovery { path: Some("/discovery".into()), ..Discovery::default() });
        for (code, role) in [
            ("declined", CodeRole::Stored),
            ("overloaded", CodeRole::Overload),
            ("replay_expired", CodeRole::ReplayExpired),
        ] {
            let meaning = ErrorCode { role: Some(role), ..ErrorCode::default() };
            contract.errors.codes.insert(code.into(), meaning);
        }
        contract
    }

    pub fn operation(&self, op: Op) -> Arc<Operation> {
        static OPERATIONS: LazyLock<[[[Arc<Operation>; Op::ALL.len()]; 2]; 2]> =
            LazyLock::new(|| {
                let all = |marks, conflict| Op::ALL.map(|op| op.describe(marks, conflict).into());
                [false, true].map(|marks| [false, true].map(|conflict| all(marks, conflict)))
            });
        let declared = &OPERATIONS[usize::from(self.marks_replays)];
        declared[usize::from(self.declares_conflict)][op as usize].clone()
    }
}

impl Op {
    pub const ALL: [Self; 6] =
        [Self::Read, Self::Keyed, Self::Put, Self::Delete, Self::Unprotected, Self::Batch];

    pub fn is_keyed(self) -> bool {
        matches!(self, Self::Keyed | Self::Batch)
    }

    fn describe(self, marks_replays: bool, declares_conflict: bool) -> Operation {
        let method = match self {
            Self::Read => "GET",
            Self::Put => "PUT",
            Self::Delete => "DELETE",
            Self::Keyed | Self::Unprotected | Self::Batch => "POST",
        };
        let name = format!("{self:?}");
        let mut operation = Operation::new(method, &format!("/{name}"));
        operation.name = name;
        operation.accept = Some("application/json".into());
        operation.returns_nothing = self == Self::Delete && marks_replays;
        if self.is_keyed() {
            operation.retry = RetryClass::Keyed;
        }
        if self == Self::Batch {
            let at = |name| Pointer::to([name]);
            operation.batch = Some(Batch {
                items: at("items"),
                key: at("key"),
                results: at("results"),
                status: at("status"),
                value: at("value"),
                error: at("error"),
                replayed: marks_replays.then(|| at("replayed")),
                max_items: None,
            });
        }
        if self == Self::Keyed {
            operation.idempotency = Some(Idempotency {
                retention: Some(Period(RETENTION)),
                replay_marker: marks_replays.then(|| REPLAY_MARKER.into()),
                conflict: declares_conflict.then_some(Conflict::InProgress),
                ..Idempotency::default()
            });
        }
        operation
    }
}
