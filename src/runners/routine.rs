//! Telling a check's routine report of a pass from output that somebody asked for.
//!
//! A listing, a table of times or coverage, a warning or a test's own print can be switched on by any
//! flag, file or wrapper. So only the output decides, and a line that is not known here counts as wanted.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::{recognise::is_known_program, registry::TOOLS};

static LINE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let lines: Vec<_> = TOOLS.iter().flat_map(|tool| tool.routine).copied().collect();
    RegexBuilder::new(&format!("^({})$", lines.join("|"))).unicode(false).build().ok()
});

/// Whether a known check's output says no more than that it passed.
pub fn is_routine(output: &[u8]) -> bool {
    let text = anstream::adapter::strip_bytes(output).into_vec();
    let text = String::from_utf8_lossy(&text);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    // A package manager names the script and its command. make names only the latter.
    while lines.next_if(|line| line.starts_with("> ") || line.starts_with("$ ")).is_some() {}
    lines.next_if(|line| line.split(' ').next().is_some_and(is_known_program));
    lines.all(|line| LINE.as_ref().is_some_and(|routine| routine.is_match(line.as_bytes())))
}

#[test]
fn every_tools_lines_make_one_pattern() {
    assert!(LINE.is_some());
}
