//! What a lane needs of a checker, however that is run.

use std::{
    path::Path,
    process::{Child, Command},
    sync::{
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use anyhow::bail;
use serde::Serialize;

use super::{Edit, Problem, confine};

/// A large project's first check takes long. Not for ever.
const STUCK_AFTER: Duration = Duration::from_secs(180);

pub trait Session {
    /// Tells of what has changed on disk since the last job.
    fn notice(&mut self, _changes: &Changes) {}

    /// Adds to `found` the errors of each file in turn, or `None` for one that the edit cannot affect.
    fn check(&mut self, job: &Job, found: &mut Vec<Option<Vec<Problem>>>) -> anyhow::Result<()>;
}

#[derive(Default, Serialize)]
pub struct Changes {
    pub edited: Vec<String>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

impl Changes {
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.edited.iter().chain(&self.added).chain(&self.removed)
    }
}

pub struct Job<'a> {
    pub files: &'a [String],
    pub edits: &'a [Edit],
    /// The edited files count as they were, and a new one as empty.
    pub is_baseline: bool,
    /// Set once the checker is to be started afresh.
    pub is_outdated: &'a AtomicBool,
}

impl Job<'_> {
    pub fn edit_of(&self, file: &str) -> Option<&Edit> {
        self.edits.iter().find(|edit| edit.file == file)
    }

    /// `None` if there is no such file.
    pub fn text(&self, root: &Path, file: &str) -> Option<Vec<u8>> {
        match self.edit_of(file).filter(|_| self.is_baseline) {
            Some(edit) => Some(edit.before.clone().unwrap_or_default().into()),
            None => std::fs::read(root.join(file)).ok(),
        }
    }

    pub fn wait_for<T>(&self, answers: &Receiver<T>) -> anyhow::Result<T> {
        let began = Instant::now();
        loop {
            match answers.recv_timeout(Duration::from_millis(50)) {
                Ok(answer) => return Ok(answer),
                Err(RecvTimeoutError::Disconnected) => bail!("it crashed"),
                Err(_) if self.is_outdated.load(Relaxed) => bail!("its configuration changed meanwhile"),
                Err(_) if began.elapsed() > STUCK_AFTER => bail!("it hung"),
                Err(_) => {}
            }
        }
    }
}

/// A checker's process. It ends with this value, and so does all that it has started.
pub struct Process(pub Child);

impl Process {
    pub fn start(mut command: Command, scratch: &Path) -> anyhow::Result<Self> {
        command.envs(["TMPDIR", "TEMP", "TMP", "XDG_CACHE_HOME"].map(|name| (name, scratch)));
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        confine::spawn(command, scratch).map(Self)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The id of a process that has been waited for may be another's by now.
        #[cfg(unix)]
        if matches!(self.0.try_wait(), Ok(None)) {
            use rustix::process::{Pid, Signal, kill_process_group};
            let _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
