//! Objects on disk: one zstd frame each, named by the BLAKE3 hash of what it holds.

use std::{
    cell::RefCell,
    fs::File,
    io::{self, BufReader, Read, Write},
    path::{Path, PathBuf},
};

use zstd::zstd_safe::{DCtx, ResetDirective};

use super::{folder, output};
use crate::model::{Kind, ObjectId, Record};

/// The newest version of any kind that this build reads.
pub(super) const VERSION: u8 = 1;
/// The most that an object other than an output may hold.
pub const MAX_RECORD_BYTES: u64 = 1 << 28;
pub(super) const COMPRESSION_LEVEL: i32 = 3;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("object {0:?} is missing")]
    Missing(ObjectId),
    #[error("object {0:?} is damaged: {1}")]
    Damaged(ObjectId, String),
    #[error("object {0:?} was written by a newer version of Click")]
    Future(ObjectId),
    #[error("object {0:?} is of another kind: {1:?}")]
    WrongKind(ObjectId, Kind),
    /// The system refused, so nothing is known about the object itself.
    #[error("object {0:?} cannot be read: {1}")]
    Unreadable(ObjectId, String),
    #[error("{0} is damaged")]
    DamagedRef(String),
}

impl ReadError {
    pub(super) fn from_io(id: ObjectId, error: io::Error) -> Self {
        match error.raw_os_error() {
            Some(_) if folder::is_absence(&error) => Self::Missing(id),
            Some(_) => Self::Unreadable(id, error.to_string()),
            None => Self::Damaged(id, error.to_string()),
        }
    }
}

pub(super) struct Objects {
    dir: PathBuf,
}

impl Objects {
    pub fn at(store: &Path) -> Self {
        Self { dir: store.join("objects") }
    }

    pub fn path(&self, id: ObjectId) -> PathBuf {
        let hex = id.to_string();
        self.dir.join(&hex[..2]).join(&hex[2..])
    }

    /// The compressed file and its length.
    pub fn open(&self, id: ObjectId) -> Result<(File, u64), ReadError> {
        let open = || {
            let file = File::open(self.path(id))?;
            let found = file.metadata()?;
            if found.is_file() { Ok((file, found.len())) } else { Err(io::Error::other("it is not a file")) }
        };
        open().map_err(|error| ReadError::from_io(id, error))
    }

    pub fn get<T: Record>(&self, id: ObjectId) -> Result<T, ReadError> {
        let (file, length) = self.open(id)?;
        let mut bytes = Vec::new();
        match unpack(id, file.take(length), &mut bytes)? {
            kind if kind == T::KIND => decode(id, &bytes),
            kind => Err(ReadError::WrongKind(id, kind)),
        }
    }

    pub fn verify(&self, id: ObjectId) -> Result<Kind, ReadError> {
        unpack(id, self.open(id)?.0, &mut Vec::new())
    }

    /// `prefix` has at least two hex digits.
    pub fn starting_with(&self, prefix: &str) -> Vec<ObjectId> {
        let (fan, rest) = prefix.split_at(2);
        let entries = std::fs::read_dir(self.dir.join(fan)).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names
            .filter(|name| name.starts_with(rest))
            .filter_map(|name| format!("{fan}{name}").parse().ok())
            .collect()
    }
}

/// Decodes the verified bytes of an object. What has the right hash and yet does not decode holds
/// a variant that was added later, such as a new reason code.
pub(super) fn decode<T: Record>(id: ObjectId, bytes: &[u8]) -> Result<T, ReadError> {
    T::decode_body(&bytes[2..]).map_err(|_| ReadError::Future(id))
}

pub(super) fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?;
    compressor.include_checksum(true)?;
    compressor.compress(bytes)
}

thread_local! {
    /// Setting one up costs more than decompressing a log entry.
    static CONTEXT: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// Verifies a compressed object in flat memory, and leaves a record's bytes in `record`.
pub(super) fn unpack(id: ObjectId, compressed: impl Read, record: &mut Vec<u8>) -> Result<Kind, ReadError> {
    let mut hasher = blake3::Hasher::new();
    let header = CONTEXT.with_borrow_mut(|context| {
        let _ = context.reset(ResetDirective::SessionOnly);
        let mut content = zstd::Decoder::with_context(BufReader::new(compressed), context);
        content.window_log_max(23)?;
        let mut header = [0; 2];
        content.read_exact(&mut header)?;
        if header == output::HEADER {
            hasher.write_all(&header)?;
            output::scan(&mut content, &mut hasher)?;
        } else {
            record.clear();
            record.reserve(1024);
            record.extend(header);
            content.take(MAX_RECORD_BYTES).read_to_end(record)?;
            if record.len() as u64 > MAX_RECORD_BYTES {
                return Err(io::Error::other("it expands to more than 256 MiB"));
            }
            hasher.write_all(record)?;
        }
        Ok(header)
    });
    // By now zstd's own checksum has ruled out that a flipped bit only looks like a new version.
    let [kind, version] = header.map_err(|error| ReadError::from_io(id, error))?;
    match kind_of(kind) {
        _ if version > VERSION => Err(ReadError::Future(id)),
        _ if id != hasher.finalize().into() => Err(ReadError::Damaged(id, "its hash is wrong".into())),
        Some(kind) if version == VERSION => Ok(kind),
        _ => Err(ReadError::Future(id)),
    }
}

fn kind_of(byte: u8) -> Option<Kind> {
    use Kind::*;
    [Receipt, Observation, Output, Environment, Tree, LogEntry, CheckNotes, Contract, Approval]
        .into_iter()
        .find(|&kind| kind as u8 == byte)
}
