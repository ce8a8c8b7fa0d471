//! A signed record's bytes: those of its body, then the signer's key and the signature.

use ed25519_dalek::{Signer, SigningKey, VerifyingKey};

use super::record::{Record, Strictness, Undecodable, newest_version};
use crate::model::{Kind, PublicKey, Signature, Signed};

impl<T: Record + PartialEq> Signed<T> {
    pub fn new(body: T, key: &SigningKey) -> Self {
        let signature = key.sign(&message(&body.encode()));
        let signature = Signature { r: *signature.r_bytes(), s: *signature.s_bytes() };
        Self { body, signer: PublicKey::of(key), signature, older_bytes: None }
    }

    /// Whether `signer` signed this body. It says nothing of whether the signer is trusted.
    pub fn is_authentic(&self) -> bool {
        let Signature { r, s } = self.signature;
        let signature = ed25519_dalek::Signature::from_components(r, s);
        VerifyingKey::from_bytes(&self.signer.0)
            .and_then(|key| key.verify_strict(&message(&self.body_bytes()), &signature))
            .is_ok()
    }

    /// In the version that it was read in, unless it has been changed since.
    fn body_bytes(&self) -> Vec<u8> {
        match &self.older_bytes {
            Some(bytes) if T::decode(bytes, Strictness::Lenient).as_ref() == Ok(&self.body) => bytes.clone(),
            _ => self.body.encode(),
        }
    }
}

impl<T: Record + PartialEq> Record for Signed<T> {
    const KIND: Kind = T::KIND;

    fn encode(&self) -> Vec<u8> {
        let mut bytes = self.body_bytes();
        bytes.extend_from_slice([self.signer.0, self.signature.r, self.signature.s].as_flattened());
        bytes
    }

    fn decode(object: &[u8], strictness: Strictness) -> Result<Self, Undecodable> {
        let mut body = object;
        let mut last = || {
            let (rest, last) = body.split_last_chunk().ok_or(Undecodable::Unknown)?;
            body = rest;
            Ok(*last)
        };
        let (s, r, signer) = (last()?, last()?, last()?);
        Ok(Self {
            body: T::decode(body, strictness)?,
            signer: PublicKey(signer),
            signature: Signature { r, s },
            older_bytes: (body.get(1) != Some(&newest_version(T::KIND))).then(|| body.to_vec()),
        })
    }
}

/// The kind and version are inside the hash, so a signature for one kind of record is useless for another.
fn message(body: &[u8]) -> Vec<u8> {
    [b"click signature v1\0".as_slice(), blake3::hash(body).as_bytes()].concat()
}
