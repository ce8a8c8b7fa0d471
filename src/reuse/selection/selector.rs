//! Finding, for each test, the earlier results that could answer for it.

use std::{sync::Arc, time::Duration};

use bstr::BString;
use rustc_hash::FxHashMap;

use super::{Past, Plan, Selection, Source};
use crate::{
    model::{Cause, Outcome, Reason, TestResult, Time},
    reuse::{Lifetimes, Rule, decision::is_within},
};

/// A test that a runner has chosen.
pub struct Wanted {
    pub id: BString,
    /// A position in [`Terms::rules`].
    pub file: u32,
}

pub struct Terms<'a> {
    pub now: Time,
    pub sandbox: &'a str,
    pub lifetimes: Lifetimes,
    pub function_level: bool,
    /// What the policy says of each test file.
    pub rules: &'a [Rule],
}

/// Is shown the records one by one, newest first, and keeps only those that it needs.
pub struct Selector<'a> {
    tests: &'a [Wanted],
    terms: Terms<'a>,
    positions: FxHashMap<&'a [u8], u32>,
    histories: Vec<History>,
    kept: Vec<Kept>,
}

/// A record, with the place in it of each test that is wanted now.
pub(super) struct Kept {
    pub past: Past,
    pub places: Vec<Option<u32>>,
    /// By present position, whether the test's inputs are those that it had there.
    has_same_inputs: Vec<bool>,
}

/// What is known of one test.
#[derive(Default)]
pub(super) struct History {
    pub is_known: bool,
    /// Its newest result or one that holds says so.
    pub shares_state: bool,
    pub leaves_state: bool,
    /// What it took when it last ran.
    pub microseconds: u64,
    /// The present positions of the tests that those results need in front of it.
    pub after: Vec<u32>,
    /// Its newest result, if that was no pass.
    pub setback: Option<Source>,
    /// The outcome of the newest result on these very inputs, and whether that was flaky.
    pub on_these_inputs: Option<(Outcome, bool)>,
    /// A result held, before the other tests' needs were weighed.
    pub held_by_itself: bool,
    /// The results that hold by themselves, each with its route.
    candidates: Vec<(Source, Option<Arc<Cause>>)>,
    cause: Option<Arc<Cause>>,
    /// No older record can change what becomes of it.
    is_closed: bool,
}

impl<'a> Selector<'a> {
    pub fn new(tests: &'a [Wanted], terms: Terms<'a>) -> Self {
        let positions = tests.iter().map(|test| test.id.as_slice()).zip(0..).collect();
        let histories = tests.iter().map(|_| History::default()).collect();
        Self { tests, terms, positions, histories, kept: Vec::new() }
    }

    pub fn is_done(&self) -> bool {
        self.histories.iter().all(|history| history.is_closed)
    }

    /// Whether a record has any test that is still open, and so is worth comparing with the present.
    pub fn could_use(&self, tests: &[TestResult]) -> bool {
        let position = |test: &TestResult| self.positions.get(test.id.as_slice());
        tests.iter().filter_map(position).any(|&at| !self.histories[at as usize].is_closed)
    }

    pub fn consider(&mut self, past: Past) {
        let position = |test: &TestResult| self.positions.get(test.id.as_slice()).copied();
        let positions: Vec<_> = past.results.tests.iter().map(position).collect();
        let (mut places, mut is_needed) = (vec![None; self.tests.len()], false);
        let mut has_same_inputs = vec![false; self.tests.len()];
        for (place, (test, position)) in (0..).zip(past.results.tests.iter().zip(&positions)) {
            let Some(position) = position.map(|position| position as usize) else { continue };
            places[position] = Some(place);
            let (history, source) =
                (&mut self.histories[position], Source { record: self.kept.len() as u32, place });
            let rule = &self.terms.rules[self.tests[position].file as usize];
            let route = past.same_inputs(test, rule, self.terms.function_level);
            has_same_inputs[position] = route.is_ok();
            let is_candidate =
                !history.is_closed && history.weigh(&past, test, source, route, rule, &self.terms);
            if is_candidate || !history.is_known {
                history.shares_state |= test.shares_state || test.leaves_state;
                history.leaves_state |= test.leaves_state;
                history.microseconds = test.microseconds;
                history.after.extend(test.after.iter().filter_map(|&place| positions[place as usize]));
            }
            if !history.is_known && test.outcome != Outcome::Passed {
                history.setback = Some(source);
                is_needed = true;
            }
            history.is_known = true;
            is_needed |= is_candidate;
        }
        if is_needed {
            self.kept.push(Kept { past, places, has_same_inputs });
        }
    }

