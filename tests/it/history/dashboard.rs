use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Stdio},
};

use click::{
    model::{
        Detail, GroupDecision, GroupEntry, LogEvent, ObjectId, Reason, StoredPath, Time,
        contract::{Contract, ContractEvent, ContractStep},
        help::Help,
    },
    store::Store,
};
use regex::Regex;
use serde_json::Value;

use super::past::{MINUTE, START, delete_object, group, morning, ran, record, request, reused};
use crate::support::Repo;

pub fn page(repo: &Repo) -> String {
    repo.click(&["dashboard", "--out", "-", "--with-output"]).ok().stdout
}

/// The page's words, with one space for each run of tags.
fn words(page: &str) -> String {
    let main = &page[page.find("<main>").unwrap()..page.find("</main>").unwrap()];
    Regex::new(r"(<[^>]*>|\s)+").unwrap().replace_all(main, " ").into_owned()
}

pub fn details(page: &str) -> Value {
    let json = page.split_once(r#"id="details">"#).unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str(json).unwrap()
}

#[track_caller]
pub fn says(page: &str, phrases: &[&str]) {
    let words = words(page);
    for phrase in phrases {
        assert!(words.contains(phrase), "{phrase:?} is not in: {words}");
    }
}

/// A running `click dashboard`.
pub struct Served {
    process: Child,
    pub url: String,
}

impl Served {
    pub fn start(repo: &Repo) -> Self {
        Self::start_with(repo, &["--no-open"])
    }

    fn start_with(repo: &Repo, flags: &[&str]) -> Self {
        let mut command = repo.command(&[&["click", "dashboard"], flags].concat());
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { process, url }
    }

    fn address_and_query(&self) -> (&str, &str) {
        self.url.strip_prefix("http://").unwrap().split_once('/').unwrap()
    }

    fn send(&self, method: &str, target: &str, host: &str) -> String {
        let mut stream = TcpStream::connect(self.address_and_query().0).unwrap();
        write!(stream, "{method} /{target} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n\r\n").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn an_empty_log_says_what_to_do() {
    let repo = Repo::new(&[]);
    says(&page(&repo), &["No checks yet", "click run --", "click install"]);
    assert!(!repo.root.join(".click").exists());
    assert!(repo.click(&["dashboard", "--out", "no/folder.html"]).exits(1).stderr.contains("no/folder.html"));
}

#[test]
fn out_without_a_name_writes_a_private_file_outside_the_workspace() {
    let mut repo = Repo::new(&[("sub/file", "")]);
    for (home, folder) in [(repo.scratch.join("home"), "home"), ("/dev/null".into(), "tmp")] {
        repo.set("CLICK_HOME", home);
        let path = repo.sh("cd sub; click dashboard --out");
        assert!(std::path::Path::new(&path).starts_with(repo.scratch.join(folder)), "{path}");
        says(&repo.read(path.trim_end()), &["No checks yet"]);
        assert_eq!(repo.sh(&format!("stat -c %a {path}")), "600\n");
    }
    assert_eq!(repo.sh("git status --porcelain --ignored"), "");
}

#[test]
fn savings_add_up() {
    let repo = Repo::new(&[]);
    morning(&repo);
    says(
        &page(&repo),
        &[
            "3 requests, one bar for each 5 seconds",
            "Time saved estimate 4.0 s",
            "66% 1 reused 1 partial 1 ran",
            "Output avoided 8.0 kB An estimated 2,000 tokens",
            "no command ran 30 ms 10 ms a request",
            "03:05:05 2.0 s 1 reused, 0 partial, 0 ran 4.0 kB 10 ms",
        ],
    );
}

#[test]
fn culprits_are_ranked_by_the_time_that_they_cost() {
    let repo = Repo::new(&[]);
    let flaky = GroupEntry { flaky: true, ..group(GroupDecision::Ran, Reason::Flaky, "", &["test_net.py"]) };
    let file = StoredPath::in_workspace;
    let rerun = |reason: Reason, detail| {
        let cause = reason.about(detail);
        request(&["make"], vec![GroupEntry { cause, ..group(GroupDecision::Ran, reason, "", &[]) }])
    };
    for event in [
        ran(&["make"], Reason::NoReceipt, ""),
        rerun(Reason::EnvironmentChanged, Detail::Variables(vec!["BUILD_ID".into()])),
        rerun(Reason::InputChanged, Detail::Function { path: file("a.py"), name: "add".into() }),
        rerun(
            Reason::InputChanged,
            Detail::Paths { first: vec![file("b.py"), file("c.py")], more: 2, remark: None },
        ),
        rerun(Reason::InputChanged, Detail::path(&file("b.py")).remarking("it does not compile")),
        rerun(Reason::ExternalService, Detail::Address("127.0.0.1:5432".into())),
        request(&["pytest"], vec![flaky]),
    ] {
        record(&repo, START, "a", event);
    }
    says(
        &page(&repo),
        &[
            "not counted an input changed 6.0 s input-changed b.py 2 requests 3.0 s add in a.py 1 request 2.0 s c.py 1 request 1.0 s",
            "BUILD_ID 1 request 2.0 s Give each variable the same value",
            "127.0.0.1:5432 1 request 2.0 s Start the service",
            "test_net.py pytest 1 time",
        ],
    );
}

#[test]
fn a_culprit_keeps_its_name_counts_once_a_request_and_gets_its_own_advice() {
    let repo = Repo::new(&[]);
    let changed = |detail, tests| GroupEntry {
        cause: Reason::InputChanged.about(detail),
        tests,
        ..group(GroupDecision::Ran, Reason::InputChanged, "", &["test_a.py"])
    };
    let function = || Detail::Function { path: StoredPath::in_workspace("a.py"), name: "add".into() };
    let file = |name: &str| Detail::path(&StoredPath::in_workspace(name));
    let deep = format!("{}end.csv", "folder/".repeat(100));
    let groups = [(function(), 3), (function(), 4), (file("report (final)"), 1), (file(&deep), 1)];
    record(&repo, START, "a", request(&["pytest"], groups.map(|(it, tests)| changed(it, tests)).into()));
    let page = page(&repo);
    says(
        &page,
        &[
            "add in a.py 1 request, 7 tests 4.0 s …",
            "folder/end.csv 1 request, 1 test",
            "report (final) 1 request",
            "A function reruns the tests that enter it",
            "A data file reruns",
        ],
    );
    assert!(!page.contains("counts whole"));
}

#[test]
fn failures_keep_their_output_when_passes_crowd_the_page() {
    let repo = Repo::new(&[]);
    let failure = repo.ask(&["sh", "-c", "echo broken; exit 1"]).exits(1);
    for number in 0..300 {
        let pass = group(GroupDecision::Ran, Reason::NoReceipt, "", &[]);
        let receipt = Some(ObjectId(*blake3::hash(&[number as u8, (number / 256) as u8]).as_bytes()));
        record(&repo, START, "a", request(&["make"], vec![GroupEntry { receipt, ..pass }]));
    }
    let id = &failure.groups()[0]["receipt"].as_str().unwrap()[..10];
    assert_eq!(details(&page(&repo))["receipts"][id]["output"], "broken\n");
}

#[test]
fn an_interrupted_run_is_no_failure_and_a_crash_is_one() {
    let repo = Repo::new(&[]);
    repo.ask(&["sh", "-c", "trap 'exit 2' TERM; kill -TERM $PPID; while :; do sleep 0.05; done"]).exits(2);
    repo.ask(&["sh", "-c", "kill -SEGV $$"]);
    let results = details(&page(&repo))["requests"].clone();
    assert_eq!([&results[0]["result"], &results[1]["result"]], ["failed", "interrupted"]);
    assert!(repo.log()[0]["interrupted"].is_null() && repo.log()[1]["interrupted"] == true);
    assert_eq!(repo.click(&["log", "--failed", "--oneline"]).ok().stdout.lines().count(), 1);
    assert!(repo.click(&["log", "--oneline"]).ok().stdout.contains(" interrupted sh"));
}

#[test]
fn helps_and_contracts_are_counted() {
    let repo = Repo::new(&[]);
    let contract = Contract {
        goal: "Mend the parser".into(),
        allow: vec!["src/**".into()],
        deny: Vec::new(),
        keep: Vec::new(),
        checks: Vec::new(),
        staged: Time(START),
    };
    let id = Store::open(&repo.root).writer().unwrap().put(&contract).unwrap();
    let step = |step| LogEvent::Contract(ContractEvent { contract: Some(id), step });
    let events = [
        LogEvent::Help(Help::ReadRefused { path: "a".into(), saved_bytes: 5_000 }),
        LogEvent::Help(Help::ReadRefused { path: "b".into(), saved_bytes: 2_000 }),
        LogEvent::Help(Help::ReadRepeated { path: "b".into(), bytes: 2_000 }),
        LogEvent::Help(Help::OutlineGiven { path: "c".into(), file_bytes: 9_000, outline_bytes: 1_000 }),
        LogEvent::Help(Help::NewErrors { path: "d".into(), count: 3 }),
        request(
            &["jest"],
            vec![group(GroupDecision::Skipped, Reason::Narrowed, "", &["a.test.js", "b.test.js"])],
        ),
        step(ContractStep::Staged),
        step(ContractStep::Approved { approval: id }),
        step(ContractStep::Denied { action: "edit".into(), cause: "outside".into() }),
    ];
    let shard = group(GroupDecision::Skipped, Reason::OtherShard, "", &["c.test.js"]);
    record(&repo, START, "ci", request(&["jest"], vec![shard]));
    for (event, minute) in events.into_iter().zip(0..) {
        record(&repo, START + minute * MINUTE, "a", event);
    }
    says(
        &page(&repo),
        &[
            "Reads refused 2 5.0 kB not sent again; 1 overridden",
            "Outlines given 1 8.0 kB",
            "Suites narrowed 1 2 test files skipped",
            "New errors caught 3 after 1 edit",
            &format!("Mend the parser {} src/** approved Jan 2, 03:11 1 0", id.short()),
        ],
    );
    let next =
        ContractEvent { contract: Some(ObjectId([7; 32])), step: ContractStep::Approved { approval: id } };
    record(&repo, START + 10 * MINUTE, "a", LogEvent::Contract(next));
    says(&page(&repo), &["src/** replaced"]);
}

#[test]
fn secrets_are_masked_in_commands_causes_and_contracts_before_they_are_cut_short() {
    let repo = Repo::new(&[]);
    repo.write(".env", "API_SECRET=swordfish\n");
    let contract = Contract {
        goal: "Log in with swordfish".into(),
        allow: vec!["swordfish/**".into()],
        deny: Vec::new(),
        keep: Vec::new(),
        checks: Vec::new(),
        staged: Time(START),
    };
    let contract = Store::open(&repo.root).writer().unwrap().put(&contract).ok();
    let flaky = GroupEntry { flaky: true, ..group(GroupDecision::Ran, Reason::Flaky, "", &[]) };
    for event in [
        LogEvent::Contract(ContractEvent { contract, step: ContractStep::Staged }),
        request(&["make", &"x".repeat(180), "--token", "marlin-marlin"], vec![flaky]),
        ran(&["make"], Reason::ExternalService, "amqp://guest:haddock@queue.invalid"),
    ] {
        record(&repo, START, "a", event);
    }
    let page = page(&repo);
    says(&page, &["Log in with [masked]", "amqp://guest:[masked]@queue.invalid"]);
    assert!(["swordfish", "marli", "haddock"].iter().all(|secret| !page.contains(secret)));
}

#[test]
#[cfg(target_os = "linux")]
fn the_browser_gets_the_token_through_a_private_file() {
    let repo = Repo::new(&[]);
    repo.write(
        "../bin/xdg-open",
        "#!/bin/sh\necho \"$@\" > ../arguments.new; mv ../arguments.new ../arguments\n",
    );
    let served = Served::start_with(&repo, &[]);
    let arguments = repo.sh("timeout 30 sh -c 'until cat ../arguments; do sleep 0.05; done'");
    let file = arguments.trim();
    assert!(!file.contains(served.url.split_once("token=").unwrap().1));
    assert!(repo.read(file).contains(&format!("url={}", served.url)));
    assert_eq!(repo.run(&["stat", "-c", "%a", file]).ok().stdout, "600\n");
}

#[test]
fn markup_stays_text_and_the_page_needs_nothing_else() {
    let repo = Repo::new(&[]);
    let text = "</script><!--<img src=x>\x1b[31m";
    record(&repo, START, text, ran(&["echo", text], Reason::InputChanged, text));
    let page = page(&repo);
    assert_eq!(page.matches("</script").count(), 2);
    assert!(!page.contains("<img") && !page.contains("<!--") && !page.contains('\x1b'));
    assert_eq!(details(&page)["groups"][0]["detail"], r"</script><!--<img src=x>\u{1b}[31m");
    assert!(!Regex::new(r#"(src|href)="(https?:|/)|url\(|@import"#).unwrap().is_match(&page));
}

#[test]
fn times_and_figures_at_their_limits_still_make_a_page() {
    let repo = Repo::new(&[]);
    let long =
        GroupEntry { duration_ms: u64::MAX, ..group(GroupDecision::Reused, Reason::ExactState, "", &[]) };
    for time in [0, START, u64::MAX] {
        let LogEvent::Request(mut request) = reused(&["make"]) else { unreachable!() };
        (request.saved_ms, request.groups) = (i64::MAX, vec![long.clone()]);
        record(&repo, time, "a", LogEvent::Request(request));
    }
    says(&page(&repo), &["3 requests", "100% 3 reused"]);
}

#[test]
fn a_long_log_is_counted_whole_through_its_cache_and_embedded_in_part() {
    let repo = Repo::new(&[]);
    let long_command = ["echo", &"<".repeat(1_000)];
    let ids: Vec<_> = (0..1_000).map(|at| record(&repo, START + at, "a", reused(&long_command))).collect();
    let first = page(&repo);
    let embedded = details(&first)["requests"].as_array().unwrap().len();
    assert!(first.len() < 5_000_000 && embedded > 500);
    says(&first, &["1,000 reused", &format!("The newest {embedded} of 1,000 requests")]);

    // Only the cache can now account for the older entries.
    delete_object(&repo, ids[995]);
    record(&repo, START + MINUTE, "a", ran(&["make"], Reason::Forced, ""));
    says(&page(&repo), &["1,000 reused 0 partial 1 ran"]);

    let cache = repo.root.join(".click/cache/dashboard");
    let sound = std::fs::read(&cache).unwrap();
    let without_cache = [" 4 reused 0 partial 1 ran", "Older entries of the log cannot be read"];
    repo.write(&cache, [&sound[..sound.len() - 1], &[1]].concat());
    says(&page(&repo), &without_cache);
    repo.write(&cache, sound);
    delete_object(&repo, ids[0]);
    says(&page(&repo), &without_cache);
}

#[test]
fn the_server_wants_its_token_and_a_loopback_name_and_shows_new_requests() {
    let repo = Repo::new(&[]);
    let served = Served::start(&repo);
    let (address, query) = served.address_and_query();
    assert!(address.starts_with("127.0.0.1:"));
    assert_ne!(query, Served::start(&repo).address_and_query().1);
    says(&served.send("GET", query, address), &["No checks yet"]);
    morning(&repo);
    says(&served.send("GET", query, "localhost:8080"), &["3 requests"]);

    for (status, method, target, host) in [
        (403, "GET", "", address),
        (403, "GET", &query[..query.len() - 1], address),
        (403, "GET", query, "localhost.example.com"),
        (404, "GET", &format!(".git/config{query}"), address),
        (405, "POST", query, address),
    ] {
        let response = served.send(method, target, host);
        assert!(
            response.starts_with(&format!("HTTP/1.1 {status}")) && !response.contains("pytest"),
            "{response}"
        );
    }
    let port = address.split_once(':').unwrap().1;
    assert!(repo.click(&["dashboard", "--port", port]).exits(1).stderr.contains("cannot listen on port"));
}
