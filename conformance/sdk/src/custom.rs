//! Hand-written additions to the SDK. Generating it again never touches this file.
//!
//! What is public here is exported at the crate's root. Methods can be added to the client, to
//! resources and to types with ordinary `impl` blocks.
