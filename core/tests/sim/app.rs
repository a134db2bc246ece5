//! The application: concurrent callers that use only the public API, in a process that may crash.

use std::cell::RefCell;
use std::future::{Future, poll_fn};
use std::rc::Rc;
use std::time::Duration;

use surefoot::{BatchResults, Meta, Options, Outcome, Response, RetryPolicy};
use surefoot::{Body, BudgetPolicy, Cancel, Client, Credential, Error, ErrorKind, Intent};

use crate::counters::{Fault, Scenario};
use crate::credentials::Tokens;
use crate::history::{Call, Session, Write, Writes, named_in};
use crate::journal::DiskJournal;
use crate::network::Network;
use crate::plan::{Defect, Op, Plan};
use crate::runtime::{self, Virtual, below, ms, now, percent, pick, sleep, spawn, until, up_to};
use crate::world::{strikes, with};

/// Without a journal, it is for the application to use a key again only while it is retained.
const SAFE_TO_RERUN: Duration = ms(30_000);

struct Process {
    plan: Plan,
    /// The first client, and the one that failover gave.
    handles: RefCell<Vec<Handle>>,
    /// Intents that the application has exported, and kept across crashes.
    saved: RefCell<Vec<String>>,
}

#[derive(Clone)]
struct Handle {
    client: Client,
    session: usize,
}

enum Answer {
    Whole(Response),
    Items(BatchResults),
}

impl Answer {
    fn meta(&self) -> &Meta {
        match self {
            Self::Whole(response) => response.meta(),
            Self::Items(results) => results.response().meta(),
        }
    }
}

pub fn run() {
    let mut previous: Option<Rc<Process>> = None;
    for _ in 0..pick(&[0, 0, 0, 0, 0, 0, 0, 1, 1, 2]) {
        let dies_at = now() + up_to(pick(&[300, 1500, 10_000]));
        let process = Process::start(previous.as_deref(), Some(dies_at));
        process.work(Some(dies_at));
        with(|world| {
            world.note(format_args!("the process crashes"));
            world.saw(Scenario::Crash);
            world.disk.release_locks();
            world.history.process += 1;
            world.crashed(dies_at);
        });
        runtime::join(&[spawn(sleep(up_to(pick(&[100, 100, 20_000, 1_500_000]))))]);
        previous = Some(process);
    }
    let process = Process::start(previous.as_deref(), None);
    process.work(None);
    runtime::finish();

    let client = process.handles.borrow()[0].client.clone();
    runtime::join(&[spawn(async move {
        let pending = client.pending().await.unwrap();
        with(|world| world.audit(|| pending.iter().flat_map(|i| writes_of(i).iter()).collect()));
    })]);
}

fn writes_of(intent: &Intent) -> Writes {
    named_in(&intent.export()).collect()
}

fn build_client(plan: &Plan, principal: u32, dies_at: Option<Duration>) -> Client {
    let reserve = if plan.has(Defect::ClientHasNoBudget) { u32::MAX } else { plan.reserve };
    let mut builder = Client::builder(plan.contract())
        .base_url(if plan.discovery { "https://api.test" } else { "https://east.test" })
        .credential(Credential::provider(Tokens::of(principal)))
        .budget(BudgetPolicy { reserve, ..BudgetPolicy::default() })
        .pacing(!plan.has(Defect::ClientDoesNotPace))
        .transport(Network { browser: plan.browser })
        .clock(Virtual)
        .entropy(Virtual);
    if plan.durable {
        builder = builder.journal(DiskJournal { dies_at });
    }
    if plan.has(Defect::ClientTriesForever) {
        builder = builder.retry(RetryPolicy { max_attempts: u32::MAX, ..RetryPolicy::default() });
    }
    builder.build().unwrap()
}

impl Handle {
    fn new(client: Client, session: Session) -> Self {
        with(|world| {
            world.history.sessions.push(session);
            Self { client, session: world.history.sessions.len() - 1 }
        })
    }
}

impl Process {
    fn start(previous: Option<&Self>, dies_at: Option<Duration>) -> Rc<Self> {
        let plan = with(|world| world.plan.clone());
        let principal = u32::from(previous.is_some() && plan.principal_changes && percent(50));
        if principal != 0 {
            with(|world| world.saw(Scenario::OtherPrincipal));
        }
        let (mut client, mut session) =
            (build_client(&plan, principal, dies_at), Session::default());
        if let Some(old) = previous.filter(|_| percent(30)).map(Self::newest) {
            client = client.with_session(&old.client.export_session()).unwrap();
            session.imported = true;
            session.promised = with(|world| {
                world.saw(Scenario::SessionImported);
                world.history.sessions[old.session].promised
            });
        }
        let saved = previous.map(|previous| previous.saved.clone()).unwrap_or_default();
        Rc::new(Self { plan, handles: vec![Handle::new(client, session)].into(), saved })
    }

