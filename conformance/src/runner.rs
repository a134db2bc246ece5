//! Runs one case against one driver.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

use crate::case::{Action, Case, Control, Range, RouteName, Step, Tally};
use crate::driver::{Driver, SECRET};
use crate::protocol::{Command, Credential, Feature};
use crate::servers::{Script, Servers};
use crate::{DriverCommand, Failure, Settings, judge};

/// How long the runner listens, after the last step, for requests and events that must not come.
const QUIET: Duration = Duration::from_millis(30);

/// What is the same for every case of a run.
pub(crate) struct Runner<'a> {
    pub command: &'a DriverCommand,
    pub settings: &'a Settings,
    pub lacks: &'a [Feature],
}

/// One case in progress.
struct CaseRun<'a> {
    runner: &'a Runner<'a>,
    driver: &'a mut Driver,
    servers: Servers,
    folder: TempDir,
    /// The id and starting time of each background step.
    running: HashMap<String, (String, Instant)>,
}

impl Runner<'_> {
    /// Every way in which the driver's SDK fails the case.
    pub async fn run(&self, case: &Case, driver: &mut Driver) -> Vec<Failure> {
        let setup = async { Ok((Servers::start(case).await?, TempDir::new()?)) };
        let (servers, folder) = match setup.await {
            Ok(ready) => ready,
            Err(error) => return vec![unexpected("starting the servers", error)],
        };
        servers.script.define("dir", folder.path().to_string_lossy());
        servers.script.define("minutes_ago", minutes_ago());
        let mut run = CaseRun { runner: self, driver, servers, folder, running: HashMap::new() };

        let mut failures = run.steps(case).await.err().unwrap_or_default();
        let finished = failures.is_empty();
        if finished {
            failures.extend(run.events(case).await);
        }
        failures.extend(judge::requests(case, &run.script().log(), finished));
        // Files are searched before the reset, which could fold a write-ahead log away.
        let forbidden: Vec<_> =
            case.never_stored.iter().map(String::as_str).chain([SECRET]).collect();
        match judge::stored(run.folder.path(), &forbidden) {
            Ok(found) => failures.extend(found),
            Err(error) => failures.push(unexpected("reading the case's files", error)),
        }
        let was_usable = run.driver.output().broken.is_none();
        let reset = run.driver.ask(json!({ "do": "reset" }), self.settings.step_timeout).await;
        if let (Err(problem), true) = (reset, finished || was_usable) {
            failures.push(unanswered("reset", problem));
        }
        failures.extend(run.leak());
        failures
    }
}

