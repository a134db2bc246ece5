//! Checks that send nothing, and judge every reply that the probes get.

mod codes;
mod envelope;
pub mod schemas;

use crate::exchange::Shared;
use crate::operation::Operation;
use crate::session::Session;

pub fn observe(session: &Session<'_>, operation: Operation<'_>, exchange: &Shared) {
    // A redirect may be a gateway's too, such as to its page for signing in.
    if exchange.status == 0 || matches!(exchange.status, 300..400) || exchange.may_be_gateways() {
        return;
    }
    schemas::observe(session, operation, exchange);
    codes::observe(session, exchange);
    envelope::observe(session, operation, exchange);
}
