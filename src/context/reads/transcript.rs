//! Finding out from Codex's transcript whether a command's output reached the model.
//!
//! In code mode the model's script gets the output and may drop or cut it, after the hook has
//! fired. The transcript is an internal format: if it changes, reads simply stop being refused.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The transcript keeps all of a tool's output, but the model gets at most 48,000 bytes of it.
const MAX_OUTPUT_BYTES: usize = 44_000;
/// A script's result follows its commands' own records.
const MAX_SEARCH_BYTES: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub struct Place {
    transcript: PathBuf,
    offset: u64,
}

impl Place {
    pub fn end_of(transcript: &Path) -> Option<Self> {
        let stat = transcript.metadata().ok().filter(|stat| stat.is_file())?;
        Some(Self { transcript: transcript.to_owned(), offset: stat.len() })
    }

    /// Whether the next tool result holds this text, as it is or inside a JSON string.
    pub fn shows(&self, text: &str) -> bool {
        let quoted = Value::from(text).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        self.next_result().is_some_and(|result| result.contains(text) || result.contains(escaped))
    }

    fn next_result(&self) -> Option<String> {
        let mut file = File::open(&self.transcript).ok()?;
        file.seek(SeekFrom::Start(self.offset)).ok()?;
        let mut rows = BufReader::new(file.take(MAX_SEARCH_BYTES)).split(b'\n').map_while(Result::ok);
        let row = rows.find(|row| row.contains_str(r#"_call_output""#))?;
        let row: Value = serde_json::from_slice(&row).ok()?;
        let result: String = match &row["payload"]["output"] {
            Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            text => text.as_str()?.to_owned(),
        };
        (result.len() <= MAX_OUTPUT_BYTES).then_some(result)
    }
}
