//! `click log --json`. Scripts rely on these fields: add to them, but never rename one.

use std::{
    io::{self, Write},
    path::Path,
};

use serde::Serialize;

use super::{ending::Ending, event::Content, text::strings};
use crate::{
    model::{GroupEntry, LogEntry, ObjectId, Request, TestCounts, bytes_of},
    store::Store,
};

#[derive(Serialize)]
struct Line<'a, T> {
    id: String,
    kind: &'static str,
    time: String,
    agent: &'a str,
    #[serde(flatten)]
    rest: T,
}

#[derive(Serialize)]
struct RequestFields {
    argv: Vec<String>,
    folder: String,
    tree: Option<String>,
    exit_code: i32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    interrupted: bool,
    decision: &'static str,
    duration_ms: u64,
    saved_ms: i64,
    parallel_ms: u64,
    overhead_ms: u64,
    saved_bytes: u64,
    split: bool,
    confirmations: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<TestFields>,
    groups: Vec<GroupFields>,
}

#[derive(Serialize)]
struct TestFields {
    ran: u32,
    reused: u32,
    skipped: u32,
}

#[derive(Serialize)]
struct GroupFields {
    files: Vec<String>,
    decision: &'static str,
    reason: &'static str,
    detail: String,
    receipt: Option<String>,
    exit_code: Option<i32>,
    duration_ms: u64,
    flaky: bool,
}

pub fn write_entry(
    out: &mut dyn Write,
    root: &Path,
    store: &Store,
    id: ObjectId,
    entry: &LogEntry,
) -> io::Result<()> {
    match Content::of(entry) {
        Content::Request(request) => {
            write_line(out, id, entry, "request", request_fields(request, root, store))
        }
        Content::Event(event) => write_line(out, id, entry, event.kind, event),
    }
}

fn write_line(
    out: &mut dyn Write,
    id: ObjectId,
    entry: &LogEntry,
    kind: &'static str,
    rest: impl Serialize,
) -> io::Result<()> {
    let time = format!("{:.0}", entry.time.timestamp());
    let mut line = serde_json::to_vec(&Line { id: id.to_string(), kind, time, agent: &entry.agent, rest })?;
    line.push(b'\n');
    out.write_all(&line)
}

fn request_fields(request: &Request, root: &Path, store: &Store) -> RequestFields {
    RequestFields {
        argv: strings(&request.check.argv_at(bytes_of(root))),
        folder: request.check.folder.to_string(),
        tree: (request.tree != Request::NO_TREE).then(|| request.tree.to_string()),
        exit_code: request.exit.code(),
        interrupted: Ending::of(request, store) == Ending::Interrupted,
        decision: request.decision().code(),
        duration_ms: request.duration_ms,
        saved_ms: request.saved_ms,
        parallel_ms: request.parallel_ms,
        overhead_ms: request.overhead_ms,
        saved_bytes: request.saved_bytes,
        split: request.split,
        confirmations: request.confirmations,
        tests: request.tests.map(|TestCounts { ran, reused, skipped }| TestFields { ran, reused, skipped }),
        groups: request.groups.iter().map(group_fields).collect(),
    }
}

fn group_fields(group: &GroupEntry) -> GroupFields {
    GroupFields {
        files: strings(&group.files),
        decision: group.decision.code(),
        reason: group.cause.reason.code(),
        detail: group.cause.detail.to_string(),
        receipt: group.receipt.map(|id| id.to_string()),
        exit_code: group.exit.map(|exit| exit.code()),
        duration_ms: group.duration_ms,
        flaky: group.flaky,
    }
}
