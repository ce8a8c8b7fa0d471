//! Taking a run's output into the store as it goes by.

use crate::{
    model::Stream,
    runners::ResultCaches,
    store::{OutputWriter, Store},
    workspace::secrets::Secrets,
};

/// Enough for any runner's closing summary.
const TAIL: usize = 16 << 10;

pub struct Scanner {
    /// The error says why the output is not being recorded.
    pub writer: Result<OutputWriter, String>,
    pub bytes: u64,
    pub result_caches: ResultCaches,
    /// Those known when the run began, which may delete the file that they are in.
    pub secrets: Secrets,
    tail: Vec<u8>,
}

impl Scanner {
    pub fn new(store: &Store, secrets: Secrets) -> Self {
        Self {
            writer: store.output_writer().map_err(|error| error.to_string()),
            bytes: 0,
            result_caches: ResultCaches::default(),
            secrets,
            tail: Vec::new(),
        }
    }

    pub fn write(&mut self, stream: Stream, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        let Ok(writer) = &mut self.writer else { return };
        if let Err(error) = writer.write(stream, bytes) {
            self.writer = Err(error.to_string());
        }
        self.result_caches.read(bytes);
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(TAIL)..]);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
    }

    /// The end of the output, without colours.
    pub fn tail(&self) -> String {
        anstream::adapter::strip_str(&String::from_utf8_lossy(&self.tail)).to_string().replace("\r\n", "\n")
    }
}

#[cfg(test)]
mod tests;
