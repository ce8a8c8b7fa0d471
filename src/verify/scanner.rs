//! Taking a run's output into the store as it goes by.

use aho_corasick::AhoCorasick;
use bstr::BString;

use crate::{
    model::Stream,
    store::{OutputWriter, Store},
};

/// Enough for any runner's closing summary.
const TAIL: usize = 16 << 10;

/// Finds the values of secret-looking variables.
#[derive(Clone)]
pub struct Secrets(Option<AhoCorasick>);

impl Secrets {
    pub fn new(values: &[BString]) -> Self {
        Self(AhoCorasick::new(values).ok().filter(|_| !values.is_empty()))
    }

    pub fn occur_in(&self, bytes: &[u8]) -> bool {
        self.0.as_ref().is_some_and(|values| values.is_match(bytes))
    }

    fn longest(&self) -> usize {
        self.0.as_ref().map_or(0, AhoCorasick::max_pattern_len)
    }
}

pub struct Scanner {
    /// The error says why the output is not being recorded.
    pub writer: Result<OutputWriter, String>,
    pub bytes: u64,
    pub saw_secret: bool,
    secrets: Secrets,
    tail: Vec<u8>,
    /// The end of each stream, in case a secret lies across two writes.
    overlap: [Vec<u8>; 2],
}

impl Scanner {
    pub fn new(store: &Store, secrets: Secrets) -> Self {
        Self {
            writer: store.output_writer().map_err(|error| error.to_string()),
            bytes: 0,
            saw_secret: false,
            secrets,
            tail: Vec::new(),
            overlap: <_>::default(),
        }
    }

    pub fn write(&mut self, stream: Stream, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        let Ok(writer) = &mut self.writer else { return };
        if let Err(error) = writer.write(stream, bytes) {
            self.writer = Err(error.to_string());
        }
        keep_end(&mut self.tail, bytes, TAIL);
        if !self.saw_secret && self.secrets.longest() > 0 {
            let overlap = &mut self.overlap[stream as usize];
            overlap.extend_from_slice(bytes);
            self.saw_secret = self.secrets.occur_in(overlap);
            keep_end(overlap, &[], self.secrets.longest());
        }
    }

    /// The end of the output, without colours.
    pub fn tail(&self) -> String {
        anstream::adapter::strip_str(&String::from_utf8_lossy(&self.tail)).to_string().replace("\r\n", "\n")
    }
}

fn keep_end(kept: &mut Vec<u8>, more: &[u8], size: usize) {
    kept.extend_from_slice(&more[more.len().saturating_sub(size)..]);
    kept.drain(..kept.len().saturating_sub(size));
}

#[cfg(test)]
mod tests;
