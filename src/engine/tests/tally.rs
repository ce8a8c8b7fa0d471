//! What became of a command's tests, for the log and for Click's own line.

use std::sync::Arc;

use bstr::BString;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    claim::Claim,
    protocol::Record,
    runner::{Chosen, Positioned},
};
use crate::{
    model::{
        Cause, Exit, GroupDecision, GroupEntry, ObjectId, Outcome, Reason, TestCounts, Time, text::count,
    },
    reuse::selection::Plan,
};

#[derive(Default)]
pub struct Tally {
    pub counts: TestCounts,
    files: IndexMap<BString, File>,
    /// When the oldest of the reused results was made.
    pub oldest: Option<Time>,
    /// What the reused tests took when they ran.
    pub spared_microseconds: u64,
    pub claims: Vec<Claim>,
    /// What is counted, if the runner's list was open. Its helper has answered for the runner's own cache.
    pub open: Option<String>,
    /// What to say of the files that narrowing has passed over, if it has.
    pub narrowed: Option<String>,
    /// The tools without tests whose runs were reused.
    steps: IndexSet<String>,
}

#[derive(Clone)]
struct File {
    decision: GroupDecision,
    cause: Arc<Cause>,
    has_failure: bool,
    is_flaky: bool,
    microseconds: u64,
    /// How many of its tests have its decision.
    tests: u32,
}

impl File {
    /// Of its tests' causes, a file has the one that tells most.
    fn weight(&self) -> (u8, bool) {
        let tells_little = matches!(self.cause.reason, Reason::SharedState | Reason::InputsUnchanged);
        let rank = match self.decision {
            GroupDecision::Skipped => 0,
            GroupDecision::Reused => 1,
            GroupDecision::Ran => 2,
        };
        (rank, !tells_little)
    }

    fn absorb(&mut self, other: Self) {
        if other.decision == self.decision {
            self.microseconds += other.microseconds;
            self.tests += other.tests;
        } else if other.weight() > self.weight() {
            (self.microseconds, self.tests) = (other.microseconds, other.tests);
        }
        if other.weight() > self.weight() {
            (self.decision, self.cause) = (other.decision, other.cause);
        }
        self.has_failure |= other.has_failure;
        self.is_flaky |= other.is_flaky;
    }
}

impl Tally {
    pub(super) fn of(chosen: &Chosen, record: &Record, tests: &[Positioned]) -> Self {
        let (mut tally, plans) =
            (Self { open: chosen.open.clone(), ..Self::default() }, chosen.selection.plans());
        let handed: FxHashSet<_> = record.handed.iter().collect();
        let for_another =
            Arc::new(Reason::SharedState.because("it comes before a test that failed or skipped"));
        let sizes: FxHashMap<_, _> = record.sizes.iter().copied().collect();
        for (position, result, _) in tests {
            let size = sizes.get(position).map_or(1, |size| *size.max(&1));
            let (decision, cause) = match &plans[*position as usize] {
                Plan::Hold(_, route) if handed.contains(position) => (GroupDecision::Reused, route),
                Plan::Run(cause) => (GroupDecision::Ran, cause),
                _ => (GroupDecision::Ran, &for_another),
            };
            if decision == GroupDecision::Reused {
                tally.counts.reused += size;
                tally.spared_microseconds += result.microseconds;
                tally.oldest = tally.oldest.into_iter().chain([result.ran_at]).min();
            } else {
                tally.counts.ran += size;
            }
            let (has_failure, is_flaky) = (result.outcome == Outcome::Failed, result.is_flaky);
            let file = File {
                decision,
                cause: cause.clone(),
                has_failure,
                is_flaky,
                microseconds: result.microseconds,
                tests: size,
            };
            tally.add(chosen.tests.file_of(*position as usize), file);
        }
        let unreached = chosen.unreached.as_ref().filter(|unreached| !unreached.positions.is_empty());
        tally.narrowed = unreached.map(|unreached| unreached.line.clone());
        let cause =
            Arc::new(Cause::from(if unreached.is_some() { Reason::Narrowed } else { Reason::OtherShard }));
        let skipped = File {
            decision: GroupDecision::Skipped,
            cause,
            has_failure: false,
            is_flaky: false,
            microseconds: 0,
            tests: 1,
        };
        for position in (0..plans.len()).filter(|&position| matches!(plans[position], Plan::Skip)) {
            tally.counts.skipped += 1;
            tally.add(chosen.tests.file_of(position), skipped.clone());
        }
        let real: FxHashMap<_, _> =
            record.tests.iter().map(|test| (test.position as usize, test.outcome.into())).collect();
        let checked = |(position, claim): &(usize, Claim)| Claim {
            id: claim.id.clone(),
            route: claim.route.clone(),
            claimed: claim.claimed,
            real: real.get(position).copied(),
        };
        tally.claims = chosen.claims.iter().map(checked).collect();
        tally
    }

