//! Outside text on its way into the page, and the room that it takes there.

use std::fmt::Display;

use serde::Serialize;

use crate::{
    model::text::{Inert, clipped},
    workspace::secrets::Secrets,
};

/// One line of at most `most` characters, with secrets masked and control characters spelt out.
pub fn line(secrets: &Secrets, text: impl Display, most: usize) -> String {
    clipped(&Inert(secrets.mask(&text.to_string())).to_string(), most)
}

/// As [`line`], for a text whose end tells most.
pub fn path(secrets: &Secrets, text: impl Display, most: usize) -> String {
    let text = line(secrets, text, usize::MAX);
    match text.char_indices().nth_back(most) {
        Some((at, cut)) => format!("…{}", &text[at + cut.len_utf8()..]),
        None => text,
    }
}

/// JSON for a `<script>` element, which only a `<` could end.
pub fn script_text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("the page's data has only strings for keys").replace('<', "\\u003c")
}

/// The bytes of the page that are left for one kind of detail.
pub struct Budget(pub usize);

impl Budget {
    /// Charges for a value, unless it does not fit.
    pub fn admits(&mut self, value: &impl Serialize) -> bool {
        self.0.checked_sub(script_text(value).len() + 1).map(|left| self.0 = left).is_some()
    }
}
