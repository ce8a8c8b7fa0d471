//! How hooks and the worker talk: by files in a folder of the user's state.
//!
//! Unlike a socket this works on every platform and at any path length, and a sandboxed command
//! cannot post to it. A lock, which dies with its process, shows whether a worker is there.

use std::{
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};

use super::{GRACE, Query, Report, too_slow};
use crate::{
    model::Time,
    settings::{Home, write_atomically},
};

const POLL: Duration = Duration::from_millis(3);
const START_TIME: Duration = Duration::from_secs(1);
const UNCLAIMED_AFTER: Duration = Duration::from_secs(60);

pub struct Mailbox {
    pub(super) folder: PathBuf,
}

impl Mailbox {
    /// Each version has its own, so that an upgrade never talks to an old worker.
    pub fn of(home: &Home, root: &Path) -> Self {
        Self { folder: home.workspace_dir(root).join(concat!("checker-", env!("CARGO_PKG_VERSION"))) }
    }

    /// Posts a query, starts a worker if need be, and waits no longer than the query's deadline.
    pub fn ask(&self, root: &Path, query: &Query) -> anyhow::Result<Report> {
        let name = format!("{}-{:016x}", Time::now().0, getrandom::u64().map_err(io::Error::other)?);
        let posted = self.post().join(name).with_extension("query");
        let answered = posted.with_extension("report");
        write_atomically(&posted, serde_json::to_vec(query)?)?;
        let mut last_looked: Option<Instant> = None;
        while Time::now().since(query.deadline) < GRACE {
            if let Ok(bytes) = std::fs::read(&answered) {
                let _ = std::fs::remove_file(&answered);
                return serde_json::from_slice::<Result<Report, String>>(&bytes)?.map_err(anyhow::Error::msg);
            }
            // A worker may leave or die just as the query is posted.
            if last_looked.is_none_or(|time| time.elapsed() > START_TIME) {
                last_looked = Some(Instant::now());
                if self.try_lock()?.is_some() {
                    start_worker(root).context("its worker cannot start")?;
                }
            }
            sleep(POLL);
        }
        let _ = std::fs::remove_file(posted);
        bail!(too_slow())
    }

    /// The lock that makes this process the worker, unless another has it.
    pub(super) fn claim(&self) -> io::Result<Option<fs_err::File>> {
        fs_err::create_dir_all(self.post())?;
        // A hook holds it for an instant when it looks for a worker.
        for _ in 0..10 {
            if let Some(lock) = self.try_lock()? {
                return Ok(Some(lock));
            }
            sleep(POLL);
        }
        Ok(None)
    }

    /// Takes the oldest query, with the path for its report. An error means that the mailbox is gone.
    pub(super) fn take(&self) -> io::Result<Option<(Query, PathBuf)>> {
        let mut paths: Vec<PathBuf> = std::fs::read_dir(self.post())?.flatten().map(|it| it.path()).collect();
        paths.sort();
        for path in paths {
            if path.extension().is_some_and(|extension| extension == "query") {
                let query = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
                if let (Ok(()), Some(query)) = (std::fs::remove_file(&path), query) {
                    return Ok(Some((query, path.with_extension("report"))));
                }
            } else if let Ok(written) = path.metadata().and_then(|stat| stat.modified())
                && written.elapsed().is_ok_and(|age| age > UNCLAIMED_AFTER)
            {
                let _ = std::fs::remove_file(path);
            }
        }
        Ok(None)
    }

    fn post(&self) -> PathBuf {
        self.folder.join("post")
    }

    fn try_lock(&self) -> io::Result<Option<fs_err::File>> {
        let lock = fs_err::File::create(self.folder.join("lock"))?;
        Ok(lock.file().try_lock().is_ok().then_some(lock))
    }
}

fn start_worker(root: &Path) -> io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    // A host waits for whoever holds the hook's pipes.
    command.arg("checker").current_dir(root).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(windows)]
    {
        use std::os::windows::{io::AsRawHandle, process::CommandExt};

        use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        command.creation_flags(CREATE_NO_WINDOW);
        // A child there inherits them even when it is given other streams.
        for pipe in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()]
        {
            // SAFETY: the call only clears a flag, and fails harmlessly on a handle that is not valid.
            unsafe { SetHandleInformation(pipe, HANDLE_FLAG_INHERIT, 0) };
        }
    }
    command.spawn().map(drop)
}