    /// The same for a tool whose one result is no test's.
    pub(super) fn of_step(self, tool: &str) -> Self {
        let steps = (self.counts.reused > 0).then(|| tool.to_owned()).into_iter().collect();
        Self { counts: <_>::default(), files: <_>::default(), steps, ..self }
    }

    fn add(&mut self, name: &BString, file: File) {
        match self.files.get_mut(name) {
            Some(known) => known.absorb(file),
            None => _ = self.files.insert(name.clone(), file),
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.counts.ran += other.counts.ran;
        self.counts.reused += other.counts.reused;
        self.counts.skipped += other.counts.skipped;
        self.oldest = self.oldest.into_iter().chain(other.oldest).min();
        self.spared_microseconds += other.spared_microseconds;
        self.claims.extend(other.claims);
        self.open = self.open.take().or(other.open);
        self.narrowed = self.narrowed.take().or(other.narrowed);
        self.steps.extend(other.steps);
        other.files.into_iter().for_each(|(name, file)| self.add(&name, file));
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn files(&self) -> Vec<BString> {
        self.files.keys().cloned().collect()
    }

    /// The files that share a decision and a cause.
    pub fn groups(&self, receipt: Option<ObjectId>) -> Vec<GroupEntry> {
        let mut groups = IndexMap::<_, (Vec<BString>, File)>::new();
        for (name, file) in &self.files {
            let blank = || (Vec::new(), File { microseconds: 0, tests: 0, ..file.clone() });
            let (names, sum) =
                groups.entry((file.decision.code(), &file.cause, file.has_failure)).or_insert_with(blank);
            names.push(name.clone());
            sum.absorb(file.clone());
        }
        let entry = |(files, sum): (Vec<BString>, File)| {
            let is_skipped = sum.decision == GroupDecision::Skipped;
            GroupEntry {
                files,
                decision: sum.decision,
                cause: Cause::clone(&sum.cause),
                receipt: receipt.filter(|_| !is_skipped),
                exit: (!is_skipped).then_some(Exit::Code(sum.has_failure.into())),
                duration_ms: sum.microseconds / 1000,
                tests: sum.tests,
                flaky: sum.is_flaky,
            }
        };
        groups.into_values().map(entry).collect()
    }

    /// Click's own line. There is none where nothing was spared and there was nothing to reuse.
    pub fn line(&self) -> Option<String> {
        let TestCounts { ran, reused, skipped } = self.counts;
        let run = || self.files.values().filter(|file| file.decision == GroupDecision::Ran);
        let cause = run().rev().max_by_key(|file| file.weight()).map(|file| &*file.cause);
        if reused + skipped == 0
            && self.steps.is_empty()
            && cause.is_none_or(|cause| matches!(cause.reason, Reason::NoReceipt | Reason::Forced))
        {
            return None;
        }
        let noun = self.open.as_deref().unwrap_or("test");
        let files =
            if self.open.is_none() { format!(" in {}", count(run().count(), "file")) } else { "".into() };
        let spared = (reused > 0).then(|| count(reused, noun)).into_iter().chain(self.steps.iter().cloned());
        let spared: Vec<_> = spared.collect();
        let parts = [
            cause.map(|cause| format!("ran {}{files} ({cause})", count(ran, noun))),
            (!spared.is_empty()).then(|| format!("reused {}", spared.join(", "))),
            self.narrowed
                .clone()
                .or((skipped > 0).then(|| format!("left {} to other shards", count(skipped, noun)))),
        ];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}