    fn work(self: &Rc<Self>, dies_at: Option<Duration>) {
        let start = |number| {
            let process = self.clone();
            spawn(async move {
                until(dies_at, process.caller(number)).await;
            })
        };
        runtime::join(&(0..pick(&[1, 1, 1, 1, 2, 2, 2, 4])).map(start).collect::<Vec<_>>());
    }

    fn newest(&self) -> Handle {
        self.handles.borrow().last().unwrap().clone()
    }

    async fn caller(&self, number: usize) {
        if number == 0 && with(|world| world.history.process > 0) {
            self.resolve_all().await;
        }
        for _ in 0..pick(&[1, 1, 2, 2, 3, 5]) {
            sleep(up_to(pick(&[0, 30, 30, 300, 300, 3000]))).await;
            let intent = match below(20) {
                0..4 => self.send(Op::Read, Writes::default()).await,
                4..6 => self.write(Op::Batch, percent(30)).await,
                6..10 => self.write(Op::Keyed, false).await,
                10..12 => self.write(Op::Keyed, true).await,
                12..14 => self.run_again().await,
                14..16 => self.write(Op::Unprotected, false).await,
                16..18 => self.write(Op::Put, false).await,
                18 => self.write(Op::Delete, false).await,
                _ => self.resolve_all().await,
            };
            if let Some(intent) = intent {
                self.deal_with(intent).await;
            }
            if percent(30) {
                self.read_back().await;
            }
        }
        if with(|world| world.history.sessions.iter().any(|s| s.promised != Writes::default())) {
            self.send(Op::Read, Writes::default()).await;
        }
    }

    async fn write(&self, op: Op, caller_key: bool) -> Option<Intent> {
        let size = if op == Op::Batch { pick(&[2, 3]) } else { 1 };
        let batch = with(|world| {
            let writes = &mut world.history.writes;
            let batch = (writes.len()..writes.len() + size).collect();
            writes.resize_with(writes.len() + size, || Write {
                op,
                batch,
                caller_key,
                invalid: percent(4),
                began: now(),
                process: world.history.process,
                runs: 1,
                sends: 0,
                key: None,
                region: None,
                is_unique: percent(50),
                executions: Vec::new(),
                misleading: Vec::new(),
                acknowledged_to: Vec::new(),
                died_acknowledged: false,
                looks_repeated: false,
                told_applied: false,
                told_not_applied: false,
            });
            batch
        });
        self.send(op, batch).await
    }

    /// A job is run again under its own key, perhaps while its first run goes on.
    async fn run_again(&self) -> Option<Intent> {
        let plan = &self.plan;
        let may_move = plan.principal_changes || (plan.discovery && plan.outage.is_some());
        let (op, batch) = with(|world| {
            let &Write { op, batch, .. } = world.history.writes.iter().rfind(|write| {
                let is_safe = plan.durable || (!may_move && now() - write.began < SAFE_TO_RERUN);
                write.caller_key && !write.told_not_applied && is_safe
            })?;
            batch.iter().for_each(|id| world.history.writes[id].runs += 1);
            world.saw(Scenario::KeyUsedAgain);
            Some((op, batch))
        })?;
        self.send(op, batch).await
    }

