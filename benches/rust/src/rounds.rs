//! Times work, and summarises rounds of it.

use std::time::Instant;

use anyhow::Result;
use rustix::time::{ClockId, clock_gettime};

/// Seconds for each call.
#[derive(Clone, Copy)]
pub struct Cost {
    /// Of all this process's threads, user and system.
    pub cpu: f64,
    pub wall: f64,
}

pub async fn measure(calls: usize, work: impl Future<Output = Result<()>>) -> Result<Cost> {
    let (cpu, wall) = (cpu_seconds(), Instant::now());
    work.await?;
    let calls = calls as f64;
    Ok(Cost { cpu: (cpu_seconds() - cpu) / calls, wall: wall.elapsed().as_secs_f64() / calls })
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
