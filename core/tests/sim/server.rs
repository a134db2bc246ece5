//! A server that keeps the contract and promises no more. It shares no logic with the client.

use std::fmt;
use std::time::Duration;

use crate::counters::{Fault, Scenario};
use crate::history::{Resender, Writes};
use crate::network::Sent;
use crate::plan::{Defect, Op, RETENTION};
use crate::runtime::{below, ms, now, percent, pick, sleep, up_to};
use crate::world::{World, strikes, with};

#[derive(Default)]
pub struct Server {
    /// For each region, the writes that it has executed, in order.
    logs: [Vec<usize>; 2],
    records: Vec<Record>,
    /// Access tokens from an earlier epoch have expired.
    pub epoch: u32,
}

/// What is kept under a key, for one region and principal.
struct Record {
    scope: (usize, u32),
    key: String,
    made: Duration,
    /// `None` while the first request runs.
    reply: Option<Reply>,
}

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub code: Option<&'static str>,
    /// The view that the state token stands for.
    pub view: Writes,
    pub replayed: bool,
    pub retry_after: Option<Duration>,
    pub remaining: Option<u64>,
    /// For a batch, in the order of the request.
    pub items: Vec<Reply>,
    pub location: Option<String>,
    /// It is a gateway's own HTML.
    pub is_page: bool,
    /// It answers a second copy of the request.
    pub resent_by: Option<Resender>,
}

impl Reply {
    pub fn bare(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn page(status: u16) -> Self {
        Self { is_page: true, ..Self::bare(status) }
    }

    pub fn is_success(&self) -> bool {
        self.status == 200 && !self.is_page
    }

    fn redirect(location: String) -> Self {
        Self { location: Some(location), ..Self::bare(307) }
    }

    fn error(status: u16, code: &'static str) -> Self {
        Self { code: Some(code), ..Self::bare(status) }
    }

    fn with_wait(self) -> Self {
        let wait = pick(&[0, 250, 250, 1000, 1000, 3000, 20_000, 90_000, 950_000]);
        Self { retry_after: Some(ms(wait)), ..self }
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.status)?;
        match self.code {
            Some(code) => f.write_str(code)?,
            None => write!(f, "token {:?}", self.view)?,
        }
        f.write_str(if self.is_page { ", a page" } else { "" })?;
        self.resent_by.iter().try_for_each(|by| write!(f, ", to a {by:?}'s second copy"))?;
        f.write_str(if self.replayed { ", replayed" } else { "" })?;
        self.retry_after.iter().try_for_each(|wait| write!(f, ", wait {wait:?}"))?;
        self.remaining.iter().try_for_each(|left| write!(f, ", {left} left"))?;
        self.items.iter().try_for_each(|item| write!(f, " [{item:?}]"))
    }
}

pub async fn serve(request: &Sent) -> Reply {
    if let Some(refusal) = with(|world| world.turn_away(request)) {
        return refusal;
    }
    match request.redirected_to.as_deref().map(|path| path.strip_prefix("done-")) {
        None if strikes(Fault::Redirected) => return Reply::redirect("/moved/here".into()),
        // The work was done before the redirect, and this path only shows it, or fails to.
        Some(Some(view)) => {
            let shown = Reply { view: Writes::from_hex(view), ..Reply::bare(200) };
            return pick(&[shown, Reply::error(405, "not_allowed"), Reply::error(402, "declined")]);
        }
        _ => {}
    }
    let mut reply = match request.items.as_slice() {
        [] => with(|world| world.read(request)),
        _ if request.op == Op::Batch => serve_batch(request).await,
        [(write, key), ..] => serve_write(request, *write, key.as_deref()).await,
    };
    let can_redirect =
        request.redirected_to.is_none() && !matches!(request.op, Op::Read | Op::Batch);
    if can_redirect
        && reply.status == 200
        && !reply.replayed
        && strikes(Fault::RedirectedAfterExecuting)
    {
        return Reply::redirect(format!("/moved/done-{:x}", reply.view.0));
    }
    with(|world| {
        if reply.status == 200 && world.strikes(Fault::QuotaLow) {
            reply.remaining = Some(below(3));
        }
        if world.plan.has(Defect::ServerThrottlesAfterExecuting) && percent(30) {
            reply = Reply::error(429, "quota_exceeded");
        }
    });
    reply
}

async fn serve_batch(request: &Sent) -> Reply {
    let mut reply = Reply { view: request.presented, ..Reply::bare(200) };
    for (write, key) in &request.items {
        let item = match strikes(Fault::ItemThrottled) {
            true => Reply::error(429, "quota_exceeded"),
            false => serve_write(request, *write, key.as_deref()).await,
        };
        reply.view.add(item.view);
        reply.items.push(item);
    }
    reply
}

