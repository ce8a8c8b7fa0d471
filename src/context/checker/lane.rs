//! One checker's thread, which takes edits in turn and says what errors each has made.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use anyhow::Context;

use super::{
    Checker, Edit, Query, Report, Unchecked,
    compare::{self, Placed},
    confine,
    helper::Helper,
    installed::Installed,
    python::{Mypy, Program, Ruff},
    session::{Changes, Job, Session},
};
use crate::model::Time;

/// Ignored files, such as generated types, change without showing in a snapshot.
const BASELINE_LIFETIME: Duration = Duration::from_secs(30);

/// An edit, with what the worker has found out about it.
pub struct Task {
    pub query: Query,
    /// The edited files, then their importers.
    pub files: Vec<String>,
    /// Since the last task.
    pub changes: Changes,
    /// The edit is all that has changed since then.
    pub follows_last: bool,
}

pub struct Lane<'a> {
    checker: Checker,
    root: &'a Path,
    folder: &'a Path,
    is_outdated: &'a AtomicBool,
    session: Option<(Installed, Box<dyn Session>)>,
    /// The errors after the last edit, which are the baseline of the next, and since when each is known.
    latest: BTreeMap<String, (Time, Vec<Placed>)>,
}

/// The errors of the files that were reached and that the edit can affect.
type Errors = BTreeMap<String, Vec<Placed>>;

impl<'a> Lane<'a> {
    pub fn new(checker: Checker, root: &'a Path, folder: &'a Path, is_outdated: &'a AtomicBool) -> Self {
        Self { checker, root, folder, is_outdated, session: None, latest: BTreeMap::new() }
    }

    pub fn notice(&mut self, task: &Task) {
        if self.is_outdated.swap(false, Relaxed) {
            self.session = None;
        }
        self.session.iter_mut().for_each(|(_, session)| session.notice(&task.changes));
        let began = task.query.began;
        // What was found once the edit had begun may hold its errors.
        self.latest.retain(|_, (time, _)| {
            task.follows_last && *time < began && began.since(*time) < BASELINE_LIFETIME
        });
    }

    pub fn answer(&mut self, task: &Task) -> Report {
        let (checker, root) = (self.checker, self.root);
        let files: Vec<_> = task.files.iter().filter(|file| checker.reads(file)).cloned().collect();
        let edits: Vec<_> =
            task.query.edits.iter().filter(|edit| checker.reads(&edit.file)).cloned().collect();
        let mut earlier = std::mem::take(&mut self.latest);
        let Some(installed) = edits.iter().find_map(|edit| checker.find(root, &edit.file)) else {
            return Report::none(files, "it is not installed");
        };
        if !confine::is_available() && !is_beyond_agents(checker, &installed, root) {
            let why = "it cannot be confined on this system, and would run code that an agent can change";
            let unchecked = Unchecked { files, why: why.into(), is_lasting: true };
            return Report { new: Vec::new(), unchecked: Some(unchecked) };
        }
        let (mut now, mut unchecked) = self.check(&installed, &files, &edits, false);
        let known = Time::now();

        // Most edits leave no errors, and then the earlier ones do not matter.
        let is_gone = |file: &str| !root.join(file).exists();
        let is_new = |file: &str| edits.iter().any(|edit| edit.file == file && edit.before.is_none());
        let has_errors = now.values().any(|errors| !errors.is_empty());
        let matters = |file: &&String| {
            has_errors && !is_new(file) && (is_gone(file) || now.get(*file).is_some_and(|it| !it.is_empty()))
        };
        let (kept, missing): (Vec<_>, Vec<_>) =
            files.iter().filter(matters).cloned().partition(|it| earlier.contains_key(it));
        let (mut before, lost) = self.check(&installed, &missing, &edits, true);
        before.extend(kept.iter().filter_map(|file| Some((file.clone(), earlier.get(file)?.1.clone()))));

        if unchecked.is_none() {
            earlier.retain(|file, _| files.contains(file));
            earlier.extend(now.iter().map(|(file, errors)| (file.clone(), (known, errors.clone()))));
            self.latest = earlier;
        }
        if let Some(lost) = lost {
            now.retain(|file, _| !lost.files.contains(file));
            unchecked.get_or_insert(Unchecked { files: Vec::new(), ..lost }).files.extend(lost.files);
        }
        let in_order = files.iter().filter_map(|file| now.get(file)).flatten();
        Report { new: compare::new_errors(before.values().flatten(), in_order, is_gone), unchecked }
    }

    /// An edit that this checker has no part in may still have changed what it would find.
    pub fn pass_over(&mut self) {
        self.latest.clear();
    }

    fn check(
        &mut self,
        installed: &Installed,
        files: &[String],
        edits: &[Edit],
        is_baseline: bool,
    ) -> (Errors, Option<Unchecked>) {
        if files.is_empty() {
            return <_>::default();
        }
        let (job, mut found) = (Job { files, edits, is_baseline, is_outdated: self.is_outdated }, Vec::new());
        let outcome = self.session(installed).and_then(|session| session.check(&job, &mut found));
        let unchecked = outcome.err().map(|error| {
            // Node.js remembers a module that failed to load, even once it is mended.
            self.session = None;
            Unchecked { files: files[found.len()..].to_vec(), why: format!("{error:#}"), is_lasting: false }
        });
        let place = |(file, problems): (&String, Option<_>)| {
            Some((file.clone(), compare::place(&job.text(self.root, file).unwrap_or_default(), problems?)))
        };
        (files.iter().zip(found).filter_map(place).collect(), unchecked)
    }

    fn session(&mut self, installed: &Installed) -> anyhow::Result<&mut Box<dyn Session>> {
        if self.session.as_ref().is_none_or(|(running, _)| running != installed) {
            let program = Program {
                installed: installed.clone(),
                root: self.root.into(),
                scratch: self.folder.join("scratch"),
            };
            let session: Box<dyn Session> = match self.checker {
                Checker::Ruff => Box::new(Ruff(program)),
                Checker::Mypy => Box::new(Mypy(program)),
                checker => Box::new(Helper::start(checker, installed, self.root, self.folder)?),
            };
            self.session = Some((installed.clone(), session));
        }
        self.session.as_mut().map(|(_, session)| session).context("it did not start")
    }
}

/// Whether it runs nothing that a sandboxed agent can write. Only Ruff loads no code from a project.
fn is_beyond_agents(checker: Checker, installed: &Installed, root: &Path) -> bool {
    let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let writable: [PathBuf; 3] = [root.into(), real(&std::env::temp_dir()), real(Path::new("/tmp"))];
    let paths = [installed.program.clone(), real(&installed.program)];
    checker == Checker::Ruff
        && !paths.iter().any(|path| writable.iter().any(|folder| path.starts_with(folder)))
}
