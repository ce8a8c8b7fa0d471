//! Handing out the stale groups: longest first, and no more of them than their start-up is worth.
//!
//! Files with no history are batched as they are handed out, so that what the first groups measure
//! sizes the later ones.

use std::cmp::Reverse;

use bstr::BString;

use super::plan::Stale;
use crate::runner::suite::Costs;

pub struct Queue {
    /// Each list is sorted so that the next to go is last.
    grouped: Vec<Stale>,
    /// Each with its files' size, which stands in for their time.
    loose: Vec<(Stale, u64)>,
    jobs: usize,
    costs: Costs,
    measured_startup: Option<u64>,
    handed_out: usize,
    files: usize,
    /// The files that have ended, and the time that they took.
    ended: (usize, u64, u64),
}

impl Queue {
    pub fn new(stale: Vec<Stale>, jobs: usize, costs: Costs, size_of: impl Fn(&BString) -> u64) -> Self {
        /// A group that takes this many start-ups is halved, so groups get finer where changes are.
        const WORTH_HALVING: u64 = 8;
        let (mut grouped, mut loose) = (Vec::new(), Vec::new());
        for mut one in stale {
            match one.took_ms {
                Some(ms) if !one.is_bound && one.files.len() > 1 && ms > WORTH_HALVING * costs.startup_ms => {
                    one.took_ms = Some(ms / 2);
                    let second = Stale { files: one.files.split_off(one.files.len() / 2), ..one.clone() };
                    grouped.extend([one, second]);
                }
                None if !one.is_bound => {
                    let size = one.files.iter().map(&size_of).sum::<u64>().max(1);
                    loose.push((one, size));
                }
                _ => grouped.push(one),
            }
        }
        grouped.sort_by_key(|one| one.took_ms.unwrap_or(u64::MAX));
        loose.sort_by_key(|(one, size)| (*size, Reverse(one.files.clone())));
        let files = loose.len();
        Self { grouped, loose, jobs, costs, measured_startup: None, handed_out: 0, files, ended: (0, 0, 0) }
    }

    pub fn next(&mut self) -> Option<Stale> {
        let Some((mut batch, mut size)) = self.loose.pop() else { return self.grouped.pop() };
        let slots = self.affordable().saturating_sub(self.handed_out).max(1);
        self.handed_out += 1;
        if slots <= self.loose.len() {
            // Half by size and half by count, since a file's size says only so much of its time.
            let total = size + self.loose.iter().map(|(_, size)| size).sum::<u64>();
            let per_file = total / (self.loose.len() as u64 + 1);
            size += per_file;
            while let Some((more, more_size)) =
                self.loose.pop_if(|_| size < 2 * total / slots as u64 || slots == 1)
            {
                batch.files.extend(more.files);
                size += more_size + per_file;
            }
            batch.files.sort();
        }
        Some(batch)
    }

    /// How many groups the loose files can be run in.
    fn affordable(&self) -> usize {
        /// Start-up that nobody will notice, for each core.
        const FREE_MS: u64 = 1_000;
        /// What a file is taken to need under a runner that starts a worker for each.
        const WORKER_MS: u64 = 150;
        let startup = self.startup_ms().max(1);
        let (ended_files, ended_groups, ended_ms) = self.ended;
        let per_file = match ended_files {
            0 => WORKER_MS * u64::from(self.costs.is_parallel),
            _ => ended_ms.saturating_sub(ended_groups * startup) / ended_files as u64,
        };
        let work = per_file * self.files as u64;
        // Cores that the whole command leaves idle pay for a good deal of start-up.
        let allowance = if self.costs.is_parallel {
            work * 15 / 100 + self.jobs as u64 * startup
        } else {
            work / 2 + self.jobs as u64 * FREE_MS
        };
        let affordable = (allowance / startup) as usize;
        // A handful of files go one by one, and otherwise every core gets as many groups.
        if self.files <= 2 * self.jobs {
            self.files
        } else {
            (affordable - affordable % self.jobs).max(self.jobs)
        }
    }

    pub fn note_end(&mut self, files: usize, took_ms: u64, startup_ms: Option<u64>) {
        self.ended = (self.ended.0 + files, self.ended.1 + 1, self.ended.2 + took_ms);
        // The least is the nearest to a bare start: the others also imported or compiled more.
        self.measured_startup = self.measured_startup.into_iter().chain(startup_ms).min();
    }

    pub fn startup_ms(&self) -> u64 {
        self.measured_startup.unwrap_or(self.costs.startup_ms)
    }

    pub fn len(&self) -> usize {
        self.grouped.len() + self.loose.len()
    }

    pub fn clear(&mut self) {
        self.grouped.clear();
        self.loose.clear();
    }
}

/// The memory that new processes can have, within a container's limit too.
pub fn free_memory() -> Option<u64> {
    let number = |path: &str| std::fs::read_to_string(path).ok()?.trim().parse::<u64>().ok();
    let info = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kilobytes = info.lines().find_map(|line| {
        line.strip_prefix("MemAvailable:")?.split_whitespace().next()?.parse::<u64>().ok()
    })?;
    Some((kilobytes << 10).min(number("/sys/fs/cgroup/memory.max").unwrap_or(u64::MAX)))
}
