//! A place in the transcript that a host keeps of a conversation.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

/// What Click looks for comes within a few rows.
const MAX_SEARCH_BYTES: u64 = 1 << 20;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct TranscriptPlace {
    transcript: PathBuf,
    offset: u64,
}

impl TranscriptPlace {
    /// Where the next row will be written.
    pub fn end_of(transcript: &Path) -> Self {
        Self { transcript: transcript.to_owned(), offset: transcript.metadata().map_or(0, |stat| stat.len()) }
    }

    /// The rows from here on; `None` if there is no such file.
    pub fn rows(&self) -> Option<impl Iterator<Item = Vec<u8>> + use<>> {
        let mut file = File::open(Some(&self.transcript).filter(|path| path.is_file())?).ok()?;
        file.seek(SeekFrom::Start(self.offset)).ok()?;
        Some(BufReader::new(file.take(MAX_SEARCH_BYTES)).split(b'\n').map_while(Result::ok))
    }
}
