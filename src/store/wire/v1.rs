//! Version 1 of the format. Nothing here may change, but that an enum may gain variants at its end.

use bstr::BString;

use super::{
    convert::{Load, Save, binding, stored, superseded, working},
    v1_cause,
};

pub(super) type Hash = [u8; 32];
pub(super) type Id = [u8; 32];
pub(super) type Time = u64;

stored! {
    struct Check { argv: Vec<BString>, folder: BString, platform: String };
    struct StoredPath { anchor: Anchor, path: BString };
    enum Anchor { Workspace, Home, Temp, Absolute };
    enum Exit { Code(i32), Signal(i32) };
    enum Reason {
        ExactState, InputsUnchanged, CodeUnchanged, OwnerPolicy, Narrowed, NoReceipt, InputChanged,
        WorkspaceChanged, EnvironmentChanged, ExecutableChanged, OutputChanged, ExternalService,
        ObservationIncomplete, ChangedDuringRun, Expired, Flaky, Forced, Repeated, AlwaysRun, UntrustedSigner,
        ReceiptDamaged, Interrupted, ReadsStdin, OutputUnavailable, SandboxChanged, SplitUnsafe, OtherShard,
        SharedState,
    };

    struct Executable { path: StoredPath, content: Hash };
    struct Watched { path: StoredPath, stats: Hash };
    enum StdinUse { Untouched, Duplicated, Read };
    struct OutputInfo { id: Id, bytes: u64, merged: bool, terminal: bool };
    enum Exposure { None, Output, Receipt };

    struct Input { path: StoredPath, state: State };
    enum State {
        Absent,
        Exists(EntryKind),
        Directory { mode: u32 },
        File { content: Hash, mode: u32, modified: Option<i64> },
        Symlink { target: BString },
        Denied,
        Modified(i64),
        Attributes(Hash),
    };
    enum EntryKind { File, Directory, Symlink, Special };
    struct Listing { path: StoredPath, entries: Vec<Entry>, filter: Option<Filter>, created: Vec<BString> };
    struct Entry { name: BString, kind: EntryKind };
    struct Filter { names: Vec<BString>, below: Vec<BString>, pruned: Vec<BString> };
    struct Lookup { name: BString, found: Option<StoredPath> };
    struct Pin { anchor: Anchor, location: Hash, by: StoredPath };
    struct CodeUse {
        path: StoredPath,
        interpreter: StoredPath,
        outline: Hash,
        warnings: Vec<Hash>,
        used: Vec<Function>,
    };
    struct Function { name: String, body: Hash };

    struct Environment { salt: [u8; 32], variables: Vec<Variable> };
    struct Variable { name: BString, secret: bool, hash: Hash };

    struct Tree { entries: Vec<TreeEntry> };
    struct TreeEntry { name: BString, kind: TreeEntryKind };
    enum TreeEntryKind { File(Hash), Executable(Hash), Symlink(Hash), Tree(Id) };

    enum GroupDecision { Ran, Reused, Skipped };
    struct Edit { paths: Vec<BString> };
    enum Help {
        ReadRefused { path: BString, saved_bytes: u64 },
        OutlineGiven { path: BString, file_bytes: u64, outline_bytes: u64 },
        NewErrors { path: BString, count: u32 },
        ReadRepeated { path: BString, bytes: u64 },
    };
    struct ContractEvent { contract: Option<Id>, step: ContractStep };
    enum ContractStep {
        Staged,
        Approved { approval: Id },
        Denied { action: String, cause: String },
        Breached { paths: Vec<String> },
        Fulfilled { tree: Id },
        Cancelled,
    };

    struct Contract {
        goal: String,
        allow: Vec<String>,
        deny: Vec<String>,
        keep: Vec<String>,
        checks: Vec<Check>,
        staged: Time,
    };
    struct Approval { contract: Id, time: Time, through: String };
}

superseded! {
    struct Receipt {
        check: Check,
        files: Vec<BString>,
        root: StoredPath,
        started: Time,
        duration_ms: u64,
        agent: String,
        sandbox: String,
        tree_before: Id,
        tree_after: Id,
        head: Option<String>,
        environment: Id,
        executable: Executable,
        policy: Option<Hash>,
        observations: Vec<Id>,
        watched: Vec<Watched>,
        stdin: StdinUse,
        exit: Exit,
        output: OutputInfo,
        summary: String,
        exposure: Exposure,
        obstacle: Obstacle,
    } with { bare_ms: 0, results: None, suite: None };

    struct Observation {
        inputs: Vec<Input>,
        listings: Vec<Listing>,
        outputs: Vec<Input>,
        lookups: Option<Vec<Lookup>>,
        services: Vec<String>,
        pins: Vec<Pin>,
        code: Vec<CodeUse>,
        code_gap: Option<String>,
        gap: Option<String>,
    } with { conditions: Vec::new() };

    struct LogEntry { previous: Option<Id>, time: Time, agent: String, event: LogEvent };
    enum LogEvent { Request(Request), Edit(Edit), Help(Help), Contract(ContractEvent) };
    struct Request {
        check: Check,
        tree: Id,
        exit: Exit,
        duration_ms: u64,
        saved_ms: u64,
        parallel_ms: u64,
        overhead_ms: u64,
        saved_bytes: u64,
        split: bool,
        groups: Vec<GroupEntry>,
        confirmations: u32,
    } with { tests: None };
    struct GroupEntry {
        files: Vec<BString>,
        decision: GroupDecision,
        cause: Cause,
        receipt: Option<Id>,
        exit: Option<Exit>,
        duration_ms: u64,
        flaky: bool,
    } with { tests: 0 };
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Cause {
    reason: Reason,
    detail: String,
}

impl Load<working::Cause> for Cause {
    fn load(self) -> working::Cause {
        v1_cause::typed(self.reason.load(), &self.detail)
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Obstacle(Option<Cause>);

/// Version 1 had no place for conditions, owners or attributes, so its runs prove too little for a reuse.
impl Load<Option<working::Cause>> for Obstacle {
    fn load(self) -> Option<working::Cause> {
        let too_little = || working::Reason::ObservationIncomplete.because("an earlier Click recorded it");
        Some(self.0.map_or_else(too_little, Cause::load))
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct CheckNotes {
    unobserved: Option<String>,
    unsplit: Option<String>,
    whole_ms: Option<u64>,
    launch_ms: Option<u64>,
    startup_ms: Option<u64>,
    peak_bytes: Option<u64>,
    groups: Vec<(Vec<BString>, u64)>,
    passed_alone: Vec<BString>,
    together: Vec<Vec<BString>>,
    need_collection: Vec<BString>,
    confirmed: Vec<Hash>,
    updated: Option<Time>,
}

/// The other fields are hints for running a suite in several processes.
impl Load<working::CheckNotes> for CheckNotes {
    fn load(self) -> working::CheckNotes {
        working::CheckNotes { unobserved: self.unobserved, updated: self.updated.load() }
    }
}
