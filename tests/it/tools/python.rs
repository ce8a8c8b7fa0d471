use super::{check, project};
use crate::support::{Repo, toolbox};

const PYPROJECT: &str = "[project]\nname = \"calc\"\nversion = \"1\"\nrequires-python = \">=3.9\"\ndependencies = []\n\n\
    [tool.uv]\npackage = false\n\n[tool.poetry]\npackage-mode = false\n";
const TEST: &str = "import unittest\n\nfrom calc import add\n\n\nclass Add(unittest.TestCase):\n    \
    def test_add(self) -> None:\n        self.assertEqual(add(1, 2), 3)\n";

fn calculator() -> Repo {
    let mut repo = project(&[
        ("pyproject.toml", PYPROJECT),
        ("calc.py", "def add(a: int, b: int) -> int:\n    return a + b\n"),
        ("test_calc.py", TEST),
    ]);
    repo.prepend_path(toolbox::python());
    repo
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn ruff() {
    let repo = calculator();
    check(&repo, "ruff format --check").is_reused("already formatted").catches_new("new.py", "x=1\n");
    check(&repo, "ruff check .")
        .is_reused("All checks passed")
        .outlasts_a_readme_edit()
        .catches_new("pkg/new.py", "print(missing)\n")
        .catches("calc.py", "a + b", "a + c");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn mypy() {
    check(&calculator(), "mypy .")
        .is_reused("no issues found in 2 source files")
        .outlasts_a_readme_edit()
        .catches_new("new.py", "x: int = ''\n")
        .catches("calc.py", "-> int", "-> str");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn pytest_behind_timeout() {
    check(&calculator(), "timeout 600 python -m pytest -q")
        .is_reused("1 passed")
        .outlasts_a_readme_edit()
        .catches("calc.py", "a + b", "a - b");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_pytest_with_plugins_and_coverage() {
    let mut repo = calculator();
    repo.prepend_path(toolbox::python_plugins());
    repo.write(
        "test_more.py",
        "from hypothesis import given, strategies\nfrom calc import add\n\n\
         @given(strategies.integers())\ndef test_zero(n):\n    assert add(n, 0) == n\n\n\
         def test_scratch(tmp_path):\n    (tmp_path / 'a').write_text('a')\n",
    );
    check(&repo, "coverage run -m pytest -q").is_reused("3 passed");
    let table = repo.sh("coverage report && rm .coverage");
    repo.ask(&["coverage", "run", "-m", "pytest", "-q"]).exits(0);
    assert_eq!(repo.sh("coverage report"), table);
    check(&repo, "pytest -q -n 2 --cov=calc --cov-report=html")
        .is_reused("3 passed")
        .catches("calc.py", "a + b", "a - b");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn uv_run() {
    let mut repo = calculator();
    repo.set("UV_OFFLINE", "1");
    check(&repo, "uv run python -m unittest")
        .is_reused("1 test")
        .outlasts_a_readme_edit()
        .catches("calc.py", "a + b", "a - b");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_poetry_run() {
    let mut repo = calculator();
    repo.prepend_path(toolbox::poetry());
    repo.set("POETRY_VIRTUALENVS_OPTIONS_NO_PIP", "true");
    repo.sh("poetry run python -V");
    check(&repo, "poetry run python -m unittest")
        .is_reused("1 test")
        .outlasts_a_readme_edit()
        .catches("calc.py", "a + b", "a - b");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn another_python_behind_the_same_shim_runs() {
    let repo = calculator();
    let choice = repo.scratch.join("home/.python-version");
    repo.write(
        repo.scratch.join("bin/python3.9"),
        "#!/bin/sh\nread folder < ~/.python-version\nexec \"$folder/python\" \"$@\"\n",
    );
    repo.write(&choice, format!("{}\n", toolbox::python().display()));
    let tests = check(&repo, "python3.9 -m unittest");
    tests.is_reused("1 test");
    repo.write(&choice, format!("{}\n", toolbox::python313().display()));
    tests.runs().naming(".python-version").exits(0);
}
