//! The values behind `format/vectors` and a frozen store. Neighbouring fields differ, so that swapping
//! two changes the bytes.

use click::{
    model::{contract::*, help::Help, *},
    store::{
        Limits, Record, Store,
        wire::{Save, v1, v2},
    },
};
use serde::Serialize;
use serde_json::Value;

use super::samples::{check, edit, key, object_path, tree};

const STARTED: u64 = 1_767_323_045_000;
const OUTPUT: &[u8] = b"\x03\x01\x01\x03\0\0\0ok\n\x02\x05\0\0\0warn\n";

fn hash(text: &str) -> Digest {
    Digest::of(text.as_bytes())
}

fn at(anchor: Anchor, path: &str) -> StoredPath {
    StoredPath { anchor, path: path.into() }
}

fn here(path: &str) -> StoredPath {
    at(Anchor::Workspace, path)
}

fn top_tree() -> Tree {
    let entries = [
        (b"caf\xe9.txt".as_slice(), TreeEntryKind::File(hash("text"))),
        (b"link", TreeEntryKind::Symlink(hash("run.sh"))),
        (b"run.sh", TreeEntryKind::Executable(hash("script"))),
        (b"src", TreeEntryKind::Tree(tree("one").object_id())),
    ];
    Tree { entries: entries.map(|(name, kind)| TreeEntry { name: name.into(), kind }).into() }
}

fn environment() -> Environment {
    let variable = |name: &str, secret| Variable { name: name.into(), secret, hash: hash(name) };
    Environment { salt: [7; 32], variables: vec![variable("API_TOKEN", true), variable("TZ", false)] }
}

fn observation() -> Signed<Observation> {
    let input = |path, state| Input { path, state };
    let file = |modified| State::File { content: hash("source"), mode: 0o644, modified };
    let entries = [("a.py", EntryKind::File), ("b", EntryKind::Directory), ("c", EntryKind::Symlink)];
    let filter =
        Filter { names: vec!["*.py".into()], below: vec!["test_*".into()], pruned: vec![".*".into()] };
    let observation = Observation {
        inputs: vec![
            input(here(".env"), State::Absent),
            input(here("a.py"), file(Some(-1_500_000_000_000))),
            input(at(Anchor::Home, "link"), State::Symlink { target: "../elsewhere".into() }),
            input(at(Anchor::Temp, ""), State::Directory { mode: 0o1777 }),
            input(at(Anchor::Absolute, "/root/secret"), State::Denied),
            input(at(Anchor::Absolute, "/run/socket"), State::Exists(EntryKind::Special)),
            input(at(Anchor::Absolute, "/srv"), State::Modified(1_500_000_000_000)),
            input(at(Anchor::Absolute, "/srv"), State::Attributes(hash("attributes"))),
        ],
        listings: vec![Listing {
            path: here("tests"),
            entries: entries.map(|(name, kind)| Entry { name: name.into(), kind }).into(),
            filter: Some(filter),
            created: vec!["scratch".into()],
        }],
        outputs: vec![input(here("build/out"), file(None))],
        lookups: Some(vec![
            Lookup { name: "cc".into(), found: Some(at(Anchor::Absolute, "/usr/bin/cc")) },
            Lookup { name: "ccache".into(), found: None },
        ]),
        services: vec!["127.0.0.1:5432".into()],
        pins: vec![Pin { anchor: Anchor::Workspace, location: hash("/project"), by: here("build/out") }],
        code: vec![CodeUse {
            path: here("a.py"),
            interpreter: at(Anchor::Absolute, "/usr/bin/python3"),
            outline: hash("outline"),
            warnings: vec![hash("warning")],
            used: vec![Function { name: "Größe.add".into(), body: hash("body") }],
        }],
        code_gap: None,
        gap: Some("a process outlived the run".into()),
        conditions: vec![
            Condition::Sockets,
            Condition::Bind {
                address: "127.0.0.1:8080".into(),
                is_datagram: false,
                reuses_address: true,
                was_free: false,
            },
            Condition::RuntimeObserver,
        ],
    };
    Signed::new(observation, &key(1))
}

