//! Asking Claude Code's transcript who sent a prompt.
//!
//! The hook sees no difference between a typed prompt and one that the model scheduled. The
//! transcript does, but only after the hook has answered. Its format is internal: if that changes,
//! the record of what the model scheduled is the only check.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    model::hook::{Event, Host},
    settings::TranscriptPlace,
};

/// Where a prompt's row will be written.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct PromptRow {
    place: TranscriptPlace,
    prompt_id: String,
}

impl PromptRow {
    pub fn expected(event: &Event) -> Option<Self> {
        let transcript = event.transcript.as_deref().filter(|_| event.host == Host::Claude)?;
        Some(Self { place: TranscriptPlace::end_of(transcript), prompt_id: event.turn.clone()? })
    }

    /// `None` while the row is not there.
    pub fn is_the_users(&self) -> Option<bool> {
        let candidates = self.place.rows()?.filter(|line| line.contains_str(&self.prompt_id));
        let mut rows = candidates.filter_map(|line| serde_json::from_slice::<Value>(&line).ok());
        let row = rows.find(|row| row["promptId"] == *self.prompt_id && row["promptSource"].is_string())?;
        Some(row["promptSource"] != "system")
    }
}
