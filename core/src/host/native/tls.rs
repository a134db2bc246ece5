//! The TLS configuration. It installs no process-wide provider, and reads the platform's roots
//! only when a handshake first needs them.

use std::sync::{Arc, OnceLock};

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, OtherError, RootCertStore,
    SignatureScheme,
};
use rustls_platform_verifier::Verifier;

use super::NetworkSettings;
use crate::Invalid;

pub(super) fn configure(settings: &NetworkSettings) -> Result<ClientConfig, Invalid> {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but builds anywhere")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let verifier = LazyVerifier::new(extra_roots(&settings.root_certificates)?, provider.clone());
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| Invalid(format!("TLS cannot be set up: {error}")))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let mut config = match &settings.client_certificate {
        None => builder.with_no_client_auth(),
        Some(pem) => {
            let chain = certificates(pem, "the client certificate")?;
            builder.with_client_auth_cert(chain, private_key(pem)?).map_err(|error| {
                Invalid(format!(
                    "the client certificate cannot be used ({error}); put it before its issuers, \
                     with the key that belongs to it"
                ))
            })?
        }
    };
    if settings.http2 {
        config.alpn_protocols.push(b"h2".to_vec());
    }
    config.alpn_protocols.push(b"http/1.1".to_vec());
    Ok(config)
}

fn extra_roots(bundles: &[Vec<u8>]) -> Result<Vec<CertificateDer<'static>>, Invalid> {
    let mut roots = Vec::new();
    for (index, pem) in bundles.iter().enumerate() {
        let place = format!("root certificate {}", index + 1);
        for root in certificates(pem, &place)? {
            RootCertStore::empty()
                .add(root.clone())
                .map_err(|error| Invalid(format!("{place} is not a certificate: {error}")))?;
            roots.push(root);
        }
    }
    Ok(roots)
}

// The PEM parser's errors quote their input, which may be a private key, so they are dropped.
fn certificates(pem: &[u8], place: &str) -> Result<Vec<CertificateDer<'static>>, Invalid> {
    match CertificateDer::pem_slice_iter(without_bom(pem)).collect::<Result<Vec<_>, _>>() {
        Ok(found) if !found.is_empty() => Ok(found),
        _ => Err(Invalid(format!(
            "{place} is not PEM; give the text that has -----BEGIN CERTIFICATE-----, not a path, \
             DER or PKCS #12"
        ))),
    }
}

fn private_key(pem: &[u8]) -> Result<PrivateKeyDer<'static>, Invalid> {
    PrivateKeyDer::from_pem_slice(without_bom(pem)).map_err(|_| {
        Invalid("the client certificate has no unencrypted private key; append it as PEM".into())
    })
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// The platform's verifier, built on first use: loading roots takes longer than all the rest of
/// making a client, and fails on a machine that has none.
#[derive(Debug)]
struct LazyVerifier {
    provider: Arc<CryptoProvider>,
    /// Those that the platform's verifier is to trust as well.
    extra_roots: Vec<CertificateDer<'static>>,
    /// On Windows, this has the extra roots instead. The system would need a private chain engine
    /// for them, which not every implementation of Windows' API can make.
    own: Option<Arc<WebPkiServerVerifier>>,
    platform: OnceLock<Result<Verifier, Error>>,
}

impl LazyVerifier {
    fn new(mut extra_roots: Vec<CertificateDer<'static>>, provider: Arc<CryptoProvider>) -> Self {
        let mut own = None;
        if cfg!(windows) {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(extra_roots.drain(..));
            // This fails only if there are none.
            let builder =
                WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone());
            own = builder.build().ok();
        }
        Self { provider, extra_roots, own, platform: OnceLock::new() }
    }

    fn platform(&self) -> Result<&Verifier, Error> {
        let load = || match self.extra_roots.as_slice() {
            [] => Verifier::new(self.provider.clone()),
            #[cfg(not(target_os = "android"))]
            roots => Verifier::new_with_extra_roots(roots.to_vec(), self.provider.clone()),
            #[cfg(target_os = "android")]
            _ => Err(Error::General("Android takes roots from the network security config".into())),
        };
        self.platform.get_or_init(load).as_ref().map_err(|error| {
            let advice = format!("{error}; install CA certificates, or give a root certificate");
            CertificateError::Other(OtherError(Arc::new(Invalid(advice)))).into()
        })
    }
}

impl ServerCertVerifier for LazyVerifier {
    fn verify_server_cert(
        &self,
        end_entity: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let ask = |verifier: &dyn ServerCertVerifier| {
            verifier.verify_server_cert(end_entity, intermediates, name, ocsp, now)
        };
        match self.own.as_deref().map(|own| ask(own)) {
            Some(Ok(verified)) => Ok(verified),
            None | Some(Err(Error::InvalidCertificate(CertificateError::UnknownIssuer))) => {
                ask(self.platform()?)
            }
            // It says more than the platform, which may not know the issuer.
            Some(Err(error)) => self.platform().and_then(|it| ask(it)).or(Err(error)),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls12_signature(message, cert, signed, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls13_signature(message, cert, signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
