//! A command, with what the wrappers and scripts around it have set up.

use std::path::{Path, PathBuf};

use super::arguments;

pub const WRITES: &str = "rewrites files";
pub const INTERACTS: &str = "watches for changes or waits for the user";
pub const INFORMS: &str = "only prints information";
pub const READS_INPUT: &str = "reads standard input";

/// Why a command is not a check.
#[derive(Debug)]
pub enum Stop {
    Untouched(String),
    Unknown,
}

#[derive(Clone)]
pub struct Command<'a> {
    pub words: &'a [String],
    pub folder: PathBuf,
    pub in_script: bool,
    /// Set by wrappers and scripts, on top of Click's own environment.
    pub(super) assignments: Vec<(String, String)>,
    pub(super) depth: usize,
}

impl<'a> Command<'a> {
    pub fn typed(words: &'a [String], folder: &Path) -> Self {
        Self { words, folder: folder.to_owned(), in_script: false, assignments: Vec::new(), depth: 0 }
    }

    pub fn program(&self) -> &'a str {
        program_name(self.words.first().map_or("", String::as_str))
    }

    pub fn args(&self) -> &'a [String] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        let assigned = self.assignments.iter().rev().find(|(own, _)| own == name);
        assigned.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
    }

    /// The first of these flags that it has.
    pub fn flag(&self, names: &str) -> Option<String> {
        arguments::find(self.args(), names)
    }

    pub fn values(&self, names: &'a str) -> impl Iterator<Item = &'a str> {
        arguments::values(self.args(), names)
    }

    /// Leaves the command untouched if it has one of these flags. `effect` completes the sentence.
    pub fn refuse(&self, flags: &str, effect: &str) -> Result<(), Stop> {
        self.flag(flags).map_or(Ok(()), |flag| Err(self.untouched(&flag, effect)))
    }

    pub fn untouched(&self, form: &str, effect: &str) -> Stop {
        Stop::Untouched(format!("`{} {form}` {effect}", self.program()))
    }

    /// A command that this one starts.
    pub(super) fn child<'b>(&self, words: &'b [String]) -> Command<'b> {
        let Self { folder, assignments, in_script, depth, .. } = self.clone();
        Command { words, folder, assignments, in_script, depth: depth + 1 }
    }

    /// The same, in the folder that any of the `moving` flags among `own` leads to.
    pub(super) fn moved<'b>(&self, own: &[String], moving: &str, words: &'b [String]) -> Command<'b> {
        let mut inner = self.child(words);
        inner.folder.extend(arguments::values(own, moving));
        inner
    }
}

/// Without its folder, the extension of a launcher, or npm's `@version`.
pub fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name.split('@').next().unwrap_or(name);
    [".exe", ".cmd", ".bat"].iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

pub fn words_of(argv: &[std::ffi::OsString]) -> Vec<String> {
    argv.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}
