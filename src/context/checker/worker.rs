//! The worker's loop: see what changed on disk, choose the files, and ask both helpers at once.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use bstr::{BString, ByteSlice};

use super::{
    Checker, Findings, Mailbox, Query, Report, confine,
    helper::{self, Changes, Helper},
    too_slow, unconfined,
};
use crate::{
    lang::{self, Graph, Language},
    model::{Time, TreeEntryKind},
    settings::{Home, write_atomically},
    workspace::{Snapshot, Workspace},
};

const IDLE_LIMIT: Duration = Duration::from_secs(10 * 60);
const POLL: Duration = Duration::from_millis(20);
/// Ignored files, such as generated types, change without showing in a snapshot.
const BASELINE_LIFETIME: Duration = Duration::from_secs(30);
/// For each edited file.
const MAX_IMPORTERS: usize = 8;

/// Answers queries until it is idle or its mailbox is deleted. Returns at once if there is a worker.
pub fn serve(home: &Home, root: &Path) -> anyhow::Result<()> {
    // Outlive the hook's process group, and give project code no terminal.
    #[cfg(unix)]
    let _ = rustix::process::setsid();
    let mailbox = Mailbox::of(home, root);
    let Some(_lock) = mailbox.claim()? else { return Ok(()) };
    helper::install(&mailbox.folder)?;
    let mut worker = Worker {
        root,
        folder: mailbox.folder.clone(),
        files: BTreeMap::new(),
        helpers: BTreeMap::new(),
        latest: None,
    };
    let mut last_asked = Instant::now();
    while let Ok(posted) = mailbox.take() {
        if let Some((query, report_path)) = posted {
            let report = worker.answer(&query).map_err(|error| format!("{error:#}"));
            write_atomically(&report_path, serde_json::to_vec(&report)?)?;
            last_asked = Instant::now();
        } else if last_asked.elapsed() > IDLE_LIMIT {
            break;
        } else {
            worker.helpers.retain(|_, helper| helper.is_sound());
            std::thread::sleep(POLL);
        }
    }
    Ok(())
}

struct Worker<'a> {
    root: &'a Path,
    folder: PathBuf,
    /// The workspace as the helpers last heard of it.
    files: BTreeMap<BString, TreeEntryKind>,
    helpers: BTreeMap<Checker, Helper>,
    /// While nothing changes, the check after one edit is the baseline of the next.
    latest: Option<(Instant, Report)>,
}

impl Worker<'_> {
    fn answer(&mut self, query: &Query) -> anyhow::Result<Report> {
        anyhow::ensure!(Time::now() < query.deadline, too_slow());
        let workspace = Workspace::open(self.root)?;
        let snapshot = workspace.snapshot()?;
        let _ = workspace.cache().save();
        self.catch_up(&snapshot);
        if !confine::is_available() {
            unconfined::require_committed_configs(&workspace, &snapshot, &query.files)?;
        }
        let mut files = query.files.clone();
        if query.is_baseline {
            add_importers(self.root, &snapshot, &mut files);
            if let Some((time, report)) = &self.latest
                && report.files == files
                && time.elapsed() < BASELINE_LIFETIME
            {
                return Ok(report.clone());
            }
        }
        let checkers = Checker::installed_for(self.root, &files);
        let start = |checker| (checker, self.start_job(checker, &files, query));
        let started: Vec<_> = checkers.into_iter().map(start).collect();
        let mut findings = BTreeMap::new();
        for (checker, outcome) in started {
            if let Err(error) = outcome {
                findings.insert(checker, Findings::none(&error));
            } else if let Some(helper) = self.helpers.get_mut(&checker) {
                findings.insert(checker, helper.finish_job(files.len(), query.deadline));
            }
        }
        let is_complete = findings.values().all(|found| found.stopped.is_none());
        let report = Report { files, findings };
        self.latest = is_complete.then(|| (Instant::now(), report.clone()));
        Ok(report)
    }

    /// Tells the helpers what has changed.
    fn catch_up(&mut self, snapshot: &Snapshot) {
        let before = std::mem::replace(&mut self.files, snapshot.files().into_iter().collect());
        let mut changes = Changes::default();
        for (path, kind) in &self.files {
            match before.get(path) {
                None => changes.added.push(path.to_string()),
                Some(old) if old != kind => changes.edited.push(path.to_string()),
                Some(_) => {}
            }
        }
        changes
            .removed
            .extend(before.keys().filter(|path| !self.files.contains_key(*path)).map(BString::to_string));
        // Node.js cannot unload a config, a plugin or a package.
        if changes.paths().any(|path| lang::is_configuration(path.as_str().into())) {
            self.helpers.clear();
        }
        self.helpers.retain(|_, helper| helper.is_sound());
        self.helpers.values_mut().for_each(|helper| helper.notice(&changes));
        if changes.paths().next().is_some() {
            self.latest = None;
        }
    }

    fn start_job(&mut self, checker: Checker, files: &[String], query: &Query) -> anyhow::Result<()> {
        use std::collections::btree_map::Entry;
        let helper = match self.helpers.entry(checker) {
            Entry::Occupied(running) => running.into_mut(),
            Entry::Vacant(place) => place.insert(Helper::start(checker, self.root, &self.folder)?),
        };
        helper.start_job(files, query);
        Ok(())
    }
}

fn add_importers(root: &Path, snapshot: &Snapshot, files: &mut Vec<String>) {
    let edited: Vec<BString> = files.iter().map(|file| file.as_str().into()).collect();
    let absent: Vec<BString> =
        files.iter().filter(|file| !root.join(file).exists()).map(|file| file.as_str().into()).collect();
    let graph = Graph::build(root, snapshot, &absent);
    for file in &edited {
        let importers = graph.importers(file.as_bstr()).into_iter().filter_map(|path| path.to_str().ok());
        let scripts = importers.filter(|path| Language::of(Path::new(path)).is_some_and(Language::is_script));
        for importer in scripts.take(MAX_IMPORTERS) {
            if !files.iter().any(|listed| listed == importer) {
                files.push(importer.to_owned());
            }
        }
    }
}
