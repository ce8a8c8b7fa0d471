//! Telling a real failure from one that comes of running a file apart from the others.

use std::{collections::BTreeSet, sync::atomic::Ordering::Relaxed};

use super::{Done, Execution, Standing, digest_of};
use crate::{
    engine::split::{Splitter, plan::Stale, report::Outcome},
    model::{GroupDecision, Reason},
    runners::suite::Output,
};

impl Execution<'_> {
    /// A failure in a file that is as it was committed, and has never passed apart from the rest.
    pub(super) fn is_doubtful(&self, done: &Done) -> bool {
        let Splitter { session, notes, .. } = self.splitter;
        let uncommitted = || {
            self.uncommitted
                .get_or_init(|| session.workspace.uncommitted(&self.view.snapshot).unwrap_or_default())
        };
        done.outcome.report.failed
            && self.splitter.shares_process()
            && !notes.confirmed.contains(&digest_of(&done.outcome.output))
            && done
                .outcome
                .entry
                .files
                .iter()
                .any(|file| !notes.passed_alone.contains(file) && !uncommitted().contains(file))
    }

    /// Runs a doubtful failure's tests again with the whole suite collected.
    pub(super) fn confirm(&self, alone: Done) -> Result<Done, String> {
        if !self.is_doubtful(&alone) {
            return Ok(alone);
        }
        let (suite, Outcome { entry, output, report, .. }) = (&self.splitter.suite, &alone.outcome);
        let units = self.splitter.all_located(&entry.files);
        let standing = |output: &Output| match suite.tally(output) {
            Some(tally) if tally.errors == 0 && tally.passed > 0 => Standing::Collected,
            Some(tally) if tally.errors == 0 && tally.assertions > 0 => Standing::Confirmed,
            _ => Standing::Suspect,
        };
        // It has had the suite collected already, and what failed then has failed for good.
        if let Some(tally) = suite.tally(output) {
            return Ok(Done {
                standing: if tally.errors == 0 { Standing::Confirmed } else { Standing::Suspect },
                ..alone
            });
        }
        self.confirmations.fetch_add(1, Relaxed);
        if let Some(step) = suite.with_suite_collected(&units, Some(output)).filter(|_| report.any_passed) {
            let standing = self
                .launcher
                .run(&step, &entry.files)
                .map_or(Standing::Suspect, |finished| standing(&finished.output));
            if standing != Standing::Collected {
                return Ok(Done { standing, ..alone });
            }
        }
        let cause = if entry.decision == GroupDecision::Ran {
            entry.cause.clone()
        } else {
            Reason::SplitUnsafe.because("it fails alone")
        };
        let stale = Stale {
            files: entry.files.clone(),
            cause,
            took_ms: None,
            is_bound: true,
            verdicts: BTreeSet::new(),
        };
        let collected =
            suite.with_suite_collected(&units, None).and_then(|step| self.run_step(&step, stale).ok());
        Ok(match collected.map(|collected| (standing(&collected.outcome.output), collected)) {
            Some((Standing::Collected, collected)) => Done { standing: Standing::Collected, ..collected },
            other => Done { standing: other.map_or(Standing::Suspect, |(standing, _)| standing), ..alone },
        })
    }
}
