//! The framing of an output's body.

use std::io::{self, Read};

use bytesize::ByteSize;

use super::wire::newest_version;
use crate::model::{Kind, Stream};

pub(super) const HEADER: [u8; 2] = [Kind::Output as u8, newest_version(Kind::Output)];
pub(super) const CHUNK_BYTES: usize = 64 << 10;

/// Checks the framing of an output's body, and hashes it.
pub(super) fn scan(body: &mut dyn Read, hasher: &mut blake3::Hasher, limit: u64) -> io::Result<()> {
    let mut chunk = Vec::new();
    while let Some((_, frame)) = read_chunk(body, &mut chunk)? {
        hasher.update(&frame).update(&chunk);
        if hasher.count() > limit {
            return Err(expands_beyond(limit));
        }
    }
    Ok(())
}

/// Fills `chunk`, and returns its stream and the five bytes before it.
pub(super) fn read_chunk(body: &mut dyn Read, chunk: &mut Vec<u8>) -> io::Result<Option<(Stream, [u8; 5])>> {
    let mut frame = [0; 5];
    if body.read(&mut frame[..1])? == 0 {
        return Ok(None);
    }
    body.read_exact(&mut frame[1..])?;
    let [tag, length @ ..] = frame;
    let (stream, length) = match (tag, u32::from_le_bytes(length) as usize) {
        (1, length @ 1..=CHUNK_BYTES) => (Stream::Stdout, length),
        (2, length @ 1..=CHUNK_BYTES) => (Stream::Stderr, length),
        _ => return Err(io::Error::other("a chunk of output is malformed")),
    };
    chunk.resize(length, 0);
    body.read_exact(chunk)?;
    Ok(Some((stream, frame)))
}

pub(super) fn expands_beyond(limit: u64) -> io::Error {
    io::Error::other(format!("it expands to more than {}", ByteSize(limit)))
}
