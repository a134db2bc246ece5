//! A seeded HTTP proxy that makes the network in front of any server unreliable.
//!
//! It knows nothing of any API or client. Each request suffers at most one [`Fault`], drawn from
//! the seed in order of arrival, and [`Counts`] has only the faults that really happened. Bodies
//! stream in both directions. Clients speak plain HTTP/1.1 to it; upgrades are not relayed.
//!
//! ```no_run
//! use surefoot_chaos::{Faults, Proxy};
//!
//! # async fn example() -> Result<(), surefoot_chaos::Error> {
//! let faults = Faults { lose_reply: 0.1, ..Faults::default() };
//! let proxy = Proxy::to("http://127.0.0.1:8080").seed(7).faults(faults).start().await?;
//! // Point the client at `proxy.url()`, and afterwards:
//! assert!(proxy.counts().lost_replies > 0);
//! # Ok(())
//! # }
//! ```

#![warn(missing_docs)]

mod connection;
mod control;
mod cut;
mod error;
mod faults;
mod plan;
mod proxy;
mod upstream;

pub use control::CONTROL_PATH;
pub use error::Error;
pub use faults::{Counts, Fault, Faults};
pub use proxy::{Builder, Proxy};
pub use upstream::HostHeader;
