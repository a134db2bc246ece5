//! A progress bar for large transfers, on standard error when that is a terminal.

use std::io::IsTerminal;
use std::sync::{Arc, OnceLock};

use indicatif::{ProgressBar, ProgressStyle};
use surefoot::Options;

/// Anything smaller is over before a bar could be read.
const LARGE: u64 = 1 << 20;
const TEMPLATE: &str = "{wide_bar} {bytes}/{total_bytes}, {bytes_per_sec}";

#[derive(Default)]
pub struct Transfer(Arc<OnceLock<ProgressBar>>);

impl Transfer {
    pub fn following(&self, options: Options) -> Options {
        if !std::io::stderr().is_terminal() {
            return options;
        }
        let bar = self.0.clone();
        options.on_progress(move |progress| {
            let total = progress.total.unwrap_or(progress.bytes);
            if total < LARGE {
                return;
            }
            let bar = bar.get_or_init(|| {
                let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
                ProgressBar::new(total).with_style(style)
            });
            bar.set_length(total);
            bar.set_position(progress.bytes);
            if progress.total == Some(progress.bytes) {
                bar.finish_and_clear();
            }
        })
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        if let Some(bar) = self.0.get() {
            bar.finish_and_clear();
        }
    }
}
