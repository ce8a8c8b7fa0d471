//! A record's bytes: a kind byte, a version byte and a bincode body.

use serde::{Serialize, de::DeserializeOwned};

use super::{
    convert::{Load, Save, working},
    v1, v2,
};
use crate::model::{Kind, ObjectId};

/// The newest version of any kind.
pub const FORMAT: u8 = 2;

/// A working type that is stored as an object.
pub trait Record: Sized {
    const KIND: Kind;

    fn encode(&self) -> Vec<u8>;

    /// Decodes a whole object of any version.
    fn decode(object: &[u8], strictness: Strictness) -> Result<Self, Undecodable>;

    /// The id that storing it gives. An unsigned record that was read in an older version had another.
    fn object_id(&self) -> ObjectId {
        blake3::hash(&self.encode()).into()
    }
}

/// Whether a number may be spelt in more bytes than it needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    Lenient,
    Shortest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecodable {
    /// Its kind, its version or its body is none that this build knows.
    Unknown,
    NotShortest,
}

/// Each kind with the version that it is written in, and then those that are only read.
macro_rules! records {
    ($($kind:ident: $version:literal $module:ident $(, $older:literal $older_module:ident)*;)*) => {
        $(impl Record for working::$kind {
            const KIND: Kind = Kind::$kind;

            fn encode(&self) -> Vec<u8> {
                encoded(vec![Kind::$kind as u8, $version], &$module::$kind::save(self))
            }

            fn decode(object: &[u8], strictness: Strictness) -> Result<Self, Undecodable> {
                match object.strip_prefix(&[Kind::$kind as u8]) {
                    Some([$version, body @ ..]) => decoded(body, strictness).map($module::$kind::load),
                    $(Some([$older, body @ ..]) => decoded(body, strictness).map($older_module::$kind::load),)*
                    _ => Err(Undecodable::Unknown),
                }
            }
        })*

        pub const fn newest_version(kind: Kind) -> u8 {
            match kind {
                Kind::Output => 1,
                $(Kind::$kind => $version,)*
            }
        }
    };
}

records! {
    Receipt: 2 v2, 1 v1;
    Observation: 2 v2, 1 v1;
    Environment: 1 v1;
    Tree: 1 v1;
    LogEntry: 2 v2, 1 v1;
    CheckNotes: 2 v2, 1 v1;
    Contract: 1 v1;
    Approval: 1 v1;
    Results: 2 v2;
}

/// Appends a body to `bytes`.
pub(super) fn encoded(mut bytes: Vec<u8>, body: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_into_std_write(body, &mut bytes, bincode::config::standard())
        .expect("records hold only sized sequences, and a Vec takes any write");
    bytes
}

fn decoded<S: Serialize + DeserializeOwned>(body: &[u8], strictness: Strictness) -> Result<S, Undecodable> {
    let config = bincode::config::standard().with_limit::<{ 1 << 28 }>();
    let stored = match bincode::serde::decode_from_slice(body, config) {
        Ok((stored, used)) if used == body.len() => stored,
        _ => return Err(Undecodable::Unknown),
    };
    if strictness == Strictness::Shortest && encoded(Vec::with_capacity(body.len()), &stored) != body {
        return Err(Undecodable::NotShortest);
    }
    Ok(stored)
}
