//! Which of a runner's tests hold, and which must run.
//!
//! A result holds while its inputs are the same and the tests that could have left it something come
//! before it as they did. A failure can have any earlier test for its cause, so it holds only behind
//! exactly the results that it followed.

mod graph;
mod past;
mod selector;

use std::sync::Arc;

pub use past::{Change, Past};
pub use selector::{Selector, Terms, Wanted};

use self::selector::{History, Kept};
use crate::model::{Cause, Dependency, Outcome, Reason, TestResult};

/// Where a result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    /// A position among the selection's records.
    pub record: u32,
    /// A position among that record's tests.
    pub place: u32,
}

#[derive(Clone, Debug)]
pub enum Plan {
    Hold(Source, Arc<Cause>),
    Run(Arc<Cause>),
    /// It is another shard's.
    Skip,
}

/// Positions are those of the wanted tests.
pub struct Selection {
    plans: Vec<Plan>,
    histories: Vec<History>,
    kept: Vec<Kept>,
    /// No test's outcome depends on those in front of it.
    is_isolated: bool,
}

impl Selection {
    pub fn plans(&self) -> &[Plan] {
        &self.plans
    }

    pub fn records(&self) -> impl Iterator<Item = &Past> {
        self.kept.iter().map(|kept| &kept.past)
    }

    pub fn record(&self, number: u32) -> &Past {
        &self.kept[number as usize].past
    }

    pub fn result(&self, source: Source) -> &TestResult {
        &self.record(source.record).results.tests[source.place as usize]
    }

    pub fn held(&self) -> impl Iterator<Item = (usize, Source)> {
        (0..self.plans.len()).filter_map(|position| Some((position, self.source(position)?)))
    }

    pub fn source(&self, position: usize) -> Option<Source> {
        if let Some(Plan::Hold(source, _)) = self.plans.get(position) { Some(*source) } else { None }
    }

    /// The positions of the tests that must really run whenever this one does.
    pub fn needed_before(&self, position: usize) -> &[u32] {
        &self.histories[position].after
    }

    /// Call [`Self::settle`] after any of this and the next.
    pub fn demand(&mut self, position: usize, cause: &Arc<Cause>) {
        if self.source(position).is_some() {
            self.plans[position] = Plan::Run(cause.clone());
        }
    }

    pub fn skip(&mut self, position: usize) {
        self.plans[position] = Plan::Skip;
    }

    /// Has a test run for this cause, whatever was planned.
    pub fn run(&mut self, position: usize, cause: &Arc<Cause>) {
        self.plans[position] = Plan::Run(cause.clone());
    }

    /// Appends a test that no record has.
    pub fn add(&mut self, plan: Plan) {
        self.plans.push(plan);
        self.histories.push(History::default());
    }

    pub fn isolate(&mut self) {
        self.is_isolated = true;
    }

    /// The newest outcome on the test's present inputs.
    pub fn last_outcome(&self, position: usize) -> Option<Outcome> {
        self.histories[position].on_these_inputs.map(|(outcome, _)| outcome)
    }

    /// Has the tests run that those which run cannot do without.
    pub fn settle(&mut self) {
        let needed = Arc::new(Reason::SharedState.because("a test that runs needs what it leaves behind"));
        let unconfirmed =
            Arc::new(Reason::SharedState.because("it failed, and what comes before it has changed"));
        self.precede_new_tests();
        loop {
            let mut has_later_run = false;
            for position in (0..self.plans.len()).rev() {
                if has_later_run
                    && self.source(position).is_some_and(|source| self.result(source).leaves_state)
                {
                    self.demand(position, &needed);
                }
                if matches!(self.plans[position], Plan::Run(_)) {
                    has_later_run = true;
                    for earlier in self.histories[position].after.clone() {
                        self.demand(earlier as usize, &needed);
                    }
                }
            }
            let has_failed = |(_, source): &(usize, Source)| self.result(*source).outcome == Outcome::Failed;
            let same_until: Vec<_> = self.kept.iter().map(|kept| self.same_until(kept)).collect();
            let is_unconfirmed =
                |(position, source): &(usize, Source)| *position >= same_until[source.record as usize];
            let failures: Vec<_> = self.held().filter(has_failed).filter(is_unconfirmed).collect();
            if failures.is_empty() {
                return;
            }
            failures.iter().for_each(|(position, _)| self.demand(*position, &unconfirmed));
        }
    }

