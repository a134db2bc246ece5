//! The Rust samples of the manual, each against a sandbox of its own.

// A sample shows how to get a value, and need not use it.
#![allow(unused_variables)]

use std::error::Error;
use std::path::Path;
use std::sync::Once;

use surefoot_sandbox::{Sandbox, Settings};

macro_rules! sample {
    ($name:ident, #[$role:meta], |$client:ident, $base_url:ident, $token:ident| { $($code:tt)* }) => {
        #[$role]
        async fn $name() -> Result<(), Box<dyn Error>> {
            enter_empty_folder();
            let sandbox = Sandbox::start(Settings::default())?;
            sandbox.seed_payments("eu-west", 5)?;
            let ($base_url, $token) = (sandbox.info().url.as_str(), sandbox.info().token.as_str());
            let $client = payments::Client::builder().base_url($base_url).token($token).build()?;
            { $($code)* }
            Ok(())
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/samples.rs"));

/// Some samples write files.
fn enter_empty_folder() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("manual");
        let _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir_all(&folder).unwrap();
        std::env::set_current_dir(folder).unwrap();
    });
}
