//! The collector: keeps the newest of everything within limits, and removes the rest.
//!
//! It plans without keeping anyone out, changes refs before it deletes what they named, and deletes
//! in short turns, in each of which it first looks at what writers have added. Killed at any
//! point, it leaves only garbage. It also heals: refs to what is lost go, and the log is rejoined.

mod history;
mod marks;
mod plan;
mod survey;
mod sweep;

use std::time::Duration;

use anyhow::Context;

pub(super) use survey::Survey;

use super::{Store, lock::Lock, usage};
use crate::model::PublicKey;
use plan::Plan;

/// The lock that lets one collector work at a time.
const COLLECTOR: &str = "collector";
/// How long a command that the user typed waits for others.
pub(super) const LONG_WAIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits<'a> {
    /// What has not been made or used for this long goes.
    pub max_age: Option<Duration>,
    pub max_bytes: Option<u64>,
    /// Receipts from other signers get only the room that is left.
    pub trusted: &'a [PublicKey],
}

/// What a collection removes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Collected {
    pub receipts: usize,
    pub log_entries: usize,
    pub objects: usize,
    pub bytes_before: u64,
    pub bytes_after: u64,
}

impl Store {
    /// Works out what [`Store::collect`] would do, and writes nothing.
    pub fn plan_collection(&self, limits: Limits) -> anyhow::Result<Collected> {
        Ok(Plan::new(self, limits)?.forecast)
    }

    pub fn collect(&self, limits: Limits) -> anyhow::Result<Collected> {
        if !self.dir.exists() {
            return Ok(Collected::default());
        }
        self.ensure()?;
        let _alone = Lock::exclusive(&self.dir, COLLECTOR, LONG_WAIT)?;
        let collected = sweep::carry_out(self, Plan::new(self, limits)?, LONG_WAIT)?;
        usage::set(&self.dir, collected.bytes_after)?;
        Ok(collected)
    }

    /// Shrinks the store to three quarters of its cap once it has passed it. Otherwise this costs
    /// one `stat`. The caller must not hold a writer.
    pub fn collect_if_over(&self, cap_bytes: u64, trusted: &[PublicKey]) {
        let due = usage::estimate(&self.dir).map_or_else(|| self.dir.exists(), |bytes| bytes > cap_bytes);
        if due && let Err(error) = self.shrink(cap_bytes, trusted) {
            tracing::warn!("the store was not collected: {error:#}");
        }
    }

    fn shrink(&self, cap_bytes: u64, trusted: &[PublicKey]) -> anyhow::Result<()> {
        self.ensure()?;
        let _alone =
            Lock::exclusive(&self.dir, COLLECTOR, Duration::ZERO).context("it is being collected")?;
        // If this fails or frees too little, the next attempt waits until the store has grown.
        let nearly_full = cap_bytes / 10 * 9;
        usage::set(&self.dir, nearly_full)?;
        let mut bytes = Survey::of(self)?.total_bytes();
        if bytes > nearly_full {
            let limits = Limits { max_age: None, max_bytes: Some(cap_bytes / 4 * 3), trusted };
            bytes = sweep::carry_out(self, Plan::new(self, limits)?, Duration::from_secs(2))?.bytes_after;
        }
        Ok(usage::set(&self.dir, bytes.min(nearly_full))?)
    }

    /// Keeps the collector from starting while a long read goes on. A store that has no locks, or
    /// whose locks cannot be written, is read without one.
    pub fn hold_still(&self) -> Option<impl Sized + use<>> {
        let real = |path: &std::path::Path| path.symlink_metadata().is_ok_and(|found| found.is_dir());
        let lockable = real(&self.dir) && real(&self.dir.join(super::folder::LOCKS));
        lockable.then(|| Lock::shared(&self.dir, COLLECTOR, LONG_WAIT).ok())?
    }
}
