//! What must hold of each parser for any bytes. libFuzzer and the seeded tests share these.

pub mod bundles;
mod objects;
pub mod patches;
mod payloads;
mod policy;
pub mod runners;
mod shell;

pub struct Target {
    pub name: &'static str,
    /// Sound inputs, from which the others are mutated.
    pub samples: fn() -> Vec<Vec<u8>>,
    /// Panics if a property is broken. Returns whether the parser accepted the input.
    pub check: fn(&[u8]) -> bool,
}

macro_rules! targets {
    ($($name:ident),*) => {
        &[$(Target { name: stringify!($name), samples: $name::samples, check: $name::check }),*]
    };
}

pub const ALL: &[Target] = targets![objects, bundles, shell, patches, runners, payloads, policy];

fn as_bytes(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}
