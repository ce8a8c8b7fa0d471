//! Finding and masking secrets in a stored output, which is never held in memory whole.

use std::{collections::HashSet, io, ops::Range};

use super::{MASK, Secrets, shapes};
use crate::{
    model::{ObjectId, Stream},
    store::{Fingerprint, ReadError, Store},
};

/// How much of a stream is searched at a time.
const BLOCK: usize = 1 << 20;
/// How much of a block is searched again with the next, for a secret that lies across both.
const OVERLAP: usize = 32 << 10;

/// Where an output's secrets are, by their offsets in each stream.
pub struct Spans {
    output: ObjectId,
    streams: [Vec<Range<usize>>; 2],
}

impl Secrets {
    /// The known values that an output holds.
    pub fn found_in_output(
        &self,
        store: &Store,
        output: ObjectId,
    ) -> Result<HashSet<Fingerprint>, ReadError> {
        let mut found = HashSet::new();
        if !self.is_empty() {
            in_blocks(store, output, |_, offset, text| drop(self.spans_in(text, offset, &mut found, false)))?;
        }
        Ok(found)
    }

    /// Where an output holds a known value, or anything that has the shape of a secret.
    pub fn spans_in_output(&self, store: &Store, output: ObjectId) -> Result<Spans, ReadError> {
        let mut streams = [Vec::new(), Vec::new()];
        in_blocks(store, output, |stream, offset, text| {
            let mut spans = self.spans_in(text, offset, &mut HashSet::new(), true);
            merge(&mut spans);
            streams[stream].extend(spans);
        })?;
        streams.iter_mut().for_each(merge);
        Ok(Spans { output, streams })
    }

    /// Searches the text as it is and as a terminal shows it, since a colour can change within a secret.
    pub(super) fn spans_in(
        &self,
        text: &[u8],
        offset: usize,
        found: &mut HashSet<Fingerprint>,
        with_shapes: bool,
    ) -> Vec<Range<usize>> {
        let mut search = |text: &[u8]| {
            let mut spans = if with_shapes { shapes::find(text) } else { Vec::new() };
            self.find(text, |span, fingerprint| {
                spans.push(span);
                found.insert(fingerprint);
            });
            spans
        };
        let mut spans = search(text);
        if text.contains(&0x1b) {
            // Where each printable part starts, in `plain` and in `text`.
            let (mut plain, mut starts) = (Vec::new(), Vec::new());
            for part in anstream::adapter::strip_bytes(text) {
                starts.push((plain.len(), part.as_ptr().addr() - text.as_ptr().addr()));
                plain.extend_from_slice(part);
            }
            let in_text = |at: usize| {
                let (in_plain, in_text) = starts[starts.partition_point(|&(start, _)| start <= at) - 1];
                in_text + at - in_plain
            };
            spans.extend(
                search(&plain).into_iter().map(|span| in_text(span.start)..in_text(span.end - 1) + 1),
            );
        }
        spans.into_iter().map(|span| span.start + offset..span.end + offset).collect()
    }
}

impl Spans {
    pub fn is_empty(&self) -> bool {
        self.streams.iter().all(Vec::is_empty)
    }

    /// As [`Store::read_output`], with each secret masked.
    pub fn read_masked(
        &self,
        store: &Store,
        mut sink: impl FnMut(Stream, &[u8]) -> io::Result<()>,
    ) -> Result<io::Result<()>, ReadError> {
        let mut offsets = [0; 2];
        store.read_output(self.output, |stream, bytes| {
            let offset = offsets[stream as usize];
            offsets[stream as usize] += bytes.len();
            sink(stream, &masked(bytes, offset, &self.streams[stream as usize]))
        })
    }
}

/// Calls `each` with a stream's index, an offset in it and the bytes from there.
fn in_blocks(
    store: &Store,
    output: ObjectId,
    mut each: impl FnMut(usize, usize, &[u8]),
) -> Result<(), ReadError> {
    let mut blocks = [(0, Vec::new()), (0, Vec::new())];
    let _never_fails = store.read_output(output, |stream, bytes| {
        let (offset, block) = &mut blocks[stream as usize];
        block.extend_from_slice(bytes);
        if block.len() >= BLOCK {
            each(stream as usize, *offset, block);
            *offset += block.drain(..block.len() - OVERLAP).len();
        }
        Ok(())
    })?;
    blocks.iter().enumerate().for_each(|(stream, (offset, block))| each(stream, *offset, block));
    Ok(())
}

/// Sorts spans, and joins those that touch.
pub(super) fn merge(spans: &mut Vec<Range<usize>>) {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
}

/// `text` starts at `offset` of the stream that the merged `spans` lie in.
pub(super) fn masked(text: &[u8], offset: usize, spans: &[Range<usize>]) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::with_capacity(text.len()), 0);
    let ahead = &spans[spans.partition_point(|span| span.end <= offset)..];
    for span in ahead.iter().take_while(|span| span.start < offset + text.len()) {
        if let Some(start) = span.start.checked_sub(offset) {
            result.extend_from_slice(&text[copied..start]);
            result.extend_from_slice(MASK.as_bytes());
        }
        copied = text.len().min(span.end - offset);
    }
    result.extend_from_slice(&text[copied..]);
    result
}