pub fn results() -> Results {
    let Observation { inputs, listings, outputs, services, pins, code, conditions, .. } = observation().body;
    let dependencies = vec![
        Dependency::Path(inputs[0].clone()),
        Dependency::Output(outputs[0].clone()),
        Dependency::Listing(listings[0].clone()),
        Dependency::Pin(pins[0].clone()),
        Dependency::Service(services[0].clone()),
        Dependency::Condition(conditions[1].clone()),
        Dependency::Outline {
            file: inputs[1].clone(),
            outline: hash("outline"),
            warnings: vec![hash("warning")],
        },
        Dependency::Function { file: inputs[1].clone(), function: code[0].used[0].clone() },
        Dependency::Variable(environment().variables[1].clone()),
        Dependency::NoVariable("CI".into()),
        Dependency::Environment { strict: true, variables: environment().variables },
        Dependency::Fact { name: "fixtures".into(), value: hash("fact") },
        Dependency::Obstacle(Reason::ReadsStdin.into()),
        Dependency::Scope {
            file: inputs[1].clone(),
            members: vec![Member { name: "LIMIT".into(), value: hash("limit") }],
        },
        Dependency::Mention("LIMIT".into()),
        Dependency::MentionOfAll(Some(here("a.py"))),
    ];
    let test = |name: &str, outcome, after: &[u32], report| TestResult {
        id: format!("tests/test_a.py::{name}").into(),
        file: 0,
        outcome,
        microseconds: 1_250,
        ran_at: Time(STARTED - 1),
        unit: 1,
        leaves_state: after.is_empty(),
        shares_state: after.len() < 2,
        after: after.into(),
        is_flaky: outcome == Outcome::Failed,
        report,
    };
    Results {
        interpreter: Some(code[0].interpreter.clone()),
        code_gap: None,
        dependencies,
        units: vec![
            Unit { dependencies: (0..6).collect(), needs: Vec::new() },
            Unit { dependencies: (6..16).collect(), needs: vec![0] },
        ],
        files: vec!["tests/test_a.py".into()],
        tests: vec![
            test("test_adds", Outcome::Passed, &[], None),
            test("test_later", Outcome::Skipped, &[0], Some(0)),
            test("test_divides[0]", Outcome::Failed, &[0, 1], Some(1)),
        ],
    }
}

fn receipt(change: impl FnOnce(&mut Receipt)) -> Signed<Receipt> {
    let mut receipt = Receipt {
        check: Check { argv: vec!["pytest".into(), "\0/tests".into()], folder: "app".into(), ..check("") },
        files: vec!["tests/test_a.py".into()],
        root: at(Anchor::Home, "project"),
        started: Time(STARTED),
        duration_ms: 70_000,
        bare_ms: 60_000,
        agent: "claude:8f60c".into(),
        sandbox: "none".into(),
        tree_before: tree("one").object_id(),
        tree_after: top_tree().object_id(),
        head: Some("0123456789abcdef0123456789abcdef01234567".into()),
        environment: environment().object_id(),
        executable: Executable { path: at(Anchor::Absolute, "/usr/bin/pytest"), content: hash("pytest") },
        policy: Some(hash("policy")),
        observations: vec![observation().object_id()],
        watched: vec![Watched { path: here(""), stats: hash("stats") }],
        stdin: StdinUse::Untouched,
        exit: Exit::Code(0),
        output: OutputInfo { id: blake3::hash(OUTPUT).into(), bytes: 8, merged: false, terminal: true },
        summary: "12 passed".into(),
        exposure: Exposure::None,
        obstacle: None,
        results: None,
        suite: None,
    };
    change(&mut receipt);
    Signed::new(receipt, &key(1))
}

pub fn passed() -> Signed<Receipt> {
    let suite = Suite {
        processes: vec![process().object_id()],
        files: results().files,
        tests: 3,
        oldest: Some(Time(STARTED - 1)),
    };
    receipt(|it| it.suite = Some(suite))
}

