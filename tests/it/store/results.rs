//! A runner's results, and the links between its receipt and the command's.

use std::fs;

use click::{
    model::*,
    store::{Limits, Record},
};

use super::{
    samples::{Run, days_ago, object_path, repo_and_store},
    vectors::results,
};

#[test]
fn a_large_suite_reads_back_as_it_was_written() {
    let mut large = results();
    let test = |number| TestResult {
        id: format!("a.py::test[{number}]").into(),
        unit: number,
        ..large.tests[0].clone()
    };
    large.tests = (0..62_000).map(test).collect();
    large.units = vec![large.units[1].clone(); 62_000];
    let (_repo, store) = repo_and_store();
    let id = store.writer().unwrap().put(&large).unwrap();
    assert!(store.get(id) == Ok(large));
}

#[test]
fn a_process_stays_as_long_as_a_command_that_names_it() {
    let (_repo, store) = repo_and_store();
    let run = Run { started: days_ago(9), ..Run::default() }.record_suite(&store, &results());
    let week = Limits { max_age: Some(std::time::Duration::from_secs(7 * 86_400)), ..Limits::default() };
    store.writer().unwrap().pin("in use", Some(run.command)).unwrap();
    store.collect(week).unwrap();
    assert_eq!(store.published(), [run.command, run.process].into());
    assert_eq!(store.get(results().object_id()), Ok(results()));

    store.writer().unwrap().pin("in use", None).unwrap();
    store.collect(week).unwrap();
    assert_eq!(store.verify().unwrap().objects, 0);
}

#[test]
fn damaged_results_cost_their_own_receipt_and_no_other() {
    for by_repair in [true, false] {
        let (repo, store) = repo_and_store();
        let run = Run { started: days_ago(1), ..Run::default() }.record_suite(&store, &results());
        fs::write(object_path(&store, results().object_id()), "").unwrap();
        assert!(repo.click(&["fsck"]).exits(1).stdout.contains("is damaged"));
        if by_repair {
            repo.click(&["fsck", "--repair"]).ok();
            repo.click(&["fsck"]).ok();
        } else {
            Run::default().record_suite(&store, &Results::default());
        }
        let published = store.published();
        assert!(published.contains(&run.command) && !published.contains(&run.process));
        assert_eq!(
            Run { check: "runner", ..Run::default() }.candidates(&store).len(),
            usize::from(!by_repair)
        );
    }
}

#[test]
fn fsck_finds_a_position_beyond_its_list() {
    let (repo, store) = repo_and_store();
    let mut results = results();
    results.tests[0].unit = 2;
    Run::default().record_suite(&store, &results);
    assert!(repo.click(&["fsck"]).exits(1).stdout.contains("beyond its list"));
}
