//! A helper's question, with what the observer knows of the runner that asks.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bstr::ByteSlice;
use parking_lot::Mutex;

use super::{
    listener::{Listener, Reply},
    supervisor::Supervisor,
    task::Task,
};
use crate::{
    model::{StoredPath, bytes_of, os_string_of},
    observe::{
        Shares,
        inputs::{segments::SegmentId, shares},
    },
};

/// The helper waits until this is dropped.
pub struct Question {
    pub(super) call: u64,
    pub(super) runner: u32,
    pub(super) file: PathBuf,
    pub(super) delay: Duration,
    pub(super) listener: Arc<Listener>,
    pub(super) supervisor: Arc<Mutex<Supervisor>>,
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
        Ok(os_string_of(&Task(self.runner).link(format_args!("cwd"))?).into())
    }

    /// It holds the question, and is to hold the answer.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The sources that have been imported so far.
    pub fn imported(&self) -> Vec<PathBuf> {
        let supervisor = self.supervisor.lock();
        let imported =
            supervisor.trace.touched.iter().filter(|(_, touch)| touch.imported && touch.was_read());
        imported.map(|(path, _)| path.to_path_lossy().into_owned()).collect()
    }

    pub fn shares(&self, is_source: impl Fn(&[u8]) -> bool) -> Shares {
        let supervisor = self.supervisor.lock();
        shares::shares(&supervisor.trace, self.runner, &supervisor.contacts(), is_source)
    }

    /// For each file, whether the segment has come to it. The paths have no symlinks.
    pub fn seen_by(&self, segment: u32, files: &[PathBuf]) -> Vec<bool> {
        let supervisor = self.supervisor.lock();
        let paths = supervisor.trace.segments.all.get(&self.segment(segment)).map(|segment| &segment.paths);
        files.iter().map(|file| paths.is_some_and(|it| it.contains_key(bytes_of(file).as_bytes()))).collect()
    }

    /// The paths that a segment has left changed, outside caches.
    pub fn left_by(&self, segment: u32) -> Vec<StoredPath> {
        shares::left_by(&self.supervisor.lock().trace, self.segment(segment))
    }

    /// Which segments, from this number on, may have disturbed others or been disturbed by them.
    pub fn crossed(&self, first: u32) -> Vec<u32> {
        shares::crossed(&self.supervisor.lock().trace, self.runner, first)
    }

    /// What these segments made, innermost first. The flag says that they changed nothing else.
    pub fn made_by(&self, segments: &[u32]) -> (Vec<PathBuf>, bool) {
        shares::made_by(&self.supervisor.lock().trace, segments.iter().map(|number| self.segment(*number)))
    }

    /// Drops what these segments did from the runner's inputs. It still counts for the whole command.
    pub fn forget(&self, segments: &[u32]) {
        let all = &mut self.supervisor.lock().trace.segments.all;
        segments.iter().for_each(|number| drop(all.remove(&self.segment(*number))));
    }

    fn segment(&self, number: u32) -> SegmentId {
        SegmentId { runner: self.runner, number }
    }
}

impl Drop for Question {
    fn drop(&mut self) {
        self.listener.reply(self.call, &Reply::Succeed);
    }
}
