//! The real client, on a virtual clock, against a model server and a faulty network.
//!
//! A seed decides everything: the server's contract, the faults, what the callers do and the order
//! in which tasks run. `docs/simulation.md` says what is checked, and how to replay a seed.

mod app;
mod audit;
mod check;
mod counters;
mod credentials;
mod history;
mod journal;
mod network;
mod plan;
mod proxy;
mod runtime;
mod server;
mod world;

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;
use std::{env, panic, thread};

use counters::{Counters, Rule};
use plan::Defect;
use world::World;

const DEFAULT_SEEDS: u64 = 4000;

fn simulate(seed: u64, defect: Option<Defect>, traced: bool) -> World {
    world::begin(seed, defect, traced);
    if panic::catch_unwind(app::run).is_err() {
        panic!("seed {seed} panicked after this:\n{}", world::end().trace());
    }
    world::end()
}

/// Uses every core, and stops at the lowest seed that breaks a rule.
fn explore(seeds: Range<u64>) -> Result<Counters, u64> {
    let (next, end) = (AtomicU64::new(seeds.start), AtomicU64::new(seeds.end));
    let total = Mutex::new(Counters::default());
    let work = || {
        while let Some(seed) = Some(next.fetch_add(1, Relaxed)).filter(|n| *n < end.load(Relaxed)) {
            let world = simulate(seed, None, false);
            if !world.violations.is_empty() {
                end.fetch_min(seed, Relaxed);
            }
            total.lock().unwrap().add(&world.counters);
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));
    match end.into_inner() {
        end if end == seeds.end => Ok(total.into_inner().unwrap()),
        seed => Err(seed),
    }
}

fn setting(name: &str) -> Option<u64> {
    let text = env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number, not `{text}`")))
}

#[test]
fn every_seed_keeps_every_promise() {
    if let Some(seed) = setting("SUREFOOT_SEED") {
        let world = simulate(seed, None, true);
        println!("{}", world.trace());
        assert_eq!(world.violations, []);
        return;
    }
    let (seeds, started) = (setting("SUREFOOT_SEEDS").unwrap_or(DEFAULT_SEEDS), Instant::now());
    let first = setting("SUREFOOT_FIRST_SEED").unwrap_or(0);
    match explore(first..first + seeds) {
        Ok(counters) => {
            println!("{seeds} seeds in {:.1?}\n{counters}", started.elapsed());
            assert_eq!(counters.missing(), [""; 0], "these never happened, so they are not tested");
        }
        Err(seed) => {
            let world = simulate(seed, None, true);
            panic!(
                "{}\nseed {seed} broke {:?}. Replay it with:\n  \
                 SUREFOOT_SEED={seed} cargo test -p surefoot --test sim every_seed",
                world.trace(),
                world.violations,
            );
        }
    }
}

#[test]
fn a_seed_replays_exactly() {
    let trace = |seed| simulate(seed, None, true).trace().to_owned();
    for seed in 0..100 {
        let elsewhere = thread::spawn(move || trace(seed)).join().unwrap();
        assert_eq!(trace(seed), elsewhere);
        assert_ne!(trace(seed + 1), elsewhere);
        assert_eq!(simulate(seed, None, false).counters, simulate(seed, None, true).counters);
    }
}

#[test]
fn each_rule_catches_a_defect_that_breaks_it() {
    for &rule in Rule::ALL {
        let defect = match rule {
            Rule::AtMostOnce => Defect::ServerIgnoresKeys,
            Rule::AppliedIsTrue => Defect::ServerLosesWrites,
            Rule::NotAppliedIsTrue => Defect::ServerThrottlesAfterExecuting,
            Rule::DoubtIsListed => Defect::JournalLosesEntries,
            Rule::ReadsSeeWrites => Defect::ServerIgnoresTokens,
            Rule::SameRequest => Defect::ProxyRewritesKeys,
            Rule::Budget => Defect::ClientHasNoBudget,
            Rule::AttemptLimit => Defect::ClientTriesForever,
            Rule::Deadline => Defect::ClientHasLongerDeadline,
            Rule::AnswerInTimeSucceeds => Defect::ClientCutsSlowAttempts,
            Rule::RetryAfter => Defect::ProxyDropsRetryAfter,
            Rule::Hold => Defect::ClientDoesNotPace,
            Rule::OneRegion => Defect::ApplicationCarriesTokenOver,
        };
        let is_caught = |seed| simulate(seed, Some(defect), false).violations.contains(&rule);
        assert!((0..DEFAULT_SEEDS).any(is_caught), "{rule:?} never noticed {defect:?}");
    }
}
