//! What pytest prints and writes of results that it is handed.

use super::{PYTEST, add_modules, counts, like_bare, project, rewrite};

const KINDS: &str = r#"import warnings, pytest

def test_prints(): print("said")
def test_warns(): warnings.warn("old", DeprecationWarning)
@pytest.mark.parametrize("value", [1, (2, [3])])
def test_notes(value, record_property): record_property("value", value)
@pytest.mark.skip(reason="marked")
def test_marked(): pass
def test_skips(): pytest.skip("decided")
@pytest.mark.xfail(reason="known")
def test_expected(): assert 0
@pytest.mark.xfail
def test_unexpected(): pass
def test_parts(subtests):
    for part in range(2):
        with subtests.test(part=part): pass
def test_last(): pass
"#;

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn every_kind_of_result_is_reported_as_it_is_bare() {
    let repo = add_modules(project(&[("test_ab.py", KINDS)]));
    counts(like_bare(&repo, PYTEST).exits(0), 16, 0);
    rewrite(&repo, "b");
    counts(like_bare(&repo, PYTEST), 1, 15);
    counts(like_bare(&repo, &["pytest", "-rA"]), 1, 15);
    repo.write("test_ab.py", format!("# This moves each line.\n{KINDS}"));
    like_bare(&repo, PYTEST);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_junit_report_has_the_held_tests() {
    let repo = add_modules(project(&[("test_ab.py", KINDS)]));
    let argv = ["pytest", "--junitxml=../report.xml"];
    let unstable = regex::Regex::new(r#"time(stamp)?="[^"]*""#).unwrap();
    let written = || unstable.replace_all(&repo.read("../report.xml"), "").into_owned();
    repo.ask(PYTEST).exits(0);
    rewrite(&repo, "c");
    counts(repo.ask(&argv), 1, 15);
    let through_click = written();
    repo.run(&argv).ok();
    assert_eq!(through_click, written());
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn output_that_is_the_point_is_kept_or_made_anew() {
    let repo = add_modules(project(&[("test_ab.py", KINDS)]));
    like_bare(&repo, &["pytest", "-s"]);
    rewrite(&repo, "c");
    counts(like_bare(&repo, &["pytest", "-s", "-v"]), 1, 15);
    counts(like_bare(&repo, &["pytest", "-s", "--setup-show"]), 16, 0);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_failure_is_shown_as_the_options_say_and_stops_the_run() {
    let repo = add_modules(project(&[]));
    like_bare(&repo, PYTEST);
    repo.write("b.py", "def one():\n    print('why')\n    return 22\n");
    for option in ["--tb=auto", "-x", "--tb=short", "--tb=native", "--maxfail=2", "--lf"] {
        like_bare(&repo, &["pytest", "-v", option]).exits(1);
    }
    repo.sh("rm -r .pytest_cache");
    repo.ask(&["pytest", "-q"]).exits(1);
    assert!(repo.read(".pytest_cache/v/cache/lastfailed").contains("test_b.py::It::test_calls"));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_summary_hook_counts_every_test() {
    let from_reports = "def pytest_terminal_summary(terminalreporter):\n    terminalreporter.write_line(f\"TOTAL {len(terminalreporter.stats['passed'])}\")\n";
    let from_live_tests = "def pytest_configure(config): config.seen = []\ndef pytest_runtest_call(item): item.config.seen.append(item.name)\ndef pytest_terminal_summary(terminalreporter, config): terminalreporter.write_line(f'{config.seen}')\n";
    let from_a_global = "SEEN = []\ndef pytest_runtest_call(item): SEEN.append(item.name)\ndef pytest_terminal_summary(terminalreporter): terminalreporter.write_line(f'{SEEN}')\n";
    for (conftest, ran) in [(from_reports, 1), (from_live_tests, 6), (from_a_global, 6)] {
        let repo = add_modules(project(&[("conftest.py", conftest)]));
        like_bare(&repo, PYTEST);
        rewrite(&repo, "b");
        counts(like_bare(&repo, PYTEST), ran, 6 - ran);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_test_sees_nothing_of_the_helper() {
    let test = r#"import os, sys
def test_sees_no_helper():
    assert not [name for name in sys.modules if "click" in name or name == "sitecustomize"]
    assert "PYTHONPATH" not in os.environ and not [path for path in sys.path if "click-run" in path]
"#;
    like_bare(&project(&[("test_it.py", test)]), PYTEST).exits(0);
}
