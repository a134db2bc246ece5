//! Ctrl-C, and on Unix the signal that `kill` and service managers send.

use surefoot::Cancel;

use crate::failure::{Failure, Result};

/// What a shell reports for a process that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Turns the first signal into a cancellation, so that the call can say how far it got. A second
/// ends the process, for when it is stuck on its own output.
pub fn cancellation() -> Result<Cancel> {
    let (first, cancel) = (listen()?, Cancel::new());
    let trigger = cancel.clone();
    tokio::spawn(async move {
        first.await;
        let second = listen();
        trigger.cancel();
        if let Ok(second) = second {
            second.await;
            std::process::exit(INTERRUPTED);
        }
    });
    Ok(cancel)
}

/// Takes over the signals at once, and returns a future that ends when one arrives.
pub fn listen() -> Result<impl Future<Output = ()> + Send + 'static> {
    take_over().map_err(|error| Failure::failed(format!("cannot listen for Ctrl-C: {error}")))
}

#[cfg(unix)]
fn take_over() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn take_over() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