fn process() -> Signed<Receipt> {
    receipt(|it| {
        it.check.argv = vec!["pytest".into(), hash("setting").to_string().into()];
        (it.observations, it.results) = (Vec::new(), Some(results().object_id()));
    })
}

fn notes() -> CheckNotes {
    CheckNotes { unobserved: Some("it tried sudo".into()), updated: Some(Time(STARTED)) }
}

fn contract() -> Contract {
    Contract {
        goal: "Fix the parser".into(),
        allow: vec!["src/**".into()],
        deny: vec!["src/vendor/**".into()],
        keep: vec!["the public API".into()],
        checks: vec![check("test")],
        staged: Time(STARTED),
    }
}

fn approval() -> Signed<Approval> {
    let approval =
        Approval { contract: contract().object_id(), time: Time(STARTED + 1), through: "prompt".into() };
    Signed::new(approval, &key(1))
}

fn request(reasons: &[Reason]) -> LogEvent {
    let decisions = [GroupDecision::Reused, GroupDecision::Ran, GroupDecision::Skipped].into_iter().cycle();
    let details = [
        Detail::None,
        Detail::Text("HEAD".into()),
        Detail::paths(["a.py", "b.py", "c.py", "d.py"].map(here)).remarking("it does not compile"),
        Detail::Variables(vec!["TZ".into()]),
        Detail::Function { path: here("a.py"), name: "add".into() },
        Detail::Address("127.0.0.1:5432".into()),
        Detail::Definition { path: here("a.py"), name: "LIMIT".into(), through: Some("rounded".into()) },
    ];
    let group = |((reason, decision), detail): ((&Reason, _), _)| GroupEntry {
        files: vec!["tests/test_a.py".into()],
        decision,
        cause: reason.about(detail),
        receipt: (decision == GroupDecision::Reused).then(|| passed().object_id()),
        exit: (decision != GroupDecision::Skipped).then_some(Exit::Code(0)),
        duration_ms: 6,
        tests: 3,
        flaky: false,
    };
    LogEvent::Request(Request {
        check: passed().body.check,
        tree: top_tree().object_id(),
        exit: Exit::Code(0),
        duration_ms: 812,
        saved_ms: -30_400,
        parallel_ms: 3,
        overhead_ms: 4,
        saved_bytes: 5,
        split: true,
        groups: reasons.iter().zip(decisions).zip(details.into_iter().cycle()).map(group).collect(),
        confirmations: 2,
        tests: Some(TestCounts { ran: 1, reused: 300, skipped: 7 }),
    })
}

fn events() -> Vec<(&'static str, LogEvent)> {
    let step = |step| LogEvent::Contract(ContractEvent { contract: Some(contract().object_id()), step });
    let path = || "a.py".into();
    vec![
        ("log-request", request(Reason::ALL)),
        ("log-edit", edit("a.py")),
        ("log-read-refused", LogEvent::Help(Help::ReadRefused { path: path(), saved_bytes: 900 })),
        (
            "log-outline",
            LogEvent::Help(Help::OutlineGiven { path: path(), file_bytes: 900, outline_bytes: 80 }),
        ),
        ("log-new-errors", LogEvent::Help(Help::NewErrors { path: path(), count: 2 })),
        ("log-read-repeated", LogEvent::Help(Help::ReadRepeated { path: path(), bytes: 900 })),
        ("log-staged", step(ContractStep::Staged)),
        ("log-approved", step(ContractStep::Approved { approval: approval().object_id() })),
        (
            "log-denied",
            step(ContractStep::Denied { action: "edit b.py".into(), cause: "not allowed".into() }),
        ),
        ("log-breached", step(ContractStep::Breached { paths: vec!["b.py".into()] })),
        ("log-fulfilled", step(ContractStep::Fulfilled { tree: top_tree().object_id() })),
        ("log-cancelled", step(ContractStep::Cancelled)),
    ]
}

pub struct Vector {
    pub name: String,
    pub bytes: Vec<u8>,
    /// With the field names of Click's own types, and without a signature; `None` for an output.
    pub value: Option<Value>,
}

