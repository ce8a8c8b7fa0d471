//! Words for people.

use std::fmt::{self, Display, Write};

/// Shows a value on one line, with every character that could steer a terminal spelt out.
pub struct Inert<T>(pub T);

impl<T: Display> Display for Inert<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steers =
            |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let mut text = String::new();
        for c in self.0.to_string().chars() {
            if steers(c) { text.extend(c.escape_default()) } else { text.write_char(c)? }
        }
        f.pad(&text)
    }
}

/// A number with its noun, as in "1 file" and "2 files".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = grouped(number);
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// A whole number with commas, as in "12,000".
pub fn grouped(number: impl Display) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len().saturating_sub(2)).rev().step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// The first few of some names, and how many follow.
pub fn some_of(names: impl IntoIterator<Item: Display>, most: usize) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(most).map(|name| name.to_string()).collect();
    match names.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// At most this many bytes of a text, and an ellipsis if there were more.
pub fn shortened(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(bytes)])
    }
}

/// As [`shortened`], in characters.
pub fn clipped(text: &str, characters: usize) -> String {
    shortened(text, text.char_indices().nth(characters).map_or(text.len(), |(end, _)| end))
}
