//! The native host: HTTP by hyper and rustls, time by tokio.

mod body;
mod clock;
pub mod coding;
mod connection;
mod descriptors;
mod dial;
mod failure;
mod http1;
mod pool;
mod proxy;
mod settings;
mod tls;
mod transport;

pub use clock::TokioClock;
pub use settings::{NetworkSettings, Proxy};
pub use transport::NativeTransport;
