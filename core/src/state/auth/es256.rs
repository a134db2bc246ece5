//! A DPoP key in this process's memory.

use std::fmt;
use std::future::ready;

use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair};

use super::Signer;
use crate::host::platform::BoxFuture;
use crate::{Error, ErrorKind, Invalid};

/// A P-256 private key.
pub struct Es256Key(EcdsaKeyPair);

impl Es256Key {
    /// A new random key.
    pub fn generate() -> Result<Self, Error> {
        let der = EcdsaKeyPair::generate_pkcs8(&ES256, &SystemRandom::new());
        Self::from_pkcs8(der.map_err(|_| no_randomness())?.as_ref())
    }

    /// Reads an unencrypted PKCS #8 key in DER.
    pub fn from_pkcs8(der: &[u8]) -> Result<Self, Error> {
        EcdsaKeyPair::from_pkcs8(&ES256, der, &SystemRandom::new()).map(Self).map_err(|why| {
            Error::from(Invalid(format!(
                "the DPoP key is not a P-256 key in PKCS #8 DER ({why}); convert it with \
                 `openssl pkcs8 -topk8 -nocrypt -outform DER`"
            )))
        })
    }
}

impl Signer for Es256Key {
    fn public_key(&self) -> BoxFuture<'_, Result<Vec<u8>, Error>> {
        Box::pin(ready(Ok(self.0.public_key().as_ref().to_vec())))
    }

    fn sign<'a>(&'a self, message: &'a [u8]) -> BoxFuture<'a, Result<Vec<u8>, Error>> {
        let signature = self.0.sign(&SystemRandom::new(), message).map_err(|_| no_randomness());
        Box::pin(ready(signature.map(|signature| signature.as_ref().to_vec())))
    }
}

fn no_randomness() -> Error {
    Error::unsent(ErrorKind::Credentials, "the system gave no randomness")
}

impl fmt::Debug for Es256Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Es256Key(..)")
    }
}