    /// `unknown` is the cause for a test that no record has.
    pub fn finish(mut self, unknown: Cause) -> Selection {
        let unknown = Arc::new(unknown);
        let other_company = Arc::new(Reason::SharedState.because("other tests ran before it then"));
        let same_inputs = Arc::new(Cause::from(Reason::InputsUnchanged));
        let in_company: Vec<_> = self.kept.iter().map(|kept| kept.same_company(&self.histories)).collect();
        let plan = |(position, history): (usize, &mut History)| {
            let candidates = std::mem::take(&mut history.candidates);
            let fitting = candidates.iter().find(|(source, _)| in_company[source.record as usize][position]);
            history.held_by_itself = fitting.is_some();
            match fitting {
                Some((source, route)) => {
                    Plan::Hold(*source, route.clone().unwrap_or_else(|| same_inputs.clone()))
                }
                None if candidates.is_empty() => {
                    Plan::Run(history.cause.take().unwrap_or_else(|| unknown.clone()))
                }
                None => Plan::Run(other_company.clone()),
            }
        };
        let plans = self.histories.iter_mut().enumerate().map(plan).collect();
        Selection { plans, histories: self.histories, kept: self.kept, is_isolated: false }
    }
}

impl History {
    /// Returns whether the result has become a candidate.
    fn weigh(
        &mut self,
        past: &Past,
        test: &TestResult,
        source: Source,
        route: Result<Option<Arc<Cause>>, Arc<Cause>>,
        rule: &Rule,
        terms: &Terms,
    ) -> bool {
        let route = match route {
            Ok(route) => route,
            Err(cause) => {
                self.cause.get_or_insert(cause);
                return false;
            }
        };
        // The newest result on these inputs decides. An older one can only stand in for it in other company.
        let (newest, _) = *self.on_these_inputs.get_or_insert((test.outcome, test.is_flaky));
        let fitness = fit_for_reuse(past, test, rule, terms);
        self.is_closed = !past.is_part || fitness.is_err() || newest != test.outcome;
        match fitness {
            Ok(()) if newest == test.outcome => {
                self.candidates.push((source, route));
                return true;
            }
            Ok(()) => {}
            Err(cause) => self.cause = Some(Arc::new(cause)),
        }
        false
    }
}

/// What can rule out a result although its inputs are the same.
fn fit_for_reuse(past: &Past, test: &TestResult, rule: &Rule, terms: &Terms) -> Result<(), Cause> {
    let has_failed = test.outcome == Outcome::Failed;
    if rule.always_run || rule.parts.always_run {
        return Err(Reason::AlwaysRun.because("the policy says so"));
    }
    if test.is_flaky {
        return Err(Reason::Flaky.into());
    }
    if has_failed && past.receipt.sandbox != terms.sandbox {
        return Err(Reason::SandboxChanged.because(format_args!("it failed under {}", past.receipt.sandbox)));
    }
    let (own, shortest) = match has_failed {
        true => (rule.failure_max_age.unwrap_or(terms.lifetimes.failure), rule.parts.failure_max_age),
        false => (rule.max_age.unwrap_or(terms.lifetimes.pass), rule.parts.max_age),
    };
    is_within(own.min(shortest.unwrap_or(Duration::MAX)), test.ran_at, test.ran_at, terms.now)
}

impl Kept {
    /// By present position: whether the tests that share state and come before it are those of then.
    fn same_company(&self, histories: &[History]) -> Vec<bool> {
        const MISSING: u32 = u32::MAX;
        let tests = &self.past.results.tests;
        let mut positions = vec![MISSING; tests.len()];
        for (position, place) in (0..).zip(&self.places) {
            place.iter().for_each(|&place| positions[place as usize] = position);
        }
        let mut fits = vec![false; histories.len()];
        let mut latest_needed = None;
        for (test, &position) in tests.iter().zip(&positions) {
            if position != MISSING {
                let needed = test.after.iter().map(|&place| positions[place as usize]).chain(latest_needed);
                fits[position as usize] = needed.max().is_none_or(|latest| latest < position);
            }
            latest_needed = latest_needed.max(test.leaves_state.then_some(position));
        }
        let mut latest_sharing = None;
        for (position, history) in histories.iter().enumerate() {
            let place = self.places[position];
            fits[position] &= latest_sharing < place;
            // What another version of a test leaves shows only if that version runs now.
            let is_other_version = !self.has_same_inputs[position] && !history.candidates.is_empty();
            let place = place.filter(|_| !is_other_version).unwrap_or(MISSING);
            latest_sharing = latest_sharing.max(history.shares_state.then_some(place));
        }
        fits
    }
}
