//! After an edit of TypeScript or JavaScript, the errors that the edit made.
//!
//! Silence means that there are none, so a check that did not finish always says so.

mod compare;

use std::{collections::BTreeMap, path::PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use self::compare::Placed;
use super::{
    Hook,
    checker::{Checker, Findings, Mailbox, Problem, Query},
    conversation::{Note, note_path},
};
use crate::{
    lang::Language,
    model::{
        help::Help,
        hook::{ToolResult, Verdict},
        text::{count, shortened, some_of},
    },
    workspace::paths,
};

/// A bundle or generated data is not worth the wait.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_LISTED: usize = 20;
const MAX_MESSAGE_BYTES: usize = 300;

/// The errors of some files and their importers at one moment.
#[derive(Clone, Serialize, Deserialize)]
struct State {
    files: Vec<String>,
    errors: BTreeMap<Checker, Findings<Placed>>,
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

pub(super) fn after(hook: &Hook, paths: &[PathBuf], outcome: &ToolResult) -> anyhow::Result<Verdict> {
    let edited = scripts(hook, paths);
    if edited.is_empty() || outcome.succeeded == Some(false) {
        return Ok(Verdict::default());
    }
    let subject = some_of(&edited, 1);
    let Ok(Some(before)) = Note::<Option<State>>::open(&baseline_path(hook, &edited)).map(|note| note.value)
    else {
        return Ok(Verdict::tell_agent(format!(
            "click: {subject} not checked: its earlier errors were not recorded."
        )));
    };
    // Waiting for a file with nothing to compare it against would be no use.
    let now = match before.errors.values().map(|found| found.by_file.len()).max() {
        Some(count @ 1..) => check(hook, before.files.iter().take(count).cloned().collect(), false),
        _ => before.clone(),
    };

    let mut new = Vec::new();
    let mut unchecked: BTreeMap<(usize, &str), Vec<&str>> = BTreeMap::new();
    for (checker, old) in &before.errors {
        let present = now.errors.get(checker);
        let by_file = present.map_or(&[][..], |present| &present.by_file);
        let compared = old.by_file.len().min(by_file.len());
        let is_gone = |file: &str| !hook.root.join(file).exists();
        new.extend(compare::new_errors(&old.by_file[..compared], &by_file[..compared], is_gone));
        if compared < before.files.len() {
            let why = present.and_then(|present| present.stopped.as_deref()).or(old.stopped.as_deref());
            unchecked
                .entry((compared, why.unwrap_or("it is not installed")))
                .or_default()
                .push(checker.title());
        }
    }
    let mut texts = Vec::new();
    if !new.is_empty() {
        new.sort_by_key(|error| (before.files.iter().position(|file| *file == error.file), error.line));
        hook.log(Help::NewErrors { path: edited[0].as_str().into(), count: new.len() as u32 });
        texts.push(listing(&subject, &new));
    }
    for ((first, why), checkers) in unchecked {
        let (files, checkers) = (some_of(&before.files[first..], 1), checkers.join(" or "));
        texts.push(format!("click: {files} not checked by {checkers}: {}", brief(why)));
    }
    // A call that ran beside this one, on the same files, must not report these errors again.
    if let Err(error) = replace_baseline(hook, &edited, now) {
        tracing::debug!("the baseline was not replaced: {error:#}");
    }
    Ok(Verdict { for_agent: texts, ..Verdict::default() })
}

/// The edited scripts that lie in the workspace and have a checker, from the workspace's root.
fn scripts(hook: &Hook, paths: &[PathBuf]) -> Vec<String> {
    let name_if_checked = |path: &PathBuf| {
        Language::of(path).filter(|language| hook.settings.new_errors && language.is_script())?;
        let path =
            Some(paths::resolve(&hook.event.cwd.join(path))).filter(|path| path.starts_with(hook.root))?;
        let is_source = !path.strip_prefix(hook.root).ok()?.iter().any(|part| part == "node_modules")
            && path.metadata().map_or(true, |stat| stat.is_file() && stat.len() <= MAX_FILE_BYTES);
        let name = hook.name_of(&path).to_str().ok()?.to_owned();
        (is_source && !Checker::installed_for(hook.root, std::slice::from_ref(&name)).is_empty())
            .then_some(name)
    };
    let mut names: Vec<String> = paths.iter().filter_map(name_if_checked).collect();
    names.sort();
    names.dedup();
    names
}

fn check(hook: &Hook, files: Vec<String>, is_baseline: bool) -> State {
    let query = Query::new(files, is_baseline);
    match Mailbox::of(hook.home, hook.root).ask(hook.root, &query) {
        Ok(report) => {
            let place = |(checker, Findings { by_file, stopped })| {
                let by_file =
                    by_file.into_iter().map(|problems| compare::place(hook.root, problems)).collect();
                (checker, Findings { by_file, stopped })
            };
            State { files: report.files, errors: report.findings.into_iter().map(place).collect() }
        }
        Err(error) => {
            let checkers = Checker::installed_for(hook.root, &query.files).into_iter();
            State {
                errors: checkers.map(|checker| (checker, Findings::none(&error))).collect(),
                files: query.files,
            }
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
    let mut text = format!("click: {} after the edit of {subject}:", count(errors.len(), "new error"));
    for Problem { file, line, code, message } in errors.iter().take(MAX_LISTED) {
        text += &format!("\n{file}:{line}: {} ({code})", brief(message));
    }
    if errors.len() > MAX_LISTED {
        text += &format!("\nand {} more", errors.len() - MAX_LISTED);
    }
    text
}

fn brief(message: &str) -> String {
    shortened(&message.split_whitespace().collect::<Vec<_>>().join(" "), MAX_MESSAGE_BYTES)
}
