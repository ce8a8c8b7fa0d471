//! What stands in for the observation of a run that was not wholly seen.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{process::Ended, session::Session, subject::Subject};
use crate::{
    model::{StoredPath, Watched},
    observe::{Zone, Zones},
    runners::{Purpose, RunnerReport, version_files},
    workspace::{Snapshot, changed_since, may_have_steered, test_histories, watched_stats},
};

pub struct Unseen {
    pub watched: Vec<Watched>,
    /// A file outside the tree that the run may have gone by, and that changed meanwhile.
    pub changed: Option<String>,
}

impl Unseen {
    pub fn of(
        session: &Session,
        subject: &Subject,
        ended: &Ended,
        report: &RunnerReport,
        after: &Snapshot,
    ) -> Self {
        let places = session.workspace.places();
        let may_be_steered =
            !report.knows_history_use && ended.exit.passed() && subject.adapter.purpose() == Purpose::Test;
        let histories = if may_be_steered { test_histories(after) } else { Vec::new() };
        let steering = histories.iter().find(|history| may_have_steered(history, ended.started));
        let histories = histories.iter().map(|history| places.store(history));
        let paths: BTreeSet<_> =
            outside_tree(session, subject, report.places.clone()).into_iter().chain(histories).collect();
        // Nothing tells the run's own writes from someone's edit, except where its tool is known to write.
        let zones = Zones::new(&subject.adapter.rules()).ok();
        let is_tools_own = |path: &Path| {
            let zone = zones.as_ref().map(|zones| zones.of(places, path, &places.store(path)));
            zone.is_some_and(|zone| !matches!(zone, Zone::Plain | Zone::Temporary))
        };
        let edited =
            paths.iter().find_map(|path| changed_since(places, after, path, ended.started, is_tools_own));
        Self {
            watched: paths
                .into_iter()
                .map(|path| Watched { stats: watched_stats(places, after, &path), path })
                .collect(),
            changed: steering.or(edited.as_ref()).map(|path| places.store(path).to_string()),
        }
    }
}

/// The ignored files, the package folders, and what a version manager's shim goes by.
fn outside_tree(session: &Session, subject: &Subject, mut paths: Vec<PathBuf>) -> Vec<StoredPath> {
    let places = session.workspace.places();
    paths.extend(subject.adapter.package_folders(&subject.program));
    paths.extend(version_files(&subject.program, places));
    let outside = paths
        .iter()
        .filter(|path| !path.starts_with(&places.workspace) || path.is_symlink())
        .map(|path| places.store(path));
    outside.chain([StoredPath::in_workspace("")]).collect()
}
