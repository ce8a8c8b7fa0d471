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
    too_slow,
};
use crate::{
    map::{self, Graph, Language},
    model::{Time, TreeEntryKind},
    settings::{Home, write_atomically},
    workspace::{Snapshot, Workspace},
};

const IDLE_LIMIT: Duration = Duration::from_secs(10 * 60);
const POLL: Duration = Duration::from_millis(20);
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
        latest: Report::default(),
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
    latest: Report,
}

impl Worker<'_> {
    fn answer(&mut self, query: &Query) -> anyhow::Result<Report> {
        anyhow::ensure!(Time::now() < query.deadline, too_slow());
        let workspace = Workspace::open(self.root)?;
        let snapshot = workspace.snapshot()?;
        let _ = workspace.cache().save();
        let is_unchanged = self.catch_up(&snapshot);
        if !confine::is_available() {
            refuse_changed_configs(&workspace, &snapshot)?;
        }
        let mut files = query.files.clone();
        if query.is_baseline {
            add_importers(self.root, &snapshot, &mut files);
            if is_unchanged && files == self.latest.files && self.latest.findings.values().all(Result::is_ok)
            {
                return Ok(self.latest.clone());
            }
        }
        let is_present = |file: &&String| self.root.join(file).is_file();
        let present: Vec<String> = files.iter().filter(is_present).cloned().collect();
        let mut started = BTreeMap::new();
        for checker in
            files.iter().flat_map(|file| Checker::installed_for(&self.root.join(file)).collect::<Vec<_>>())
        {
            started.entry(checker).or_insert_with(|| self.start_job(checker, &present, query));
        }
        let finish = |(checker, started): (Checker, anyhow::Result<()>)| -> (Checker, Findings) {
            let findings = match (started, self.helpers.get_mut(&checker)) {
                (Ok(()), Some(helper)) => helper.finish_job(query.deadline),
                (failed, _) => Err(failed.err().map(|error| format!("{error:#}")).unwrap_or_default()),
            };
            (checker, findings)
        };
        self.latest = Report { findings: started.into_iter().map(finish).collect(), files };
        Ok(self.latest.clone())
    }

    /// Tells the helpers what changed, and says whether nothing did.
    fn catch_up(&mut self, snapshot: &Snapshot) -> bool {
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
        if changes.paths().any(|path| map::is_configuration(path.as_str().into())) {
            self.helpers.clear();
        }
        self.helpers.retain(|_, helper| helper.is_sound());
        self.helpers.values_mut().for_each(|helper| helper.notice(&changes));
        let is_unchanged = changes.paths().next().is_none();
        if !is_unchanged {
            self.latest = Report::default();
        }
        is_unchanged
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

/// Unconfined, a config that the agent wrote would be the agent's code running outside its sandbox.
fn refuse_changed_configs(workspace: &Workspace, snapshot: &Snapshot) -> anyhow::Result<()> {
    let changed = workspace.uncommitted(snapshot)?;
    let graph = Graph::build(workspace.root(), snapshot, &[]);
    let is_checkers_config = |path: &&bstr::BStr| {
        map::is_configuration(path)
            && ["eslint", "sconfig", "package.json", "babel"].iter().any(|it| path.contains_str(it))
    };
    match graph.dependents(&changed).find(is_checkers_config) {
        Some(config) => anyhow::bail!(
            "{config} or a file that it imports differs from HEAD, and checkers cannot be confined on this system"
        ),
        None => Ok(()),
    }
}
