//! Telling a check's routine report of a pass from output that somebody asked for.
//!
//! A listing, a table of times or coverage, a warning or a test's own print can be switched on by any
//! flag, file or wrapper. So only the output decides, and a line that is not known here counts as wanted.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::PROGRAMS;

/// Whole lines, without colours and the white space at their ends.
#[rustfmt::skip]
const LINES: &[&str] = &[
    // pytest
    r"=+ test session starts =+", r"platform \S+ -- Python .*", r"(rootdir|configfile|plugins|testpaths|asyncio): .*",
    r"collected \d+ items?( / .*)?", r"(\S+\.py )?[.sx]+ +\[ *\d+%\]",
    r"(=+ )?\d+ passed(, \d+ \w+)* in [\d.]+s( \([\d:]+\))?( =+)?",
    // unittest
    r"\.+", r"-{70}", r"Ran \d+ tests? in [\d.]+s", "OK",
    // Jest
    r"PASS +\S+( \([\d.]+ s\))?", r"(Test Suites|Tests|Snapshots|Time): +\d.*", r"Ran all test suites.*",
    // Vitest
    r"RUN +v\d\S* .*", r"✓ \S+ \(\d+ tests?\)( \d+ms)?", r"(Test Files|Tests|Start at|Duration)  +\d.*",
    // Go
    r"ok  \t\S+\t([\d.]+s|\(cached\))", r"\?   \t\S+\t\[no test files\]", "PASS",
    // Cargo
    r"(Compiling|Checking) \S+ v\d.*", r"Finished `\S+` profile .*", r"Running (unittests )?\S+ \(\S+\)",
    r"Doc-tests \S+", r"running \d+ tests?", r"test .* \.\.\. (ok|ignored)", r"test result: ok\. .*",
    // Ruff, mypy and Biome
    "All checks passed!", r"\d+ files? already formatted", r"Success: no issues found in \d+ source files?",
    r"Checked \d+ files? in \S+ No fixes applied\.",
];

static LINE: LazyLock<Option<Regex>> =
    LazyLock::new(|| RegexBuilder::new(&format!("^({})$", LINES.join("|"))).unicode(false).build().ok());

/// Whether a known check's output says no more than that it passed.
pub fn is_routine(output: &[u8]) -> bool {
    let text = anstream::adapter::strip_bytes(output).into_vec();
    let text = String::from_utf8_lossy(&text);
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    // A package manager names the script and its command. make names only the latter.
    while lines.next_if(|line| line.starts_with("> ") || line.starts_with("$ ")).is_some() {}
    lines.next_if(|line| line.split(' ').next().is_some_and(|program| PROGRAMS.contains(&program)));
    lines.all(|line| LINE.as_ref().is_some_and(|routine| routine.is_match(line.as_bytes())))
}
