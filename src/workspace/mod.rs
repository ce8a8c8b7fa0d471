//! The repository, its tree and the present facts.

mod attributes;
mod caches;
mod compare;
mod environment;
mod git;
mod listing;
mod mentions;
mod noise;
pub mod paths;
mod policy;
mod process;
mod program;
mod root;
mod sandbox;
pub mod secrets;
mod snapshot;
pub mod sockets;
mod stamp;
mod stat_cache;
mod surroundings;
mod test_history;
mod uncommitted;
mod walk;
mod watched;

use std::path::Path;

pub use attributes::attributes_of;
pub use caches::{KNOWN_CACHES, is_known_cache};
pub use compare::Comparer;
pub use environment::{Variables, replace_path};
pub use listing::{is_pruned, passes, read_entries};
pub use noise::{CALLERS, HOST_MARKS, NOISE, SANDBOX_NOISE, noise_in_use};
pub use process::Process;
#[cfg(unix)]
pub use process::{process_group, process_session};
pub use program::{find_program, path_folders};
pub use root::{find_root, require_root};
pub use sandbox::sandbox;
pub use snapshot::{Snapshot, changed_paths};
pub use stamp::{Stamp, kind_of};
pub use stat_cache::{Content, StatCache};
pub use test_history::{is_test_history, may_have_steered, test_histories};
pub use watched::{changed_since, watched_stats};

use crate::model::Places;

pub struct Workspace {
    places: Places,
    repository: gix::ThreadSafeRepository,
    cache: StatCache,
}

impl Workspace {
    /// `root` is what [`find_root`] gave.
    pub fn open(root: &Path) -> anyhow::Result<Self> {
        let resolved = |path: std::path::PathBuf| dunce::canonicalize(&path).unwrap_or(path);
        let places = Places {
            workspace: root.to_owned(),
            // A home that is the root folder would claim every path.
            home: std::env::home_dir()
                .map(resolved)
                .filter(|home| home.is_absolute() && home.parent().is_some()),
            temp: resolved(std::env::temp_dir()),
        };
        Ok(Self { repository: git::open(root)?, cache: StatCache::open(&places), places })
    }

    pub fn root(&self) -> &Path {
        &self.places.workspace
    }

    pub fn places(&self) -> &Places {
        &self.places
    }

    pub fn cache(&self) -> &StatCache {
        &self.cache
    }

    /// Hashes the tracked and unignored files as they are on disk now.
    pub fn snapshot(&self) -> anyhow::Result<Snapshot> {
        walk::snapshot(self)
    }
}
