//! What a step printed.

use bstr::ByteSlice;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub exit: i32,
}

/// A line with its end, and its text without colours.
#[derive(Clone, Debug)]
pub struct Line<'a> {
    pub raw: &'a [u8],
    pub text: String,
}

pub fn lines(bytes: &[u8]) -> Vec<Line<'_>> {
    let plain = |raw: &[u8]| anstream::adapter::strip_str(&raw.to_str_lossy()).to_string();
    bytes
        .lines_with_terminator()
        .map(|raw| Line { raw, text: plain(raw).trim_end_matches(['\r', '\n']).into() })
        .collect()
}

pub fn append<'a>(to: &mut Vec<u8>, lines: impl IntoIterator<Item = &'a Line<'a>>) {
    lines.into_iter().for_each(|line| to.extend_from_slice(line.raw));
}

/// A count that is small enough to be added to others.
pub fn number(text: &str) -> Option<u64> {
    text.parse::<u32>().ok().map(u64::from)
}

/// Counts by name, in the order in which each name first came.
#[derive(Clone, Debug, Default)]
pub struct Counts(pub Vec<(String, u64)>);

impl Counts {
    pub fn add(&mut self, name: &str, count: u64) {
        match self.0.iter_mut().find(|(known, _)| known == name) {
            Some((_, sum)) => *sum = sum.saturating_add(count),
            None => self.0.push((name.to_owned(), count)),
        }
    }

    pub fn get(&self, name: &str) -> u64 {
        self.0.iter().find(|(known, _)| known == name).map_or(0, |(_, count)| *count)
    }

    /// The sum of all, with the names in `order` first and no count of zero.
    pub fn sum<'a>(all: impl IntoIterator<Item = &'a Counts>, order: &[&str]) -> Self {
        let mut sum = Self(order.iter().map(|name| (name.to_string(), 0)).collect());
        all.into_iter().flat_map(|counts| &counts.0).for_each(|(name, count)| sum.add(name, *count));
        sum.0.retain(|(_, count)| *count > 0);
        sum
    }
}
