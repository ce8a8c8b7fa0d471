//! What makes a value storable: its kind, its bytes and its signature.

use bincode::error::DecodeError;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{ObjectId, PublicKey};

/// The first byte of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Kind {
    Receipt = 1,
    Observation = 2,
    Output = 3,
    Environment = 4,
    Tree = 5,
    LogEntry = 6,
    CheckNotes = 7,
    Contract = 8,
    Approval = 9,
    Results = 10,
}

/// A value that is stored as an object: a kind byte, a version byte and a bincode body.
pub trait Record: Serialize + DeserializeOwned {
    const KIND: Kind;
    const VERSION: u8 = 1;

    fn encode(&self) -> Vec<u8> {
        encoded::<Self>(self, 0)
    }

    /// Decodes what follows the kind and version bytes.
    fn decode_body(body: &[u8]) -> Result<Self, DecodeError> {
        let config = bincode::config::standard().with_limit::<{ 1 << 28 }>();
        match bincode::serde::decode_from_slice(body, config)? {
            (value, used) if used == body.len() => Ok(value),
            _ => Err(DecodeError::Other("bytes are left after the record")),
        }
    }

    fn object_id(&self) -> ObjectId {
        blake3::hash(&self.encode()).into()
    }
}

pub(super) fn encoded<R: Record>(body: &impl Serialize, likely_bytes: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(likely_bytes);
    bytes.extend([R::KIND as u8, R::VERSION]);
    bincode::serde::encode_into_std_write(body, &mut bytes, bincode::config::standard())
        .expect("records hold only sized sequences, and a Vec takes any write");
    bytes
}

/// An Ed25519 signature, as its two halves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub r: [u8; 32],
    pub s: [u8; 32],
}

/// A record with the key that vouches for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signed<T> {
    pub body: T,
    pub signer: PublicKey,
    pub signature: Signature,
}

impl<T: Record> Record for Signed<T> {
    const KIND: Kind = T::KIND;
    const VERSION: u8 = T::VERSION;
}

impl<T: Record> Signed<T> {
    pub fn new(body: T, key: &ed25519_dalek::SigningKey) -> Self {
        use ed25519_dalek::Signer;
        let signature = key.sign(&Self::message(&body));
        Self {
            body,
            signer: PublicKey::of(key),
            signature: Signature { r: *signature.r_bytes(), s: *signature.s_bytes() },
        }
    }

    /// Whether `signer` signed this body. It says nothing of whether the signer is trusted.
    pub fn is_authentic(&self) -> bool {
        let Signature { r, s } = self.signature;
        let signature = ed25519_dalek::Signature::from_components(r, s);
        ed25519_dalek::VerifyingKey::from_bytes(&self.signer.0)
            .and_then(|key| key.verify_strict(&Self::message(&self.body), &signature))
            .is_ok()
    }

    /// The signed bytes. The kind and version are inside the hash, so a signature for one kind of
    /// record is useless for another.
    pub fn message(body: &T) -> Vec<u8> {
        [b"click signature v1\0".as_slice(), &body.object_id().0].concat()
    }
}
