//! After an edit of TypeScript, JavaScript or Python, the errors that the edit made.
//!
//! Silence means that there are none, so a check that did not finish always says so. Its result then
//! comes with a later reply.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    time::Duration,
};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::{
    Hook,
    checker::{Checker, Edit, Mailbox, Problem, Query, Report, Ticket},
    conversation::{Note, note_path},
};
use crate::{
    model::{
        Time,
        help::Help,
        hook::{ToolResult, Verdict},
        text::{count, shortened, some_of},
    },
    workspace::paths,
};

/// With the start of both hooks on a busy machine, an edit stays within 8 s.
const WAIT: Duration = Duration::from_secs(7);
/// A bundle or generated data is not worth the wait.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_LISTED: usize = 20;
const MAX_MESSAGE_BYTES: usize = 300;

/// An edit, with the checkers that have yet to answer.
#[derive(Serialize, Deserialize)]
struct Awaited {
    edited: Vec<String>,
    tickets: Vec<Ticket>,
}

pub(super) fn before(hook: &Hook, paths: &[PathBuf]) -> anyhow::Result<Verdict> {
    let (edited, _) = sources(hook, paths);
    if !edited.is_empty() {
        swap_texts(hook, &edited)?;
    }
    Ok(Verdict::default())
}

pub(super) fn after(hook: &Hook, paths: &[PathBuf], outcome: &ToolResult) -> anyhow::Result<Verdict> {
    let (edited, checkers) = sources(hook, paths);
    if edited.is_empty() || outcome.succeeded == Some(false) {
        return Ok(Verdict::default());
    }
    let subject = some_of(&edited, 1);
    let not_checked = |why| Ok(Verdict::tell_agent(format!("click: {subject} not checked: {why}.")));
    // A call that ran beside this one, on the same files, then finds nothing to report again.
    let Ok(Some(query)) = swap_texts(hook, &edited) else {
        return not_checked("its earlier text was not recorded".to_owned());
    };
    let mailbox = Mailbox::of(hook.home, hook.root);
    let mut awaited = match mailbox.ask(hook.root, &query, &checkers, WAIT) {
        Ok(tickets) => Awaited { edited, tickets },
        Err(error) => return not_checked(format!("{error:#}")),
    };
    let reports = awaited.collect(&mailbox);
    let mut texts = tell(hook, &awaited.edited, reports, &mut Vec::new());
    if !awaited.tickets.is_empty() {
        texts.push(format!(
            "click: {subject} not checked by {}: it took more than {} s. The result will come with a later reply.",
            titles(awaited.tickets.iter().map(|ticket| ticket.checker)),
            WAIT.as_secs()
        ));
        let mut note = Note::<Vec<Awaited>>::open(&note_about(hook, "awaited", ""))?;
        note.value.push(awaited);
        note.save()?;
    }
    Ok(Verdict { for_agent: texts, ..Verdict::default() })
}

/// The results that have come since the hooks of earlier edits gave up waiting.
pub(super) fn late(hook: &Hook) -> anyhow::Result<Verdict> {
    let path = note_about(hook, "awaited", "");
    if !path.metadata().is_ok_and(|stat| stat.len() > "[]".len() as u64) {
        return Ok(Verdict::default());
    }
    let (mut note, mailbox) = (Note::<Vec<Awaited>>::open(&path)?, Mailbox::of(hook.home, hook.root));
    let (mut texts, mut told) = (Vec::new(), Vec::new());
    for awaited in &mut note.value {
        let reports = awaited.collect(&mailbox);
        let is_clean = |report: &Report| report.new.is_empty() && report.unchecked.is_none();
        if !reports.is_empty() && reports.values().all(is_clean) {
            let (checkers, subject) = (titles(reports.keys().copied()), some_of(&awaited.edited, 1));
            texts.push(format!("click: no new errors from {checkers} after the edit of {subject}."));
        }
        texts.extend(tell(hook, &awaited.edited, reports, &mut told));
    }
    texts.dedup();
    note.value.retain(|awaited| !awaited.tickets.is_empty());
    note.save()?;
    Ok(Verdict { for_agent: texts, ..Verdict::default() })
}

