//! Which secrets an object holds, so that they can be masked after their variable or file has gone.
//!
//! `masks/<id>` has the fingerprints of the secrets in a log entry, or in a receipt and its parts.
//! It never leaves the machine. A receipt without one was not searched for secrets.

use std::{collections::HashSet, io};

use serde::{Deserialize, Serialize};

use super::{Store, Writer, folder, object, refs};
use crate::model::ObjectId;

pub(super) const MASKS: &str = "masks";
const MAX_BYTES: usize = 64 << 20;

/// Recognises a value without holding it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    /// A quick hash of the value's first bytes.
    pub start: u32,
    pub length: u32,
    pub digest: [u8; 16],
    pub reach: Reach,
}

/// Where a value must not be seen. Each includes those before it. A value such as `postgres` turns
/// up by chance, which costs a word of an output, but the whole of a signed receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Reach {
    Output,
    CommandLine,
    Paths,
}

impl Store {
    /// Whether the secrets in this receipt's output are known.
    pub fn was_searched(&self, receipt: ObjectId) -> bool {
        self.with_its_siblings().any(|store| store.masks_of(receipt).is_some())
    }

    /// The secrets of every object, here and in the siblings.
    pub fn fingerprints(&self) -> HashSet<Fingerprint> {
        let all = |store: &Store| store.masked_ids().filter_map(|id| store.masks_of(id)).collect::<Vec<_>>();
        self.with_its_siblings().flat_map(all).flatten().collect()
    }

    /// What came from another machine in place of this output. No signature covers it, so it is
    /// for reading and never for a replay.
    pub fn masked_copy(&self, output: ObjectId) -> Option<ObjectId> {
        self.with_its_siblings().find_map(|store| store.refs.find(&refs::masked_name(output)).ok()?)
    }

    fn masks_of(&self, id: ObjectId) -> Option<Vec<Fingerprint>> {
        let path = self.dir.join(MASKS).join(id.to_string());
        path.symlink_metadata().ok().filter(|found| found.is_file())?;
        let bytes = object::expand(&std::fs::read(path).ok()?, MAX_BYTES as u64).ok()?;
        let config = bincode::config::standard().with_limit::<MAX_BYTES>();
        Some(bincode::serde::decode_from_slice(&bytes, config).ok()?.0)
    }

    fn masked_ids(&self) -> impl Iterator<Item = ObjectId> {
        let entries = std::fs::read_dir(self.dir.join(MASKS)).into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
    }

    /// The caller keeps writers out.
    pub(super) fn remove_orphaned_masks(&self) {
        for id in self.masked_ids().filter(|&id| matches!(self.objects.path(id).try_exists(), Ok(false))) {
            let _ = std::fs::remove_file(self.dir.join(MASKS).join(id.to_string()));
        }
    }
}

impl Writer<'_> {
    pub fn put_masks(&self, id: ObjectId, found: &HashSet<Fingerprint>) -> io::Result<()> {
        let bytes =
            bincode::serde::encode_to_vec(found, bincode::config::standard()).map_err(io::Error::other)?;
        let dir = &self.store.dir;
        self.count_blocks(1);
        folder::replace(dir, &dir.join(MASKS).join(id.to_string()), &object::compress(&bytes)?)
    }

    pub fn set_masked_copy(&self, output: ObjectId, copy: ObjectId) -> anyhow::Result<()> {
        self.store.refs.lock()?.edit(&[(refs::masked_name(output), Some(copy))])
    }
}
