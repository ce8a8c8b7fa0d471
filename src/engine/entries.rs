//! A request and its groups, as the log keeps them.

use super::{
    subject::{Group, Subject},
    view::View,
};
use crate::{
    model::{Cause, Exit, GroupDecision, GroupEntry, Reason, Request},
    reuse::Evidence,
};

/// A request with one group and nothing saved.
pub fn request_of(subject: &Subject, view: &View, exit: Exit, groups: Vec<GroupEntry>) -> Request {
    Request {
        check: subject.whole.check.clone(),
        tree: view.snapshot.tree,
        exit,
        duration_ms: 0,
        saved_ms: 0,
        parallel_ms: 0,
        overhead_ms: 0,
        saved_bytes: 0,
        split: false,
        groups,
        confirmations: 0,
        tests: None,
    }
}

pub fn reused_entry(group: &Group, evidence: &Evidence, route: Cause) -> GroupEntry {
    GroupEntry {
        files: group.files.clone(),
        decision: GroupDecision::Reused,
        cause: route,
        receipt: Some(evidence.id),
        exit: Some(evidence.receipt.exit),
        duration_ms: evidence.receipt.duration_ms,
        tests: 0,
        flaky: false,
    }
}

pub fn ran_entry(group: &Group, cause: Cause, exit: Exit, duration_ms: u64) -> GroupEntry {
    GroupEntry {
        files: group.files.clone(),
        decision: GroupDecision::Ran,
        flaky: cause.reason == Reason::Flaky,
        cause,
        receipt: None,
        exit: Some(exit),
        duration_ms,
        tests: 0,
    }
}

/// How many tests a runner's own summary counts, as in `3 passed, 1 failed, 2 warnings` or `4 tests, OK`.
/// It serves only the log, for a run in which no helper counted them.
pub fn tests_in_summary(summary: &str) -> Option<u32> {
    const OF_TESTS: [&str; 9] =
        ["passed", "failed", "skipped", "xfailed", "xpassed", "error", "errors", "test", "tests"];
    let number = |part: &str| {
        let (number, word) = part.split_once(' ')?;
        number.parse::<u32>().ok().filter(|_| OF_TESTS.contains(&word))
    };
    summary.split(", ").filter_map(number).reduce(u32::saturating_add)
}
