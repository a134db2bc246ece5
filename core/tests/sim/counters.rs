//! Everything that is counted, so that a run can show that it tested what it claims to.

use std::fmt;

macro_rules! counted {
    ($(#[$doc:meta])* $name:ident { $($(#[$about:meta])* $variant:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$about])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];
        }
    };
}

counted! {
    /// What a seed can make go wrong.
    Fault {
        ConnectionRefused,
        SlowConnect,
        RequestLost,
        RequestLate,
        RequestDuplicated,
        /// A browser sends the request again by itself, and shows only the second reply.
        UnseenResend,
        /// A proxy does the same to a query, a PUT, a DELETE or a keyed write, and does not say so.
        ProxyResend,
        ReplyLost,
        ReplyLate,
        BodyCut,
        /// A gateway answers for the server, before or after passing the request on.
        GatewayError,
        /// A gateway answers 200 with a page of its own.
        GatewayPage,
        /// A gateway has no route, and answers 404 with a page of its own.
        GatewayNotFound,
        /// The server sends the request on to another path.
        Redirected,
        /// It does so only after executing it.
        RedirectedAfterExecuting,
        /// A read is answered by the other region.
        Misrouted,
        Throttled,
        ItemThrottled,
        Overloaded,
        QuotaLow,
        Forbidden,
        TokenExpired,
        TokenUnavailable,
        SlowHandler,
        HandlerFailed,
        Declined,
        ReplayExpired,
        JournalFailed,
        Cancelled,
        Dropped,
    }
}

counted! {
    /// What comes of the faults and the callers together.
    Scenario {
        Call,
        Attempt,
        Crash,
        RegionDown,
        ReplicaLag,
        OverlappedWriteReadBack,
        Failover,
        OtherPrincipal,
        SessionImported,
        /// An attempt reached the server after its own retry had.
        OvertakenByRetry,
        RepliesReordered,
        /// An attempt went while another of its call was open.
        SentBeside,
        /// An attempt succeeded after another had gone beside it.
        SlowAttemptWon,
        PolledForFree,
        InProgress,
        Replayed,
        SeveralTokensPresented,
        KeyUsedAgain,
        BatchPartlyResent,
        BatchPartlyInDoubt,
        OutcomeUnknown,
        ResolvedByResume,
        ResolvedAfterCrash,
        RefusedPastRetention,
        RefusedElsewhere,
        RefusedUnprotected,
        StoppedByBudget,
        StoppedByDeadline,
        StoppedByAttempts,
        StoppedByHold,
        /// The known limits: an unseen first copy ran, and the second's refusal was believed.
        MisledByProxy,
        MisledByBrowser,
        /// Both of a browser's copies of an unprotected write ran.
        RepeatedByBrowser,
    }
}

counted! {
    /// The promises. Each is counted when there is a chance to break it.
    Rule {
        AtMostOnce,
        AppliedIsTrue,
        NotAppliedIsTrue,
        DoubtIsListed,
        ReadsSeeWrites,
        SameRequest,
        Budget,
        AttemptLimit,
        Deadline,
        AnswerInTimeSucceeds,
        RetryAfter,
        Hold,
        OneRegion,
    }
}

#[derive(Debug, PartialEq)]
pub struct Counters {
    pub faults: [u64; Fault::ALL.len()],
    pub scenarios: [u64; Scenario::ALL.len()],
    pub rules: [u64; Rule::ALL.len()],
}

impl Default for Counters {
    fn default() -> Self {
        Self { faults: [0; _], scenarios: [0; _], rules: [0; _] }
    }
}

impl Counters {
    pub fn add(&mut self, other: &Self) {
        let ours = self.faults.iter_mut().chain(&mut self.scenarios).chain(&mut self.rules);
        ours.zip(other.counts()).for_each(|(ours, theirs)| *ours += theirs);
    }

    pub fn missing(&self) -> Vec<String> {
        self.rows().filter(|(_, count)| *count == 0).map(|(name, _)| name).collect()
    }

    fn counts(&self) -> impl Iterator<Item = u64> {
        self.faults.into_iter().chain(self.scenarios).chain(self.rules)
    }

    fn rows(&self) -> impl Iterator<Item = (String, u64)> {
        let faults = Fault::ALL.iter().map(|fault| format!("fault {fault:?}"));
        let scenarios = Scenario::ALL.iter().map(|scene| format!("scene {scene:?}"));
        let rules = Rule::ALL.iter().map(|rule| format!("rule  {rule:?}"));
        faults.chain(scenarios).chain(rules).zip(self.counts())
    }
}

impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows().try_for_each(|(name, count)| writeln!(f, "{count:>10}  {name}"))
    }
}
