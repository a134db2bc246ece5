//! The real `surefoot` binary, against real servers on loopback.

mod audit;
mod bad_input;
mod calls;
#[cfg(unix)]
mod completions;
#[cfg(unix)]
mod conform;
mod diagnosis;
mod diff;
mod documents;
mod installed;
mod listings;
#[cfg(unix)]
mod manual;
mod migrating;
mod mock;
mod neighbours;
mod npm;
mod outcomes;
mod outside;
mod overlays;
mod package;
mod project;
mod replies;
mod requests;
mod samples;
mod servers;
mod stub;
mod styles;
mod support;
