//! The kinds of record, and who vouches for one. `store::wire` encodes, signs and verifies them.

use serde::{Deserialize, Serialize};

use super::PublicKey;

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
    /// The body as it was signed, if that was in an older version of the format.
    #[serde(skip)]
    pub(crate) older_bytes: Option<Vec<u8>>,
}
