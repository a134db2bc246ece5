//! Plays one case against one driver.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

use crate::case::{Action, Case, Control, Step, Tally};
use crate::driver::{Driver, SECRET};
use crate::protocol::{Command, Credential, Feature};
use crate::servers::{Script, Servers};
use crate::{DriverCommand, Failure, Settings, judge};

/// How long the runner listens, after the last step, for requests and events that must not come.
const QUIET: Duration = Duration::from_millis(30);

pub(crate) struct Player<'a> {
    pub command: &'a DriverCommand,
    pub settings: &'a Settings,
    pub lacks: &'a [Feature],
}

struct Play<'a> {
    player: &'a Player<'a>,
    driver: &'a mut Driver,
    servers: Servers,
    folder: TempDir,
    /// The id and starting time of each background step.
    running: HashMap<String, (String, Instant)>,
}

impl Player<'_> {
    /// Every way in which the driver's SDK fails the case.
    pub async fn play(&self, case: &Case, driver: &mut Driver) -> Vec<Failure> {
        let stage = async { Ok((Servers::start(case).await?, TempDir::new()?)) };
        let (servers, folder) = match stage.await {
            Ok(stage) => stage,
            Err(error) => return vec![unexpected("starting the servers", error)],
        };
        servers.script.define("dir", folder.path().to_string_lossy());
        servers.script.define("minutes_ago", minutes_ago());
        let mut play = Play { player: self, driver, servers, folder, running: HashMap::new() };

        let mut failures = play.steps(case).await.err().unwrap_or_default();
        let finished = failures.is_empty();
        if finished {
            failures.extend(play.events(case).await);
        }
        failures.extend(judge::requests(case, &play.script().log(), finished));
        // Files are searched before the reset, which could fold a write-ahead log away.
        let forbidden: Vec<_> =
            case.never_stored.iter().map(String::as_str).chain([SECRET]).collect();
        match judge::stored(play.folder.path(), &forbidden) {
            Ok(found) => failures.extend(found),
            Err(error) => failures.push(unexpected("reading the case's files", error)),
        }
        let was_sound = play.driver.output().fault.is_none();
        let reset = play.driver.ask(json!({ "do": "reset" }), self.settings.step_timeout).await;
        if let (Err(problem), true) = (reset, finished || was_sound) {
            failures.push(unanswered("reset", problem));
        }
        failures.extend(play.leak());
        failures
    }
}

impl Play<'_> {
    fn script(&self) -> &Script {
        &self.servers.script
    }

    fn patience(&self) -> Duration {
        self.player.settings.step_timeout
    }

    async fn steps(&mut self, case: &Case) -> Result<(), Vec<Failure>> {
        let open = Command::Open { client: "main".into(), options: Box::new(case.client.clone()) };
        let opened = self.ask("opening the client", &open, 0).await?;
        verdict(judge::result(
            "opening the client",
            None,
            &opened,
            &self.script().log().variables,
        ))?;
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
            let id = self.driver.send(self.message(place, command, 0)?, self.patience()).await;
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
                    _ = timeout(self.patience(), arrived) => {}
                    () = self.driver.until(self.patience(), |_| false) => {}
                }
                let seen = self.script().log().count(route);
                if seen < *count {
                    return Err(
                        Failure::new(format!("{place}: {route}: requests"), count, seen).into()
                    );
                }
            }
            Control::Count { route, is } => {
                let seen = self.script().log().count(route);
                if seen != *is {
                    return Err(
                        Failure::new(format!("{place}: {route}: requests"), is, seen).into()
                    );
                }
            }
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
                verdict(self.leak().into_iter().collect())?;
                let started =
                    Driver::start(self.player.command, self.player.settings.start_timeout);
                *self.driver =
                    started.await.map_err(|error| unanswered(place, error.to_string()))?.0;
                self.running.clear();
            }
        }
        Ok(())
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
        let id = self.driver.send(self.message(place, command, index)?, self.patience()).await;
        self.receive(place, &id, started).await
    }

    async fn receive(&self, place: &str, id: &str, started: Instant) -> Result<Value, Failure> {
        let answer = self.driver.receive(id, self.patience()).await;
        let mut result = answer.map_err(|problem| unanswered(place, problem))?;
        result["elapsed_ms"] = json!(started.elapsed().as_millis());
        Ok(result)
    }

    fn judge(&self, place: &str, step: &Step, results: &[Value]) -> Result<(), Vec<Failure>> {
        let replaced = step.lacking.iter().find(|(feature, _)| self.player.lacks.contains(feature));
        let expect = replaced.map(|(_, pattern)| pattern).or(step.expect.as_ref());
        let variables = &self.script().log().variables;
        if expect.is_some() || step.tally.is_empty() {
            for result in results {
                verdict(judge::result(place, expect, result, variables))?;
            }
        }
        verdict(
            step.tally.iter().filter_map(|t| judge::tally(place, t, results, variables)).collect(),
        )
    }

    /// A binding may deliver an event after the call that caused it has returned.
    async fn events(&self, case: &Case) -> Vec<Failure> {
        let variables = self.script().log().variables.clone();
        let applies = |tally: &&Tally| tally.needs.is_none_or(|f| !self.player.lacks.contains(&f));
        let tallies = || case.events.iter().filter(applies);
        let enough = |events: &[Value]| {
            tallies().all(|t| judge::matching(t, events, &variables).len() >= t.count.min())
        };
        self.driver.until(self.patience() / 6, |output| enough(&output.events)).await;
        sleep(QUIET).await;
        let events = &self.driver.output().events;
        tallies().filter_map(|t| judge::tally("events", t, events, &variables)).collect()
    }

    fn leak(&self) -> Option<Failure> {
        let line = self.driver.output().leak.clone()?;
        Some(Failure::new("the driver's output", "no credential", line))
    }
}

fn verdict(failures: Vec<Failure>) -> Result<(), Vec<Failure>> {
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
