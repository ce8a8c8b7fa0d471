//! Reading the command lines that agents type, and quoting the ones that Click writes.
//!
//! [`parse`] lists every simple command that a line can run, wherever it stands: in a chain, a
//! pipeline, a loop, a function or a substitution. It runs and expands nothing, and does not look
//! into the arguments of `eval`, `sh -c` or `xargs`, or into a sourced file.

mod disguise;
mod flow;
mod folders;
pub mod powershell;
mod repeats;
mod syntax;
#[cfg(test)]
mod tests;
mod word;

use std::path::PathBuf;

pub use repeats::{REPEATERS, Repeat, SHELLS, repeats, shell_text, without_keywords};
pub use word::Word;

pub use crate::model::quote::{join, quote};

/// Longer lines are not parsed.
pub const MAX_LINE_BYTES: usize = 256 * 1024;

/// The line's commands, or `None` unless all of it is understood as Bash.
pub fn parse(line: &str) -> Option<Line> {
    if line.len() > MAX_LINE_BYTES || line.contains('\0') {
        return None;
    }
    Some(Line { commands: flow::commands(syntax::script(line)?) })
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// In the order written, but a substitution comes before the command that uses it.
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    /// The `NAME=value` words before the program. A loop's variable is listed as one too.
    pub assignments: Vec<(String, Word)>,
    /// If the assignment is a `for` loop's, the words that its variable takes in turn.
    pub loop_values: Vec<Word>,
    /// The program and its arguments. Empty for a bare assignment or redirection.
    pub words: Vec<Word>,
    /// Those of a group or loop are listed before it, on a command with no words.
    pub redirections: Vec<Redirection>,
    /// Where it runs if every `cd` before it succeeds, to be joined to the folder in which the
    /// line starts. `None` if that cannot be read from the line.
    pub folder: Option<PathBuf>,
    /// Where it runs instead if a `cd` fails, as in `cd a; rm b`.
    pub fallback_folders: Vec<PathBuf>,
    /// Its input comes from a pipe, or from an enclosing group's redirection.
    pub piped_in: bool,
    /// Where its output goes, before `redirections` apply.
    pub output: Output,
    pub background: bool,
    /// It may not run, or may run many times: after `&&` or `||`, in a branch, loop or function.
    pub conditional: bool,
    /// It stands in a loop that runs it in the same folder each time.
    pub looped: bool,
    /// The innermost function whose body it is part of.
    pub function: Option<String>,
    /// It stands after a `!`, alone or in a group.
    pub negated: bool,
}

impl Command {
    pub fn program(&self) -> Option<&str> {
        self.words.first()?.literal()
    }

    /// The program and its arguments, if the shell passes on every one as it is written.
    pub fn argv(&self) -> Option<Vec<&str>> {
        self.words.iter().map(Word::literal).collect()
    }

    /// Whether its standard output goes, unchanged, to whoever ran the line.
    pub fn prints_to_caller(&self) -> bool {
        self.output == Output::Caller && !self.background && !self.redirections.iter().any(|it| it.covers(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Caller,
    Pipe,
    /// `$(…)`, backticks or a process substitution.
    Substitution,
    /// Wherever an enclosing group or loop is redirected to.
    Redirected,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Redirection {
    /// `None` for `&>`, which is both standard output and standard error.
    pub descriptor: Option<u32>,
    pub target: Target,
}

impl Redirection {
    pub fn covers(&self, descriptor: u32) -> bool {
        self.descriptor.map_or(matches!(descriptor, 1 | 2), |own| own == descriptor)
    }

    /// The file that it creates, replaces or appends to.
    pub fn written(&self) -> Option<&Word> {
        match &self.target {
            Target::Write(file) => Some(file),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Read(Word),
    Write(Word),
    /// A copy of another descriptor, as in `2>&1`.
    Descriptor(u32),
    Closed,
    /// A here-document or here-string, as written.
    Text(String),
}
