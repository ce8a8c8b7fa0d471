//! Coverage that is put together from held tests and those that ran.

use super::{add_modules, append, counts, like_bare, project_with_plugins, rewrite, shape};

const COV: &[&str] = &["pytest", "-q", "--cov=.", "--cov-branch", "--cov-report=term-missing"];

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_table_is_the_bare_runs() {
    let repo = add_modules(project_with_plugins(&[]));
    like_bare(&repo, COV).exits(0);
    repo.write("b.py", "def one():\n    if not one:\n        return 2\n    return 1\n");
    counts(like_bare(&repo, COV), 2, 4);
    // One test runs for syrupy's session fixture, which was set up under a test that is not chosen.
    counts(like_bare(&repo, &[COV, &["test_c.py", "--cov-fail-under=99"]].concat()).exits(1), 1, 1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn lines_that_run_once_count_for_whichever_test_is_chosen() {
    let conftest = "import pytest\n@pytest.fixture(scope='session')\ndef wide():\n    value = 1\n    yield value\n    del value\n";
    let late = "import functools\n@functools.lru_cache\ndef kept():\n    return 1\n";
    let repo = add_modules(project_with_plugins(&[("conftest.py", conftest), ("late.py", late)]));
    for file in ["test_a.py", "test_b.py", "test_c.py"] {
        append(&repo, file, "def test_leans(wide):\n    import late\n    assert late.kept()\n");
    }
    like_bare(&repo, COV).exits(0);
    like_bare(&repo, &[COV, &["test_b.py"]].concat());
    repo.sh("git checkout -q test_a.py");
    like_bare(&repo, COV);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn coverage_run_saves_the_lines_of_held_tests() {
    for runner in ["pytest", "unittest"] {
        let repo = add_modules(project_with_plugins(&[]));
        let argv = ["coverage", "run", "--source=.", "-m", runner];
        repo.ask(&argv).exits(0);
        rewrite(&repo, "b");
        counts(repo.ask(&argv).exits(0), 2, 4);
        let table = repo.sh("coverage report -m");
        repo.run(&argv).ok();
        assert_eq!(shape(&table), shape(&repo.sh("coverage report -m")));
    }
}