fn vector<Stored: Save<T> + Serialize, T>(name: &str, body: &T, bytes: Vec<u8>) -> Vector {
    let name = if bytes[1] == 1 { name.to_owned() } else { format!("{name}-v{}", bytes[1]) };
    Vector { name, bytes, value: Some(serde_json::to_value(Stored::save(body)).unwrap()) }
}

fn plain<Stored: Save<T> + Serialize, T: Record>(name: &str, record: T) -> Vector {
    vector::<Stored, T>(name, &record, record.encode())
}

fn signed<Stored: Save<T> + Serialize, T: Record + PartialEq>(name: &str, record: Signed<T>) -> Vector {
    vector::<Stored, T>(name, &record.body, record.encode())
}

pub fn all() -> Vec<Vector> {
    let failed = |it: &mut Receipt| {
        (it.stdin, it.exit, it.exposure) = (StdinUse::Duplicated, Exit::Code(-300), Exposure::Output);
        (it.head, it.policy, it.observations) = (None, None, Vec::new());
    };
    let killed = |it: &mut Receipt| {
        (it.stdin, it.exit, it.exposure) = (StdinUse::Read, Exit::Signal(9), Exposure::Receipt);
        it.obstacle = Some(Reason::Interrupted.because("SIGKILL"));
    };
    let mut vectors = vec![
        signed::<v2::Receipt, _>("receipt-passed", passed()),
        signed::<v2::Receipt, _>("receipt-failed", receipt(failed)),
        signed::<v2::Receipt, _>("receipt-killed", receipt(killed)),
        signed::<v2::Receipt, _>("receipt-process", process()),
        signed::<v2::Observation, _>("observation", observation()),
        plain::<v2::Results, _>("results", results()),
        Vector { name: "output".into(), bytes: OUTPUT.to_vec(), value: None },
        plain::<v1::Environment, _>("environment", environment()),
        plain::<v1::Tree, _>("tree", top_tree()),
        plain::<v2::CheckNotes, _>("check-notes", notes()),
        plain::<v1::Contract, _>("contract", contract()),
        signed::<v1::Approval, _>("approval", approval()),
    ];
    for (name, event) in events() {
        let previous = vectors.last().filter(|last| last.name.starts_with("log-"));
        let previous = previous.map(|last| blake3::hash(&last.bytes).into());
        vectors.push(plain::<v2::LogEntry, _>(
            name,
            LogEntry { previous, time: Time(STARTED), agent: "codex".into(), event },
        ));
    }
    vectors
}

/// Fills a store with every kind of object and ref. The receipt's refs are packed, because as files
/// their paths would be too long for a checkout on Windows.
pub fn fill(store: &Store) {
    let mut output = store.output_writer().unwrap();
    output.write(Stream::Stdout, b"ok\n").unwrap();
    output.write(Stream::Stderr, b"warn\n").unwrap();
    let writer = store.writer().unwrap();
    writer.put_output(output).unwrap();
    let parts = [writer.put(&tree("one")), writer.put(&top_tree()), writer.put(&environment())];
    let others = [writer.put(&observation()), writer.put(&contract()), writer.put(&approval())];
    assert!(parts.iter().chain(&others).all(Result::is_ok));
    writer.put(&results()).unwrap();
    writer.publish(&process()).unwrap();
    writer.publish(&passed()).unwrap();
    writer.pin("contract", Some(contract().object_id())).unwrap();
    let approved = events().into_iter().find(|(name, _)| *name == "log-approved").unwrap().1;
    let append =
        |(event, seconds): (_, u64)| writer.append_at(Some(Time(STARTED + seconds * 1000)), "codex", event);
    let log = [approved, edit("lost.py"), request(&[Reason::ExactState])].into_iter().zip(1..).map(append);
    let lost = log.map(Result::unwrap).collect::<Vec<_>>()[1];
    drop(writer);

    std::fs::remove_file(object_path(store, lost)).unwrap();
    store.collect(Limits::default()).unwrap();
    store.writer().unwrap().set_notes(passed().body.check.id(), &notes()).unwrap();
}
