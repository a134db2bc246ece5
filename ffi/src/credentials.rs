//! Credentials.

use std::sync::Arc;
use std::time::Duration;

use surefoot_bridge::core::ErrorKind;
use surefoot_bridge::core::auth::{Dpop, Es256Key, Issued, Signer, TokenCallback};
use surefoot_bridge::core::platform::BoxFuture;
use surefoot_bridge::{self as bridge, Credential, Error};

use crate::failure::{self, HostResult};
use crate::{Blob, CoreHostFailure};

#[derive(uniffi::Object)]
pub struct CoreCredential(pub(crate) Credential);

/// A key that tokens are bound to.
#[derive(uniffi::Object)]
pub struct CoreDpop(Dpop);

/// A credential for one security scheme or, without a name, for any.
#[derive(uniffi::Record)]
pub struct CoreGrant {
    pub scheme: Option<String>,
    pub credential: Arc<CoreCredential>,
}

#[derive(uniffi::Record)]
pub struct CoreToken {
    pub token: String,
    pub lifetime_seconds: Option<f64>,
    /// The JSON that came with the token, for an API that names the region there.
    #[uniffi(default)]
    pub discovery: Option<String>,
}

#[uniffi::export(foreign)]
#[async_trait::async_trait]
pub trait CoreTokenSupplier: Send + Sync {
    /// `rejected` says that the server refused the last token.
    async fn token(&self, rejected: bool) -> Result<CoreToken, CoreHostFailure>;
}

/// A P-256 key in the host's key store.
#[uniffi::export(foreign)]
#[async_trait::async_trait]
pub trait CoreSigner: Send + Sync {
    /// The uncompressed point: the byte 4, then x and y.
    async fn public_key(&self) -> Result<Blob, CoreHostFailure>;

    /// ECDSA of the message's SHA-256 hash, as the 64 bytes of r and s.
    async fn sign(&self, message: Blob) -> Result<Blob, CoreHostFailure>;
}

#[uniffi::export]
impl CoreCredential {
    #[uniffi::constructor]
    pub fn token(token: String) -> Self {
        Self(Credential::token(token))
    }

    #[uniffi::constructor]
    pub fn basic(user: &str, password: &str) -> Self {
        Self(Credential::basic(user, password))
    }

    /// `settings` is the bridge's OAuth record. With a `subject`, this is token exchange.
    #[uniffi::constructor]
    pub fn oauth(
        settings: &str,
        subject: Option<Arc<CoreCredential>>,
        actor: Option<Arc<CoreCredential>>,
        dpop: Option<Arc<CoreDpop>>,
    ) -> failure::Result<Self> {
        let [subject, actor] = [subject, actor].map(|given| given.map(|given| given.0.clone()));
        Ok(Self(bridge::oauth(settings, subject, actor, dpop.map(|key| key.0.clone()))?))
    }

    #[uniffi::constructor]
    pub fn callback(supplier: Arc<dyn CoreTokenSupplier>, dpop: Option<Arc<CoreDpop>>) -> Self {
        let callback = TokenCallback::new(move |ask| {
            let supplier = supplier.clone();
            async move { supplier.token(ask.rejected).await.map(Issued::from) }
        });
        Self(match dpop {
            Some(key) => callback.dpop(key.0.clone()).into(),
            None => callback.into(),
        })
    }
}

#[uniffi::export]
impl CoreDpop {
    /// From a key in PKCS #8 DER, or else with a new one.
    #[uniffi::constructor]
    pub fn new(pkcs8: Option<Blob>) -> failure::Result<Self> {
        let key = pkcs8.map_or_else(Es256Key::generate, |der| Es256Key::from_pkcs8(&der.0))?;
        Ok(Self(Dpop::new(key)))
    }

    #[uniffi::constructor]
    pub fn signed_by(signer: Arc<dyn CoreSigner>) -> Self {
        Self(Dpop::new(HostSigner(signer)))
    }
}

impl From<CoreToken> for Issued {
    fn from(given: CoreToken) -> Self {
        let mut issued = Self::new(given.token);
        let lifetime = given.lifetime_seconds.map(|s| Duration::try_from_secs_f64(s.max(0.0)));
        if let Some(Ok(lifetime)) = lifetime {
            issued = issued.expires_in(lifetime);
        }
        if let Some(json) = given.discovery {
            issued = issued.discovery(json);
        }
        issued
    }
}

struct HostSigner(Arc<dyn CoreSigner>);

impl Signer for HostSigner {
    fn public_key(&self) -> BoxFuture<'_, Result<Vec<u8>, Error>> {
        Box::pin(async { from_key_store(self.0.public_key().await) })
    }

    fn sign<'a>(&'a self, message: &'a [u8]) -> BoxFuture<'a, Result<Vec<u8>, Error>> {
        Box::pin(async { from_key_store(self.0.sign(Blob(message.to_vec().into())).await) })
    }
}

fn from_key_store(given: HostResult<Blob>) -> Result<Vec<u8>, Error> {
    given.map(|Blob(bytes)| bytes.into()).map_err(|failure| {
        Error::unsent(ErrorKind::Credentials, format!("the DPoP key failed: {failure}"))
    })
}
