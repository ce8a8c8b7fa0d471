//! What may be sent of a receipt's output.

use std::fs::File;

use tempfile::TempDir;

use crate::{
    model::ObjectId,
    store::Store,
    workspace::secrets::{Secrets, Spans},
};

/// Masked copies of outputs, in a store that lasts as long as the export.
pub(super) struct Copies {
    store: Store,
    _folder: TempDir,
}

pub(super) enum Sendable {
    Exact,
    /// One of the [`Copies`].
    Masked(ObjectId),
    Nothing,
}

impl Copies {
    pub fn new() -> anyhow::Result<Self> {
        let folder = tempfile::Builder::new().prefix("click-export-").tempdir()?;
        Ok(Self { store: Store::open(folder.path()), _folder: folder })
    }

    /// The output itself if it holds no secret, or else a copy that is made now or was imported.
    pub fn sendable(&self, from: &Store, output: ObjectId, secrets: &Secrets) -> anyhow::Result<Sendable> {
        Ok(match secrets.spans_in_output(from, output) {
            Ok(spans) if spans.is_empty() => Sendable::Exact,
            Ok(spans) => Sendable::Masked(self.make(from, &spans)?),
            Err(_) => self.imported(from, output, secrets)?,
        })
    }

    pub fn imported(&self, from: &Store, output: ObjectId, secrets: &Secrets) -> anyhow::Result<Sendable> {
        let spans = from.masked_copy(output).and_then(|copy| secrets.spans_in_output(from, copy).ok());
        spans.map_or(Ok(Sendable::Nothing), |spans| self.make(from, &spans).map(Sendable::Masked))
    }

    fn make(&self, from: &Store, spans: &Spans) -> anyhow::Result<ObjectId> {
        let mut copy = self.store.output_writer()?;
        spans.read_masked(from, |stream, bytes| copy.write(stream, bytes))??;
        self.store.writer()?.put_output(copy)
    }

    /// A copy's compressed file, and its length when expanded.
    pub fn open(&self, copy: ObjectId) -> anyhow::Result<(File, u64)> {
        let (object, file) = self.store.open_verified(copy)?;
        Ok((file, object.length))
    }
}
