//! What an error proves about its request.

use std::error::Error;
use std::io;

use rustls::AlertDescription;

use super::body::Progress;
use super::proxy::ProxyServer;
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

type Cause = dyn Error + 'static;

pub(super) fn while_connecting(error: &Cause, proxy: Option<&ProxyServer>) -> TransportError {
    let kind = match causes(error).any(|cause| refuses_certificate(cause, true)) {
        true => TransportErrorKind::Certificate,
        false => TransportErrorKind::NotSent,
    };
    let proxy = proxy.map(|proxy| format!(" through the proxy {}", proxy.address));
    let step = format!("could not connect{}", proxy.unwrap_or_default().trim_end_matches('/'));
    describe(kind, &step, error)
}

/// Classifies a failure that came between connecting and the reply's headers.
pub(super) fn before_reply(error: &Cause, is_unsent: bool, body: &Progress) -> TransportError {
    if let Some(message) = body.unreadable.get() {
        return TransportError::new(TransportErrorKind::Source, message);
    }
    let kind = if causes(error).any(|cause| refuses_certificate(cause, false)) {
        TransportErrorKind::Certificate
    } else if is_unsent || (body.has_stream() && causes(error).any(is_graceful_goaway)) {
        TransportErrorKind::NotSent
    } else {
        TransportErrorKind::Broken
    };
    describe(kind, "the request failed", error)
}

pub(super) fn during_reply(error: &Cause) -> TransportError {
    describe(TransportErrorKind::Broken, "the reply broke off", error)
}

/// The innermost cause is the useful one.
fn describe(kind: TransportErrorKind, step: &str, error: &Cause) -> TransportError {
    TransportError::new(kind, format!("{step}: {}", causes(error).last().unwrap_or(error)))
}

fn causes(error: &Cause) -> impl Iterator<Item = &Cause> {
    std::iter::successors(Some(error), |&cause| match cause.downcast_ref::<io::Error>() {
        // An I/O error's `source` skips the error that it wraps.
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &Cause),
        None => cause.source(),
    })
}

fn refuses_certificate(cause: &Cause, connecting: bool) -> bool {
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
fn is_graceful_goaway(cause: &Cause) -> bool {
    cause.downcast_ref::<h2::Error>().is_some_and(|error| {
        error.is_remote() && error.is_go_away() && error.reason() == Some(h2::Reason::NO_ERROR)
    })
}
