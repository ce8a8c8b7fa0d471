//! The one plan for a runner's tests, behind `run`, `why`, `status` and `audit`.

use std::sync::Arc;

use bstr::BString;

use super::{history::History, present::Present};
use crate::{
    engine::{session::Session, subject::Subject},
    model::{Cause, Reason, Time},
    reuse::selection::{Past, Selection, Selector, Terms, Wanted},
};

/// A runner's tests, in its order.
#[derive(Default)]
pub struct Tests {
    /// From the workspace's root.
    pub files: Vec<BString>,
    pub list: Vec<Wanted>,
}

impl Tests {
    pub fn file_of(&self, position: usize) -> &BString {
        &self.files[self.list[position].file as usize]
    }
}

/// `fallback` is the cause where the runner has no results at all in this setting.
pub fn plan(
    session: &Session,
    subject: &Subject,
    present: &Present,
    history: History,
    tests: &Tests,
    fallback: &Cause,
) -> Selection {
    let rules: Vec<_> =
        tests.files.iter().map(|file| subject.rule(session, std::slice::from_ref(file))).collect();
    let terms = Terms {
        now: Time::now(),
        sandbox: &session.sandbox,
        lifetimes: session.lifetimes(),
        function_level: session.settings.function_level,
        rules: &rules,
    };
    let mut unknown = match history.receipts.is_empty() {
        true => history.refusal.unwrap_or_else(|| fallback.clone()),
        false => history.refusal.unwrap_or_else(|| Reason::NoReceipt.because("the test has not run before")),
    };
    let mut selector = Selector::new(&tests.list, terms);
    for mut earlier in history.receipts {
        if selector.is_done() {
            break;
        }
        match earlier.take_results(session) {
            Ok(results) if selector.could_use(&results.tests) => {
                let changes = present.changes(&earlier.receipt, &results);
                selector.consider(Past::new(earlier.id, earlier.receipt, results, earlier.is_part, &changes));
            }
            Ok(_) => {}
            Err(damage) => {
                unknown = damage;
                break;
            }
        }
    }
    let mut selection = selector.finish(unknown);
    selection.settle();
    selection
}

/// Has every held test run.
pub fn demand_all(selection: &mut Selection, cause: Cause) {
    let cause = Arc::new(cause);
    (0..selection.plans().len()).for_each(|position| selection.demand(position, &cause));
}
