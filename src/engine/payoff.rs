//! Whether recording a check's single tests pays, by the saving that the log has for each request.
//!
//! Where it keeps losing, it pauses for some runs, or until the work moves on. This only steers: a
//! paused check runs all its tests, and is still reused whole.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{estimate::Estimate, session::Session};
use crate::{
    model::{Cause, Check, Reason, text::count},
    store::Store,
};

/// A smaller loss is not worth giving up the chance of a gain.
const TRIFLE_MS: i64 = 5_000;
/// Earlier gains make up for losses of this many bare runs at most, so that they cannot hide them for ever.
const MOST_CREDIT: i64 = 10;
const FIRST_PAUSE: u32 = 8;
const LONGEST_PAUSE: u32 = 64;
const MOST_SUBJECTS: usize = 200;
/// Once the changes of so many files have lost time and none has gained any, another file promises nothing.
const MANY_SUBJECTS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Payoff {
    /// The sum of the savings since the last pause.
    balance_ms: i64,
    losses_in_a_row: u32,
    /// The files and variables whose changes have lost time.
    losers: BTreeSet<String>,
    /// Whether reusing single tests has ever gained time.
    has_paid: bool,
    /// How many more runs go unrecorded, of how many.
    paused_for: u32,
    last_pause: u32,
    /// The last run was recorded, so the next has fresh results to go by.
    has_results: bool,
    /// See [`Estimate::width`].
    pub width: Option<f64>,
}

/// Whether the check's next run is to go without recording its single tests.
pub fn is_recording_paused(store: &Store, check: &Check) -> bool {
    Payoff::read(store, check).is_paused()
}

impl Payoff {
    pub fn load(session: &Session, check: &Check) -> Self {
        Self::read(&session.store, check)
    }

    fn read(store: &Store, check: &Check) -> Self {
        store.cache(LAYOUT).get(&cache_name(check)).unwrap_or_default()
    }

    /// Changes what is kept of the check, and writes only if that is a change.
    pub fn update(store: &Store, check: &Check, change: impl FnOnce(&mut Self)) {
        let before = Self::read(store, check);
        let mut after = before.clone();
        change(&mut after);
        if after != before {
            store.cache(LAYOUT).put(&cache_name(check), &after);
        }
    }

    pub fn is_paused(&self) -> bool {
        self.paused_for > 0
    }

    pub fn has_paused(&self) -> bool {
        self.last_pause > 0
    }

    /// What to say while recording is paused.
    pub fn pause(&self) -> Option<String> {
        let runs = count(self.paused_for, "more run");
        self.is_paused().then(|| {
            format!("recording single tests has cost more than it saved, and pauses for up to {runs}")
        })
    }

    /// Whether a run for this cause ends a pause early.
    pub fn tries_again(&self, cause: &Cause) -> bool {
        // Where every edit is of another file and loses all the same, the pauses must still grow.
        let has_served = self.last_pause - self.paused_for >= self.last_pause / FIRST_PAUSE;
        let is_new = cause.detail.subjects().iter().any(|subject| !self.losers.contains(subject));
        has_served && (cause.reason == Reason::ExecutableChanged || (is_new && !self.always_loses()))
    }

    fn always_loses(&self) -> bool {
        !self.has_paid && self.losers.len() >= MANY_SUBJECTS
    }

    pub fn note_paused_run(&mut self) {
        self.paused_for = self.paused_for.saturating_sub(1);
        self.has_results = false;
    }

    pub fn note_reuse(&mut self, saved_ms: i64, bare_ms: u64) {
        if self.has_results && !self.is_paused() {
            self.add(saved_ms, bare_ms);
        }
    }

