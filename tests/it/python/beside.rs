//! Later stretches of a long suite run in a copy of the runner, unless that could change a verdict.

use std::collections::BTreeSet;

use super::{PYTEST, UNITTEST, append, counts, like_bare, project, rewrite};
use crate::support::Repo;

const TESTS: &str = "import os, time, unittest
import app, tail

class First(unittest.TestCase):
    def test_first(self):
        time.sleep(0.9 * app.one())
        # first

class Last(unittest.TestCase):
    def test_last(self):
        time.sleep(0.9 * app.one() * tail.one())
        self.assertEqual((app.NOTES, os.path.exists('note')), ([], False))
        # last
";
const CONFTEST: &str =
    "import os\ndef pytest_runtest_call(item):\n    item.user_properties.append(('process', os.getpid()))\n";

/// Both tests have passed, and an edit has reached both.
fn stale_suite(argv: &[&str]) -> Repo {
    let one = "NOTES = []\ndef one():\n    return 1\n";
    let repo =
        project(&[("app.py", one), ("tail.py", one), ("test_it.py", TESTS), ("conftest.py", CONFTEST)]);
    repo.click(&["config", "set", "jobs", "2"]).ok();
    repo.ask(argv).exits(0);
    rewrite(&repo, "app");
    repo
}

fn insert(repo: &Repo, test: &str, code: &str) {
    repo.write("test_it.py", repo.read("test_it.py").replace(&format!("# {test}"), code));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_copy_runs_the_later_test_and_records_what_it_needs() {
    let argv = ["pytest", "--junitxml=../report.xml"];
    let repo = stale_suite(&argv);
    counts(repo.ask(&argv).exits(0), 2, 0);
    let report = repo.read("../report.xml");
    let values = report.split(r#"name="process" value=""#).skip(1);
    let processes: BTreeSet<_> = values.map(|rest| rest.split_once('"').unwrap().0).collect();
    assert_eq!(processes.len(), 2, "{report}");
    rewrite(&repo, "tail");
    counts(repo.ask(&argv).exits(0), 1, 1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_an_earlier_test_leaves_reaches_a_test_that_a_copy_has_run() {
    for (argv, code) in [(PYTEST, "app.NOTES.append(1)"), (UNITTEST, "open('note', 'w').close()")] {
        let repo = stale_suite(argv);
        insert(&repo, "first", code);
        like_bare(&repo, argv).exits(1);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn full_a_cache_that_a_copy_has_filled_is_not_trusted_past_an_earlier_change() {
    let repo = stale_suite(PYTEST);
    let cached = "import functools\n@functools.cache\ndef size():\n    return len(NOTES)\n";
    append(&repo, "app.py", cached);
    let tests = "import app, time\ndef test_first(): time.sleep(app.one()) # first\n";
    let readers =
        "def test_fills(): time.sleep(app.one()); app.size()\ndef test_hits(): assert app.size() == 0\n";
    repo.write("test_it.py", format!("{tests}{readers}"));
    repo.ask(PYTEST).exits(0);
    repo.sh("sed -i 's/return 0 + 1/return 1/; s/ # first/; app.NOTES.append(1)/' app.py test_it.py");
    like_bare(&repo, PYTEST).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_copy_changes_nothing_outside_itself() {
    let repo = stale_suite(PYTEST);
    insert(&repo, "last", "with open('log', 'a') as log: log.write('ran')");
    counts(repo.ask(PYTEST).exits(0), 2, 0);
    assert_eq!(repo.read("log"), "ran");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn full_a_test_that_fails_or_crashes_in_a_copy_runs_in_its_turn() {
    for (argv, code) in [(PYTEST, "self.fail()"), (UNITTEST, "self.fail()"), (UNITTEST, "os._exit(3)")] {
        let repo = stale_suite(argv);
        insert(&repo, "last", code);
        like_bare(&repo, argv);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn full_a_failure_in_a_copy_does_not_repeat_the_tests_before_it() {
    let repo = stale_suite(PYTEST);
    repo.write("log", "");
    insert(&repo, "first", "with open('log', 'a') as log: log.write('ran')");
    insert(&repo, "last", "self.fail()");
    counts(repo.ask(PYTEST).exits(1), 2, 0);
    assert_eq!(repo.read("log"), "ran");
}
