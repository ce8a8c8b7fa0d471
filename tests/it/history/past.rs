//! Histories written straight into the store, for exact times and figures.

use click::{
    model::{Check, Edit, Exit, GroupDecision, GroupEntry, LogEvent, ObjectId, Reason, Request, Time},
    store::Store,
};

use crate::support::Repo;

/// 2026-01-02T03:04:05.678Z
pub const START: u64 = 1_767_323_045_678;
pub const MINUTE: u64 = 60_000;

pub fn record(repo: &Repo, time: u64, agent: &str, event: LogEvent) -> ObjectId {
    Store::open(&repo.root).writer().unwrap().append_at(Some(Time(time)), agent, event).unwrap()
}

/// A group that passed in two seconds.
pub fn group(decision: GroupDecision, reason: Reason, detail: &str, files: &[&str]) -> GroupEntry {
    GroupEntry {
        files: files.iter().map(|&file| file.into()).collect(),
        decision,
        cause: reason.because(detail),
        receipt: None,
        exit: (decision != GroupDecision::Skipped).then_some(Exit::Code(0)),
        duration_ms: 2_000,
        tests: 0,
        flaky: false,
    }
}

pub fn request(argv: &[&str], groups: Vec<GroupEntry>) -> LogEvent {
    let total = |decision| {
        groups.iter().filter(|group| group.decision == decision).map(|group| group.duration_ms).sum::<u64>()
    };
    let argv = argv.iter().map(|&word| word.into()).collect();
    LogEvent::Request(Request {
        check: Check { argv, folder: "".into(), platform: "linux-x86_64".into() },
        tree: ObjectId([0xab; 32]),
        exit: groups
            .iter()
            .filter_map(|group| group.exit)
            .find(|exit| !exit.passed())
            .unwrap_or(Exit::Code(0)),
        duration_ms: total(GroupDecision::Ran) + 10,
        saved_ms: total(GroupDecision::Reused).try_into().unwrap_or(i64::MAX),
        parallel_ms: if groups.len() > 1 { 300 } else { 0 },
        overhead_ms: 10,
        saved_bytes: total(GroupDecision::Reused) * 2,
        split: groups.len() > 1,
        confirmations: 0,
        tests: None,
        groups,
    })
}

pub fn ran(argv: &[&str], reason: Reason, detail: &str) -> LogEvent {
    request(argv, vec![group(GroupDecision::Ran, reason, detail, &[])])
}

pub fn reused(argv: &[&str]) -> LogEvent {
    request(argv, vec![group(GroupDecision::Reused, Reason::ExactState, "", &[])])
}

pub fn edit(path: &str) -> LogEvent {
    LogEvent::Edit(Edit { paths: vec![path.into()] })
}

/// Three requests a minute apart, with an edit before the last. Returns the ids, oldest first.
pub fn morning(repo: &Repo) -> [ObjectId; 4] {
    let failed = GroupEntry {
        exit: Some(Exit::Code(1)),
        ..group(GroupDecision::Ran, Reason::InputChanged, "pkg/a.py", &["tests/test_a.py"])
    };
    let held = group(GroupDecision::Reused, Reason::InputsUnchanged, "", &["tests/test_b.py"]);
    [
        record(repo, START, "claude:1", ran(&["make", "check all"], Reason::NoReceipt, "")),
        record(repo, START + MINUTE, "codex:2", reused(&["make", "check all"])),
        record(repo, START + MINUTE + 1, "codex:2", edit("pkg/a.py")),
        record(repo, START + 2 * MINUTE, "claude:1", request(&["pytest", "-q"], vec![held, failed])),
    ]
}

pub fn delete_object(repo: &Repo, id: impl ToString) {
    let id = id.to_string();
    std::fs::remove_file(repo.root.join(".click/objects").join(&id[..2]).join(&id[2..])).unwrap();
}