    async fn send(&self, op: Op, writes: Writes) -> Option<Intent> {
        let make = async |client: Client| {
            let mut request = client.call(self.plan.operation(op));
            if let Some(id) = writes.iter().next() {
                let items: Vec<_> =
                    writes.iter().map(|id| format!(r#"{{"id":"<{id}>"}}"#)).collect();
                request = request.body(Body::json(format!(r#"{{"items":[{}]}}"#, items.join(","))));
                if with(|world| world.history.writes[id].caller_key) {
                    request = request.idempotency_key(format!("order-{id}"));
                }
            }
            match op {
                Op::Batch => request.batch().await.map(Answer::Items),
                _ => request.send().await.map(Answer::Whole),
            }
        };
        self.call(self.newest(), op, writes, false, make).await
    }

    /// Reads what some acknowledged write returned, by its id.
    async fn read_back(&self) -> Option<Intent> {
        let handle = self.newest();
        let known = with(|world| world.history.sessions[handle.session].promised_by_name);
        let known: Vec<_> = known.iter().collect();
        let write = (!known.is_empty()).then(|| pick(&known))?;
        let make = async |client: Client| {
            with(|world| world.read_names(write));
            let mut operation = (*self.plan.operation(Op::Read)).clone();
            operation.path += &format!("/w{write}");
            client.call(operation.into()).send().await.map(Answer::Whole)
        };
        self.call(handle, Op::Read, Writes::default(), false, make).await
    }

    /// Resumes a write soon, or far too late, or saves it, or leaves it to `pending`.
    async fn deal_with(&self, intent: Intent) {
        match below(5) {
            0 => self.saved.borrow_mut().push(intent.export()),
            1 => {}
            _ => {
                sleep(up_to(pick(&[0, 500, 500, 5000, 5000, 1_500_000]))).await;
                let reread = percent(30).then(|| Intent::import(&intent.export()).unwrap());
                self.resume(reread.unwrap_or(intent)).await;
            }
        }
    }

    async fn resolve_all(&self) -> Option<Intent> {
        let saved = self.saved.take().into_iter().map(|text| Intent::import(&text).unwrap());
        let mut last = None;
        for intent in self.newest().client.pending().await.unwrap().into_iter().chain(saved) {
            last = self.resume(intent).await;
        }
        last
    }

    /// Through any client, even one in the wrong region, which must then refuse.
    async fn resume(&self, intent: Intent) -> Option<Intent> {
        let writes = writes_of(&intent);
        let first = writes.iter().next()?;
        let (op, is_refused) = with(|world| {
            let write = &world.history.writes[first];
            (write.op, write.told_not_applied)
        });
        // An intent that never had a region would be a new call for a write known to be refused.
        if is_refused && intent.api().is_none() {
            return None;
        }
        let handle = pick(&self.handles.borrow());
        let make = async |client: Client| match op {
            Op::Batch => client.resume_batch(&intent).await.map(Answer::Items),
            _ => client.resume(&intent).await.map(Answer::Whole),
        };
        self.call(handle, op, writes, true, make).await
    }

    /// Makes a call, perhaps cancels or drops it, and returns its intent if that is in doubt.
    async fn call(
        &self,
        Handle { client, session }: Handle,
        op: Op,
        writes: Writes,
        resumes: bool,
        make: impl AsyncFnOnce(Client) -> Result<Answer, Error>,
    ) -> Option<Intent> {
        let allowed = ms(pick(&[40, 400, 3000, 10_000, 10_000, 60_000, 60_000, 1_200_000]));
        let running = Running::begin(op, session, writes, resumes, allowed);
        let stretch = if self.plan.has(Defect::ClientHasLongerDeadline) { 2 } else { 1 };
        let mut options = Options::new().deadline(allowed * stretch);
        if self.plan.has(Defect::ClientCutsSlowAttempts) {
            options = options.attempt_timeout(allowed / 2);
        }
        let soon = || now() + up_to(pick(&[30, 100, 1000]));
        if strikes(Fault::Cancelled) {
            let (cancel, timer) = (Cancel::new(), runtime::sleep_until(soon()));
            options = options.cancel(cancel.clone());
            spawn(async move {
                timer.await;
                cancel.cancel();
            });
        }
        let dropped_at = strikes(Fault::Dropped).then(soon);
        let result = until(dropped_at, running.poll(make(client.with_options(options)))).await?;

        let outcome_of = |position: usize| match &result {
            Ok(Answer::Whole(_)) => Outcome::Applied,
            Ok(Answer::Items(results)) => results.items()[position].outcome(),
            Err(error) => error.outcome,
        };
        let verdicts: Vec<_> = writes.iter().zip((0..).map(outcome_of)).collect();
        with(|world| world.returned(running.0, result.as_ref().map(Answer::meta), &verdicts));
        drop(running);

        let error = match result {
            Ok(Answer::Whole(_)) => return None,
            Ok(Answer::Items(results)) => return results.intent().cloned(),
            Err(error) => error,
        };
        if matches!(error.kind, ErrorKind::RegionUnavailable | ErrorKind::RegionChanged) {
            self.fail_over(&client, &error).await;
        }
        error.intent().cloned()
    }

    async fn fail_over(&self, old: &Client, error: &Error) {
        if self.plan.outage.is_none()
            || error.alternates.is_empty()
            || self.handles.borrow().len() > 1
        {
            return;
        }
        let mut client = old.failover(None).await.unwrap().client;
        if self.plan.has(Defect::ApplicationCarriesTokenOver) {
            client = client.with_options(Options::new().state_token("east.0"));
        }
        with(|world| {
            world.note(format_args!("the application fails over"));
            world.saw(Scenario::Failover);
        });
        self.handles.borrow_mut().push(Handle::new(client, Session::default()));
    }
}

/// A call in the history, from its start until it returns or is dropped.
struct Running(usize);

impl Running {
    fn begin(op: Op, session: usize, writes: Writes, resumes: bool, allowed: Duration) -> Self {
        with(|world| {
            let (id, verb) = (world.history.calls.len(), if resumes { "resumes" } else { "calls" });
            world.note(format_args!(
                "c{id} {verb} {op:?} {writes:?} in s{session}, for {allowed:?}"
            ));
            world.saw(Scenario::Call);
            world.history.calls.push(Call {
                op,
                session,
                writes,
                resumes,
                deadline: now() + allowed,
                must_see: world.history.sessions[session].promised,
                ..Call::default()
            });
            Self(id)
        })
    }

    /// Lets the transport tell whose attempt it is given, with nothing added to the request.
    async fn poll<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = Box::pin(work);
        poll_fn(|context| {
            with(|world| world.history.current = self.0);
            work.as_mut().poll(context)
        })
        .await
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        with(|world| {
            world.history.calls[self.0].ended = Some(now());
            world.note(format_args!("c{} is over", self.0));
        });
    }
}
