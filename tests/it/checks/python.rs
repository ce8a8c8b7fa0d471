//! pytest and unittest as whole commands.

use super::{breaks, settle, spares, unobserved::where_no_observer_starts};
use crate::support::{Repo, toolbox};

pub const PYTEST: &[&str] = &["python3", "-m", "pytest", "-q"];
pub const UNITTEST: &[&str] = &["python3", "-m", "unittest"];
const MAKE: &[&str] = &["make", "test"];
const BREAK: &str = "sed -i 's/return 1/return 22/' calc.py";

pub fn project(files: &[(&str, &str)]) -> Repo {
    let mut repo = Repo::new(files);
    repo.prepend_path(toolbox::python());
    repo
}

/// Both runners find this test.
fn calc(assertion: &str) -> Repo {
    let test = format!(
        "import os, socket, subprocess, sys, unittest\nimport calc\n\nclass It(unittest.TestCase):\n    def test_it(self):\n        assert {assertion}\n"
    );
    project(&[
        ("calc.py", "def one():\n    return 1\n"),
        ("README.md", "a\n"),
        ("docs/a.md", ""),
        ("test_it.py", &test),
    ])
}

const FAILING: &str =
    "printf 'import unittest\\nclass T(unittest.TestCase):\\n def test_new(self): assert 0\\n'";

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_a_runner_would_find_is_caught() {
    let changes = [
        BREAK.to_owned(),
        "rm calc.py".into(),
        format!("{FAILING} > test_new.py"),
        format!(
            "mkdir docs/deep; touch docs/__init__.py docs/deep/__init__.py; {FAILING} > docs/deep/test_new.py"
        ),
        "mkdir calc; echo 'one = int' > calc/__init__.py".into(),
    ];
    for change in &changes {
        breaks(&calc("calc.one() == 1"), UNITTEST, change);
    }
    for change in changes.iter().map(String::as_str).chain([
        "echo 'import calc; calc.one = int' > conftest.py",
        "printf '[pytest]\\naddopts = --no-such-option\\n' > pytest.ini",
        "printf '>>> 1\\n2\\n' > test_doc.txt",
    ]) {
        breaks(&calc("calc.one() == 1"), PYTEST, change);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn discovery_is_excused() {
    for argv in [PYTEST, UNITTEST, &["pytest"]] {
        let repo = calc("calc.one() == 1");
        let summary = settle(&repo, argv).done.stderr;
        assert!(summary.contains("1 passed") || summary.contains("1 test, OK"), "{summary}");
        for change in [
            "echo b >> README.md",
            "echo x > NOTES.md; echo 'x = 1' > unused.py",
            "mkdir -p notes/deep; touch notes/deep/a.md; rm -r docs",
            "git ls-files -z | xargs -0 touch -c",
            "rm -rf __pycache__ .pytest_cache",
        ] {
            repo.sh(change);
            repo.ask(argv).reused();
        }
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_a_test_itself_lists_or_misses_is_not_excused() {
    breaks(&calc("'NOTES.md' not in os.listdir('.')"), PYTEST, "touch NOTES.md");
    breaks(&calc("not os.path.exists('NOTES.md')"), UNITTEST, "touch NOTES.md");
    breaks(&calc("not __import__('importlib.util').util.find_spec('extra')"), PYTEST, "touch extra.py");
    let repo = calc("True");
    repo.write("package.json", r#"{"scripts": {"test": "pytest -q test_*.py spec_*.py"}}"#);
    repo.write("spec_a.py", "");
    repo.write("../bin/npm", "#!/bin/sh\nexec pytest -q test_*.py spec_*.py\n");
    breaks(&repo, &["npm", "test"], "echo 'def test_new(): assert 0' > spec_b.py").ran("no-receipt");
    let collector = "import pytest\n\ndef pytest_collect_file(file_path, parent):\n    assert file_path.suffix != '.yaml'\n";
    let repo = calc("True");
    repo.write("conftest.py", collector);
    breaks(&repo, PYTEST, "touch case.yaml");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_package_that_nobody_imports_may_be_installed() {
    let mut repo = calc("__import__('dep').X == 1");
    repo.write("../site/dep.py", "X = 1\n");
    repo.set("PYTHONPATH", repo.scratch.join("site"));
    spares(&repo, PYTEST, "mkdir ../site/unused; touch ../site/unused/__init__.py");
    breaks(&repo, PYTEST, "echo 'X = 22' > ../site/dep.py").naming("dep.py");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn stale_bytecode_is_not_recorded_as_a_pass() {
    let is_caught = |observer| {
        let mut repo = calc("calc.one() == 1");
        repo.set("CLICK_OBSERVER", observer);
        repo.run(PYTEST).ok();
        repo.sh("cp -p calc.py ../was; sed -i 's/return 1/return 2/' calc.py; touch -r ../was calc.py");
        repo.run(PYTEST).ok();
        repo.ask(PYTEST).exits(1);
    };
    is_caught("on");
    is_caught("off");
    where_no_observer_starts(|| is_caught("on"));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_helper_leaves_no_trace() {
    let unseen = "not [x for x in [*os.environ, *sys.path] if 'CLICK_PYTHON' in x or '.click-run' in x]";
    let mut repo =
        calc(&format!("{unseen} and os.environ['PYTHONPATH'].endswith('/site') and sys.customised"));
    repo.write("../site/sitecustomize.py", "import sys\nsys.customised = True\n");
    repo.set("PYTHONPATH", repo.scratch.join("site"));
    settle(&repo, PYTEST);
    settle(&calc(&format!("{unseen} and 'PYTHONPATH' not in os.environ")), UNITTEST);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_tests_own_server_and_temporary_files_are_no_obstacle() {
    let test = "import socket\n\ndef test_it(tmp_path):\n    (tmp_path / 'a').write_text('1')\n    with socket.create_server(('127.0.0.1', 0)) as server:\n        socket.create_connection(server.getsockname()).close()\n";
    settle(&project(&[("test_it.py", test)]), PYTEST);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_common_plugins_are_reused_from_cold() {
    let test = "from hypothesis import given, strategies\nimport calc\n\n@given(strategies.integers())\ndef test_it(n):\n    assert calc.one() == 1\n";
    for flags in [&[][..], &["--cov=calc"], &["-n", "2"]] {
        let mut repo = project(&[("test_it.py", test), ("calc.py", "def one():\n    return 1\n")]);
        repo.prepend_path(toolbox::python_plugins());
        breaks(&repo, &[PYTEST, flags].concat(), BREAK);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_flag_that_goes_by_the_cache_always_runs() {
    let (repo, argv) = (calc("True"), [PYTEST, &["--lf"]].concat());
    repo.ask(&argv);
    repo.ask(&argv).ran("always-run").naming("--lf");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn without_an_observer_the_interpreters_packages_count() {
    let mut repo = project(&[(
        "test_it.py",
        "import dep, unittest\n\nclass It(unittest.TestCase):\n    def test_it(self):\n        assert dep.X == 1\n",
    )]);
    repo.sh(
        "python3 -m venv --without-pip ../venv; echo 'X = 1' > $(echo ../venv/lib/*/site-packages)/dep.py",
    );
    repo.write(
        "../shim/python3",
        format!("#!/bin/sh\nexec {}/venv/bin/python \"$@\"\n", repo.scratch.display()),
    );
    repo.prepend_path(repo.scratch.join("shim"));
    repo.set("CLICK_OBSERVER", "off");
    breaks(&repo, UNITTEST, "echo 'X = 22' > ../venv/lib/*/site-packages/dep.py").naming("site-packages");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_jinja2_is_reused_after_a_readme_edit_and_runs_after_an_edit_to_its_filters() {
    let mut repo = Repo::without_git();
    repo.sh(&format!("cp -r '{}'/. .; git init -q", toolbox::sdist("jinja2").display()));
    repo.prepend_path(toolbox::python_for_sdists());
    repo.set("PYTHONPATH", "src");
    let argv = &["pytest", "-q"];
    assert!(spares(&repo, argv, "echo more >> README.md").done.stdout.contains("909 passed"));
    repo.sh("echo 'EDITED = True' >> src/jinja2/filters.py");
    let answer = repo.ask(argv).naming("src/jinja2/filters.py").exits(0);
    assert!(answer.done.stdout.contains("909 passed") && answer.entry["tests"]["ran"].as_u64() > Some(0));
}

/// Each case is a command, the observer's switch and pytest's `addopts`.
fn last_failures_are_not_reused(cases: &[(&[&str], &str, &str)]) {
    let tests = "import calc\ndef test_a(): assert calc.X == 1\ndef test_b(): assert calc.X == 22\n";
    for (argv, observer, flags) in cases {
        let options = format!("[pytest]\naddopts = {flags}\n");
        let mut repo = project(&[
            ("test_it.py", tests),
            ("calc.py", "X = 1\n"),
            ("pytest.ini", &options),
            ("Makefile", "test:\n\tpytest\n"),
        ]);
        repo.set("CLICK_OBSERVER", observer);
        repo.run(argv);
        repo.write("calc.py", "X = 22\n");
        repo.ask(argv).exits(0);
        assert_ne!(repo.ask(argv).done.code, 0, "{argv:?} {flags} with the observer {observer}");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_run_of_only_the_last_failures_is_never_reused() {
    last_failures_are_not_reused(&[(PYTEST, "on", "--lf"), (MAKE, "on", "--lf"), (MAKE, "off", "--lf")]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_last_failures_count_without_the_helper_and_in_another_cache() {
    let helperless = &["python3", "-E", "-m", "pytest"][..];
    last_failures_are_not_reused(&[
        (PYTEST, "off", "--lf"),
        (MAKE, "off", "--sw -o cache_dir=build/pytest"),
        (helperless, "on", "--lf"),
        (helperless, "off", "--lf"),
    ]);
}
