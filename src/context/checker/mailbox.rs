//! How hooks and the worker talk: by files in a folder of the user's state.
//!
//! Unlike a socket this works on every platform and at any path length, and a sandboxed command
//! cannot post to it. A lock, which dies with its process, shows whether a worker is there.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::{Checker, Query, Report};
use crate::{
    model::Time,
    settings::{Home, write_atomically},
};

const POLL: Duration = Duration::from_millis(3);
const START_TIME: Duration = Duration::from_secs(1);
const UNCLAIMED_AFTER: Duration = Duration::from_secs(24 * 3600);
const QUERY: &str = "query";
/// An empty file that says that the worker is at it.
const TAKEN: &str = "taken";
const REPORT: &str = "report";

/// Stands for one checker's report on one query.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ticket {
    query: String,
    pub checker: Checker,
}

pub struct Mailbox {
    pub(super) folder: PathBuf,
}

impl Mailbox {
    /// Each version has its own, so that an upgrade never talks to an old worker.
    pub fn of(home: &Home, root: &Path) -> Self {
        Self { folder: home.workspace_dir(root).join(concat!("checker-", env!("CARGO_PKG_VERSION"))) }
    }

    /// Posts a query, starts a worker if need be, and waits until all have answered or the time is up.
    pub fn ask(
        &self,
        root: &Path,
        query: &Query,
        checkers: &BTreeSet<Checker>,
        wait: Duration,
    ) -> anyhow::Result<Vec<Ticket>> {
        let began = Instant::now();
        let name = format!("{}-{:016x}", Time::now().0, getrandom::u64().map_err(io::Error::other)?);
        let tickets: Vec<_> =
            checkers.iter().map(|&checker| Ticket { query: name.clone(), checker }).collect();
        let posted = self.query_path(&name);
        write_atomically(&posted, serde_json::to_vec(&(query, &tickets))?)?;
        let mut last_looked: Option<Instant> = None;
        while began.elapsed() < wait && !tickets.iter().all(|ticket| self.path(ticket, REPORT).exists()) {
            // A worker may leave or die just as the query is posted.
            if last_looked.is_none_or(|time| time.elapsed() > START_TIME) {
                last_looked = Some(Instant::now());
                if self.try_lock()?.is_some() {
                    if !posted.exists() {
                        break;
                    }
                    start_worker(root).context("its worker cannot start")?;
                }
            }
            sleep(POLL);
        }
        Ok(tickets)
    }

    /// Takes a report if it is there. The error says why none will come.
    pub fn collect(&self, ticket: &Ticket) -> anyhow::Result<Option<Report>> {
        // In the order in which they come and go, so that a worker's step cannot fall between two looks.
        let is_coming = self.query_path(&ticket.query).exists()
            || (self.path(ticket, TAKEN).exists() && self.try_lock()?.is_none());
        let path = self.path(ticket, REPORT);
        let Ok(bytes) = std::fs::read(&path) else {
            ensure!(is_coming, "its worker has ended");
            return Ok(None);
        };
        let _ = std::fs::remove_file(path);
        Ok(Some(serde_json::from_slice(&bytes)?))
    }

    pub(super) fn answer(&self, ticket: &Ticket, report: &Report) {
        // Writing would bring back a mailbox that has been deleted.
        if self.path(ticket, TAKEN).exists() {
            let _ =
                serde_json::to_vec(report).map(|bytes| write_atomically(&self.path(ticket, REPORT), bytes));
            let _ = std::fs::remove_file(self.path(ticket, TAKEN));
        }
    }

    /// The lock that makes this process the worker, unless another has it.
    pub(super) fn claim(&self) -> io::Result<Option<fs_err::File>> {
        fs_err::create_dir_all(self.post())?;
        // A hook holds it for an instant when it looks for a worker.
        for _ in 0..10 {
            if let Some(lock) = self.try_lock()? {
                self.tidy()?;
                return Ok(Some(lock));
            }
            sleep(POLL);
        }
        Ok(None)
    }

    /// Takes the oldest query. An error means that the mailbox is gone.
    pub(super) fn take(&self) -> io::Result<Option<(Query, Vec<Ticket>)>> {
        for path in self.entries()?.into_iter().filter(|path| path.extension().is_some_and(|it| it == QUERY))
        {
            let posted: Option<(Query, Vec<Ticket>)> =
                std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            let mut tickets = posted.iter().flat_map(|(_, tickets)| tickets);
            tickets.try_for_each(|ticket| std::fs::write(self.path(ticket, TAKEN), ""))?;
            if std::fs::remove_file(&path).is_ok() && posted.is_some() {
                return Ok(posted);
            }
        }
        Ok(None)
    }

    /// Removes what an earlier worker had taken on, and the reports that nobody came for.
    fn tidy(&self) -> io::Result<()> {
        for path in self.entries()? {
            let age = path
                .metadata()
                .and_then(|stat| stat.modified())
                .map(|time| time.elapsed().unwrap_or_default());
            if path.extension().is_some_and(|it| it == TAKEN) || age.is_ok_and(|age| age > UNCLAIMED_AFTER) {
                let _ = std::fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn entries(&self) -> io::Result<BTreeSet<PathBuf>> {
        Ok(std::fs::read_dir(self.post())?.flatten().map(|entry| entry.path()).collect())
    }

    fn query_path(&self, name: &str) -> PathBuf {
        self.post().join(format!("{name}.{QUERY}"))
    }

    fn path(&self, ticket: &Ticket, extension: &str) -> PathBuf {
        self.post().join(format!("{}-{}.{extension}", ticket.query, ticket.checker.title()))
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
