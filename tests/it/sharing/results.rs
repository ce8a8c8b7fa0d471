//! A runner's results on their way to another machine.

use std::collections::BTreeSet;

use click::model::*;

use super::{export, import};
use crate::{
    store::{
        samples::{Run, days_ago, repo_and_store},
        vectors::results,
    },
    support::Repo,
};

fn received(from: &Repo, flags: &[&str]) -> BTreeSet<ObjectId> {
    let (there, store) = repo_and_store();
    import(&there, &export(from, flags)).ok();
    store.published()
}

#[test]
fn a_command_takes_along_its_processes_and_their_later_failures() {
    let (repo, store) = repo_and_store();
    let run = |check, days, exit| {
        Run { check, started: days_ago(days), exit, ..Run::default() }.record_suite(&store, &results())
    };
    let [_earlier_failure, asked, later_failure, _later_pass] =
        [run("other", 4, 1), run("test", 3, 0), run("other", 2, 1), run("other", 1, 0)];
    let expected = [asked.command, asked.process, later_failure.process];
    assert_eq!(received(&repo, &["--check", "make test"]), expected.into());
}

#[test]
fn results_with_a_secret_stay_behind_and_their_command_goes() {
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let named = |id: &str| {
        let mut results = results();
        results.tests[2].id = id.into();
        results
    };
    let mut with_fact = results();
    with_fact
        .dependencies
        .push(Dependency::Fact { name: "login as swordfish".into(), value: Digest([0; 32]) });
    for (results, goes) in [
        (named("a.py::test_login[swordfish]"), false),
        (named(&format!("a.py::test_login[{token}]")), false),
        (named("a.py::test_made-up-for-this-test-1234"), false),
        (with_fact, false),
        (named("a.py::test_swordfish"), true),
    ] {
        let (mut repo, store) = repo_and_store();
        repo.set("DB_PASSWORD", "swordfish");
        repo.set("API_TOKEN", "made-up-for-this-test-1234");
        let run = Run::default().record_suite(&store, &results);
        let received = received(&repo, &[]);
        assert!(received.contains(&run.command));
        assert_eq!(received.contains(&run.process), goes, "{}", results.tests[2].id);
    }
}
