//! A run's output, streamed in and out as chunks of stdout and stderr.

use std::io::{self, Read, Seek, Write};

use tempfile::NamedTempFile;

use super::{
    ReadError, Store,
    chunks::{CHUNK_BYTES, HEADER, read_chunk},
    folder,
    object::{self, Expansion, MAX_COMPRESSED_BYTES},
};
use crate::model::{Kind, ObjectId, Stream};

/// An output on its way to [`Writer::put_output`](super::Writer::put_output). Dropping it leaves
/// nothing behind.
pub struct OutputWriter {
    encoder: zstd::Encoder<'static, NamedTempFile>,
    hasher: blake3::Hasher,
    /// Writes to one stream are joined, so that the id does not depend on how a pipe cut them.
    pending: Vec<u8>,
    stream: Stream,
    /// After one failed write the rest must not pass for the whole.
    failure: Option<String>,
}

impl OutputWriter {
    pub fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.check_whole()?;
        self.buffer(stream, bytes).inspect_err(|error| self.failure = Some(error.to_string()))
    }

    fn check_whole(&self) -> io::Result<()> {
        self.failure.clone().map_or(Ok(()), |failure| Err(io::Error::other(failure)))
    }

    fn buffer(&mut self, stream: Stream, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            if stream != self.stream || self.pending.len() == CHUNK_BYTES {
                self.end_chunk()?;
                self.stream = stream;
            }
            let (now, later) = bytes.split_at(bytes.len().min(CHUNK_BYTES - self.pending.len()));
            self.pending.extend_from_slice(now);
            bytes = later;
        }
        Ok(())
    }

    fn end_chunk(&mut self) -> io::Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let [a, b, c, d] = (self.pending.len() as u32).to_le_bytes();
        let tag = if self.stream == Stream::Stdout { 1 } else { 2 };
        for part in [&[tag, a, b, c, d], self.pending.as_slice()] {
            self.hasher.update(part);
            self.encoder.write_all(part)?;
        }
        let full = self.pending.len() == CHUNK_BYTES;
        self.pending.clear();
        if self.hasher.count() > Expansion::STORE.output {
            return Err(io::Error::other("the output is longer than 2 GiB"));
        }
        if full || self.hasher.count() > MAX_COMPRESSED_BYTES / 2 {
            check_compressed(self.encoder.get_ref())?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<(ObjectId, NamedTempFile)> {
        self.check_whole()?;
        self.end_chunk()?;
        let file = self.encoder.finish()?;
        check_compressed(&file)?;
        Ok((self.hasher.finalize().into(), file))
    }
}

fn check_compressed(file: &NamedTempFile) -> io::Result<()> {
    if file.as_file().stream_position()? > MAX_COMPRESSED_BYTES {
        return Err(io::Error::other("the output takes more than 256 MiB when compressed"));
    }
    Ok(())
}

impl Store {
    pub fn output_writer(&self) -> io::Result<OutputWriter> {
        self.ensure()?;
        let file = folder::temp_file(&self.dir)?;
        // Tells the collector that the file's run is still going.
        file.as_file().lock()?;
        let mut encoder = zstd::Encoder::new(file, object::COMPRESSION_LEVEL)?;
        encoder.include_checksum(true)?;
        encoder.write_all(&HEADER)?;
        let mut hasher = blake3::Hasher::new();
        hasher.update(&HEADER);
        Ok(OutputWriter { encoder, hasher, pending: Vec::new(), stream: Stream::Stdout, failure: None })
    }

    /// Verifies the whole output, then passes it to `sink`, whose own error is the inner one.
    pub fn read_output(
        &self,
        id: ObjectId,
        mut sink: impl FnMut(Stream, &[u8]) -> io::Result<()>,
    ) -> Result<io::Result<()>, ReadError> {
        // The file stays open between the two passes, so the collector cannot take it away.
        let (object, file) = self.open_verified(id)?;
        if object.kind != Kind::Output {
            return Err(ReadError::WrongKind(id, object.kind));
        }
        let mut replay = || {
            let mut content = zstd::Decoder::new(&file)?;
            content.read_exact(&mut [0; HEADER.len()])?;
            let mut chunk = Vec::new();
            while let Some((stream, _)) = read_chunk(&mut content, &mut chunk)? {
                if let Err(error) = sink(stream, &chunk) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        };
        replay().map_err(|error| ReadError::from_io(id, error))
    }
}
