//! What a policy entry forbids, for single tests.

use super::{PYTEST, add_modules, append, counts, like_bare, project, rewrite};
use crate::support::Repo;

fn recorded_under(entry: &str) -> Repo {
    let policy = format!("[[check]]\ncommand = \"pytest*\"\n{entry}\n");
    let repo = add_modules(project(&[(".click/policy.toml", &policy)]));
    repo.ask(PYTEST).exits(0);
    repo
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn always_run_with_files_binds_their_tests_alone() {
    let repo = recorded_under("files = [\"test_b.py\"]\nalways_run = true");
    counts(like_bare(&repo, PYTEST), 2, 4).ran("always-run");
    counts(repo.ask(&["python", "-m", "pytest", "-k", "calls"]), 1, 2);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn function_level_off_with_files_binds_their_tests_alone() {
    let repo = recorded_under("files = [\"test_b.py\"]\nfunction_level = false");
    append(&repo, "c.py", "# A comment.\n");
    counts(repo.ask(PYTEST), 0, 6);
    append(&repo, "b.py", "# A comment.\n");
    counts(repo.ask(PYTEST), 2, 4).naming("b.py");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_suite_that_may_not_be_split_is_run_or_reused_whole() {
    let repo = recorded_under("split = false");
    repo.ask(PYTEST).reused();
    rewrite(&repo, "b");
    counts(like_bare(&repo, PYTEST), 6, 0);
    counts(repo.ask(&["python", "-m", "pytest"]), 6, 0);
    rewrite(&repo, "c");
    let second = repo.click(&[&["run", "--shard", "2/2", "--"], PYTEST].concat()).ok();
    assert!((second.stdout + &second.stderr).contains("nothing for shard 2/2"));
    counts(repo.ask_with(&["--shard", "1/2"], PYTEST), 6, 0);
}
