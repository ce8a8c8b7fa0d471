//! Requests and receipts of runners that told of their tests.

use click::model::{GroupDecision, GroupEntry, LogEvent, Reason, TestCounts};
use serde_json::json;

use super::{
    dashboard::{details, page},
    past::{START, group, record, request},
};
use crate::{
    store::{
        samples::{Run, repo_and_store},
        vectors::results,
    },
    support::Repo,
};

fn record_tests(repo: &Repo, [ran, reused, skipped]: [u32; 3], groups: Vec<GroupEntry>) {
    let LogEvent::Request(mut request) = request(&["pytest"], groups) else { unreachable!() };
    request.tests = Some(TestCounts { ran, reused, skipped });
    record(repo, START, "a", LogEvent::Request(request));
}

#[test]
fn the_tests_decide_what_a_request_counts_as() {
    let repo = Repo::new(&[]);
    for (tests, decision) in [
        ([0, 5, 0], "reused"),
        ([0, 5, 2], "reused"),
        ([1, 4, 0], "partial"),
        ([1, 0, 4], "partial"),
        ([5, 0, 0], "ran"),
        ([0, 0, 0], "ran"),
    ] {
        record_tests(&repo, tests, vec![group(GroupDecision::Ran, Reason::NoReceipt, "", &["a.py"])]);
        let line = &repo.log()[0];
        assert_eq!(line["tests"], json!({ "ran": tests[0], "reused": tests[1], "skipped": tests[2] }));
        assert_eq!(line["decision"], decision, "{tests:?}");
    }
}

#[test]
fn tests_and_files_are_counted_and_never_groups() {
    let repo = Repo::new(&[]);
    let pair = |number| {
        let decision = if number == 0 { GroupDecision::Ran } else { GroupDecision::Reused };
        group(decision, Reason::ExactState, "", &[&format!("a{number}.py"), &format!("b{number}.py")])
    };
    record_tests(&repo, [3, 1_200, 0], (0..8).map(pair).collect());
    let (text, counted) = (repo.click(&["log"]).ok().stdout, "1,203 tests in 16 files: 3 ran, 1,200 reused");
    assert!(text.contains(counted) && text.contains("and 4 more files: 4 reused"), "{text}");
    assert!(!text.contains("group"), "{text}");
    let request = &details(&page(&repo))["requests"][0];
    assert_eq!([&request["tests"], &request["share"]], [counted, "3 of 1,203 tests ran"]);
}

#[test]
fn a_process_is_shown_by_its_tests_and_not_by_its_reports() {
    let (repo, store) = repo_and_store();
    let run = Run { output: b"{\"report\": 1}\n".into(), ..Run::default() }.record_suite(&store, &results());
    let text = repo.click(&["show", "--inputs", &run.process.to_string()]).ok().stdout;
    for part in [
        "Tests:   3 tests in 1 file: 1 passed, 1 failed, 1 skipped\n",
        "    socket  127.0.0.1:8080  was taken\n    read    a.py  1 function used\n",
        "    absent  .env\n    fact    fixtures\n    env     CI  not set\n    env     TZ\n",
        "Failed tests\n    tests/test_a.py::test_divides[0]\n",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(!text.contains("report"), "{text}");
    let text = repo.click(&["show", &run.command.to_string()]).ok().stdout;
    assert!(text.contains(&format!("3 tests in 1 file\nRunners: {}\n", run.process.short())), "{text}");

    let ran = group(GroupDecision::Ran, Reason::NoReceipt, "", &["tests/test_a.py"]);
    record_tests(&repo, [3, 0, 0], vec![GroupEntry { receipt: Some(run.process), ..ran }]);
    let receipt = &details(&page(&repo))["receipts"][run.process.short()];
    assert_eq!(receipt["failed_tests"], json!([["tests/test_a.py::test_divides[0]", ""]]));
    assert_eq!(receipt["output"], "");
}

#[test]
fn a_request_that_cost_time_is_shown_as_a_loss() {
    let repo = Repo::new(&[]);
    let ran = group(GroupDecision::Ran, Reason::NoReceipt, "", &[]);
    let LogEvent::Request(mut request) = request(&["pytest"], vec![ran]) else { unreachable!() };
    request.saved_ms = -1_500;
    record(&repo, START, "a", LogEvent::Request(request));
    assert_eq!(repo.log()[0]["saved_ms"], -1_500);
    assert!(repo.click(&["log"]).ok().stdout.contains("lost 1.5 s"));
    assert_eq!(details(&page(&repo))["requests"][0]["saved"], "−1.5 s");
}
