//! The state of one seed's run. It is local to a thread, since the client's seams must be `Send`.

use std::cell::RefCell;
use std::fmt::{self, Write};

use crate::counters::{Counters, Fault, Rule, Scenario};
use crate::history::History;
use crate::journal::Disk;
use crate::plan::{Defect, Plan};
use crate::runtime::{self, now, percent, pick};
use crate::server::Server;

thread_local!(static WORLD: RefCell<Option<World>> = RefCell::default());

pub struct World {
    pub plan: Plan,
    pub server: Server,
    pub disk: Disk,
    pub history: History,
    pub counters: Counters,
    pub violations: Vec<Rule>,
    /// In percent. Each seed leaves many faults out, so that rare ones are not always drowned.
    odds: [u64; Fault::ALL.len()],
    trace: Option<String>,
}

pub fn begin(seed: u64, defect: Option<Defect>, traced: bool) {
    runtime::reset(seed);
    let (plan, variety) = (Plan::draw(defect), pick(&[15, 30, 60]));
    WORLD.set(Some(World {
        odds: std::array::from_fn(|_| if percent(variety) { pick(&[4, 12, 35]) } else { 0 }),
        trace: traced.then(|| format!("seed {seed}: {plan:?}\n")),
        plan,
        server: Server::default(),
        disk: Disk::default(),
        history: History::default(),
        counters: Counters::default(),
        violations: Vec::new(),
    }));
}

pub fn end() -> World {
    WORLD.take().expect("a run has begun")
}

pub fn with<T>(change: impl FnOnce(&mut World) -> T) -> T {
    WORLD.with_borrow_mut(|world| change(world.as_mut().expect("a run has begun")))
}

pub fn strikes(fault: Fault) -> bool {
    with(|world| world.strikes(fault))
}

impl World {
    /// Whether the fault happens now. The caller must then make it happen, since it is counted.
    pub fn strikes(&mut self, fault: Fault) -> bool {
        let odds = self.odds[fault as usize];
        let strikes = odds > 0 && percent(odds);
        if strikes {
            self.counters.faults[fault as usize] += 1;
            self.note(format_args!("    fault: {fault:?}"));
        }
        strikes
    }

    pub fn saw(&mut self, scene: Scenario) {
        self.counters.scenarios[scene as usize] += 1;
    }

    pub fn require(&mut self, rule: Rule, holds: bool, otherwise: fmt::Arguments<'_>) {
        self.counters.rules[rule as usize] += 1;
        if !holds {
            self.violations.push(rule);
            self.note(format_args!("BROKEN {rule:?}: {otherwise}"));
        }
    }

    pub fn note(&mut self, line: fmt::Arguments<'_>) {
        if let Some(trace) = &mut self.trace {
            writeln!(trace, "{:>9.3}  {line}", now().as_secs_f64()).unwrap();
        }
    }

    pub fn trace(&self) -> &str {
        self.trace.as_deref().unwrap_or("(set SUREFOOT_SEED to this seed for its trace)")
    }
}
