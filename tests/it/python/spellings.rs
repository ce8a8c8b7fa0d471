//! One result per test, however the runner is called.

use super::{PYTEST, add_modules, append, counts, like_bare, project, project_with_plugins, rewrite};
use crate::support::{Repo, toolbox};

#[test]
#[ignore = "runs with tests/run --full"]
fn full_options_that_show_or_choose_tests_share_their_results() {
    let repo = add_modules(project(&[("pytest.ini", "[pytest]\nmarkers = slow\n")]));
    counts(like_bare(&repo, PYTEST), 6, 0);
    for (line, reused) in [
        ("pytest -q", 6),
        ("pytest -qq --tb=short -x", 6),
        ("pytest -v -k calls", 3),
        ("pytest -v --deselect test_a.py -m not(slow)", 4),
        ("pytest -v test_b.py test_c.py::It::test_rests", 3),
        ("python -m pytest -v", 6),
        ("timeout 60 pytest -v", 6),
    ] {
        counts(like_bare(&repo, &line.split(' ').collect::<Vec<_>>()), 0, reused);
    }
    counts(like_bare(&repo, &["pytest", "-v", "-W", "error"]), 6, 0);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_runner_is_served_behind_make_and_a_projects_script() {
    let script = "import sys, pytest\nsys.exit(pytest.main(['-v']))\n";
    let repo = add_modules(project(&[("Makefile", "test:\n\tpytest -v\n"), ("runtests.py", script)]));
    counts(like_bare(&repo, PYTEST), 6, 0);
    rewrite(&repo, "b");
    counts(like_bare(&repo, &["make", "test"]), 1, 5);
    like_bare(&repo, &["python", "runtests.py"]);
    rewrite(&repo, "c");
    counts(like_bare(&repo, &["python", "runtests.py"]), 1, 5);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_test_depends_on_what_it_reads_of_the_command_line() {
    let tests = "import sys\ndef test_option(request): assert request.config.getoption('verbose') > 0\ndef test_word(): assert '-x' not in sys.argv\ndef test_neither(): pass\n";
    let repo = project(&[("test_it.py", tests)]);
    like_bare(&repo, &["pytest", "-v"]).exits(0);
    counts(like_bare(&repo, &["pytest", "-v", "--tb=short"]), 0, 3);
    like_bare(&repo, &["pytest", "-q", "--tb=no"]).exits(1);
    like_bare(&repo, &["pytest", "-v", "-x", "--tb=no"]).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_configuration_counts_by_its_values() {
    let stated = "[project]\nversion = \"1\"\n[tool.pytest.ini_options]\n";
    let repo = add_modules(project(&[("pyproject.toml", stated)]));
    like_bare(&repo, PYTEST);
    repo.write("pyproject.toml", stated.replace('1', "22") + "addopts = \"--tb=short\"\n");
    counts(like_bare(&repo, PYTEST), 0, 6);
    append(&repo, "pyproject.toml", "usefixtures = \"missing\"\n");
    like_bare(&repo, PYTEST).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn full_other_versions_of_python_and_pytest_are_served() {
    for tools in ["pytest7", "pytest8", "python39", "python315"] {
        for argv in [PYTEST, &["python3", "-m", "unittest", "-v"]] {
            let mut repo = add_modules(Repo::new(&[]));
            repo.prepend_path(toolbox::other_python(tools));
            like_bare(&repo, argv).exits(0);
            rewrite(&repo, "b");
            let ran = if tools == "python315" { 1 } else { 2 };
            counts(like_bare(&repo, argv), ran, 6 - ran);
            repo.write("b.py", "def one():\n    return 22\n");
            like_bare(&repo, argv).exits(1);
        }
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn full_single_tests_are_reused_behind_tox() {
    let tox = "[testenv]\nskip_install = true\nallowlist_externals = pytest\ncommands = pytest -q\n";
    let sees_nothing = "import os\ndef test_it(): assert not [n for n in os.environ if 'CLICK' in n or n == 'PYTHON' 'PATH']\n";
    let repo = add_modules(project_with_plugins(&[("tox.ini", tox), ("test_z.py", sees_nothing)]));
    repo.run(&["tox"]).ok();
    counts(repo.ask(&["tox"]).exits(0), 7, 0);
    rewrite(&repo, "b");
    counts(repo.ask(&["tox"]).exits(0), 2, 5);
    repo.write("b.py", "def one():\n    return 2\n");
    repo.ask(&["tox"]).exits(1);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_hypothesis_reads_for_its_constants_counts_for_its_own_tests() {
    let test =
        "from hypothesis import given, strategies\n@given(strategies.text())\ndef test_it(text): pass\n";
    let repo = add_modules(project_with_plugins(&[("test_0.py", test), ("test_1.py", test)]));
    counts(repo.ask(&["pytest", "-q"]).exits(0), 8, 0);
    rewrite(&repo, "b");
    counts(repo.ask(&["pytest", "-q"]).exits(0), 4, 4);
}
