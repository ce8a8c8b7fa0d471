//! Adding to the store.

use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, ensure};

use super::{
    OutputWriter, ReadError, Store, folder,
    lock::{Lock, PATIENCE},
    object, refs, usage,
};
use crate::model::{CheckId, CheckNotes, ObjectId, Record};

/// The lock that writers share and that the collector takes alone while it deletes.
pub(super) const WRITERS: &str = "writers";

/// Keeps the collector out, so hold it briefly, and across everything that belongs together.
pub struct Writer<'a> {
    pub(super) store: &'a Store,
    added_bytes: AtomicU64,
    _lock: Lock,
}

impl Store {
    pub fn writer(&self) -> anyhow::Result<Writer<'_>> {
        self.ensure()?;
        let lock = Lock::shared(&self.dir, WRITERS, PATIENCE)?;
        Ok(Writer { store: self, added_bytes: AtomicU64::new(0), _lock: lock })
    }
}

impl Writer<'_> {
    pub fn put(&self, record: &impl Record) -> anyhow::Result<ObjectId> {
        let bytes = record.encode();
        ensure!(bytes.len() as u64 <= object::Expansion::STORE.record, "the record is larger than 256 MiB");
        let id = blake3::hash(&bytes).into();
        if self.lacks(id) {
            let compressed = object::compress(&bytes)?;
            folder::replace(&self.store.dir, &self.store.objects.path(id), &compressed)?;
            self.count(compressed.len() as u64);
        }
        Ok(id)
    }

    pub fn put_output(&self, output: OutputWriter) -> anyhow::Result<ObjectId> {
        let (id, file) = output.finish().context("cannot record the output")?;
        if self.lacks(id) {
            self.count(file.as_file().metadata()?.len());
            folder::put_in_place(file, &self.store.objects.path(id))?;
        }
        Ok(id)
    }

    /// Whether this store, and not just a sibling, has a sound copy.
    pub fn contains(&self, id: ObjectId) -> bool {
        self.store.objects.verify(id).is_ok()
    }

    /// A damaged object is replaced, and one from a newer version is left alone.
    pub(super) fn lacks(&self, id: ObjectId) -> bool {
        !matches!(self.store.objects.verify(id), Ok(_) | Err(ReadError::Future(_)))
    }

    pub fn set_notes(&self, check: CheckId, notes: &CheckNotes) -> anyhow::Result<()> {
        let id = self.put(notes)?;
        self.store.refs.lock()?.edit(&[(refs::notes_name(check), Some(id))])
    }

    /// Keeps an object, and all that it leads to, from the collector until the name is pinned to
    /// another or to `None`.
    pub fn pin(&self, name: &str, id: Option<ObjectId>) -> anyhow::Result<()> {
        self.store.refs.lock()?.edit(&[(refs::pin_name(name), id)])
    }

    pub(super) fn count(&self, length: u64) {
        self.added_bytes.fetch_add(usage::on_disk(length), Ordering::Relaxed);
    }

    pub(super) fn count_files(&self, small_files: u64) {
        self.count(small_files * usage::BLOCK);
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        usage::add(&self.store.dir, *self.added_bytes.get_mut());
    }
}
