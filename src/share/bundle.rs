//! The bundle's framing: a header with its totals, the objects as they are stored, and a checksum.
//! `format/bundle.md` specifies it.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom, Write},
};

use bytesize::ByteSize;

use crate::{model::ObjectId, store::MAX_COMPRESSED_BYTES};

const MAGIC: &[u8; 13] = b"click bundle\n";
const PLAIN: u8 = 1;
/// The version whose header ends with a table of masked copies.
const WITH_COPIES: u8 = 2;
/// An object's id and its length.
const FRAME_BYTES: u64 = 32 + 4;

const MAX_OBJECTS: u64 = 1_000_000;
const MAX_STORED_BYTES: u64 = 4 << 30;
const MAX_EXPANDED_BYTES: u64 = 16 << 30;
/// For any one object other than an output, since these are decoded in memory.
pub(super) const MAX_RECORD_BYTES: u64 = 64 << 20;

/// Why a bundle was not imported.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it is not a Click bundle")]
    NotABundle,
    #[error("it was written by a newer version of Click")]
    Future,
    #[error("it is truncated")]
    Truncated,
    #[error("it was altered: {0}")]
    Altered(String),
    #[error("it is too large: {0}")]
    TooLarge(String),
    #[error(transparent)]
    Io(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::Truncated } else { Self::Io(error) }
    }
}

/// The masked copy that stands in for each of some outputs.
pub(super) type MaskedCopies = BTreeMap<ObjectId, ObjectId>;

/// Stated up front, so that a bundle beyond a limit is refused before any of it is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Totals {
    pub objects: u64,
    pub stored_bytes: u64,
    pub expanded_bytes: u64,
}

impl Totals {
    pub fn add(&mut self, stored_bytes: u64, expanded_bytes: u64) {
        self.objects += 1;
        self.stored_bytes += stored_bytes;
        self.expanded_bytes += expanded_bytes;
    }

    pub fn check_limits(&self) -> Result<(), Refusal> {
        let excess = if self.objects > MAX_OBJECTS {
            format!("more than {MAX_OBJECTS} objects")
        } else if self.stored_bytes > MAX_STORED_BYTES {
            format!("more than {}", ByteSize(MAX_STORED_BYTES))
        } else if self.expanded_bytes > MAX_EXPANDED_BYTES {
            format!("more than {} when expanded", ByteSize(MAX_EXPANDED_BYTES))
        } else {
            return Ok(());
        };
        Err(Refusal::TooLarge(excess))
    }

    /// What lies between the header and the checksum.
    pub fn body_bytes(&self) -> u64 {
        self.objects * FRAME_BYTES + self.stored_bytes
    }

    fn header(&self, copies: &MaskedCopies) -> Vec<u8> {
        let numbers = [self.objects, self.stored_bytes, self.expanded_bytes].map(u64::to_le_bytes);
        let version = if copies.is_empty() { PLAIN } else { WITH_COPIES };
        let mut header = [MAGIC.as_slice(), &[version], numbers.as_flattened()].concat();
        if version == WITH_COPIES {
            header.extend((copies.len() as u64).to_le_bytes());
            header.extend(copies.iter().flat_map(|(output, copy)| [output.0, copy.0]).flatten());
        }
        header
    }

    fn read(input: &mut impl Read) -> Result<(Self, MaskedCopies), Refusal> {
        let mut magic = Vec::new();
        input.take(MAGIC.len() as u64).read_to_end(&mut magic)?;
        if !MAGIC.starts_with(&magic) {
            return Err(Refusal::NotABundle);
        }
        let version = match read_array(input)? {
            [version @ (PLAIN | WITH_COPIES)] => version,
            [0] => return Err(Refusal::NotABundle),
            _ => return Err(Refusal::Future),
        };
        let mut number = || read_array(input).map(u64::from_le_bytes);
        let totals = Self { objects: number()?, stored_bytes: number()?, expanded_bytes: number()? };
        totals.check_limits()?;
        let copies = if version == WITH_COPIES { number()? } else { 0 };
        if copies > totals.objects {
            return Err(Refusal::Altered("it lists more masked copies than objects".into()));
        }
        let mut id = || read_array(input).map(ObjectId);
        Ok((totals, (0..copies).map(|_| Ok((id()?, id()?))).collect::<io::Result<_>>()?))
    }
}

fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

/// Passes bytes on, and hashes them.
struct Hashing<W> {
    out: W,
    hasher: blake3::Hasher,
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.hasher.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Writes a bundle of compressed objects, which must come in the order of their ids.
pub(super) fn write(
    out: impl Write,
    totals: Totals,
    copies: &MaskedCopies,
    objects: impl Iterator<Item = anyhow::Result<(ObjectId, u64, File)>>,
) -> anyhow::Result<()> {
    let mut out = Hashing { out: io::BufWriter::new(out), hasher: blake3::Hasher::new() };
    out.write_all(&totals.header(copies))?;
    for object in objects {
        let (id, length, mut file) = object?;
        out.write_all(&id.0)?;
        out.write_all(&u32::try_from(length)?.to_le_bytes())?;
        anyhow::ensure!(io::copy(&mut file, &mut out)? == length, "object {id:?} changed while it was read");
    }
    let checksum = out.hasher.finalize();
    out.write_all(checksum.as_bytes())?;
    Ok(out.flush()?)
}

/// A bundle's body in a private temporary file, with its length and checksum verified.
pub(super) struct Spool {
    pub totals: Totals,
    pub copies: MaskedCopies,
    file: File,
}

/// Where an object lies in a [`Spool`].
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub id: ObjectId,
    offset: u64,
    pub length: u64,
}

impl Spool {
    pub fn fill(input: impl Read) -> Result<Self, Refusal> {
        let mut input = BufReader::with_capacity(1 << 16, input);
        let (totals, copies) = Totals::read(&mut input)?;
        let mut copy = Hashing { out: tempfile::tempfile()?, hasher: blake3::Hasher::new() };
        copy.hasher.update(&totals.header(&copies));
        io::copy(&mut input.by_ref().take(totals.body_bytes()), &mut copy)?;
        if copy.hasher.finalize() != read_array(&mut input)? {
            return Err(Refusal::Altered("its checksum is wrong".into()));
        }
        if input.read(&mut [0])? > 0 {
            return Err(Refusal::Altered("bytes follow its end".into()));
        }
        Ok(Self { totals, copies, file: copy.out })
    }

    pub fn frames(&self) -> Result<Vec<Frame>, Refusal> {
        let mut frames: Vec<Frame> = Vec::new();
        let (mut file, mut offset) = (&self.file, 0);
        let misfit = || Refusal::Altered("its objects do not add up to its header".into());
        for _ in 0..self.totals.objects {
            file.seek(SeekFrom::Start(offset))?;
            offset += FRAME_BYTES;
            if offset > self.totals.body_bytes() {
                return Err(misfit());
            }
            let id = ObjectId(read_array(&mut file)?);
            let length = u32::from_le_bytes(read_array(&mut file)?).into();
            if length > MAX_COMPRESSED_BYTES {
                return Err(Refusal::TooLarge(format!(
                    "an object of more than {}",
                    ByteSize(MAX_COMPRESSED_BYTES)
                )));
            }
            if frames.last().is_some_and(|last| last.id >= id) {
                return Err(Refusal::Altered("its objects are out of order".into()));
            }
            frames.push(Frame { id, offset, length });
            offset += length;
        }
        if offset == self.totals.body_bytes() { Ok(frames) } else { Err(misfit()) }
    }

    pub fn compressed(&self, frame: Frame) -> io::Result<impl Read> {
        (&self.file).seek(SeekFrom::Start(frame.offset))?;
        Ok((&self.file).take(frame.length))
    }
}