async fn serve_write(request: &Sent, write: usize, key: Option<&str>) -> Reply {
    if with(|world| world.history.writes[write].invalid) {
        return Reply::error(400, "invalid");
    }
    if let Some(reply) = key.and_then(|key| with(|world| world.claim(request, key))) {
        return reply;
    }
    sleep(up_to(if strikes(Fault::SlowHandler) { 8000 } else { 10 })).await;
    with(|world| {
        let reply = world.execute(request, write);
        if let Some(at) = key.and_then(|key| world.server.find(request, key)) {
            match reply.status {
                500 => drop(world.server.records.remove(at)),
                _ => world.server.records[at].reply = Some(reply.clone()),
            }
        }
        reply
    })
}

impl Server {
    fn find(&self, request: &Sent, key: &str) -> Option<usize> {
        let scope = (request.region, request.principal);
        self.records.iter().position(|record| record.scope == scope && record.key == key)
    }
}

impl World {
    /// Refusals that come before the key is looked up.
    fn turn_away(&mut self, request: &Sent) -> Option<Reply> {
        if self.strikes(Fault::TokenExpired) {
            self.server.epoch += 1;
        }
        if request.epoch < self.server.epoch {
            Some(Reply::error(401, "token_expired"))
        } else if self.strikes(Fault::Forbidden) {
            Some(Reply::error(403, "forbidden"))
        } else if self.strikes(Fault::Throttled) {
            Some(Reply::error(429, "quota_exceeded").with_wait())
        } else if self.strikes(Fault::Overloaded) {
            Some(Reply::error(503, "overloaded").with_wait())
        } else {
            None
        }
    }

    /// Takes the key for this request, or answers from its record.
    fn claim(&mut self, request: &Sent, key: &str) -> Option<Reply> {
        let ignores_keys = self.plan.has(Defect::ServerIgnoresKeys);
        self.server.records.retain(|record| now() - record.made < RETENTION && !ignores_keys);
        let Some(at) = self.server.find(request, key) else {
            let scope = (request.region, request.principal);
            self.server.records.push(Record { scope, key: key.into(), made: now(), reply: None });
            return None;
        };
        let Some(stored) = self.server.records[at].reply.clone() else {
            self.saw(Scenario::InProgress);
            let retry_after = percent(20).then(|| ms(250));
            return Some(Reply { retry_after, ..Reply::error(409, "idempotency_in_progress") });
        };
        if self.strikes(Fault::ReplayExpired) {
            return Some(Reply::error(410, "replay_expired"));
        }
        self.saw(Scenario::Replayed);
        Some(Reply { replayed: true, ..stored })
    }

    fn execute(&mut self, request: &Sent, write: usize) -> Reply {
        if self.strikes(Fault::HandlerFailed) {
            return Reply::error(500, "internal");
        }
        let is_unique = self.history.writes[write].is_unique;
        match request.op {
            _ if !self.server.logs[request.region].contains(&write) => {}
            Op::Delete => return Reply::error(404, "not_found"),
            Op::Put if is_unique => return Reply::error(412, "changed"),
            Op::Unprotected if is_unique => return Reply::error(409, "exists"),
            _ => {}
        }
        if self.strikes(Fault::Declined) {
            return Reply::error(402, "declined");
        }
        if !self.plan.has(Defect::ServerLosesWrites) {
            self.server.logs[request.region].push(write);
            self.executed(request, write);
        }
        // A list server's token covers only what caused it, so no two writers' tokens are ordered.
        let mut view = request.presented;
        view.add(match self.plan.token_list {
            true => Writes::of(write),
            false => self.server.logs[request.region].iter().copied().collect(),
        });
        Reply { view, ..Reply::bare(200) }
    }

    fn read(&mut self, request: &Sent) -> Reply {
        let length = self.server.logs[request.region].len();
        // Without lag a read sees everything, whatever its token, so every seed has lag.
        let lags = length > 0 && percent(75);
        if lags {
            self.saw(Scenario::ReplicaLag);
        }
        let reached = if lags { below(length as u64) as usize } else { length };
        let mut view: Writes =
            self.server.logs[request.region][..reached].iter().copied().collect();
        if !self.plan.has(Defect::ServerIgnoresTokens) {
            view.add(request.presented);
        }
        Reply { view, ..Reply::bare(if percent(15) { 404 } else { 200 }) }
    }
}
