//! The proxy between raw sockets: what the server saw, and what the client got.

mod faults;
mod relaying;
mod sockets;
