//! What a reqwest error proves about its request.

use std::error::Error;
use std::io;

use rustls::AlertDescription;

use super::handover::Handover;
use crate::host::transport::{TransportError, TransportErrorKind};

/// How a server turns down a client's certificate, or the lack of one.
const CERTIFICATE_ALERTS: [AlertDescription; 7] = [
    AlertDescription::BadCertificate,
    AlertDescription::CertificateExpired,
    AlertDescription::CertificateRequired,
    AlertDescription::CertificateRevoked,
    AlertDescription::CertificateUnknown,
    AlertDescription::UnknownCA,
    AlertDescription::UnsupportedCertificate,
];

/// Classifies a failure that came before the reply's headers.
pub(super) fn before_reply(error: reqwest::Error, handover: &Handover) -> TransportError {
    let connecting = error.is_connect();
    let left_out = handover.is_complete() && causes(&error).any(is_graceful_goaway);
    let kind = if causes(&error).any(|cause| refuses_certificate(cause, connecting)) {
        TransportErrorKind::Certificate
    } else if connecting || error.is_builder() || left_out {
        TransportErrorKind::NotSent
    } else {
        TransportErrorKind::Broken
    };
    let step = if connecting { "could not connect" } else { "the request failed" };
    TransportError::new(kind, describe(step, error))
}

pub(super) fn during_reply(error: reqwest::Error) -> TransportError {
    TransportError::new(TransportErrorKind::Broken, describe("the reply broke off", error))
}

/// The innermost cause is the useful one, and unlike reqwest's own text it does not quote the URL.
fn describe(step: &str, error: reqwest::Error) -> String {
    let error = error.without_url();
    let cause = causes(&error).last().unwrap_or(&error);
    match error.proxy_url() {
        Some(proxy) => {
            format!("{step} to the proxy {}: {cause}", proxy.origin().ascii_serialization())
        }
        None => format!("{step}: {cause}"),
    }
}

fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(error.source(), |&cause| match cause.downcast_ref::<io::Error>() {
        // An I/O error's `source` skips the error that it wraps.
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &dyn Error),
        None => cause.source(),
    })
}

fn refuses_certificate(cause: &(dyn Error + 'static), connecting: bool) -> bool {
    use rustls::Error::{AlertReceived, InvalidCertificate, NoCertificatesPresented};
    if let Some(InvalidCertificate(_) | NoCertificatesPresented) = cause.downcast_ref() {
        return connecting;
    }
    // In TLS 1.3 the server's verdict arrives after the client has begun to write, but the server
    // has read none of it. HTTP/2 keeps only the text of such an error.
    let text = cause.to_string();
    CERTIFICATE_ALERTS.into_iter().any(|alert| text == AlertReceived(alert).to_string())
}

/// As a stream's own error, this proves that the server did not take the stream: h2 gives it only
/// to those above the GOAWAY's last stream id.
///
/// RFC 9113 promises the same of `REFUSED_STREAM`, but HAProxy sends that when its upstream closes
/// a reused connection, even after running the request.
fn is_graceful_goaway(cause: &(dyn Error + 'static)) -> bool {
    cause.downcast_ref::<h2::Error>().is_some_and(|error| {
        error.is_remote() && error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR)
    })
}