    /// What a new test needs shows only once it has run, and then all must run again behind it. So where
    /// the tests that share state take little time, they run first.
    fn precede_new_tests(&mut self) {
        const SMALL_PART: u64 = 20;
        let is_new = |position: &usize| {
            !self.histories[*position].is_known && matches!(self.plans[*position], Plan::Run(_))
        };
        let Some(last_new) = (0..self.plans.len()).rfind(is_new) else { return };
        let shares =
            |(position, source): &(usize, Source)| *position < last_new && self.result(*source).shares_state;
        let sharing: Vec<_> = self.held().filter(shares).collect();
        let time = |(_, source): (usize, Source)| self.result(source).microseconds;
        if sharing.iter().copied().map(time).sum::<u64>() * SMALL_PART <= self.held().map(time).sum() {
            let cause = Arc::new(Reason::SharedState.because("a new test may need what it leaves behind"));
            sharing.iter().for_each(|(position, _)| self.demand(*position, &cause));
        }
    }

    /// How many tests, from the first on, are held with the very results that this record has there.
    fn same_until(&self, kept: &Kept) -> usize {
        let is_same = |position: &usize| {
            kept.places[*position] == Some(*position as u32) && self.is_as_in(kept, *position)
        };
        (0..self.plans.len()).take_while(is_same).count()
    }

    fn is_as_in(&self, kept: &Kept, position: usize) -> bool {
        let then = kept.places[position].map(|place| kept.past.results.tests[place as usize].ran_at);
        self.source(position).is_some_and(|source| Some(self.result(source).ran_at) == then)
    }

    /// The last results of tests that run and did not pass then, where each test that is now held in
    /// front of one was in front of it then. The same outcome again needs no confirmation.
    pub fn setbacks(&self) -> Vec<(usize, Source)> {
        let mut setbacks = Vec::new();
        for (record, kept) in (0..).zip(&self.kept) {
            let mut latest_held = None;
            for (position, plan) in self.plans.iter().enumerate() {
                match plan {
                    Plan::Hold(..) if !self.is_as_in(kept, position) => break,
                    Plan::Hold(..) => latest_held = latest_held.max(kept.places[position]),
                    Plan::Run(_) => {
                        let is_confirmed = |it: &Source| it.record == record && latest_held < Some(it.place);
                        setbacks.extend(
                            self.histories[position].setback.filter(is_confirmed).map(|it| (position, it)),
                        );
                    }
                    Plan::Skip => {}
                }
            }
        }
        setbacks
    }

    /// The tests that have no result on their present inputs, or ran in other company then.
    pub fn changed(&self) -> impl Iterator<Item = usize> {
        (0..self.plans.len()).filter(|&position| !self.histories[position].held_by_itself)
    }

    /// By position: what a test took, and whether it has passed with nothing that another had left for it.
    pub fn expectations(&self) -> Vec<(u64, bool)> {
        let first_leaver = self.histories.iter().position(|history| history.leaves_state);
        let expectation = |(position, history): (usize, &History)| {
            let is_alone = !history.shares_state && history.after.is_empty();
            let has_passed = history.is_known && history.setback.is_none();
            (
                history.microseconds,
                is_alone && has_passed && first_leaver.is_none_or(|first| position < first),
            )
        };
        self.histories.iter().enumerate().map(expectation).collect()
    }

    /// The held tests that have a dependency of which `is_sought` is true.
    pub fn dependents(&self, is_sought: impl Fn(&Dependency) -> bool) -> Vec<usize> {
        let units: Vec<_> = self.records().map(|past| past.dependents(&is_sought)).collect();
        let depends =
            |(_, source): &(usize, Source)| units[source.record as usize][self.result(*source).unit as usize];
        self.held().filter(depends).map(|(position, _)| position).collect()
    }

    /// Which of these new outcomes, in order, contradict a result on the same inputs. A test with a
    /// changed one in front of it may have that for its cause.
    pub fn flaky(&self, outcomes: impl Iterator<Item = (usize, Outcome)>) -> Vec<usize> {
        let first_changed = self.histories.iter().position(|history| history.on_these_inputs.is_none());
        let first_changed = first_changed.filter(|_| !self.is_isolated);
        let contradicts = |(position, outcome): &(usize, Outcome)| {
            self.histories[*position].on_these_inputs.is_some_and(|(then, was_flaky)| {
                let differs = (then == Outcome::Failed) != (*outcome == Outcome::Failed);
                was_flaky || (differs && first_changed.is_none_or(|first| first > *position))
            })
        };
        outcomes.filter(contradicts).map(|(position, _)| position).collect()
    }
}

#[cfg(test)]
mod tests;
