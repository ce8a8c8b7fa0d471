//! A helper's question, with what the observer knows of the runner that asks.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bstr::ByteSlice;
use parking_lot::Mutex;

use crate::{
    model::{Condition, Dependency, StoredPath, os_string_of},
    observe::{
        Followed, Shares,
        inputs::{conclude::Contacts, found::key_of, segments::SegmentId, shares, trace::Trace},
    },
};

/// An observer, as a question comes back to it.
pub trait Witness: Send {
    fn trace(&mut self) -> &mut Trace;

    fn contacts(&self) -> Contacts;

    fn working_folder(&self, runner: u32) -> io::Result<Vec<u8>>;

    /// What tells its results from those of seccomp.
    fn signature(&self) -> Option<Condition> {
        None
    }
}

/// The helper waits until this is dropped.
pub struct Question {
    pub(in crate::observe) runner: u32,
    pub(in crate::observe) file: PathBuf,
    pub(in crate::observe) delay: Duration,
    pub(in crate::observe) witness: Arc<Mutex<dyn Witness>>,
    /// Lets the helper go on.
    pub(in crate::observe) release: Box<dyn Fn() + Send + Sync>,
}

impl Question {
    /// Tells one runner of the command from another.
    pub fn runner(&self) -> u32 {
        self.runner
    }

    /// How long the observer has held up the command's threads so far, all together.
    pub fn observer_delay(&self) -> Duration {
        self.delay
    }

    /// The runner's working folder.
    pub fn folder(&self) -> io::Result<PathBuf> {
        Ok(os_string_of(&self.witness.lock().working_folder(self.runner)?).into())
    }

    /// It holds the question, and is to hold the answer.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The sources that have been imported so far.
    pub fn imported(&self) -> Vec<PathBuf> {
        let mut witness = self.witness.lock();
        let imported = witness.trace().touched.iter().filter(|(_, touch)| touch.imported && touch.was_read());
        imported.map(|(path, _)| path.to_path_lossy().into_owned()).collect()
    }

    pub fn shares(&self, followed: &Followed) -> Shares {
        let mut witness = self.witness.lock();
        let contacts = witness.contacts();
        let mut shares = shares::shares(witness.trace(), self.runner, &contacts, followed);
        shares.of(0).dependencies.extend(witness.signature().map(Dependency::Condition));
        shares
    }

    /// For each file, whether the segment has come to it. The paths have no symlinks.
    pub fn seen_by(&self, segment: u32, files: &[PathBuf]) -> Vec<bool> {
        let mut witness = self.witness.lock();
        let paths = witness.trace().segments.all.get(&self.segment(segment)).map(|segment| &segment.paths);
        files.iter().map(|file| paths.is_some_and(|it| it.contains_key(&*key_of(file)))).collect()
    }

    /// The paths that a segment has left changed, outside caches.
    pub fn left_by(&self, segment: u32) -> Vec<StoredPath> {
        shares::left_by(self.witness.lock().trace(), self.segment(segment))
    }

    /// Whether it can have changed files unseen.
    pub fn has_gap(&self, segment: u32) -> bool {
        let mut witness = self.witness.lock();
        witness.trace().segments.all.get(&self.segment(segment)).is_some_and(|it| it.gap.is_some())
    }

    /// Which segments, from this number on, may have disturbed others or been disturbed by them.
    pub fn crossed(&self, first: u32) -> Vec<u32> {
        shares::crossed(self.witness.lock().trace(), self.runner, first)
    }

    /// From now on the runner's changes to files can be undone.
    pub fn begin_attempt(&self) {
        self.witness.lock().trace().originals.insert(self.runner, <_>::default());
    }

    /// Puts the files back, and drops what these segments did from the runner's inputs. Returns whether
    /// what follows can be recorded.
    pub fn undo_attempt(&self, segments: &[u32]) -> bool {
        let mut witness = self.witness.lock();
        let trace = witness.trace();
        let dropped: Vec<_> =
            segments.iter().filter_map(|it| trace.segments.all.remove(&self.segment(*it))).collect();
        trace
            .originals
            .remove(&self.runner)
            .is_some_and(|originals| originals.put_back(|path| trace.forget_write(path)))
            && dropped.iter().all(|segment| segment.gap.is_none())
    }

    fn segment(&self, number: u32) -> SegmentId {
        SegmentId { runner: self.runner, number }
    }
}

impl Drop for Question {
    fn drop(&mut self) {
        (self.release)();
    }
}
