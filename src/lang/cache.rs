//! What the map keeps between runs.

use std::path::Path;

use serde::{Serialize, de::DeserializeOwned};

use crate::store::Store;

/// Raise this when the same source would be mapped differently.
const REVISION: &[u8] = b"map 1";

pub struct Cache {
    store: Option<Store>,
}

impl Cache {
    /// Outside a workspace nothing is kept.
    pub fn of(root: Option<&Path>) -> Self {
        Self { store: root.map(Store::open) }
    }

    pub(super) fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        self.store.as_ref()?.cache(REVISION).get(name)
    }

    pub(super) fn put(&self, name: &str, value: &impl Serialize) {
        self.store.iter().for_each(|store| store.cache(REVISION).put(name, value));
    }
}
