//! Expanding a word as the shell will, where that needs nothing to run.

use std::{collections::BTreeMap, path::Path};

use globset::GlobBuilder;

use crate::shell::{self, Word};

/// Stands for text that only the running shell knows. No line can hold a NUL.
pub const UNKNOWN: &str = "\0";
/// Stands for a process substitution.
pub const PIPE: &str = "\0|";

/// A word that expands to more is unknown.
const MAX_WORDS: usize = 10_000;
const MAX_SOURCE_BYTES: usize = 1_000;
const MAX_BRACES: usize = 3;

pub fn is_known(word: &str) -> bool {
    !word.contains(UNKNOWN)
}

/// The variables that have the same value in a hook and in the agent's shell. Claude Code's sandbox
/// changes `TMPDIR`, but only to another temporary folder.
pub fn known_variables() -> BTreeMap<String, String> {
    let read = |name: &str| Some((name.to_owned(), std::env::var(name).ok()?));
    ["HOME", "TMPDIR", "CLICK_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"].into_iter().filter_map(read).collect()
}

pub fn expand(word: &Word, folder: Option<&Path>, variables: &BTreeMap<String, String>) -> Vec<String> {
    let expanded = match word {
        Word::Dynamic(source) if source.starts_with(">(") => Some(vec![PIPE.to_owned()]),
        Word::Dynamic(source) => dynamic(source, folder, variables),
        _ => plain(word, folder),
    };
    expanded.unwrap_or_else(|| vec![UNKNOWN.to_owned()])
}

fn plain(word: &Word, folder: Option<&Path>) -> Option<Vec<String>> {
    match word {
        Word::Literal(text) => Some(vec![text.clone()]),
        Word::Home(rest) => Some(vec![std::env::home_dir()?.join(rest).to_str()?.to_owned()]),
        Word::Pattern(pattern) => matches(pattern, folder?),
        Word::Dynamic(_) => None,
    }
}

/// Puts known variables and brace lists into the word's source, and reads it again.
fn dynamic(source: &str, folder: Option<&Path>, variables: &BTreeMap<String, String>) -> Option<Vec<String>> {
    if source.len() > MAX_SOURCE_BYTES || source.contains(['\'', '\\', '`', '(']) {
        return None;
    }
    let source = substitute(source, |name| match name {
        "PWD" => folder?.to_str(),
        _ => variables.get(name).map(String::as_str),
    })?;
    let line = shell::parse(&format!(": {}", alternatives(&source)?.join(" ")))?;
    let [command] = &line.commands[..] else { return None };
    let words: Option<Vec<_>> = command.words.iter().skip(1).map(|word| plain(word, folder)).collect();
    Some(words?.concat())
}

fn substitute<'a>(source: &str, value_of: impl Fn(&str) -> Option<&'a str>) -> Option<String> {
    let mut parts = source.split('$');
    let mut text = parts.next()?.to_owned();
    for part in parts {
        let (name, rest) = match part.strip_prefix('{') {
            Some(braced) => braced.split_once('}')?,
            None => {
                part.split_at(part.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(part.len()))
            }
        };
        let is_plain = |value: &&str| value.chars().all(|c| c.is_alphanumeric() || "/._-+@".contains(c));
        text.extend([value_of(name).filter(is_plain)?, rest]);
    }
    Some(text)
}

/// `a{b,c}` as `ab` and `ac`.
fn alternatives(source: &str) -> Option<Vec<String>> {
    let Some((before, rest)) = source.split_once('{') else { return Some(vec![source.to_owned()]) };
    let (list, after) = rest.split_once('}')?;
    let quoted = before.matches('"').count() % 2 == 1;
    if quoted || list.contains(['{', '"']) || !list.contains(',') || source.matches('{').count() > MAX_BRACES
    {
        return None;
    }
    let ends = alternatives(after)?;
    let joined = list.split(',').flat_map(|item| ends.iter().map(move |end| format!("{before}{item}{end}")));
    Some(joined.collect()).filter(|words: &Vec<_>| words.len() <= MAX_WORDS)
}

/// The names that a pattern matches, or the pattern itself if there are none.
fn matches(pattern: &str, folder: &Path) -> Option<Vec<String>> {
    let mut found = vec![String::new()];
    for part in pattern.split_inclusive('/') {
        let name = part.trim_end_matches('/');
        if !name.contains(['*', '?', '[', '\\']) {
            found.iter_mut().for_each(|path| path.push_str(part));
            continue;
        }
        let glob = GlobBuilder::new(name).backslash_escape(true).build().ok()?.compile_matcher();
        let mut below = Vec::new();
        for path in &found {
            let entries = std::fs::read_dir(folder.join(path)).into_iter().flatten().flatten();
            let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
            let names =
                names.filter(|it| glob.is_match(it) && (name.starts_with('.') || !it.starts_with('.')));
            below.extend(names.map(|it| format!("{path}{it}{}", &part[name.len()..])));
            if below.len() > MAX_WORDS {
                return None;
            }
        }
        found = below;
    }
    found.retain(|path| folder.join(path).symlink_metadata().is_ok());
    found.sort();
    Some(if found.is_empty() { vec![pattern.to_owned()] } else { found })
}
