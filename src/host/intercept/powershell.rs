//! Routing the checks in Codex's PowerShell lines.
//!
//! A PowerShell function cannot stand in for a program, since it loses a `--` and the exit status.
//! So the line is rewritten, and only where none of the user's rules can apply to either text.
//! Claude Code asks about every command that no rule allows, so its PowerShell lines are left alone.

use super::{codex_rules::Rules, note_call, spellings};
use crate::{
    host::{conversation::Conversation, notes},
    model::{
        Time,
        hook::{Event, Host},
    },
    settings::Home,
    shell::{
        self,
        powershell::{self, PlainCommand, quote},
    },
};

/// The line to run instead, if any.
pub fn route(event: &Event, home: &Home, text: &str) -> anyhow::Result<Option<String>> {
    let is_check = |command: &&PlainCommand| {
        let text = shell::join(&command.words);
        !spellings::checks(&text, shell::parse(&text).as_ref(), &event.cwd, home).is_empty()
    };
    let commands = powershell::parse(text).filter(|_| event.host == Host::Codex).unwrap_or_default();
    let checks: Vec<_> = commands.iter().filter(|command| !command.only_reads()).collect();
    let programs = commands.iter().map(|command| command.words[0].as_str());
    if checks.is_empty()
        || !checks.iter().all(is_check)
        || Rules::read(&event.cwd).may_judge_in_powershell(programs)
    {
        Conversation::of(home, &event.session).forget_last_call(event.agent_id());
        return Ok(None);
    }
    let words: Vec<_> = checks.iter().map(|check| check.words.clone()).collect();
    note_call(event, home, text, &words, &[])?;
    Ok(Some(rewritten(text, &checks, &notes::own_path()?)))
}

fn rewritten(text: &str, checks: &[&PlainCommand], click: &str) -> String {
    let click = quote(click);
    let run = format!("& {click} run --auto --line={}-{} -- ", std::process::id(), Time::now().0);
    let mut routed = text.to_owned();
    checks.iter().rev().for_each(|check| routed.insert_str(check.start, &run));
    // The user's own function or alias of that name stays, and so does PowerShell's error for a missing program.
    let is_program = |check: &&PlainCommand| {
        let find = format!("Get-Command {} -ErrorAction Ignore -CommandType", quote(&check.words[0]));
        format!(" -and ({find} Application) -and -not ({find} Alias,Function -ListImported)")
    };
    let condition: String = checks.iter().map(is_program).collect();
    // Says that the agent itself reads standard output.
    let direct = if checks.iter().any(|check| check.is_piped) { "" } else { "$env:CLICK_FD = 1; " };
    format!("if ((Test-Path -LiteralPath {click}){condition}) {{ {direct}{routed} }} else {{ {text} }}")
}
