//! The document as a crate, since a packaged crate can hold no file from outside its folder.

/// The payments API's OpenAPI document.
pub const DOCUMENT: &str = include_str!("openapi.yaml");
