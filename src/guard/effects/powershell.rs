//! The effects of a plain PowerShell line. Any other is forbidden.

use std::path::Path;

use super::{Effect, Execution, Reader};
use crate::{command::listed, shell::powershell};

/// Unlike `rm`, `cp` or `sort`, these are not aliases of cmdlets with other arguments.
const PROGRAMS: &str = "click git rg";
const UNREADABLE: &str = "Click cannot read this PowerShell line. It reads commands in plain or quoted words, \
    without variables: checks, click, git, rg, Get-Content, Get-ChildItem, Select-String and Select-Object. \
    Change files with the edit tool.";

impl Reader<'_> {
    pub(super) fn powershell(&mut self, line: &str, cwd: &Path) {
        let Some(commands) = powershell::parse(line) else {
            return self.effects.push(Effect::Forbidden(UNREADABLE.into()));
        };
        for command in commands.iter().filter(|command| !command.only_reads()) {
            let run = Execution { program: &command.words[0], args: &command.words[1..], folder: Some(cwd) };
            if listed(PROGRAMS, run.program) || self.is_check(run) {
                self.run(&command.words, Some(cwd));
            } else {
                self.effects.push(Effect::Forbidden(UNREADABLE.into()));
            }
        }
    }
}
