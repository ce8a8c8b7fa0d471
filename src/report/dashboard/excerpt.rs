//! Cutting a long output down to what a page can carry.

use std::{ops::Range, sync::LazyLock};

use bstr::ByteSlice;
use regex::bytes::Regex;

/// A longer output keeps this much of its start, and twice as much of its end.
const HEAD_BYTES: usize = 8_000;
/// For all the failures between the two, which share it evenly.
const FAILURE_BYTES: usize = 40_000;
const MOST_BYTES_OF_ONE: usize = 1_200;
const MOST_FAILURES: usize = 300;
const GAP: &str = "\n\n[…]\n\n";

/// How test runners and compilers begin a failure or its message, with or without colours.
static FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    let starts = r"_+ \S.* _+\r?$|FAIL|ERROR|--- FAIL|---- \S+ stdout|not ok|●|error[\[:]|panic:|\w*Error\b";
    let pattern =
        format!(r"(?m)^(?:[ \t]|\x1b\[[0-9;]*m)*(?:{starts}|(?:E(?:  .*\n(?:\x1b\[[0-9;]*m)*E)*  ))");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// The text, and whether it is all of the output. Of a failed run it holds the start of each failure.
pub fn of(output: &[u8], has_failed: bool) -> (String, bool) {
    let middle = HEAD_BYTES..output.len().saturating_sub(2 * HEAD_BYTES);
    if middle.len() <= if has_failed { FAILURE_BYTES } else { 0 } {
        return (as_seen(output), true);
    }
    let found = FAILURE.find_iter(&output[..if has_failed { middle.end } else { 0 }]);
    let starts: Vec<_> = found.map(|found| found.start()).take(MOST_FAILURES).collect();
    let each = (FAILURE_BYTES / starts.len().max(1)).min(MOST_BYTES_OF_ONE);
    let failures = starts.into_iter().map(|start| {
        let end = output[start..start + each].rfind_byte(b'\n').filter(|end| *end > each / 2).unwrap_or(each);
        start..start + end
    });
    let mut kept: Vec<Range<usize>> = Vec::new();
    for part in
        std::iter::once(0..middle.start).chain(failures).chain(std::iter::once(middle.end..output.len()))
    {
        match kept.last_mut() {
            Some(last) if part.start <= last.end + 1 => last.end = last.end.max(part.end),
            _ => kept.push(part),
        }
    }
    let parts: Vec<_> = kept.into_iter().map(|part| as_seen(&output[part])).collect();
    (parts.join(GAP), parts.len() == 1)
}

/// Output as a terminal would leave it: no escape codes, and the last state of a progress line.
pub fn as_seen(bytes: &[u8]) -> String {
    let text = bytes.to_str_lossy();
    let plain = |line: &str| {
        let line = anstream::adapter::strip_str(line).to_string();
        line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default().to_owned()
    };
    text.split('\n').map(plain).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cut_keeps_the_name_and_the_message_of_each_failure() {
        let noise = "    some line of a traceback\n".repeat(300);
        let failure = |n| format!("____ test_{n} ____\n{noise}E   assert {n} == 0\nE    + more\n{noise}");
        let output: String = (0..60).map(failure).collect();
        let (text, is_whole) = super::of(output.as_bytes(), true);
        assert!(!is_whole && text.len() < 70_000);
        assert!(
            (0..60).all(|n| text.contains(&format!("test_{n} ")) && text.contains(&format!("assert {n} ")))
        );
        assert!(super::of(output.as_bytes(), false).0.len() < 25_000);
    }
}
