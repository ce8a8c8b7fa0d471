//! Blanks out the parts of C and C++ that only the preprocessor could make sense of.
//!
//! Without this, a decorating macro or an `#if` in the middle of a statement derails the grammar
//! for the rest of many real files. Every byte and line keeps its place.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::{Regex, RegexBuilder};

pub fn blank_out(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for range in conditionals(text) {
        blank(&mut bytes[range]);
    }
    for pattern in DECORATIONS.iter() {
        let found = pattern.captures_iter(&bytes).filter_map(|found| Some(found.get(1)?.range()));
        for range in found.collect::<Vec<_>>() {
            blank(&mut bytes[range]);
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}

/// The first group of each is a run of macros that stand for an attribute or for nothing.
static DECORATIONS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let name = r"(?:_*[A-Z][A-Z0-9]*_[A-Z0-9_]*|__[A-Za-z0-9_]+)\b";
    let arguments = r#"(?:[ \t]*\((?:[^()"'\n;]|"[^"\n]*"|\((?:[^()\n;]|\([^()\n;]*\))*\))*\))?"#;
    let long_name = r"(?:_*[A-Z][A-Z0-9]*_[A-Z0-9_]*)\b";
    [
        // After a function's parameters, or a namespace's name.
        format!(r"(?m)^(?:[^#\n]*\)(?:\s+const)?|namespace \w+)((?:\s+{name}{arguments})+)\s*[;{{:]"),
        // On lines of their own, before a declaration.
        format!(r"(?m)^((?:[ \t]*{long_name}{arguments}[ \t]*\n)+)\s*[\w/#~}}]"),
        // Before a type and a name.
        format!(r"(?m)^[ \t]*(?:static |extern |inline )?((?:{name}[ \t]+)+)\w[\w:]*[\s*&]+\w"),
        // Between `class` and its name.
        format!(r"\b(?:class|struct)[ \t]+({long_name}{arguments})[ \t]+\w+\s*(?:final|[:{{])"),
    ]
    .iter()
    .map(|pattern| RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is valid"))
    .collect()
});

fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}

/// The lines of `#if` and its kin, and each later branch whose first one is not whole statements.
fn conditionals(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    // For each open `#if`: where its current branch starts, and whether that branch is dropped.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let mut lines = text.split_inclusive('\n');
    let mut end = 0;
    while let Some(line) = lines.next() {
        let start = end;
        end += line.len();
        let Some(directive) = line.trim_start().strip_prefix('#').map(str::trim_start) else { continue };
        while text[..end].trim_end_matches(['\r', '\n']).ends_with('\\') {
            let Some(more) = lines.next() else { break };
            end += more.len();
        }
        if directive.starts_with("if") {
            open.push((end, directive.split_whitespace().take(2).eq(["if", "0"])));
        } else if directive.starts_with("el") || directive.starts_with("endif") {
            let Some((branch, is_dropped)) = open.pop() else { continue };
            if is_dropped {
                found.push(branch..start);
            }
            if directive.starts_with("el") {
                open.push((end, !is_whole(&text[branch..start])));
            }
        } else {
            continue;
        }
        // A comment that starts here may go on below.
        found.push(start..text[start..end].find("/*").map_or(end, |at| start + at));
    }
    found
}

fn is_whole(branch: &str) -> bool {
    let count = |byte| memchr::memchr_iter(byte, branch.as_bytes()).count();
    count(b'{') == count(b'}') && count(b'(') == count(b')') && !branch.trim_end().ends_with([',', '='])
}
