//! `why`, `status` and `audit` on single tests.

use super::{MANAGE, MANAGE_PY, PYTEST, UNITTEST, add_modules, counts, project, rewrite};
use crate::support::{Done, Repo};

fn about(repo: &Repo, verb: &str, argv: &[&str]) -> Done {
    repo.click(&[&[verb, "--"], argv].concat())
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn why_and_status_count_the_tests_that_would_run() {
    for argv in [PYTEST, UNITTEST, MANAGE] {
        let repo = add_modules(project(&[MANAGE_PY]));
        repo.ask(argv).exits(0);
        let other = about(&repo, "why", &[argv, &["-k", "calls"]].concat()).ok().stdout;
        assert!(other.contains("tests that hold from other commands"), "{other}");

        rewrite(&repo, "b");
        let why = about(&repo, "why", argv).ok().stdout;
        assert!(why.contains("run   1 test in test_b.py\n      input-changed: b.py (function one)"), "{why}");
        let reused = why.lines().filter_map(|line| line.strip_prefix("reuse ")?.split(' ').next());
        assert_eq!(reused.map(|count| count.parse::<u32>().unwrap()).sum::<u32>(), 5, "{why}");
        let status = repo.click(&["status"]).ok().stdout;
        assert!(status.starts_with("stale") && status.contains("[1 of 6 tests; input-changed"), "{status}");
        counts(repo.ask(argv), 1, 5);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn an_audit_names_the_test_that_disagrees() {
    // The policy hides the variable, so the recorded pass is wrong.
    let policy = (".click/policy.toml", "[env]\nignore = [\"HIDDEN\"]\n");
    let test = ("test_d.py", "import os\ndef test_hidden(): assert 'HIDDEN' not in os.environ\n");
    let mut repo = add_modules(project(&[policy, test]));
    repo.ask(PYTEST).exits(0);
    let said = about(&repo, "audit", PYTEST).ok().stdout;
    assert!(said.ends_with("audited 7 reusable tests: 7 agree, 0 disagree\n"), "{said}");

    rewrite(&repo, "b");
    repo.set("HIDDEN", "1");
    let said = about(&repo, "audit", PYTEST).exits(1).stdout;
    assert!(said.contains("test_d.py::test_hidden would have been reused as passed"), "{said}");
    assert!(said.ends_with("audited 6 reusable tests: 5 agree, 1 disagree\n"), "{said}");
    repo.ask(PYTEST).exits(1);
}
