//! The variables that count.

use std::{
    collections::{BTreeMap, BTreeSet},
    env,
    ffi::OsString,
};

use bstr::{BString, ByteSlice};

use super::{
    noise::{is_callers, is_noise},
    secrets::looks_secret,
    surroundings::surroundings,
};
use crate::model::{Environment, Places, PublicKey, Variable, bytes_of};

/// The present environment, ready to be hashed.
pub struct Variables {
    values: BTreeMap<BString, Value>,
    private_key: [u8; 32],
    salt: [u8; 32],
}

struct Value {
    /// With the workspace's and the home's paths taken out.
    text: Vec<u8>,
    is_secret: bool,
    is_noise: bool,
}

impl Variables {
    pub fn capture(places: &Places, key: &ed25519_dalek::SigningKey) -> Self {
        Self::of(places, key, env::vars_os())
    }

    /// Another process's variables, in this one's surroundings.
    pub fn of(
        places: &Places,
        key: &ed25519_dalek::SigningKey,
        variables: impl Iterator<Item = (OsString, OsString)>,
    ) -> Self {
        let locations = locations(places);
        let variables = variables.map(|(name, value)| {
            let (name, value) = (bytes_of(&name), bytes_of(&value));
            let text =
                locations.iter().fold(value.to_vec(), |text, (from, to)| replace_path(&text, from, to));
            (name.to_owned(), Value { text, is_secret: looks_secret(name, value), is_noise: is_noise(name) })
        });
        let surroundings = surroundings(&places.workspace).into_iter().map(|(name, text)| {
            (name.into(), Value { text: text.into(), is_secret: false, is_noise: false })
        });
        Self {
            values: variables.chain(surroundings).collect(),
            private_key: blake3::derive_key("click secret variables v1", key.as_bytes()),
            salt: blake3::derive_key("click variable salt v1", &PublicKey::of(key).0),
        }
    }

    /// Without any noise.
    pub fn snapshot(&self) -> Environment {
        self.snapshot_with(&BTreeSet::new())
    }

    pub fn snapshot_with(&self, noise: &BTreeSet<BString>) -> Environment {
        Environment { salt: self.salt, variables: self.hashed(&self.salt, noise.iter()) }
    }

    /// The present variables, chosen and hashed as those of an earlier snapshot were.
    pub fn like(&self, earlier: &Environment) -> Vec<Variable> {
        let names = earlier.variables.iter().map(|variable| &variable.name);
        self.hashed(&earlier.salt, names.filter(|name| is_noise(name)))
    }

    pub fn salt(&self) -> &[u8; 32] {
        &self.salt
    }

    /// All but the noise. Unless `strict`, also without those that a test can only get by asking.
    pub fn counted(&self, salt: &[u8; 32], strict: bool) -> Vec<Variable> {
        let counted =
            self.values.iter().filter(|(name, value)| !value.is_noise && (strict || !is_callers(name)));
        counted.map(|(name, _)| self.hash(salt, name)).collect()
    }

    /// `None` if it is not set.
    pub fn one(&self, salt: &[u8; 32], name: &BString) -> Option<Variable> {
        self.values.contains_key(name).then(|| self.hash(salt, name))
    }

    /// Noise that counts is listed even if it is not set, since a later value would go unnoticed.
    fn hashed<'a>(&'a self, salt: &[u8; 32], noise: impl Iterator<Item = &'a BString>) -> Vec<Variable> {
        let counted = self.values.iter().filter(|(_, value)| !value.is_noise).map(|(name, _)| name);
        counted.chain(noise).collect::<BTreeSet<_>>().into_iter().map(|name| self.hash(salt, name)).collect()
    }

    fn hash(&self, salt: &[u8; 32], name: &BString) -> Variable {
        let value = self.values.get(name);
        let secret = value.is_some_and(|value| value.is_secret);
        let mut hasher = blake3::Hasher::new_keyed(if secret { &self.private_key } else { salt });
        hasher.update(name);
        if let Some(value) = value {
            hasher.update(b"=").update(&value.text);
        }
        Variable { name: name.clone(), secret, hash: hasher.finalize().into() }
    }
}

/// Each spelling of the workspace and the home, with what stands for it. A value holds no NUL.
fn locations(places: &Places) -> Vec<(BString, &'static [u8])> {
    let homes = places.home.iter().cloned().chain(env::home_dir().filter(|_| places.home.is_some()));
    let homes = homes.map(|home| (bytes_of(&home).to_owned(), b"\0home".as_slice()));
    [(bytes_of(&places.workspace).to_owned(), b"\0workspace".as_slice())].into_iter().chain(homes).collect()
}

/// Replaces `path` in `text` wherever it is a whole path or the start of one.
pub fn replace_path(text: &[u8], path: &[u8], with: &[u8]) -> Vec<u8> {
    let continues_name =
        |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte));
    let (mut replaced, mut copied) = (Vec::with_capacity(text.len()), 0);
    for at in text.find_iter(path) {
        if !continues_name(text.get(at + path.len())) {
            replaced.extend_from_slice(&text[copied..at]);
            replaced.extend_from_slice(with);
            copied = at + path.len();
        }
    }
    replaced.extend_from_slice(&text[copied..]);
    replaced
}
