//! After an edit of TypeScript or JavaScript, the errors that the edit made.
//!
//! Silence means that there are none, so a check that did not finish always says so.

mod compare;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use self::compare::Placed;
use super::{
    Hook,
    checker::{Checker, Mailbox, Problem, Query},
    conversation::{Note, note_path},
};
use crate::{
    map::Language,
    model::{
        help::Help,
        hook::{Outcome, Verdict},
    },
};

/// A bundle or generated data is not worth the wait.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_LISTED: usize = 20;
const MAX_MESSAGE_BYTES: usize = 300;

/// The errors of some files and their importers at one moment.
#[derive(Default, Serialize, Deserialize)]
struct State {
    files: Vec<String>,
    errors: BTreeMap<Checker, Result<Vec<Placed>, String>>,
}

pub(super) fn before(hook: &Hook, paths: &[PathBuf]) -> anyhow::Result<Verdict> {
    let edited = scripts(hook, paths);
    if !edited.is_empty() {
        // If the host ends this hook early, no older baseline may stand in for this one.
        let _ = std::fs::remove_file(baseline_path(hook, &edited));
        replace_baseline(hook, &edited, check(hook, edited.clone(), true))?;
    }
    Ok(Verdict::default())
}

pub(super) fn after(hook: &Hook, paths: &[PathBuf], outcome: &Outcome) -> anyhow::Result<Verdict> {
    let edited = scripts(hook, paths);
    if edited.is_empty() || outcome.succeeded == Some(false) {
        return Ok(Verdict::default());
    }
    let subject = match edited.len() {
        1 => edited[0].clone(),
        count => format!("{} and {} more", edited[0], count - 1),
    };
    let Ok(Some(before)) = Note::<Option<State>>::open(&baseline_path(hook, &edited)).map(|note| note.value)
    else {
        return Ok(Verdict::tell_agent(format!(
            "click: {subject} not checked: its earlier errors were not recorded."
        )));
    };
    // With nothing to compare against, waiting for a second check would be no use.
    let has_baseline = before.errors.values().any(Result::is_ok);
    let now = if has_baseline { check(hook, before.files.clone(), false) } else { State::default() };

    let (mut new, mut texts) = (Vec::new(), Vec::new());
    let mut unchecked: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (checker, old) in &before.errors {
        match (old, now.errors.get(checker)) {
            (Ok(old), Some(Ok(present))) => {
                new.extend(compare::new_errors(old, present, |file| !hook.root.join(file).exists()));
            }
            (Err(why), _) | (_, Some(Err(why))) => unchecked.entry(why).or_default().push(checker.title()),
            (Ok(_), None) => unchecked.entry("it is no longer installed").or_default().push(checker.title()),
        }
    }
    if !new.is_empty() {
        new.sort_by_key(|error| (before.files.iter().position(|file| *file == error.file), error.line));
        hook.log(Help::NewErrors { path: edited[0].as_str().into(), count: new.len() as u32 });
        texts.push(listing(&subject, &new));
    }
    for (why, checkers) in unchecked {
        texts.push(format!("click: {subject} not checked by {}: {}", checkers.join(" or "), brief(why)));
    }
    // A call that ran beside this one, on the same files, must not report these errors again.
    if has_baseline && let Err(error) = replace_baseline(hook, &edited, now) {
        tracing::debug!("the baseline was not replaced: {error:#}");
    }
    Ok(Verdict { for_agent: texts, ..Verdict::default() })
}

/// The edited scripts that lie in the workspace and have a checker, from the workspace's root.
fn scripts(hook: &Hook, paths: &[PathBuf]) -> Vec<String> {
    let name_if_checked = |path: &PathBuf| {
        Language::of(path).filter(|language| hook.settings.new_errors && language.is_script())?;
        let path = resolve(&hook.event.cwd.join(path)).filter(|path| path.starts_with(hook.root))?;
        let is_source = !path.strip_prefix(hook.root).ok()?.iter().any(|part| part == "node_modules")
            && path.metadata().map_or(true, |stat| stat.is_file() && stat.len() <= MAX_FILE_BYTES);
        Checker::installed_for(&path).next().filter(|_| is_source)?;
        hook.name_of(&path).to_str().ok().map(str::to_owned)
    };
    let mut names: Vec<String> = paths.iter().filter_map(name_if_checked).collect();
    names.sort();
    names.dedup();
    names
}

/// With symlinks resolved, also for a file or folder that the edit has yet to make.
fn resolve(path: &Path) -> Option<PathBuf> {
    dunce::canonicalize(path).ok().or_else(|| Some(resolve(path.parent()?)?.join(path.file_name()?)))
}

fn check(hook: &Hook, files: Vec<String>, is_baseline: bool) -> State {
    let query = Query::new(files, is_baseline);
    match Mailbox::of(hook.home, hook.root).ask(hook.root, &query) {
        Ok(report) => {
            let placed = |problems| compare::place(hook.root, problems);
            let errors = report.findings.into_iter().map(|(checker, found)| (checker, found.map(placed)));
            State { files: report.files, errors: errors.collect() }
        }
        Err(error) => {
            let mut errors = BTreeMap::new();
            for path in query.files.iter().map(|file| hook.root.join(file)) {
                errors.extend(
                    Checker::installed_for(&path).map(|checker| (checker, Err(format!("{error:#}")))),
                );
            }
            State { files: query.files, errors }
        }
    }
}

fn baseline_path(hook: &Hook, edited: &[String]) -> PathBuf {
    note_path(hook.event, hook.home, "errors", format!("{:?} {edited:?}", hook.root).as_bytes())
}

fn replace_baseline(hook: &Hook, edited: &[String], state: State) -> anyhow::Result<()> {
    let mut note = Note::open(&baseline_path(hook, edited))?;
    note.value = Some(state);
    Ok(note.save()?)
}

fn listing(subject: &str, errors: &[&Problem]) -> String {
    let plural = if errors.len() == 1 { "" } else { "s" };
    let mut text = format!("click: {} new error{plural} after the edit of {subject}:", errors.len());
    for Problem { file, line, code, message } in errors.iter().take(MAX_LISTED) {
        text += &format!("\n{file}:{line}: {} ({code})", brief(message));
    }
    if errors.len() > MAX_LISTED {
        text += &format!("\nand {} more", errors.len() - MAX_LISTED);
    }
    text
}

fn brief(message: &str) -> String {
    let line = message.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.len() > MAX_MESSAGE_BYTES {
        true => format!("{}…", &line[..line.floor_char_boundary(MAX_MESSAGE_BYTES)]),
        false => line,
    }
}
