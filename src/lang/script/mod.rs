//! A JavaScript or TypeScript module as members, each with a hash that ignores comments and types.
//!
//! | Member | Stands for |
//! |---|---|
//! | `*` | the statements that can have an effect when the module loads, in their order |
//! | `name` | a top-level declaration that has none, without the bodies of its functions |
//! | `name()` | a function's body, without the bodies of the functions in it |
//! | `export name` | what the module exports under that name |
//! | `(exports)` | the names of all its exports |
//!
//! A member *spells* the members that running it can reach. The last two kinds are meant in every
//! module. `(lines)` is spelled by code that reads a stack trace. Exports are known in the forms that
//! Vite, Babel, TypeScript and swc give them; any other form is an effect.

mod forms;
mod manifest;
mod statements;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::Language;
use crate::model::Digest;

const EFFECTS: &str = "*";
const ALL_EXPORTS: &str = "(exports)";
const LINES: &str = "(lines)";
/// A larger text is generated or bundled.
const LARGEST: usize = 512 << 10;

/// What descriptions depend on.
pub const VERSION: &str = concat!(
    include_str!("mod.rs"),
    include_str!("forms.rs"),
    include_str!("manifest.rs"),
    include_str!("statements.rs"),
    include_str!("tokens.rs")
);

#[derive(Default, Serialize)]
struct Description {
    /// Of a manifest, what [`manifest::gist`] keeps. Of any other text, all.
    outline: String,
    definitions: BTreeMap<String, String>,
    spells: BTreeMap<String, BTreeSet<String>>,
    /// Where each function starts and ends, in UTF-16 units as V8 counts.
    spans: Vec<(usize, usize, String)>,
}

/// One line of JSON. A text that cannot be taken apart is all effect, and can reach any export.
pub fn describe(bytes: &[u8]) -> String {
    let parts = |text: &str| {
        let languages = [Language::JavaScript, Language::TypeScript, Language::Tsx];
        let tree = languages.iter().find_map(|language| language.parse_without_errors(text))?;
        let mut description = statements::describe(tree.root_node(), text)?;
        in_utf16(&mut description.spans, text);
        Some(description)
    };
    let whole = || Description {
        definitions: [(EFFECTS.into(), hash(bytes))].into(),
        spells: [(EFFECTS.into(), [ALL_EXPORTS.into()].into())].into(),
        ..Description::default()
    };
    let text = str::from_utf8(bytes).ok().filter(|text| text.len() <= LARGEST);
    let outline = hash(manifest::gist(bytes).as_deref().unwrap_or(bytes));
    let description = Description { outline, ..text.and_then(parts).unwrap_or_else(whole) };
    serde_json::to_string(&description).unwrap_or_default()
}

fn hash(bytes: &[u8]) -> String {
    hex::encode(&Digest::of(bytes).0[..16])
}

fn in_utf16(spans: &mut [(usize, usize, String)], text: &str) {
    let mut excess = 0;
    let wide = text.char_indices().filter(|(_, letter)| !letter.is_ascii()).map(|(at, letter)| {
        excess += letter.len_utf8() - letter.len_utf16();
        (at, excess)
    });
    let wide: Vec<_> = wide.collect();
    for offset in spans.iter_mut().flat_map(|(start, end, _)| [start, end]) {
        let before = &wide[..wide.partition_point(|(at, _)| at < offset)];
        *offset -= before.last().map_or(0, |(_, excess)| *excess);
    }
}

#[cfg(test)]
mod tests;