impl Awaited {
    /// Takes the reports that are there.
    fn collect(&mut self, mailbox: &Mailbox) -> BTreeMap<Checker, Report> {
        let mut reports = BTreeMap::new();
        self.tickets.retain(|ticket| {
            let report = mailbox
                .collect(ticket)
                .unwrap_or_else(|error| Some(Report::none(self.edited.clone(), error)));
            report.map(|report| reports.insert(ticket.checker, report)).is_none()
        });
        reports
    }
}

/// `told` has the errors that this reply holds already.
fn tell(
    hook: &Hook,
    edited: &[String],
    reports: BTreeMap<Checker, Report>,
    told: &mut Vec<Problem>,
) -> Vec<String> {
    let mut new = Vec::new();
    let mut unchecked = BTreeMap::<_, Vec<Checker>>::new();
    for (checker, report) in reports {
        new.extend(report.new.into_iter().filter(|error| !told.contains(error)));
        match report.unchecked {
            Some(it) if it.is_lasting && !is_first_mention(hook, checker) => {}
            Some(it) => {
                let subject = if it.is_lasting { "edits are".to_owned() } else { some_of(&it.files, 1) };
                unchecked.entry((subject, brief(&it.why))).or_default().push(checker);
            }
            None => {}
        }
    }
    let mut texts = Vec::new();
    if let ([first, ..], false) = (edited, new.is_empty()) {
        new.sort_by_key(|error| (!edited.contains(&error.file), error.file.clone(), error.line));
        hook.log(Help::NewErrors { path: first.as_str().into(), count: new.len() as u32 });
        texts.push(listing(&some_of(edited, 1), &new));
    }
    for ((subject, why), checkers) in unchecked {
        texts.push(format!("click: {subject} not checked by {}: {why}", titles(checkers)));
    }
    told.extend(new);
    texts
}

fn is_first_mention(hook: &Hook, checker: Checker) -> bool {
    let Ok(mut note) = Note::<bool>::open(&note_about(hook, "unusable", checker.title())) else {
        return true;
    };
    let was_mentioned = std::mem::replace(&mut note.value, true);
    note.save().is_err() || !was_mentioned
}

/// The edited sources that lie in the workspace and have a checker, from its root; and their checkers.
fn sources(hook: &Hook, paths: &[PathBuf]) -> (Vec<String>, BTreeSet<Checker>) {
    let name_of = |path: &PathBuf| {
        let path = paths::resolve(&hook.event.cwd.join(path));
        let is_installed = |part: &std::ffi::OsStr| part == "node_modules" || part == "site-packages";
        let is_source = !path.strip_prefix(hook.root).ok()?.iter().any(is_installed)
            && path.metadata().map_or(true, |stat| stat.is_file() && stat.len() <= MAX_FILE_BYTES);
        is_source.then(|| Some(hook.name_of(&path).to_str().ok()?.to_owned()))?
    };
    let names: BTreeSet<_> = paths.iter().filter(|_| hook.settings.new_errors).filter_map(name_of).collect();
    let mut checkers = BTreeSet::new();
    let is_checked = |name: &String| {
        let used = Checker::used_for(hook.root, name);
        checkers.extend(&used);
        !used.is_empty()
    };
    (names.into_iter().filter(is_checked).collect(), checkers)
}

/// Notes the files as they are now, and gives them as they were last noted.
fn swap_texts(hook: &Hook, edited: &[String]) -> anyhow::Result<Option<Query>> {
    let edit = |file: &String| {
        let before = std::fs::read(hook.root.join(file)).ok().map(|bytes| bytes.to_str_lossy().into_owned());
        Edit { file: file.clone(), before }
    };
    let mut note = Note::<Option<Query>>::open(&note_about(hook, "texts", &format!("{edited:?}")))?;
    let earlier = note.value.replace(Query { began: Time::now(), edits: edited.iter().map(edit).collect() });
    note.save()?;
    Ok(earlier)
}

fn note_about(hook: &Hook, kind: &str, subject: &str) -> PathBuf {
    note_path(hook.event, hook.home, kind, format!("{:?} {subject}", hook.root).as_bytes())
}

fn titles(checkers: impl IntoIterator<Item = Checker>) -> String {
    checkers.into_iter().map(Checker::title).collect::<Vec<_>>().join(" or ")
}

fn listing(subject: &str, errors: &[Problem]) -> String {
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
