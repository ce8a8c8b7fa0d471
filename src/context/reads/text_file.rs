//! A file whose lines reach a model as they are on disk.

use std::{ops::Range, path::Path};

use super::request::Span;
use crate::model::Digest;

/// Parsing more would hold the agent up for a second.
const MAX_BYTES: u64 = 2 << 20;
/// Hosts may cut a longer line without saying so.
const MAX_LINE_BYTES: usize = 2_000;

pub struct TextFile {
    pub text: String,
    pub digest: Digest,
    /// Where each line starts, and then where the last one ends.
    starts: Vec<usize>,
}

impl TextFile {
    /// `None` for anything but a regular file of UTF-8 text with plain line feeds.
    pub fn read(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(|stat| stat.is_file() && (1..=MAX_BYTES).contains(&stat.len()))?;
        let text = std::fs::read_to_string(path).ok()?;
        if memchr::memchr2(0, b'\r', text.as_bytes()).is_some() {
            return None;
        }
        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
        if !text.ends_with('\n') {
            starts.push(text.len());
        }
        Some(Self { digest: Digest::of(text.as_bytes()), text, starts })
    }

    pub fn line_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The lines of a span that exist, counted from 0.
    pub fn range(&self, span: Span) -> Range<usize> {
        let count = self.line_count();
        match span {
            Span::Whole => 0..count,
            Span::Lines(first, last) => first.saturating_sub(1).min(last).min(count)..last.min(count),
            Span::Last(lines) => count.saturating_sub(lines)..count,
        }
    }

    pub fn lines(&self, range: &Range<usize>) -> &str {
        let start = |line| self.starts.get(line).copied().unwrap_or(self.text.len());
        self.text.get(start(range.start)..start(range.end)).unwrap_or_default()
    }

    /// What a tool prints for these lines, less the blank ends that hosts trim. `None` if that is
    /// nothing, or may have been cut.
    pub fn printed(&self, range: &Range<usize>, numbered: bool) -> Option<String> {
        let lines = self.lines(range);
        if lines.trim().is_empty() || lines.lines().any(|line| line.len() > MAX_LINE_BYTES) {
            return None;
        }
        if !numbered {
            return Some(lines.trim().to_owned());
        }
        let numbered =
            lines.lines().zip(range.start + 1..).map(|(line, number)| format!("{number:6}\t{line}\n"));
        Some(numbered.collect::<String>().trim().to_owned())
    }
}
