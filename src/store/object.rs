//! Objects on disk: one zstd frame each, named by the BLAKE3 hash of what it holds.

use std::{
    cell::RefCell,
    fs::File,
    io::{self, BufReader, Read},
    path::{Path, PathBuf},
};

use zstd::zstd_safe::{DCtx, ResetDirective};

use super::{
    chunks::{self, expands_beyond},
    folder,
    wire::{FORMAT, Record, Strictness, Undecodable, newest_version},
};
use crate::model::{Kind, ObjectId};

/// The most that an object may take on disk.
pub const MAX_COMPRESSED_BYTES: u64 = 256 << 20;
/// Bounds the memory that decompressing takes, at 8 MiB.
const MAX_WINDOW_LOG: u32 = 23;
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
        Self { dir: store.join(folder::OBJECTS) }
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

    pub fn read(&self, id: ObjectId) -> Result<Verified, ReadError> {
        let (file, length) = self.open(id)?;
        // Knowing the length saves the read that would find the end.
        Verified::unpack(id, file.take(length), Expansion::STORE)
    }

    pub fn get<T: Record>(&self, id: ObjectId) -> Result<T, ReadError> {
        self.read(id)?.decode()
    }

    pub fn verify(&self, id: ObjectId) -> Result<Kind, ReadError> {
        Ok(self.read(id)?.kind)
    }

    /// The kind that an object claims to be. Only one that claims to be new is read to its end.
    pub fn peek(&self, id: ObjectId) -> Result<Kind, ReadError> {
        let mut header = [0; 2];
        decompress(self.open(id)?.0, |content| content.read_exact(&mut header))
            .map_err(|error| ReadError::from_io(id, error))?;
        known_kind(header).map_or_else(|| self.verify(id), Ok)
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

pub(super) fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut compressor = zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?;
    compressor.include_checksum(true)?;
    compressor.compress(bytes)
}

/// At most `limit` bytes of what [`compress`] was given.
pub(super) fn expand(compressed: &[u8], limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    decompress(compressed, |content| content.take(limit).read_to_end(&mut bytes))?;
    Ok(bytes)
}

thread_local! {
    /// Setting one up costs more than decompressing a log entry.
    static CONTEXT: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

/// An object whose hash is right.
pub struct Verified {
    pub id: ObjectId,
    pub kind: Kind,
    /// Uncompressed.
    pub length: u64,
    /// Empty for an output, which is never held in memory.
    bytes: Vec<u8>,
}

impl Verified {
    /// Checks a compressed object, and gives up if it expands beyond `limits`.
    pub fn unpack(id: ObjectId, compressed: impl Read, limits: Expansion) -> Result<Self, ReadError> {
        let mut hasher = blake3::Hasher::new();
        let mut bytes = Vec::with_capacity(1024);
        let header = decompress(compressed, |content| {
            let mut header = [0; 2];
            content.read_exact(&mut header)?;
            if header == chunks::HEADER {
                chunks::scan(content, hasher.update(&header), limits.output)?;
            } else {
                bytes.extend(header);
                content.take(limits.record).read_to_end(&mut bytes)?;
                if hasher.update(&bytes).count() > limits.record {
                    return Err(expands_beyond(limits.record));
                }
            }
            Ok(header)
        });
        // By now zstd's own checksum has ruled out that a flipped bit only looks like a new version.
        let header @ [kind, version] = header.map_err(|error| ReadError::from_io(id, error))?;
        match known_kind(header) {
            _ if version > kind_of(kind).map_or(FORMAT, newest_version) => Err(ReadError::Future(id)),
            _ if id != hasher.finalize().into() => Err(ReadError::Damaged(id, "its hash is wrong".into())),
            Some(kind) => Ok(Self { id, kind, length: hasher.count(), bytes }),
            None => Err(ReadError::Future(id)),
        }
    }

    /// Empty for an output.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn decode<T: Record>(&self) -> Result<T, ReadError> {
        self.decode_as(Strictness::Lenient)
    }

    /// What has the right hash and yet does not decode holds a variant that was added later, such
    /// as a new reason code.
    pub(super) fn decode_as<T: Record>(&self, strictness: Strictness) -> Result<T, ReadError> {
        if self.kind != T::KIND {
            return Err(ReadError::WrongKind(self.id, self.kind));
        }
        T::decode(&self.bytes, strictness).map_err(|error| match error {
            Undecodable::Unknown => ReadError::Future(self.id),
            Undecodable::NotShortest => {
                ReadError::Damaged(self.id, "it is not in its shortest encoding".into())
            }
        })
    }
}

/// The most bytes that an object may expand to.
#[derive(Clone, Copy)]
pub struct Expansion {
    pub record: u64,
    pub output: u64,
}

impl Expansion {
    pub const STORE: Self = Self { record: 256 << 20, output: 2 << 30 };
}

fn decompress<T>(compressed: impl Read, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> io::Result<T> {
    CONTEXT.with_borrow_mut(|context| {
        let _ = context.reset(ResetDirective::SessionOnly);
        let mut content = zstd::Decoder::with_context(BufReader::new(compressed), context);
        content.window_log_max(MAX_WINDOW_LOG)?;
        read(&mut content)
    })
}

fn known_kind([kind, version]: [u8; 2]) -> Option<Kind> {
    kind_of(kind).filter(|&kind| (1..=newest_version(kind)).contains(&version))
}

fn kind_of(byte: u8) -> Option<Kind> {
    use Kind::*;
    [Receipt, Observation, Output, Environment, Tree, LogEntry, CheckNotes, Contract, Approval, Results]
        .into_iter()
        .find(|&kind| kind as u8 == byte)
}
