//! The folder through which one request's helpers speak to Go and to each other.
//!
//! Go's cache outlasts the request and must name each ticket by the same path every time, while two
//! requests at once may differ on which hold. So Go inherits the folder as a descriptor of a fixed number.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    os::fd::{AsRawFd, OwnedFd},
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use anyhow::ensure;
use serde::{Deserialize, Serialize};

use crate::model::Digest;

/// Below the least limit on open files that is in use, and far from those that shells pick.
pub const DESCRIPTOR: i32 = 199;

pub struct Board(PathBuf);

#[derive(Deserialize, Serialize)]
pub struct Orders {
    pub root: PathBuf,
    pub shard: Option<Shard>,
    pub names_packages: bool,
}

#[derive(Deserialize, Serialize)]
pub struct Shard {
    /// The folders that were dealt to the others.
    pub others: BTreeSet<PathBuf>,
    /// Its own. The first shard has no such list, and takes also what git does not know.
    pub own: Option<BTreeSet<PathBuf>>,
}

impl Orders {
    pub fn is_left_to_others(&self, package: &Path) -> bool {
        self.shard.as_ref().is_some_and(|shard| {
            shard.others.contains(package) || shard.own.as_ref().is_some_and(|own| !own.contains(package))
        })
    }
}

/// What became of one test binary.
#[derive(Deserialize, Serialize)]
pub struct Run {
    pub id: String,
    pub package: PathBuf,
    /// `None` if it was left to another shard.
    pub passed: Option<bool>,
    pub microseconds: u64,
    pub segment: u32,
    /// The time on its ticket.
    pub serial: u64,
}

impl Board {
    /// The descriptor is inherited by the programs that start while it is open.
    pub fn create(folder: PathBuf, orders: &Orders) -> anyhow::Result<(Self, OwnedFd)> {
        fs::create_dir_all(folder.join("runs"))?;
        fs::write(folder.join("orders"), serde_json::to_vec(orders)?)?;
        let descriptor = rustix::io::fcntl_dupfd_cloexec(File::open(&folder)?, DESCRIPTOR)?;
        ensure!(descriptor.as_raw_fd() == DESCRIPTOR, "the descriptor is taken");
        rustix::io::fcntl_setfd(&descriptor, rustix::io::FdFlags::empty())?;
        Ok((Self(folder), descriptor))
    }

    pub fn inherited() -> anyhow::Result<(Self, Orders)> {
        let folder = fs::read_link(format!("/proc/self/fd/{DESCRIPTOR}"))?;
        let orders = serde_json::from_slice(&fs::read(folder.join("orders"))?)?;
        Ok((Self(folder), orders))
    }

    pub fn ticket(&self, id: &str) -> PathBuf {
        self.0.join(ticket_name(id))
    }

    /// Go compares a ticket's size, mode and time.
    pub fn lay_out(&self, id: &str, serial: u64) -> io::Result<()> {
        let ticket = File::create(self.ticket(id))?;
        ticket.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        ticket.set_modified(UNIX_EPOCH + Duration::from_nanos(serial))
    }

    pub fn report(&self, run: &Run) -> anyhow::Result<()> {
        Ok(fs::write(self.0.join(format!("runs/{}", ticket_name(&run.id))), serde_json::to_vec(run)?)?)
    }

    /// By package.
    pub fn runs(&self) -> anyhow::Result<Vec<Run>> {
        let read = |entry: io::Result<fs::DirEntry>| Ok(serde_json::from_slice(&fs::read(entry?.path())?)?);
        let mut runs: Vec<Run> =
            fs::read_dir(self.0.join("runs"))?.map(read).collect::<anyhow::Result<_>>()?;
        runs.sort_by(|one, other| one.package.cmp(&other.package));
        Ok(runs)
    }
}

/// The line of a test log that makes Go check a ticket. Of the log's verbs, only `chdir` takes a path
/// outside the module.
pub fn log_line(id: &str) -> String {
    format!("chdir /proc/self/fd/{DESCRIPTOR}/{}\n", ticket_name(id))
}

fn ticket_name(id: &str) -> String {
    Digest::of(id.as_bytes()).to_string()
}

/// Any time up to 2006, which every file system can store.
pub fn new_serial() -> anyhow::Result<u64> {
    Ok(getrandom::u64().map_err(|error| anyhow::anyhow!("{error}"))? >> 4)
}
