//! State tokens, and a request's view: the position in the region's history at which it reads.

use axum::http::HeaderMap;
use surefoot_contract::{EnvelopeField, StateTokens};

use crate::api::Operation;
use crate::problem::Problem;
use crate::shared::{Region, Shared};
use crate::signing::BadSignature;
use crate::{Conditions, Promise, store};

const KIND: &str = "st";
const MAX_TOKENS: usize = 64;
/// Long enough for the read that follows a write to miss it.
const BROKEN_LAG_MS: u64 = 2000;

pub fn token(shared: &Shared, region: Region, position: i64) -> String {
    shared.signer.sign(KIND, region, "", &[position])
}

/// How far the replica has got.
pub fn replica(
    shared: &Shared,
    conditions: &Conditions,
    region: Region,
    operation: Option<&Operation>,
) -> i64 {
    let least =
        if conditions.breaks(Promise::ReadYourWrites, operation) { BROKEN_LAG_MS } else { 0 };
    shared.region(region).replica.position(conditions.replica_lag_ms.max(least))
}

/// The stalest view that the contract allows, so that a client's mistakes show.
pub fn choose(
    shared: &Shared,
    conditions: &Conditions,
    region: Region,
    operation: &Operation,
    headers: &HeaderMap,
) -> Result<i64, Problem> {
    let breaks = |promise| conditions.breaks(promise, Some(operation));
    let wanted = match wanted(shared, conditions, region, headers) {
        Err(_) if breaks(Promise::StateTokenCheck) => 0,
        wanted => wanted?,
    };
    let replica = replica(shared, conditions, region, Some(operation));
    if wanted <= replica || breaks(Promise::ReadYourWrites) {
        return Ok(replica);
    }
    // A token can be ahead of the primary too, if the data file was put back from a copy.
    let refused = conditions.refuse_when_behind && !operation.writes();
    if refused || wanted > shared.store.transact_in_task(|db| store::head(db, region))? {
        return Err(Problem::new("replica_behind", "The replica has not reached the state token."));
    }
    Ok(wanted)
}

fn wanted(
    shared: &Shared,
    conditions: &Conditions,
    region: Region,
    headers: &HeaderMap,
) -> Result<i64, Problem> {
    let Some(name) = shared.api.header(EnvelopeField::StateToken) else { return Ok(0) };
    let invalid = |detail: &str| Problem::new("state_token_invalid", detail).with("field", name);
    let limit = if conditions.state_tokens == StateTokens::List { MAX_TOKENS } else { 1 };
    let lines = headers.get_all(name).iter();
    let tokens = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
    let mut wanted = 0;
    for (index, token) in tokens.enumerate() {
        if index == limit {
            return Err(invalid("There are too many state tokens.").with("limit", limit));
        }
        let token = String::from_utf8_lossy(token.trim_ascii());
        let [position] =
            shared.signer.verify(KIND, region, "", &token).map_err(|why| match why {
                BadSignature::Forged => invalid("This sandbox did not issue the state token."),
                BadSignature::OtherRegion => {
                    let detail = "The state token is another region's. Start a new session here.";
                    Problem::new("state_token_wrong_region", detail)
                        .with("region", region.other().name())
                }
            })?;
        wanted = wanted.max(position);
    }
    Ok(wanted)
}
