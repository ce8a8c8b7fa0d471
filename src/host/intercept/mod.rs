//! Sending the checks in an agent's line through `click run --auto`.
//!
//! Both hosts hold the user's permission rules against the line that they run, so its text must
//! not change. Instead, each program that starts a check becomes a shell function of the same name.
//! Claude Code sources the functions before every line; Codex's line gets a first line that does.

pub mod codex_rules;
mod functions;
pub mod powershell;
mod spellings;

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{
    conversation::{CheckCall, Conversation, fingerprint},
    notes,
};
use crate::{
    model::{
        Time, bytes_of,
        hook::{Event, Host},
    },
    settings::{Home, Mode},
    shell::{self, Repeat, quote},
    workspace::find_root,
};
use codex_rules::Rules;
pub use spellings::is_known_program;

const CODEX_FUNCTIONS: &str = "click-functions.sh";

/// Has Claude Code source the conversation's functions, whenever there are any.
pub fn prepare(host: Host, conversation: &Conversation) -> io::Result<()> {
    let Some(env_file) = std::env::var_os("CLAUDE_ENV_FILE").filter(|_| host == Host::Claude) else {
        return Ok(());
    };
    let file = quote(&notes::shell_path(&conversation.functions_file())?);
    let line = format!("\nif [ -r {file} ]; then . {file}; fi\n");
    if !std::fs::read_to_string(&env_file).is_ok_and(|text| text.contains(&line)) {
        fs_err::OpenOptions::new().create(true).append(true).open(env_file)?.write_all(line.as_bytes())?;
    }
    Ok(())
}

/// One file for all conversations, so that a rule can name it.
pub fn codex_functions(home: &Home) -> PathBuf {
    notes::folder(home).join(CODEX_FUNCTIONS)
}

/// Defines the functions that a line needs. For Codex, returns the line to run instead.
pub fn route(event: &Event, home: &Home, text: &str) -> anyhow::Result<Option<String>> {
    let conversation = Conversation::of(home, &event.session);
    let line = shell::parse(text);
    let is_probing = spellings::asks_for_programs(text, line.as_ref());
    let checks =
        if is_probing { Vec::new() } else { spellings::checks(text, line.as_ref(), &event.cwd, home) };
    let mut repeats = line.as_ref().map(|line| shell::repeats(&line.commands)).unwrap_or_default();
    repeats.retain(|repeat| repeat.has_click_run || checks.contains(&repeat.words));
    if checks.is_empty() && event.host == Host::Claude && (is_probing || is_off(home, &event.cwd)) {
        let _ = std::fs::remove_file(conversation.functions_file());
    }
    if checks.is_empty() && (repeats.is_empty() || is_off(home, &event.cwd)) {
        conversation.forget_last_call(event.agent_id());
        return Ok(None);
    }

    note_call(event, home, text, &checks, &repeats)?;
    if checks.is_empty() {
        return Ok(None);
    }

    let mut names: Vec<_> = checks.iter().filter_map(|check| check.first()).cloned().collect();
    names.retain(|name| functions::can_name(name));
    names.sort();
    names.dedup();
    if event.host == Host::Claude {
        functions::define(&conversation.functions_file(), &names)?;
        return Ok(None);
    }
    let file = codex_functions(home);
    let path = notes::shell_path(&file)?;
    // Codex lifts its sandbox only if every command of a line is allowed, the added one included.
    let would_lose_allowance = line.as_ref().is_none_or(codex_rules::may_apply_to) && {
        let rules = Rules::read(&event.cwd);
        checks.iter().all(|check| rules.may_allow(check)) && !rules.allows(&[".", &path])
    };
    if names.is_empty() || would_lose_allowance {
        return Ok(None);
    }
    functions::define(&file, &names)?;
    Ok(Some(format!(". {}\n{text}", quote(&path))))
}

/// Tells `click run` who asks, and whether the line repeats a check.
fn note_call(
    event: &Event,
    home: &Home,
    text: &str,
    checks: &[Vec<String>],
    repeats: &[Repeat],
) -> anyhow::Result<()> {
    let conversation = Conversation::of(home, &event.session);
    if !home.key_file().exists() {
        // The conversation started in Off mode, and a sandboxed `click run` cannot create the key.
        home.signing_key()?;
    }
    let typed = fingerprint([bytes_of(&event.cwd), text.trim().into()]);
    let previous = conversation.last_call(event.agent_id()).filter(|call| call.line == typed);
    let call = CheckCall {
        agent: event.agent(),
        time: Time::now(),
        line: typed,
        checks: checks.iter().map(|words| (words.len(), fingerprint(words))).collect(),
        looped: repeats
            .iter()
            .map(|it| (it.has_more.then_some(it.words.len()), fingerprint(&it.words)))
            .collect(),
        repeats: previous.map(|call| call.time),
    };
    Ok(conversation.set_last_call(event.agent_id(), &call)?)
}

pub fn is_off(home: &Home, folder: &Path) -> bool {
    find_root(folder).is_some_and(|root| home.mode(&root).is_ok_and(|mode| mode == Mode::Off))
}

/// A line without the first line that [`route`] gave it.
pub fn as_typed(line: &str) -> &str {
    let own = || Some(format!(". {}\n", quote(&notes::shell_path(&codex_functions(&Home::locate())).ok()?)));
    line.starts_with(". ").then(own).flatten().and_then(|own| line.strip_prefix(&own)).unwrap_or(line)
}
