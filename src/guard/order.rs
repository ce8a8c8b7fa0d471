//! The prompts that are the user's orders to Click.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Order {
    /// With the id that the user gave, if any.
    Approve(Option<String>),
    Cancel,
    /// With the name of the new mode.
    Leave(String),
}

impl Order {
    /// The whole prompt must be the order. A question is none.
    pub fn read(prompt: &str) -> Option<Self> {
        let prompt = prompt.trim().trim_end_matches(|c: char| ".!,;:…。！".contains(c) || c.is_whitespace());
        let prompt = prompt.to_ascii_lowercase();
        match prompt.split_whitespace().take(4).collect::<Vec<_>>()[..] {
            ["approve"] => Some(Self::Approve(None)),
            ["approve", id] if is_id(id) => Some(Self::Approve(Some(id.to_owned()))),
            ["cancel"] => Some(Self::Cancel),
            ["click", "mode", mode @ ("evidence" | "off")] | ["/click:mode", mode @ ("evidence" | "off")] => {
                Some(Self::Leave(mode.to_owned()))
            }
            _ => None,
        }
    }
}

pub fn is_id(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
