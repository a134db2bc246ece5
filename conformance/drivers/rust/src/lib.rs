//! The part that every driver written in Rust has in common: reading commands and printing answers.

pub mod convert;

use std::collections::HashMap;
use std::io::{Write, stdin, stdout};
use std::rc::Rc;

use serde_json::{Value, json};
use surefoot_conformance::protocol::{Command, Feature, Request, VERSION};
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, LocalSet, spawn_local};

/// The clients of one case. A new value is made for each.
pub trait Driver: Default + 'static {
    const NAME: &str;
    const LACKS: &[Feature] = &[];

    /// Carries out a command. `Err` means that the driver itself could not.
    fn run(&self, id: &str, command: Command) -> impl Future<Output = Result<Value, String>>;

    /// Cancels a command through the SDK. If this returns false, its future is dropped.
    fn cancel(&self, _id: &str) -> bool {
        false
    }
}

/// Serves commands, concurrently, until standard input ends.
pub fn serve<D: Driver>() -> std::io::Result<()> {
    let (lines, received) = mpsc::unbounded_channel();
    std::thread::spawn(move || {
        stdin().lines().map_while(Result::ok).try_for_each(|l| lines.send(l))
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    LocalSet::new().block_on(&runtime, dispatch::<D>(received))
}

async fn dispatch<D: Driver>(mut lines: mpsc::UnboundedReceiver<String>) -> std::io::Result<()> {
    let mut driver = Rc::new(D::default());
    let mut running = HashMap::<String, JoinHandle<()>>::new();
    while let Some(line) = lines.recv().await {
        let Request { id, command } = serde_json::from_str(&line)?;
        match command {
            Command::Hello {} => {
                answer(&id, json!({ "protocol": VERSION, "name": D::NAME, "lacks": D::LACKS }));
            }
            Command::Reset {} => {
                for (_, task) in running.drain() {
                    stop(task).await;
                }
                driver = Rc::default();
                answer(&id, json!({}));
            }
            Command::Cancel { target } => {
                if !driver.cancel(&target)
                    && let Some(task) = running.remove(&target)
                    && stop(task).await
                {
                    answer(&target, json!({ "error": { "kind": "cancelled" } }));
                }
                answer(&id, json!({}));
            }
            command => {
                let (driver, key) = (driver.clone(), id.clone());
                let task = spawn_local(async move {
                    let result = driver.run(&id, command).await;
                    answer(&id, result.unwrap_or_else(|reason| json!({ "failed": reason })));
                });
                running.insert(key, task);
            }
        }
    }
    Ok(())
}

/// Drops a task's future, and says whether it was still running.
async fn stop(task: JoinHandle<()>) -> bool {
    task.abort();
    task.await.is_err()
}

fn answer(id: &str, mut result: Value) {
    result["id"] = id.into();
    print_line(&result);
}

/// Reports an event that the SDK gave to the application.
pub fn event(event: Value) {
    print_line(&json!({ "event": event }));
}

fn print_line(message: &Value) {
    // It fails only when the runner has gone, and then the input ends too.
    let _ = stdout().write_all(format!("{message}\n").as_bytes());
}
