/// Why a proxy could not be started or changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each has its message")]
pub enum Error {
    #[error("the upstream {reason}; give a URL such as http://127.0.0.1:8080")]
    Upstream { reason: &'static str },
    #[error("the rate `{name}` is {rate}; give a share of requests from 0 to 1, such as 0.1")]
    Rate { name: &'static str, rate: f64 },
    #[error("the rates add up to {0}; a request suffers one fault at most, so keep the sum to 1")]
    RateSum(f64),
    #[error("cannot set up TLS to the upstream: {0}")]
    Tls(String),
    #[error("cannot listen on 127.0.0.1:{port} ({cause}); choose another port, or 0 for any")]
    Listen { port: u16, cause: std::io::Error },
}
