//! Every promise that the audit checks.

/// One promise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Check {
    pub name: &'static str,
    /// Its number in the API surface contract, which the `standard` profile follows.
    pub requirement: Option<&'static str>,
}

macro_rules! checks {
    ($($constant:ident $name:literal $requirement:expr;)*) => {
        $(pub const $constant: Check = Check { name: $name, requirement: $requirement };)*
        /// In the order of a report.
        pub const ALL: &[Check] = &[$($constant),*];
    };
}

checks! {
    REPLY_SCHEMA "reply-schema" None;
    ERROR_SCHEMA "error-schema" Some("R35");
    ERROR_CODES "error-codes" Some("R33");
    PAGING "paging" Some("R45");
    PAGE_LIMIT "page-limit" Some("R64");
    AUTHENTICATION "authentication" Some("R57");
    TENANT "tenant" Some("R60");
    REQUEST_ID "request-id" Some("R15");
    STATE_TOKEN "state-token" Some("R39");
    REGION "region" Some("R80");
    COST "cost" Some("R68");
    QUOTA "quota" Some("R69");
    DEPRECATION "deprecation" Some("R104");
    REPLAY "replay" Some("R23");
    REPLAY_MARKER "replay-marker" None;
    KEY_ORDER "key-order" Some("R24");
    KEY_REUSE "key-reuse" Some("R25");
    KEY_LOCK "key-lock" Some("R26");
    KEY_SCOPE "key-scope" None;
    KEY_ISOLATION "key-isolation" Some("R21");
    CONFLICT "conflict" Some("R26");
    LOST_REPLY "lost-reply" Some("R22");
    LATE_REPLAY "late-replay" Some("R27");
    UNDECLARED_KEY "undeclared-key" None;
    BATCH_KEYS "batch-keys" Some("R29");
    READ_YOUR_WRITES "read-your-writes" Some("R41");
    OPERATION_STATES "operation-states" Some("R7");
    STREAM_RESUME "stream-resume" Some("R4");
    TEST_FAILURES "test-failures" Some("R113");
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_explains_each_check() {
        let manual = include_str!("../../../docs/audit.md");
        for check in super::ALL {
            let row = format!("| `{}` | {}", check.name, check.requirement.unwrap_or("|"));
            assert!(manual.contains(&row), "docs/audit.md has no row that starts with {row}");
        }
    }
}
