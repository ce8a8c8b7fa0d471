//! Asking Claude Code's transcript who sent a prompt.
//!
//! The hook sees no difference between a typed prompt and one that the model scheduled. The
//! transcript does, but only after the hook has answered. Its format is internal: if that changes,
//! the record of what the model scheduled is the only check.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    path::PathBuf,
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::hook::{Event, Host};

const MAX_SEARCH_BYTES: u64 = 1 << 20;

/// Where a prompt's row will be written.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PromptRow {
    transcript: PathBuf,
    offset: u64,
    prompt_id: String,
}

impl PromptRow {
    pub fn expected(event: &Event) -> Option<Self> {
        let transcript = event.transcript.clone().filter(|_| event.host == Host::Claude)?;
        let offset = transcript.metadata().map_or(0, |metadata| metadata.len());
        Some(Self { transcript, offset, prompt_id: event.turn.clone()? })
    }

    /// `None` while the row is not there.
    pub fn is_the_users(&self) -> Option<bool> {
        let mut file = File::open(Some(&self.transcript).filter(|path| path.is_file())?).ok()?;
        file.seek(SeekFrom::Start(self.offset)).ok()?;
        let lines = BufReader::new(file.take(MAX_SEARCH_BYTES)).split(b'\n').map_while(Result::ok);
        let candidates = lines.filter(|line| line.contains_str(&self.prompt_id));
        let mut rows = candidates.filter_map(|line| serde_json::from_slice::<Value>(&line).ok());
        let row = rows.find(|row| row["promptId"] == *self.prompt_id && row["promptSource"].is_string())?;
        Some(row["promptSource"] != "system")
    }
}
