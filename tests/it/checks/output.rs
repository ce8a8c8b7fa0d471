//! A reuse keeps output that was the point of the command.

use super::{CHECK, python::project, with_script};
use crate::support::{Repo, toolbox};

/// What an agent sees of a reuse.
#[track_caller]
fn reused_by_agent(repo: &Repo, line: &str) -> String {
    let ask = || repo.sh(&format!("exec 2>&1 97>&1; CLICK_FD=97 click run -- {line}"));
    let shown = std::iter::repeat_with(ask).take(3).find(|shown| shown.starts_with("click: reused"));
    shown.unwrap_or_else(|| panic!("`{line}` is not reused"))
}

#[track_caller]
fn is_shown_again(repo: &Repo, line: &str, wanted: &str) {
    assert!(repo.sh(&format!("{line} 2>&1")).contains(wanted), "`{line}` does not print {wanted}");
    let shown = reused_by_agent(repo, line);
    assert!(shown.split_once('\n').unwrap().1.contains(wanted), "{line}: {shown}");
}

#[track_caller]
fn is_one_line(repo: &Repo, line: &str) {
    let shown = reused_by_agent(repo, line);
    assert_eq!(shown.lines().count(), 1, "{line}: {shown}");
    assert!(repo.log()[0]["saved_bytes"].as_u64() > Some(0));
}

const PRINTS: &str = "def test_it():\n    print('the answer')\n";

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_routine_pass_is_one_line_and_all_else_is_shown() {
    let makefile = "test:\n\tpytest -q\ncheck:\n\tpytest -q --durations=5\n";
    let repo = project(&[("test_it.py", PRINTS), ("Makefile", makefile)]);
    for line in ["pytest", "pytest -q", "make test"] {
        is_one_line(&repo, line);
    }
    is_shown_again(&repo, "pytest -q --collect-only", "test_it.py::test_it");
    is_shown_again(&repo, "pytest -qs", "the answer");
    is_shown_again(&repo, "make check", "slowest 5 durations");
    repo.write("pytest.ini", "[pytest]\naddopts = --fixtures\n");
    is_shown_again(&repo, "pytest -q", "tmp_path");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_other_runners_are_one_line_unless_they_print_more() {
    let test = "test('passes', () => {});\n";
    let mut repo = Repo::new(&[
        ("package.json", r#"{"name": "it", "version": "1.0.0", "scripts": {"test": "jest"}}"#),
        ("a.test.js", test),
        ("b.test.js", test),
        ("go.mod", "module m\ngo 1.22\n"),
        ("m_test.go", "package m\nimport \"testing\"\nfunc TestIt(t *testing.T) {}\n"),
    ]);
    toolbox::use_node(&mut repo, "main");
    toolbox::use_go(&mut repo);
    for line in ["npm test", "npx vitest run --globals", "go test"] {
        is_one_line(&repo, line);
    }
    is_shown_again(&repo, "go test -list .", "TestIt");
    repo.write("jest.config.js", "module.exports = {collectCoverage: true, coverageReporters: ['text']};\n");
    is_shown_again(&repo, "npm test", "% Stmts");
}

#[test]
fn an_unknown_commands_output_is_always_shown() {
    is_shown_again(&with_script("echo OK", &[]), "./check", "OK");
}

#[test]
fn a_file_or_a_pipe_gets_the_commands_bytes() {
    let repo = with_script("echo '1 passed in 0.01s'", &[("Makefile", "test:\n\t@./check\n")]);
    repo.ask(&["make", "test"]);
    for line in ["make test > ../out", "make test | cat > ../out"] {
        repo.sh(&format!("click run -- {line}"));
        assert_eq!(repo.log()[0]["decision"], "reused");
        assert_eq!(repo.read("../out"), repo.sh("make test"));
    }
    assert_eq!(repo.sh("script -qec 'click run -- make test' /dev/null").lines().count(), 1);
}

#[test]
fn a_limit_on_file_size_binds_the_command_as_it_does_without_click() {
    let repo = with_script("seq 100000; seq 100000 > ../big; echo $?", &[]);
    for before in ["ulimit -f 1;", "ulimit -f 0;", "trap '' XFSZ; ulimit -f 1;"] {
        let printed = |click: &str| repo.sh(&format!("{before} {click} {}", CHECK[0]));
        assert!(printed("click run --") == printed(""), "{before}");
        let status = |click: &str| repo.sh(&format!("{before} {click} seq 1000 > ../out || echo $?"));
        assert_eq!(status("click run --"), status(""), "{before}");
    }
}
