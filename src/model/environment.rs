//! The variables that a run saw, without their values.

use bstr::BString;

use super::Digest;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Environment {
    /// Keys the hashes of ordinary variables.
    pub salt: [u8; 32],
    /// Sorted by name, with the noise that the run cannot have used left out.
    pub variables: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: BString,
    /// Whether the hash is under the machine's private key and not under the salt.
    pub secret: bool,
    pub hash: Digest,
}
