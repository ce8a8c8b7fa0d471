//! Handing out the stale groups: longest first, and no more of them than their start-up is worth.
//!
//! Files with no history are batched as they are handed out, so that what the first groups measure
//! sizes the later ones.

use std::cmp::Reverse;

use bstr::BString;

use super::plan::Stale;

#[derive(Default)]
struct Ended {
    files: u64,
    groups: u64,
    took_ms: u64,
}

pub struct Queue {
    /// Each list is sorted so that the next to go is last.
    grouped: Vec<Stale>,
    /// Each with its files' size, which stands in for their time.
    loose: Vec<(Stale, u64)>,
    jobs: usize,
    startup_ms: u64,
    handed_out: usize,
    /// How many groups there will have been in all, once that is settled.
    last_round: Option<usize>,
    files: usize,
    ended: Ended,
}

impl Queue {
    pub fn new(stale: Vec<Stale>, jobs: usize, startup_ms: u64, size_of: impl Fn(&BString) -> u64) -> Self {
        /// A group that takes this many start-ups is halved, so groups get finer where changes are.
        const WORTH_HALVING: u64 = 8;
        let (mut grouped, mut loose) = (Vec::new(), Vec::new());
        for mut one in stale {
            match one.took_ms {
                Some(ms) if !one.is_bound && one.files.len() > 1 && ms > WORTH_HALVING * startup_ms => {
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
        Self {
            grouped,
            loose,
            jobs,
            startup_ms,
            handed_out: 0,
            last_round: None,
            files,
            ended: Ended::default(),
        }
    }

    pub fn next(&mut self) -> Option<Stale> {
        let Some((mut batch, mut size)) = self.loose.pop() else { return self.grouped.pop() };
        let slots =
            self.last_round.unwrap_or_else(|| self.affordable()).saturating_sub(self.handed_out).max(1);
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
        /// What a file is taken to need under a runner that starts a worker for each.
        const WORKER_MS: u64 = 150;
        let startup = self.startup_ms.max(1);
        let per_file = match self.ended {
            Ended { files: 0, .. } => WORKER_MS,
            Ended { files, groups, took_ms } => took_ms.saturating_sub(groups * startup) / files,
        };
        let work = per_file * self.files as u64;
        // The runner uses every core by itself, so groups gain only reuse, and may cost little.
        let allowance = work * 15 / 100 + self.jobs as u64 * startup;
        let affordable = (allowance / startup) as usize;
        // A handful of files go one by one, and otherwise every core gets as many groups.
        if self.files <= 2 * self.jobs {
            self.files
        } else {
            (affordable - affordable % self.jobs).max(self.jobs)
        }
    }

    pub fn note_end(&mut self, files: usize, took_ms: u64) {
        let ended = &mut self.ended;
        ended.files += files as u64;
        ended.groups += 1;
        ended.took_ms += took_ms;
        // However few groups turn out to be affordable, the last files are spread over every core.
        if self.affordable() < self.handed_out + self.jobs {
            self.last_round.get_or_insert(self.handed_out + self.jobs);
        }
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
#[cfg(target_os = "linux")]
pub fn free_memory() -> Option<u64> {
    let limit =
        std::fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|it| it.trim().parse().ok());
    let available = <procfs::Meminfo as procfs::Current>::current().ok().and_then(|it| it.mem_available);
    available.into_iter().chain(limit).min()
}

#[cfg(not(target_os = "linux"))]
pub fn free_memory() -> Option<u64> {
    None
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;
    use crate::model::Reason;

    fn stale(files: std::ops::Range<usize>, took_ms: Option<u64>) -> Stale {
        let files = files.map(|number| format!("test_{number:04}").into()).collect();
        Stale { files, cause: Reason::NoReceipt.into(), took_ms, is_bound: false, verdicts: <_>::default() }
    }

    /// The sizes of the groups, if each file takes 100 ms and each group this much besides.
    fn sizes(files: usize, startup_ms: u64) -> Vec<usize> {
        let mut queue =
            Queue::new((0..files).map(|at| stale(at..at + 1, None)).collect(), 2, startup_ms, |_| 1);
        let mut sizes = Vec::new();
        let mut running: VecDeque<_> = (0..2).filter_map(|_| queue.next()).collect();
        while let Some(Stale { files, .. }) = running.pop_front() {
            queue.note_end(files.len(), files.len() as u64 * 100 + startup_ms);
            sizes.push(files.len());
            running.extend(queue.next());
        }
        assert_eq!(sizes.iter().sum::<usize>(), files);
        sizes
    }

    #[test]
    fn a_costly_start_makes_one_group_for_each_core() {
        assert_eq!(sizes(24, 900), [12, 12]);
    }

    #[test]
    fn known_groups_go_longest_first_and_a_long_one_is_halved() {
        let known = vec![
            stale(0..1, Some(100)),
            stale(1..5, Some(2_000)),
            stale(5..6, Some(3_000)),
            stale(6..8, Some(200)),
        ];
        let mut queue = Queue::new(known, 2, 40, |_| 1);
        let order: Vec<_> =
            std::iter::from_fn(|| queue.next()).map(|one| (one.files.len(), one.took_ms.unwrap())).collect();
        assert_eq!(order, [(1, 3_000), (2, 1_000), (2, 1_000), (2, 200), (1, 100)]);
    }
}
