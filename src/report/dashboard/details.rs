//! The newest requests one by one, as the JSON that `page.js` reads.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::{
    Outputs,
    embed::{Budget, line, path},
    receipts::{self, ReceiptDetail},
    summary::signed_duration,
};
use crate::{
    model::{
        GroupDecision, GroupEntry, LogEntry, LogEvent, ObjectId, PublicKey, Reason, Request, human_duration,
    },
    report::{
        ending::Ending,
        log::{self, importance},
        text::{command_line, count, date, grouped, local},
    },
    store::Store,
    workspace::secrets::Secrets,
};

const MOST_REQUESTS: usize = 5_000;
const MOST_BYTES: usize = 4_500_000;
/// Edits and helps lie between the requests, and take as long to read.
const MOST_ENTRIES: usize = 50_000;

#[derive(Serialize)]
pub struct Details {
    requests: Vec<RequestDetail>,
    /// A reused group is the same in request after request, so requests name them by position.
    groups: Vec<GroupDetail>,
    receipts: BTreeMap<String, ReceiptDetail>,
    /// Each code in plain words.
    reasons: BTreeMap<&'static str, &'static str>,
}

#[derive(Serialize)]
struct RequestDetail {
    id: String,
    /// To the minute, and in full. The page formats no time itself, so all are in one zone.
    time: String,
    date: String,
    agent: String,
    command: String,
    decision: &'static str,
    result: &'static str,
    outcome: String,
    took: String,
    saved: Option<String>,
    /// It has a result for each file.
    is_suite: bool,
    /// In words, where the runner told of its tests.
    tests: Option<String>,
    /// How many of its tests or groups ran, if any did.
    share: Option<String>,
    /// The one that explains the request, then failures, then what ran.
    groups: Vec<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
struct GroupDetail {
    files: Vec<String>,
    decision: &'static str,
    reason: &'static str,
    detail: String,
    is_path: bool,
    receipt: Option<String>,
    failed: bool,
    flaky: bool,
    took: String,
}

impl Details {
    pub fn gather(store: &Store, trusted: &[PublicKey], secrets: &Secrets, outputs: Outputs) -> Self {
        let mut gathered = Gathered {
            store,
            secrets,
            requests: Vec::new(),
            groups: Vec::new(),
            positions: HashMap::new(),
            receipts: <_>::default(),
        };
        let mut budget = Budget(MOST_BYTES);
        for (id, entry) in store.log().map_while(Result::ok).take(MOST_ENTRIES) {
            if let LogEvent::Request(request) = &entry.event
                && (gathered.requests.len() == MOST_REQUESTS
                    || gathered.add(id, &entry, request, &mut budget).is_none())
            {
                break;
            }
        }
        Self {
            requests: gathered.requests,
            groups: gathered.groups,
            receipts: receipts::gather(store, trusted, secrets, outputs, &gathered.receipts),
            reasons: Reason::ALL.iter().map(|reason| (reason.code(), reason.words())).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.requests.len()
    }
}

struct Gathered<'a> {
    store: &'a Store,
    secrets: &'a Secrets,
    requests: Vec<RequestDetail>,
    groups: Vec<GroupDetail>,
    positions: HashMap<GroupDetail, usize>,
    receipts: receipts::Wanted,
}

impl Gathered<'_> {
    /// `None` once the budget is spent.
    fn add(&mut self, id: ObjectId, entry: &LogEntry, request: &Request, budget: &mut Budget) -> Option<()> {
        let mut groups: Vec<_> = request.groups.iter().collect();
        let main = request.main_group();
        groups.sort_by_key(|group| (Some(*group) != main, importance(group)));
        let ending = Ending::of(request, self.store);
        let detail = RequestDetail {
            id: id.short(),
            time: local(entry.time),
            date: date(entry.time),
            agent: line(self.secrets, &entry.agent, 100),
            command: line(self.secrets, command_line(&request.check), 2_000),
            decision: request.decision().code(),
            result: ending.word(),
            outcome: ending.words(request.exit),
            took: human_duration(request.duration_ms),
            saved: (request.saved_ms != 0).then(|| signed_duration(request.saved_ms.into())),
            is_suite: request.groups.iter().any(|group| !group.files.is_empty()),
            tests: log::tests(request),
            share: share(request),
            groups: groups
                .into_iter()
                .map(|group| self.position(group, ending, budget))
                .collect::<Option<_>>()?,
        };
        budget.admits(&detail).then(|| self.requests.push(detail))
    }

    fn position(&mut self, group: &GroupEntry, ending: Ending, budget: &mut Budget) -> Option<usize> {
        let detail = GroupDetail {
            files: group.files.iter().map(|file| path(self.secrets, file, 500)).collect(),
            decision: group.decision.code(),
            reason: group.cause.reason.code(),
            detail: match group.cause.detail.named_paths() {
                [] => line(self.secrets, &group.cause.detail, 500),
                _ => path(self.secrets, &group.cause.detail, 500),
            },
            is_path: !group.cause.detail.named_paths().is_empty(),
            receipt: group.receipt.map(|id| id.short()),
            failed: ending != Ending::Interrupted && group.exit.is_some_and(|exit| !exit.passed()),
            flaky: group.flaky,
            took: human_duration(group.duration_ms),
        };
        if let Some(&position) = self.positions.get(&detail) {
            return Some(position);
        }
        budget.admits(&detail).then(|| {
            let list =
                if ending == Ending::Failed { &mut self.receipts.failed } else { &mut self.receipts.others };
            list.extend(group.receipt);
            self.positions.insert(detail.clone(), self.groups.len());
            self.groups.push(detail);
            self.groups.len() - 1
        })
    }
}

fn share(request: &Request) -> Option<String> {
    if let Some(tests) = request.tests {
        let all = u64::from(tests.ran) + u64::from(tests.reused) + u64::from(tests.skipped);
        return (tests.ran > 0).then(|| format!("{} of {} ran", grouped(tests.ran), count(all, "test")));
    }
    let ran = request.groups.iter().filter(|group| group.decision == GroupDecision::Ran).count();
    (ran > 0 && request.groups.len() > 1).then(|| format!("{ran} of {} ran", request.groups.len()))
}
