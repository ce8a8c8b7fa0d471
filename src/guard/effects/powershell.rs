//! The few PowerShell lines whose effects can be told without a parser for it.

use std::path::Path;

use super::{Effect, Execution, Reader};
use crate::command::listed;

/// In lower case. No plain argument makes one of these write or run anything.
const READS: &str = "cat dir get-childitem get-content get-location ls pwd select-string test-path";
/// Unlike `rm`, `cp` or `sort`, these are not aliases of cmdlets with other arguments.
const PROGRAMS: &str = "click git rg";

impl Reader<'_> {
    pub(super) fn powershell(&mut self, line: &str, cwd: &Path) {
        let argv = plain_words(line).unwrap_or_default();
        let run = argv.split_first().map(|(program, args)| Execution { program, args, folder: Some(cwd) });
        match run {
            Some(run) if listed(READS, &run.program.to_ascii_lowercase()) => {}
            Some(run) if listed(PROGRAMS, run.program) || self.is_check(run) => self.run(&argv, Some(cwd)),
            _ => self.effects.push(Effect::Forbidden(
                "Click cannot read this PowerShell line. It reads one command a call, in plain or single-quoted \
                 words: a check, click, git, rg, Get-Content, Get-ChildItem or Select-String. Change files with \
                 the edit tool."
                    .into(),
            )),
        }
    }
}

/// The words of a line that is one command, and in which PowerShell changes nothing.
fn plain_words(line: &str) -> Option<Vec<String>> {
    // PowerShell also takes typographic quotes for quotes, and a `.cmd` program reads its arguments again.
    let may_be_quoted = |c: char| !c.is_control() && !"\"&|<>^%\u{2018}\u{2019}\u{201a}\u{201b}".contains(c);
    let may_be_bare = |c: char| c.is_ascii_alphanumeric() || r"-_./\:=*".contains(c);
    let (mut words, mut rest) = (Vec::new(), line.trim_ascii());
    while !rest.is_empty() {
        let (word, after) = match rest.strip_prefix('\'') {
            // Windows PowerShell drops an empty argument, and lets a last backslash escape its quote.
            Some(quoted) if !words.is_empty() => quoted.split_once('\'').filter(|(word, _)| {
                !word.is_empty() && !word.ends_with('\\') && word.chars().all(may_be_quoted)
            })?,
            _ => {
                let (word, after) = rest.split_at(rest.find(' ').unwrap_or(rest.len()));
                // `-a.b` reaches a program as two arguments.
                let is_split = word.starts_with('-') && !word.starts_with("--") && word.contains(['.', ':']);
                (!is_split && word.chars().all(may_be_bare)).then_some((word, after))?
            }
        };
        words.push(word.to_owned());
        rest = if after.is_empty() { after } else { after.strip_prefix(' ')?.trim_start_matches(' ') };
    }
    Some(words)
}
