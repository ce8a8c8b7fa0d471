//! Version 2 of the format: what it adds to version 1, and what it replaces.

use bstr::BString;

use super::{
    convert::{Load, Save, binding, stored, superseded, working},
    v1::{
        Check, CodeUse, ContractEvent, Edit, Executable, Exit, Exposure, Function, GroupDecision, Hash, Help,
        Id, Input, Listing, Lookup, OutputInfo, Pin, Reason, StdinUse, StoredPath, Time, Variable, Watched,
    },
};

stored! {
    struct Cause { reason: Reason, detail: Detail };
    enum Detail {
        None,
        Text(String),
        Paths { first: Vec<StoredPath>, more: u32, remark: Option<String> },
        Variables(Vec<BString>),
        Function { path: StoredPath, name: String },
        Address(String),
        Definition { path: StoredPath, name: String, through: Option<String> },
    };

    struct Receipt {
        check: Check,
        files: Vec<BString>,
        root: StoredPath,
        started: Time,
        duration_ms: u64,
        bare_ms: u64,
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
        obstacle: Option<Cause>,
        results: Option<Id>,
        suite: Option<Suite>,
    };
    struct Suite { processes: Vec<Id>, files: Vec<BString>, tests: u32, oldest: Option<Time> };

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
        conditions: Vec<Condition>,
    };
    enum Condition {
        Sockets,
        Bind { address: String, is_datagram: bool, reuses_address: bool, was_free: bool },
        RuntimeObserver,
    };

    struct Results {
        interpreter: Option<StoredPath>,
        code_gap: Option<String>,
        dependencies: Vec<Dependency>,
        units: Vec<Unit>,
        files: Vec<BString>,
        tests: Vec<TestResult>,
    };
    enum Dependency {
        Path(Input),
        Output(Input),
        Listing(Listing),
        Pin(Pin),
        Service(String),
        Condition(Condition),
        Outline { file: Input, outline: Hash, warnings: Vec<Hash> },
        Function { file: Input, function: Function },
        Variable(Variable),
        NoVariable(BString),
        Environment { strict: bool, variables: Vec<Variable> },
        Fact { name: String, value: Hash },
        Obstacle(Cause),
        Scope { file: Input, members: Vec<Member> },
        Mention(String),
        MentionOfAll(Option<StoredPath>),
    };
    struct Member { name: String, value: Hash };
    struct Unit { dependencies: Vec<u32>, needs: Vec<u32> };
    struct TestResult {
        id: BString,
        file: u32,
        outcome: Outcome,
        microseconds: u64,
        ran_at: Time,
        unit: u32,
        leaves_state: bool,
        shares_state: bool,
        after: Vec<u32>,
        is_flaky: bool,
        report: Option<u32>,
    };
    enum Outcome { Passed, Skipped, Failed };

    struct CheckNotes { unobserved: Option<String>, updated: Option<Time> };

    struct LogEntry { previous: Option<Id>, time: Time, agent: String, event: LogEvent };
    enum LogEvent { Request(Request), Edit(Edit), Help(Help), Contract(ContractEvent) };
    struct Request {
        check: Check,
        tree: Id,
        exit: Exit,
        duration_ms: u64,
        saved_ms: i64,
        parallel_ms: u64,
        overhead_ms: u64,
        saved_bytes: u64,
        split: bool,
        groups: Vec<GroupEntry>,
        confirmations: u32,
        tests: Option<TestCounts>,
    };
    struct TestCounts { ran: u32, reused: u32, skipped: u32 };
    struct GroupEntry {
        files: Vec<BString>,
        decision: GroupDecision,
        cause: Cause,
        receipt: Option<Id>,
        exit: Option<Exit>,
        duration_ms: u64,
        tests: u32,
        flaky: bool,
    };
}
