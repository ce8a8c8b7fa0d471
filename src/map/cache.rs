//! What the map keeps between runs. All of it can be rebuilt, so any trouble is only a miss.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::store::Store;

/// Raise this when the same source would be mapped differently.
const REVISION: &str = "map 1";
const MAX_BYTES: usize = 256 << 20;

pub struct Cache {
    store: Option<Store>,
}

impl Cache {
    /// Outside a workspace nothing is kept.
    pub fn of(root: Option<&Path>) -> Self {
        Self { store: root.map(Store::open) }
    }

    pub(super) fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let path = folder(self.store.as_ref()?).join(name);
        let stat = path.symlink_metadata().ok()?;
        if !stat.is_file() || stat.len() > MAX_BYTES as u64 {
            return None;
        }
        let bytes = std::fs::read(path).ok()?;
        let (sum, body) = bytes.split_first_chunk()?;
        if checksum(name, body) != *sum {
            return None;
        }
        let config = bincode::config::standard().with_limit::<MAX_BYTES>();
        Some(bincode::serde::decode_from_slice(body, config).ok()?.0)
    }

    pub(super) fn put(&self, name: &str, value: &impl Serialize) {
        if let Some(store) = &self.store
            && let Err(error) = write(store, name, value)
        {
            tracing::debug!(%error, name, "the map was not cached");
        }
    }
}

fn folder(store: &Store) -> PathBuf {
    store.dir().join("cache")
}

fn checksum(name: &str, body: &[u8]) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    for part in [REVISION.as_bytes(), env!("CARGO_PKG_VERSION").as_bytes(), name.as_bytes(), body] {
        hasher.update(part);
    }
    hasher.finalize().into()
}

fn write(store: &Store, name: &str, value: &impl Serialize) -> io::Result<()> {
    store.ensure()?;
    let folder = folder(store);
    // Hooks run outside the sandbox, and must not be led to write where the agent cannot.
    if folder.is_symlink() {
        return Err(io::Error::other("the cache folder is a symlink"));
    }
    fs_err::create_dir_all(&folder)?;
    let body = bincode::serde::encode_to_vec(value, bincode::config::standard()).map_err(io::Error::other)?;
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    file.write_all(&checksum(name, &body))?;
    file.write_all(&body)?;
    file.persist(folder.join(name))?;
    Ok(())
}
