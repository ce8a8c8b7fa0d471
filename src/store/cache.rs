//! What can be worked out again, kept in `.click/cache`. Any trouble is only a miss.

use std::io;

use serde::{Serialize, de::DeserializeOwned};

use super::{Store, folder};

const FOLDER: &str = "cache";
const MAX_BYTES: usize = 256 << 20;

/// Entries that are sealed with one key, and with this version of Click.
pub struct Cache<'a> {
    store: &'a Store,
    key: [u8; 32],
}

impl Store {
    /// An entry is found only under the `secret` that it was put with. A public one still catches damage.
    pub fn cache(&self, secret: &[u8]) -> Cache<'_> {
        Cache {
            store: self,
            key: blake3::derive_key(concat!("click cache ", env!("CARGO_PKG_VERSION")), secret),
        }
    }
}

impl Cache<'_> {
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let path = self.store.dir.join(FOLDER).join(name);
        path.symlink_metadata().ok().filter(|stat| stat.is_file() && stat.len() <= MAX_BYTES as u64)?;
        let bytes = std::fs::read(path).ok()?;
        let (_, body) = bytes.split_first_chunk().filter(|(seal, body)| self.seal(name, body) == **seal)?;
        let config = bincode::config::standard().with_limit::<MAX_BYTES>();
        Some(bincode::serde::decode_from_slice(body, config).ok()?.0)
    }

    pub fn put(&self, name: &str, value: &impl Serialize) {
        self.write(name, value).unwrap_or_else(|error| tracing::debug!(%error, name, "it was not cached"));
    }

    fn write(&self, name: &str, value: &impl Serialize) -> io::Result<()> {
        let body =
            bincode::serde::encode_to_vec(value, bincode::config::standard()).map_err(io::Error::other)?;
        // It refuses a symlink for the folder: hooks run outside the sandbox, and must not be led to
        // write where the agent cannot.
        self.store.ensure()?;
        let sealed = [self.seal(name, &body).as_bytes(), body.as_slice()].concat();
        folder::replace(&self.store.dir, &self.store.dir.join(FOLDER).join(name), &sealed)
    }

    fn seal(&self, name: &str, body: &[u8]) -> blake3::Hash {
        blake3::Hasher::new_keyed(&self.key).update(name.as_bytes()).update(&[0]).update(body).finalize()
    }
}
