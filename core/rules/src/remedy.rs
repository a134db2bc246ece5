//! Resends with a new token or proof, which are outside the retry budget.

use crate::{AttemptResult, Ledger};

/// Why a refused request is worth sending again at once, outside the retry budget. A call gets
/// one such resend for its proof, and one for its token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// The server gave a nonce for the next proof.
    Nonce,
    /// The server rejected the proof, as it would if it had seen it before.
    Proof,
    /// The token has been dropped, and the next will be new.
    Token,
}

impl Remedy {
    /// An extra result that the refusal implies. If the host may resend unseen, a rejected proof
    /// suggests that a first copy arrived, and that its reply was lost.
    pub fn reveals(self, resent_unseen: bool) -> Option<AttemptResult> {
        (self == Self::Proof && resent_unseen).then_some(AttemptResult::Lost { retryable: true })
    }
}

/// The remedies that a call has used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Remedies {
    proof: bool,
    token: bool,
}

impl Remedies {
    /// Whether the call may be sent again for this remedy, which is then used up.
    pub fn take(&mut self, remedy: Remedy, ledger: &Ledger, replayable: bool) -> bool {
        let used = if remedy == Remedy::Token { &mut self.token } else { &mut self.proof };
        replayable && ledger.may_resend() && !std::mem::replace(used, true)
    }
}
