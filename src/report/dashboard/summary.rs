//! The whole log, added up. Entries can be added in any order, so a summary can be kept and
//! extended.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::AddAssign,
};

use serde::{Deserialize, Serialize};

use crate::{
    model::{
        Check, Decision, Detail, GroupDecision, GroupEntry, LogEntry, LogEvent, ObjectId, Reason, Request,
        StoredPath, Time,
        contract::{ContractEvent, ContractStep},
        help::Help,
        human_duration,
    },
    report::text::{command_line, some_of},
};

/// Of the requests in which something was flaky, the newest are kept.
const MOST_SIGHTINGS: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    pub total: Sums,
    /// By seconds since the epoch.
    pub timeline: BTreeMap<u64, Sums>,
    pub checks: HashMap<Check, CheckSummary>,
    pub reruns: HashMap<(Reason, Culprit), Reruns>,
    pub flaky: BTreeSet<Sighting>,
    pub contracts: HashMap<ObjectId, Progress>,
    /// When any contract last reached each stage.
    pub last_reached: BTreeMap<Stage, Time>,
    /// Actions that Guarded mode denied while no contract was staged.
    pub denied_without_contract: u64,
    pub helps: Helps,
}

/// Wide enough that no log can overflow it.
pub type Amount = u128;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sums {
    pub reused: u64,
    pub partial: u64,
    pub ran: u64,
    pub saved_ms: i128,
    pub overhead_ms: Amount,
    pub saved_bytes: Amount,
}

#[derive(Default, Serialize, Deserialize)]
pub struct CheckSummary {
    pub sums: Sums,
    /// The part of the saving that came from requests in which nothing ran.
    pub saved_by_reuse_ms: i128,
    pub tests_ran: Amount,
    pub tests_reused: Amount,
    /// How many requests ran for each reason.
    pub reasons: BTreeMap<Reason, u64>,
    /// The newest receipt that has single tests.
    pub last_suite: Option<(Time, ObjectId)>,
}

/// What forced a run.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Culprit {
    pub name: String,
    /// The function or other definition, in the file of that name.
    pub part: Option<String>,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    Function,
    Definition,
    File,
    OutsideFile,
    /// A variable, an address, a command or a runner's own words.
    Other,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Reruns {
    pub requests: u64,
    pub tests: u64,
    pub ms: Amount,
}

