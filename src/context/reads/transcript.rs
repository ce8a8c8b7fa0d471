//! Finding out from Codex's transcript whether a command's output reached the model.
//!
//! In code mode the model's script gets the output and may drop or cut it, after the hook has
//! fired. The transcript is an internal format: if it changes, reads simply stop being refused.

use bstr::ByteSlice;
use serde_json::Value;

use crate::settings::TranscriptPlace;

/// The transcript keeps all of a tool's output, but the model gets at most 48,000 bytes of it.
const MAX_OUTPUT_BYTES: usize = 44_000;

/// Whether the next tool result holds this text, as it is or inside a JSON string.
pub fn shows(place: &TranscriptPlace, text: &str) -> bool {
    let quoted = Value::from(text).to_string();
    let escaped = &quoted[1..quoted.len() - 1];
    next_result(place).is_some_and(|result| result.contains(text) || result.contains(escaped))
}

fn next_result(place: &TranscriptPlace) -> Option<String> {
    let row = place.rows()?.find(|row| row.contains_str(r#"_call_output""#))?;
    let row: Value = serde_json::from_slice(&row).ok()?;
    let result: String = match &row["payload"]["output"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        text => text.as_str()?.to_owned(),
    };
    (result.len() <= MAX_OUTPUT_BYTES).then_some(result)
}
