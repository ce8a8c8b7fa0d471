//! The whole log, added up. Entries can be added in any order, so a summary can be kept and
//! extended.

use std::{
    collections::{BTreeMap, HashMap},
    ops::AddAssign,
};

use serde::{Deserialize, Serialize};

use crate::{
    model::{
        Check, Decision, GroupDecision, GroupEntry, LogEntry, LogEvent, ObjectId, Reason, Request, Time,
        contract::{ContractEvent, ContractStep},
        help::Help,
        human_duration,
    },
    report::text::{command_line, some_of},
};

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    pub total: Sums,
    /// By seconds since the epoch.
    pub timeline: BTreeMap<u64, Sums>,
    pub checks: HashMap<Check, Sums>,
    /// What had to run, by reason and by the file, variable, address or command behind it.
    pub reruns: HashMap<(Reason, String), Reruns>,
    /// By command and test files.
    pub flaky: HashMap<(String, String), Sightings>,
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
    pub parallel_ms: Amount,
    pub overhead_ms: Amount,
    pub saved_bytes: Amount,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Reruns {
    pub runs: u64,
    pub ms: Amount,
}

#[derive(Serialize, Deserialize)]
pub struct Sightings {
    pub count: u64,
    pub last: Time,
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
            parallel_ms: request.parallel_ms.into(),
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
        self.parallel_ms += other.parallel_ms;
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

        let mut skipped = 0;
        for group in &request.groups {
            match group.decision {
                GroupDecision::Ran => self.add_rerun(&request.check, group),
                _ if group.cause.reason == Reason::Narrowed => skipped += group.files.len() as u64,
                GroupDecision::Reused | GroupDecision::Skipped => {}
            }
            if group.flaky {
                let key = (command_line(&request.check), some_of(&group.files, 3));
                let seen = self.flaky.entry(key).or_insert(Sightings { count: 0, last: time });
                *seen = Sightings { count: seen.count + 1, last: seen.last.max(time) };
            }
        }
        self.helps.suites_narrowed += u64::from(skipped > 0);
        self.helps.files_skipped += skipped;
        *self.checks.entry(request.check).or_default() += sums;
    }

    fn add_rerun(&mut self, check: &Check, group: &GroupEntry) {
        use Reason::*;
        let mut culprits = match group.cause.reason {
            // A first run is no rerun.
            NoReceipt => return,
            InputChanged | WorkspaceChanged | EnvironmentChanged | ExecutableChanged | OutputChanged
            | ExternalService | ChangedDuringRun | UntrustedSigner => group.cause.detail.subjects(),
            _ => Vec::new(),
        };
        if culprits.is_empty() {
            culprits.push(command_line(check));
        }
        // Those that changed together share the blame, so that no time is counted twice.
        let share = Amount::from(group.duration_ms) / culprits.len() as Amount;
        for culprit in culprits {
            let reruns = self.reruns.entry((group.cause.reason, culprit)).or_default();
            reruns.runs += 1;
            reruns.ms += share;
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
