//! The object log: a chain of requests and events.

use bstr::BString;

use super::{Cause, Check, Exit, ObjectId, Reason, Time, contract::ContractEvent, help::Help};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogEntry {
    pub previous: Option<ObjectId>,
    pub time: Time,
    pub agent: String,
    pub event: LogEvent,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogEvent {
    Request(Request),
    Edit(Edit),
    Help(Help),
    Contract(ContractEvent),
}

/// One call of `click run`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    pub check: Check,
    /// The tree when the request began. Its objects are stored only if a receipt needs them.
    pub tree: ObjectId,
    pub exit: Exit,
    pub duration_ms: u64,
    /// The estimated time of the bare command, less `duration_ms`. Negative if Click cost time.
    pub saved_ms: i64,
    /// The sum of the run groups' durations, less their start-up and the time that they took side by side.
    pub parallel_ms: u64,
    /// The part of `duration_ms` in which no command was running.
    pub overhead_ms: u64,
    /// Recorded output that a one-line answer stood in for.
    pub saved_bytes: u64,
    /// Whether the answer came from the groups of a split or narrowed suite.
    pub split: bool,
    pub groups: Vec<GroupEntry>,
    /// Tests that were run again to confirm a split group's failure.
    pub confirmations: u32,
    /// The runner's own tests, where it has any.
    pub tests: Option<TestCounts>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TestCounts {
    pub ran: u32,
    pub reused: u32,
    /// Left to another shard, or passed over by narrowing.
    pub skipped: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GroupEntry {
    /// Empty for a whole command.
    pub files: Vec<BString>,
    pub decision: GroupDecision,
    pub cause: Cause,
    pub receipt: Option<ObjectId>,
    /// `None` for a group that was skipped.
    pub exit: Option<Exit>,
    /// How long it took, now or when its receipt was made.
    pub duration_ms: u64,
    /// How many of its tests have its decision, where the runner told of them.
    pub tests: u32,
    /// It has both passed and failed on these inputs.
    pub flaky: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupDecision {
    Ran,
    Reused,
    Skipped,
}

impl GroupDecision {
    pub fn code(self) -> &'static str {
        match self {
            Self::Ran => "ran",
            Self::Reused => "reused",
            Self::Skipped => "skipped",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Ran,
    Reused,
    Partial,
}

impl Decision {
    pub fn code(self) -> &'static str {
        match self {
            Self::Ran => "ran",
            Self::Reused => "reused",
            Self::Partial => "partial",
        }
    }
}

impl Request {
    /// The `tree` of a request that was answered with no look at the whole workspace.
    pub const NO_TREE: ObjectId = ObjectId([0; 32]);

    /// The group whose cause explains the request: one that ran for its own sake, if any did.
    pub fn main_group(&self) -> Option<&GroupEntry> {
        self.groups.iter().min_by_key(|group| {
            let tells = match group.cause.reason {
                Reason::SharedState | Reason::InputsUnchanged | Reason::ExactState => 2,
                Reason::NoReceipt | Reason::AlwaysRun => 1,
                _ => 0,
            };
            (group.decision as u8, tells, group.exit.is_none_or(Exit::passed))
        })
    }

    pub fn decision(&self) -> Decision {
        let all = |decision| self.groups.iter().all(|group| group.decision == decision);
        match self.tests {
            Some(TestCounts { ran: 0, reused: 1.., .. }) => Decision::Reused,
            Some(TestCounts { ran: 1.., reused: 0, skipped: 0 }) => Decision::Ran,
            // A file counts as run if any of its tests ran, so its group cannot tell.
            Some(TestCounts { ran: 1.., .. }) => Decision::Partial,
            _ if all(GroupDecision::Ran) => Decision::Ran,
            _ if all(GroupDecision::Reused) => Decision::Reused,
            _ => Decision::Partial,
        }
    }
}

/// An agent changed files through one of its host's edit tools.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// Relative to the workspace.
    pub paths: Vec<BString>,
}