    /// A run that was free to reuse single tests. The first is an outlay for the next, and is not judged.
    pub fn note_recorded_run(&mut self, saved_ms: i64, estimate: Estimate, cause: &Cause) {
        self.paused_for = 0;
        if self.losers.len() < MOST_SUBJECTS && saved_ms < 0 {
            self.losers.extend(cause.detail.subjects());
        }
        if !std::mem::replace(&mut self.has_results, true) {
            return;
        }
        self.add(saved_ms, estimate.bare_ms);
        self.has_paid |= saved_ms > 0;
        // The observer stays on in a pause, so only the helper's part of a loss can be spared.
        let is_helpers_doing = saved_ms < 0 && estimate.helper_ms >= saved_ms.unsigned_abs() / 2;
        self.losses_in_a_row = if is_helpers_doing { self.losses_in_a_row + 1 } else { 0 };
        let bare_ms = signed(estimate.bare_ms);
        let patience = match self.has_paused() {
            false => 4,
            true if self.always_loses() => 1,
            true => 2,
        };
        if self.balance_ms > bare_ms {
            (self.last_pause, self.losers) = <_>::default();
        } else if self.losses_in_a_row >= patience && self.balance_ms < -bare_ms.max(TRIFLE_MS) {
            self.last_pause = (self.last_pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            (self.paused_for, self.balance_ms, self.losses_in_a_row) = (self.last_pause, 0, 0);
        }
    }

    fn add(&mut self, saved_ms: i64, bare_ms: u64) {
        self.balance_ms =
            self.balance_ms.saturating_add(saved_ms).min(signed(bare_ms).saturating_mul(MOST_CREDIT));
    }
}

pub fn signed(millis: u64) -> i64 {
    millis.try_into().unwrap_or(i64::MAX)
}

/// Changes with the fields of a [`Payoff`].
const LAYOUT: &[u8] = b"3";

fn cache_name(check: &Check) -> String {
    format!("payoff-{}", check.id())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Detail, StoredPath};

    const BARE_MS: u64 = 20_000;
    const LOSS: i64 = -12_000;

    /// Asks after an edit of each file in turn. Gives `r` for each run that was recorded, and `-` for the others.
    fn history(edits: impl IntoIterator<Item = (&'static str, i64)>, helper_ms: u64) -> String {
        let mut payoff = Payoff::default();
        let ask = |(file, saved_ms): (&str, i64)| {
            let cause = Reason::InputChanged.about(Detail::path(&StoredPath::in_workspace(file)));
            if payoff.is_paused() && !payoff.tries_again(&cause) {
                payoff.note_paused_run();
                return '-';
            }
            payoff.note_recorded_run(saved_ms, Estimate { bare_ms: BARE_MS, helper_ms, width: None }, &cause);
            'r'
        };
        edits.into_iter().map(ask).collect()
    }

    #[test]
    fn it_pauses_where_it_keeps_losing_and_for_longer_each_time() {
        assert_eq!(
            history([("core.py", LOSS); 33], 11_000),
            format!("rrrrr{}rrr{}r", "-".repeat(8), "-".repeat(16))
        );
    }

    #[test]
    fn it_tries_again_when_the_work_moves_on() {
        let edits =
            [("core.py", LOSS); 7].into_iter().chain([("leaf.py", LOSS)]).chain([("leaf.py", 15_000); 4]);
        assert_eq!(history(edits, 11_000), "rrrrr--rrrrr");
    }

    #[test]
    fn another_file_ends_no_pause_where_every_file_has_lost() {
        let edits = (0..32).map(|number| (&*format!("{number}.py").leak(), LOSS));
        assert_eq!(history(edits, 11_000), format!("rrrrr{}rrr{}", "-".repeat(8), "-".repeat(16)));
        let edits = (0..32).map(|number| (&*format!("{number}.py").leak(), -BARE_MS.cast_signed() - 1));
        assert_eq!(history(edits, 20_000), format!("rrrrr{}rr{}r", "-".repeat(8), "-".repeat(16)));
    }

    #[test]
    fn it_goes_on_where_gains_outweigh_a_few_losses() {
        let week = [("leaf.py", 15_000); 5].into_iter().chain([("core.py", LOSS); 5]);
        assert_eq!(history(week.cycle().take(100), 11_000), "r".repeat(100));
        let mut payoff = Payoff { has_results: true, ..Payoff::default() };
        for _ in 0..50 {
            payoff.note_reuse(19_000, BARE_MS);
            payoff.note_recorded_run(
                LOSS,
                Estimate { bare_ms: BARE_MS, helper_ms: 11_000, width: None },
                &Reason::InputChanged.into(),
            );
            assert!(!payoff.is_paused());
        }
    }

    #[test]
    fn it_goes_on_where_a_pause_would_spare_little() {
        assert_eq!(history([("core.py", -100); 50], 100), "r".repeat(50));
        assert_eq!(history([("core.py", LOSS); 50], 100), "r".repeat(50), "the observer is what costs");
    }
}
