//! Adding to the store.

use std::{
    io::{self, Read},
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
};

use anyhow::{Context, ensure};
use tempfile::NamedTempFile;

use super::{
    OutputWriter, ReadError, Record, Store, folder,
    lock::{Lock, PATIENCE},
    object, refs, usage,
};
use crate::model::{CheckId, CheckNotes, ObjectId};

/// The lock that writers share and that the collector takes alone while it deletes.
pub(super) const WRITERS: &str = "writers";

/// Keeps the collector out, so hold it briefly, and across everything that belongs together.
pub struct Writer<'a> {
    pub(super) store: &'a Store,
    added_blocks: AtomicU64,
    _lock: Lock,
}

impl Store {
    pub fn writer(&self) -> anyhow::Result<Writer<'_>> {
        self.ensure()?;
        let lock = Lock::shared(&self.dir, WRITERS, PATIENCE)?;
        Ok(Writer { store: self, added_blocks: AtomicU64::new(0), _lock: lock })
    }
}

impl Writer<'_> {
    pub fn put(&self, record: &impl Record) -> anyhow::Result<ObjectId> {
        let bytes = record.encode();
        ensure!(bytes.len() as u64 <= object::Expansion::STORE.record, "the record is larger than 256 MiB");
        let id = blake3::hash(&bytes).into();
        if self.lacks(id) {
            self.write(id, object::compress(&bytes)?.as_slice())?;
        }
        Ok(id)
    }

    /// Stores an object that the caller has verified.
    pub fn put_compressed(&self, id: ObjectId, compressed: impl Read) -> io::Result<()> {
        if self.lacks(id) { self.write(id, compressed) } else { Ok(()) }
    }

    pub fn put_output(&self, output: OutputWriter) -> anyhow::Result<ObjectId> {
        let (id, file) = output.finish().context("cannot record the output")?;
        if self.lacks(id) {
            self.place(id, file.as_file().metadata()?.len(), file)?;
        }
        Ok(id)
    }

    /// Whether this store, and not just a sibling, has a sound copy.
    pub fn contains(&self, id: ObjectId) -> bool {
        self.store.objects.verify(id).is_ok()
    }

    /// A damaged object is replaced, and one from a newer version is left alone.
    fn lacks(&self, id: ObjectId) -> bool {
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

    fn write(&self, id: ObjectId, mut compressed: impl Read) -> io::Result<()> {
        let mut file = folder::temp_file(&self.store.dir)?;
        let length = io::copy(&mut compressed, file.as_file_mut()).map_err(folder::naming(file.path()))?;
        self.place(id, length, file)
    }

    fn place(&self, id: ObjectId, length: u64, file: NamedTempFile) -> io::Result<()> {
        let path = self.store.objects.path(id);
        let new_folder = !path.parent().is_some_and(Path::is_dir);
        self.count_blocks(usage::on_disk(length) / usage::BLOCK + u64::from(new_folder));
        folder::put_in_place(file, &path)
    }

    pub(super) fn count_blocks(&self, blocks: u64) {
        self.added_blocks.fetch_add(blocks, Ordering::Relaxed);
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        usage::add(&self.store.dir, *self.added_blocks.get_mut());
    }
}
