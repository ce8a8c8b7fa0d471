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
    }
}
