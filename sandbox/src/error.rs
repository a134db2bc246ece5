use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

/// Why the sandbox could not start, or could not do what a control asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each has its message")]
pub enum Error {
    #[error("cannot listen on {address}: {cause}; choose another port, or 0 for any free ones")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("cannot keep data in {}: {reason}", path.display())]
    Data { path: PathBuf, reason: String },
    /// A setting or an argument is wrong.
    #[error("{0}")]
    Invalid(String),
    #[error("the sandbox's storage failed: {0}")]
    Storage(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Storage(error.to_string())
    }
}
