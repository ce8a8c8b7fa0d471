//! The one net figure, and what Click does where it is a loss. `bench/savings.py` has its accuracy.

use super::dashboard::{page, says};
use crate::support::{Answer, Repo, toolbox};

fn saved(answer: &Answer) -> i64 {
    answer.entry["saved_ms"].as_i64().unwrap()
}

#[test]
fn a_run_is_a_loss_and_a_reuse_saves_less_than_the_run_took() {
    let repo = Repo::new(&[]);
    let first = repo.ask(&["sleep", "1"]).ran("no-receipt");
    assert!(saved(&first) < 0, "{first:#?}");
    says(&page(&repo), &["Click does not pay for sleep 1", "nothing has been reused yet"]);
    let second = repo.ask(&["sleep", "1"]).reused();
    let bare = |answer: &Answer| saved(answer) + answer.entry["duration_ms"].as_i64().unwrap();
    assert!(
        bare(&second) > 900 && bare(&second) < first.entry["duration_ms"].as_i64().unwrap(),
        "{second:#?}"
    );
    let shard = repo.ask_with(&["--shard", "1/4"], &["sleep", "1"]).reused();
    assert!(bare(&shard) * 4 <= bare(&second) + 4, "a shard would have run only its share: {shard:#?}");
}

#[test]
fn waiting_for_another_agents_run_saves_only_the_part_that_was_not_waited() {
    let repo = Repo::new(&[]);
    repo.sh("click run -- sleep 2 & click run -- sleep 2; wait");
    let log = repo.log();
    let number = |at: usize, field: &str| log[at][field].as_i64().unwrap();
    let reuse = usize::from(log[1]["decision"] == "reused");
    assert_eq!([&log[reuse]["decision"], &log[1 - reuse]["decision"]], ["reused", "ran"]);
    assert!(number(reuse, "saved_ms") <= number(1 - reuse, "duration_ms") - number(reuse, "duration_ms"));
}

#[test]
fn in_a_large_workspace_a_reuse_looks_only_at_its_inputs() {
    let mut repo = Repo::new(&[("input", "1")]);
    repo.sh("mkdir many; cd many; seq 5000 | xargs touch; git add .");
    let check = ["cat", "input"];
    assert!(repo.ask(&check).ran("no-receipt").entry["tree"].is_string());
    let reuse = repo.ask(&check).reused();
    assert!(reuse.entry["tree"].is_null() && reuse.groups()[0]["reason"] == "inputs-unchanged", "{reuse:#?}");
    repo.ask_with(&["--force"], &check).ran("forced");
    repo.write("input", "2");
    assert_eq!(repo.ask(&check).ran("input-changed").done.stdout, "2");
    repo.click(&["fsck"]).ok();

    repo.set("CLICK_OBSERVER", "off");
    repo.write("input", "3");
    repo.ask(&check);
    assert!(repo.ask(&check).reused().entry["tree"].is_string(), "an unobserved run rests on the tree");
    repo.write("many/1", "changed");
    assert_eq!(repo.ask(&check).entry["decision"], "ran");
}

fn suite(files: &[(&str, &str)]) -> Repo {
    let mut repo = Repo::new(files);
    repo.prepend_path(toolbox::python313());
    repo
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_shard_saves_nothing_by_leaving_tests_to_others() {
    let test = "import time\ndef test_it():\n    time.sleep(0.3)\n";
    let repo = suite(&[("test_a.py", test), ("test_b.py", test)]);
    let shard = repo.ask_with(&["--shard", "1/2"], &["pytest", "-q"]).exits(0);
    assert!(shard.entry["tests"]["skipped"] == 1 && saved(&shard) < 0, "{shard:#?}");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_recording_pauses_where_it_keeps_losing_and_resumes_when_the_work_moves_on() {
    let many = "import pytest, core\n@pytest.mark.parametrize('n', range(3000))\ndef test_it(n):\n    assert core.one()\n";
    let source = |number| format!("def one():\n    return {number}\n");
    let leaf = "import leaf\ndef test_it():\n    assert leaf.one()\n";
    let repo = suite(&[("test_core.py", many), ("test_leaf.py", leaf), ("leaf.py", &source(1))]);
    let edit = |file: &str, number| {
        repo.write(file, source(number));
        repo.ask(&["pytest", "-q"]).exits(0)
    };
    let is_paused = |answer: &Answer| answer.done.stderr.contains("has cost more than it saved");
    let paused = (1..60).map(|number| edit("core.py", number)).find(is_paused).unwrap();
    assert_eq!(paused.entry["tests"]["ran"], 3001);
    assert_eq!(repo.ask(&["pytest", "-q"]).reused().entry["tests"]["reused"], 3001);
    says(&page(&repo), &["Click does not pay for pytest -q", "Recording its single tests is paused"]);
    assert!(is_paused(&edit("core.py", 100)));

    assert!(!is_paused(&edit("leaf.py", 2)));
    assert_eq!(edit("leaf.py", 3).entry["tests"]["ran"], 1);
}
