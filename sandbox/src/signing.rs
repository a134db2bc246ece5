//! Opaque values that only this sandbox can make, and that say which region made them.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::hmac;
use ring::rand::{SystemRandom, generate};

use crate::shared::Region;

const TAG_BYTES: usize = 12;

pub struct Signer(hmac::Key);

/// Why a value was not accepted.
pub enum BadSignature {
    Forged,
    OtherRegion,
}

impl Signer {
    pub fn new(secret: &[u8]) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret))
    }

    pub fn key(&self) -> &hmac::Key {
        &self.0
    }

    /// A secret that is the same for a label as long as the data lasts.
    pub fn derive(&self, label: &str) -> String {
        hex::encode(&hmac::sign(&self.0, format!("derived {label}").as_bytes()).as_ref()[..16])
    }

    /// `kind_…`, holding some numbers, and good only in this region and for this owner.
    pub fn sign(&self, kind: &str, region: Region, owner: &str, numbers: &[i64]) -> String {
        let mut bytes: Vec<u8> = numbers.iter().flat_map(|number| number.to_be_bytes()).collect();
        let mut tag = hmac::Context::with_key(&self.0);
        tag.update(format!("{kind}\n{}\n{owner}\n", region.name()).as_bytes());
        tag.update(&bytes);
        // The tag goes first, so that neighbouring values do not sort or look alike.
        bytes.splice(..0, tag.sign().as_ref()[..TAG_BYTES].iter().copied());
        format!("{kind}_{}", BASE64.encode(bytes))
    }

    pub fn verify<const N: usize>(
        &self,
        kind: &str,
        region: Region,
        owner: &str,
        text: &str,
    ) -> Result<[i64; N], BadSignature> {
        let numbers = numbers_in(text).ok_or(BadSignature::Forged)?;
        let made_in = |region| same_secret(&self.sign(kind, region, owner, &numbers), text);
        if made_in(region) {
            Ok(numbers)
        } else if made_in(region.other()) {
            Err(BadSignature::OtherRegion)
        } else {
            Err(BadSignature::Forged)
        }
    }
}

fn numbers_in<const N: usize>(text: &str) -> Option<[i64; N]> {
    let bytes = BASE64.decode(text.split_once('_')?.1).ok()?;
    let (numbers, _) = bytes.get(TAG_BYTES..)?.as_chunks();
    numbers.iter().copied().map(i64::from_be_bytes).collect::<Vec<_>>().try_into().ok()
}

/// Compares digests, so that the time taken says nothing about the secret.
pub fn same_secret(secret: &str, given: &str) -> bool {
    sha256(secret.as_bytes()).as_ref() == sha256(given.as_bytes()).as_ref()
}

pub fn sha256(bytes: &[u8]) -> ring::digest::Digest {
    ring::digest::digest(&ring::digest::SHA256, bytes)
}

pub fn random<const N: usize>() -> [u8; N] {
    generate(&SystemRandom::new()).expect("the operating system gives random bytes").expose()
}

pub fn random_id(kind: &str) -> String {
    format!("{kind}_{}", hex::encode(random::<12>()))
}