/// A request in which something was flaky.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sighting {
    pub time: Time,
    pub command: String,
    pub files: String,
    pub receipt: Option<ObjectId>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stage {
    Staged,
    Approved,
    Fulfilled,
    Cancelled,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    pub latest: Option<(Time, Stage)>,
    pub denials: u64,
    pub breaches: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Helps {
    pub reads_refused: u64,
    pub refused_bytes: Amount,
    pub reads_repeated: u64,
    pub repeated_bytes: Amount,
    pub outlines: u64,
    pub outline_saved_bytes: Amount,
    pub suites_narrowed: u64,
    pub files_skipped: u64,
    pub edits_with_errors: u64,
    pub new_errors: u64,
}

impl Sums {
    fn of(request: &Request) -> Self {
        let decision = request.decision();
        Self {
            reused: (decision == Decision::Reused).into(),
            partial: (decision == Decision::Partial).into(),
            ran: (decision == Decision::Ran).into(),
            saved_ms: request.saved_ms.into(),
            overhead_ms: request.overhead_ms.into(),
            saved_bytes: request.saved_bytes.into(),
        }
    }

    pub fn requests(&self) -> u64 {
        self.reused + self.partial + self.ran
    }
}

impl AddAssign for Sums {
    fn add_assign(&mut self, other: Self) {
        self.reused += other.reused;
        self.partial += other.partial;
        self.ran += other.ran;
        self.saved_ms += other.saved_ms;
        self.overhead_ms += other.overhead_ms;
        self.saved_bytes += other.saved_bytes;
    }
}

impl Summary {
    pub fn add(&mut self, entry: LogEntry) {
        match entry.event {
            LogEvent::Request(request) => self.add_request(entry.time, request),
            LogEvent::Help(help) => self.helps.add(&help),
            LogEvent::Contract(event) => self.add_contract(entry.time, event),
            LogEvent::Edit(_) => {}
        }
    }

    fn add_request(&mut self, time: Time, request: Request) {
        let sums = Sums::of(&request);
        self.total += sums;
        *self.timeline.entry(time.0 / 1_000).or_default() += sums;

        let narrowed = request.groups.iter().filter(|group| group.cause.reason == Reason::Narrowed);
        let skipped: u64 = narrowed.map(|group| group.files.len() as u64).sum();
        self.helps.suites_narrowed += u64::from(skipped > 0);
        self.helps.files_skipped += skipped;
        self.add_reruns(&request);
        self.add_flaky(time, &request);

        let check = self.checks.entry(request.check.clone()).or_default();
        check.sums += sums;
        match request.main_group() {
            _ if sums.reused > 0 => check.saved_by_reuse_ms += sums.saved_ms,
            Some(group) => *check.reasons.entry(group.cause.reason).or_default() += 1,
            None => {}
        }
        if let Some(tests) = request.tests {
            check.tests_ran += Amount::from(tests.ran);
            check.tests_reused += Amount::from(tests.reused);
            let told = request.groups.iter().filter(|group| !group.files.is_empty());
            check.last_suite = check.last_suite.max({ told }.find_map(|group| Some((time, group.receipt?))));
        }
    }

    fn add_reruns(&mut self, request: &Request) {
        let mut counted = BTreeSet::new();
        // A first run is no rerun.
        let is_rerun = |group: &&GroupEntry| {
            group.decision == GroupDecision::Ran && group.cause.reason != Reason::NoReceipt
        };
        for group in request.groups.iter().filter(is_rerun) {
            let culprits = culprits(&request.check, group);
            // Those that changed together share the time, so that none is counted twice.
            let share = Amount::from(group.duration_ms) / culprits.len() as Amount;
            for key in culprits.into_iter().map(|culprit| (group.cause.reason, culprit)) {
                let reruns = self.reruns.entry(key.clone()).or_default();
                reruns.requests += u64::from(counted.insert(key));
                reruns.tests += u64::from(group.tests);
                reruns.ms += share;
            }
        }
    }

    fn add_flaky(&mut self, time: Time, request: &Request) {
        let flaky = || request.groups.iter().filter(|group| group.flaky);
        let Some(first) = flaky().next() else { return };
        let files = some_of(flaky().flat_map(|group| &group.files), 3);
        let command = command_line(&request.check);
        self.flaky.insert(Sighting { time, command, files, receipt: first.receipt });
        if self.flaky.len() > MOST_SIGHTINGS {
            self.flaky.pop_first();
        }
    }

    fn add_contract(&mut self, time: Time, event: ContractEvent) {
        let Some(contract) = event.contract else {
            self.denied_without_contract += u64::from(matches!(event.step, ContractStep::Denied { .. }));
            return;
        };
        let progress = self.contracts.entry(contract).or_default();
        let stage = match event.step {
            ContractStep::Denied { .. } => return progress.denials += 1,
            ContractStep::Breached { .. } => return progress.breaches += 1,
            ContractStep::Staged => Stage::Staged,
            ContractStep::Approved { .. } => Stage::Approved,
            ContractStep::Fulfilled { .. } => Stage::Fulfilled,
            ContractStep::Cancelled => Stage::Cancelled,
        };
        progress.latest = progress.latest.max(Some((time, stage)));
        let last = self.last_reached.entry(stage).or_insert(time);
        *last = time.max(*last);
    }
}

/// At least one.
fn culprits(check: &Check, group: &GroupEntry) -> Vec<Culprit> {
    let other = |name| Culprit { name, part: None, kind: Kind::Other };
    let within = |path: &StoredPath, name: &String, kind| Culprit {
        name: path.to_string(),
        part: Some(name.clone()),
        kind,
    };
    let file = |path: &StoredPath| Culprit {
        kind: if path.workspace_path().is_some() { Kind::File } else { Kind::OutsideFile },
        ..other(path.to_string())
    };
    let found = match &group.cause.detail {
        Detail::Function { path, name } => vec![within(path, name, Kind::Function)],
        Detail::Definition { path, name, .. } => vec![within(path, name, Kind::Definition)],
        Detail::Paths { first, .. } => first.iter().map(file).collect(),
        // These texts name a receipt, an age or a status, which differ each time.
        _ if matches!(
            group.cause.reason,
            Reason::Flaky | Reason::Expired | Reason::ReceiptDamaged | Reason::Interrupted
        ) =>
        {
            Vec::new()
        }
        detail => detail.subjects().into_iter().map(other).collect(),
    };
    if found.is_empty() { vec![other(command_line(check))] } else { found }
}

impl Helps {
    fn add(&mut self, help: &Help) {
        match *help {
            Help::ReadRefused { saved_bytes, .. } => {
                self.reads_refused += 1;
                self.refused_bytes += Amount::from(saved_bytes);
            }
            Help::ReadRepeated { bytes, .. } => {
                self.reads_repeated += 1;
                self.repeated_bytes += Amount::from(bytes);
            }
            Help::OutlineGiven { file_bytes, outline_bytes, .. } => {
                self.outlines += 1;
                self.outline_saved_bytes += Amount::from(file_bytes.saturating_sub(outline_bytes));
            }
            Help::NewErrors { count, .. } => {
                self.edits_with_errors += 1;
                self.new_errors += u64::from(count);
            }
        }
    }
}

/// An amount for the functions that put one into words.
pub fn saturated(amount: Amount) -> u64 {
    amount.try_into().unwrap_or(u64::MAX)
}

/// A saving in words, which is a loss if it is negative.
pub fn signed_duration(millis: i128) -> String {
    let sign = if millis < 0 { "−" } else { "" };
    format!("{sign}{}", human_duration(saturated(millis.unsigned_abs())))
}