impl CaseRun<'_> {
    fn script(&self) -> &Script {
        &self.servers.script
    }

    fn step_timeout(&self) -> Duration {
        self.runner.settings.step_timeout
    }

    async fn steps(&mut self, case: &Case) -> Result<(), Vec<Failure>> {
        let open = Command::Open { client: "main".into(), options: Box::new(case.client.clone()) };
        let place = "opening the client";
        let opened = self.ask(place, &open, 0).await?;
        into_result(judge::result(place, None, &opened, &self.script().log().variables))?;
        for (index, step) in case.steps.iter().enumerate() {
            let place = format!("step {}", index + 1);
            match &step.action {
                Action::Driver(command) => self.command(&place, step, command).await?,
                Action::Runner(control) => self.control(&place, step, control).await?,
            }
        }
        Ok(())
    }

    async fn command(
        &mut self,
        place: &str,
        step: &Step,
        command: &Command,
    ) -> Result<(), Vec<Failure>> {
        if let (true, Some(name)) = (step.background, &step.name) {
            let started = Instant::now();
            let id = self.driver.send(self.message(place, command, 0)?, self.step_timeout()).await;
            self.script().define(name, json!({ "id": id }));
            self.running.insert(name.clone(), (id, started));
            return Ok(());
        }
        let results: Vec<Value> = stream::iter(0..step.repeat.unwrap_or(1))
            .map(|index| self.ask(place, command, index))
            .buffer_unordered(step.parallel.unwrap_or(1))
            .try_collect()
            .await?;
        if let Some(name) = &step.name {
            self.script().define(name, results[0].clone());
        }
        self.judge(place, step, &results)
    }

    async fn control(
        &mut self,
        place: &str,
        step: &Step,
        control: &Control,
    ) -> Result<(), Vec<Failure>> {
        match control {
            Control::Sleep { ms } => sleep(Duration::from_millis(*ms)).await,
            Control::Release { gate } => self.script().release(gate),
            Control::Arrived { route, count } => {
                let arrived = self.script().until(|log| log.count(route) >= *count);
                tokio::select! {
                    _ = timeout(self.step_timeout(), arrived) => {}
                    () = self.driver.until(self.step_timeout(), |_| false) => {}
                }
                self.check_count(place, route, Range::Between { min: *count, max: None })?;
            }
            Control::Count { route, is } => self.check_count(place, route, Range::Exactly(*is))?,
            Control::Join { step: name } => {
                let missing = || Failure::new(place, format!("`{name}` running"), "it is not");
                let (id, started) = self.running.remove(name).ok_or_else(missing)?;
                let result = self.receive(place, &id, started).await?;
                self.script().define(name, result.clone());
                self.judge(place, step, &[result])?;
            }
            Control::Stop { server } | Control::Start { server } => {
                let listening = matches!(control, Control::Start { .. });
                let switched = self.servers.set_listening(*server, listening).await;
                switched.map_err(|error| unexpected(place, error))?;
            }
            Control::WriteFile { name, text } => {
                let written = std::fs::write(self.folder.path().join(name), text);
                written.map_err(|error| unexpected(place, error))?;
            }
            Control::Crash {} => {
                self.driver.kill().await;
                into_result(self.leak().into_iter().collect())?;
                let started =
                    Driver::start(self.runner.command, self.runner.settings.start_timeout);
                *self.driver =
                    started.await.map_err(|error| unanswered(place, error.to_string()))?.0;
                self.running.clear();
            }
        }
        Ok(())
    }

    fn check_count(&self, place: &str, route: &RouteName, expected: Range) -> Result<(), Failure> {
        let seen = self.script().log().count(route);
        let failure = || Failure::new(format!("{place}: {route}: requests"), expected, seen);
        expected.contains(seen).then_some(()).ok_or_else(failure)
    }

    /// The line for a command, with the runner's defaults and the variables filled in.
    fn message(&self, place: &str, command: &Command, index: usize) -> Result<Value, Failure> {
        let mut command = command.clone();
        if let Command::Open { options, .. } = &mut command {
            let server = if options.contract.is_some() { "${api}" } else { "${home}" };
            options.base_url.get_or_insert(server.into());
            options
                .credential
                .get_or_insert(Credential::Bearer { token: format!("{SECRET}-token") });
        }
        self.script().define("i", index.to_string());
        self.script().log().variables.substitute(&json!(command)).map_err(|f| f.within(place))
    }

    async fn ask(&self, place: &str, command: &Command, index: usize) -> Result<Value, Failure> {
        let started = Instant::now();
        let id = self.driver.send(self.message(place, command, index)?, self.step_timeout()).await;
        self.receive(place, &id, started).await
    }

    async fn receive(&self, place: &str, id: &str, started: Instant) -> Result<Value, Failure> {
        let answer = self.driver.receive(id, self.step_timeout()).await;
        let mut result = answer.map_err(|problem| unanswered(place, problem))?;
        result["elapsed_ms"] = json!(started.elapsed().as_millis());
        Ok(result)
    }

    fn judge(&self, place: &str, step: &Step, results: &[Value]) -> Result<(), Vec<Failure>> {
        let replaced = step.lacking.iter().find(|(feature, _)| self.runner.lacks.contains(feature));
        let expect = replaced.map(|(_, pattern)| pattern).or(step.expect.as_ref());
        let variables = &self.script().log().variables;
        if expect.is_some() || step.tally.is_empty() {
            for result in results {
                into_result(judge::result(place, expect, result, variables))?;
            }
        }
        into_result(
            step.tally.iter().filter_map(|t| judge::tally(place, t, results, variables)).collect(),
        )
    }

    /// A binding may deliver an event after the call that caused it has returned.
    async fn events(&self, case: &Case) -> Vec<Failure> {
        let variables = self.script().log().variables.clone();
        let applies = |tally: &&Tally| tally.needs.is_none_or(|f| !self.runner.lacks.contains(&f));
        let tallies = || case.events.iter().filter(applies);
        let enough = |events: &[Value]| {
            tallies().all(|t| judge::matching(t, events, &variables).len() >= t.count.min())
        };
        self.driver.until(self.step_timeout() / 6, |output| enough(&output.events)).await;
        sleep(QUIET).await;
        let events = &self.driver.output().events;
        tallies().filter_map(|t| judge::tally("events", t, events, &variables)).collect()
    }

    fn leak(&self) -> Option<Failure> {
        let line = self.driver.output().leak.clone()?;
        Some(Failure::new("the driver's output", "no credential", line))
    }
}

fn into_result(failures: Vec<Failure>) -> Result<(), Vec<Failure>> {
    if failures.is_empty() { Ok(()) } else { Err(failures) }
}

pub(crate) fn unanswered(place: &str, problem: String) -> Failure {
    Failure::new(place, "an answer from the driver", problem)
}

fn unexpected(place: &str, error: std::io::Error) -> Failure {
    Failure::new(place, "no fault in the runner", error)
}

/// The wall clock in milliseconds, now and at each minute of the last hour.
fn minutes_ago() -> Vec<u64> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    (0..=60).map(|minutes| now.saturating_sub(minutes * 60_000)).collect()
}
