//! Kills and failed writes, injected from outside at each change to the store in turn.

use super::{
    samples::{days_ago, edit, noise},
    scene::Scene,
    tracer::{self, Fault, Hit, Step},
};
use crate::support::{Done, Repo, repo::CLICK, toolbox};

/// Runs `click` with `fault` at its first change to the store, then at its second, and so on until
/// there are no more. Each run starts from the store as it is now, and so does the caller after.
fn at_each_step(scene: &Scene, args: &[&str], fault: Fault, judge: impl Fn(&Done)) -> Vec<Hit> {
    let start = scene.save();
    let attempt = |step| {
        scene.restore(&start);
        let (done, hit) = tracer::run(scene.repo.command(&[&[CLICK], args].concat()), fault, step);
        let hit = hit?;
        eprintln!("{fault:?} at {step:?}: {} {}", hit.call, hit.path);
        assert_eq!(done.code == 128 + libc::SIGKILL, fault == Fault::Kill, "{done:?}");
        scene.assert_sound();
        judge(&done);
        Some(hit)
    };
    let steps = |on_main_thread| (0..).map(move |number| Step { on_main_thread, number });
    let hits = [true, false].into_iter().flat_map(|main| steps(main).map_while(&attempt)).collect();
    scene.restore(&start);
    hits
}

#[track_caller]
fn assert_reached(hits: &[Hit], on_main_thread: bool, calls: &[&str]) {
    for call in calls {
        let is_it = |hit: &Hit| hit.call == *call && hit.on_main_thread == on_main_thread;
        assert!(hits.iter().any(is_it), "no {call} in {hits:#?}");
    }
}

fn succeeds_or_names_the_cause(done: &Done, fault: Fault) {
    assert!(fault == Fault::Kill || done.code == 0 || done.stderr.contains("No space left"), "{done:?}");
}

/// The output is long enough to reach the disk while the command runs, from the thread that relays it.
fn faulty_run(fault: Fault) {
    let long = hex::encode(noise("output", 100_000));
    let script = "cat long; read word < data/input.txt; [ $word = good ] || exit 3\n";
    let files = [("check.sh", script), ("long", &long), ("data/input.txt", "good\n"), ("more/file", "")];
    let scene = Scene { repo: Repo::new(&files) };
    let args = [&["run", "--output", "full", "--"], Scene::CHECK].concat();
    scene.repo.click(&args).ok();
    scene.repo.click(&["gc"]).ok();
    scene.set_input("bad");
    let assert_right = |done: &Done| assert!(done.code == 3 && done.stdout == long, "{}", done.stderr);
    let hits = at_each_step(&scene, &args, fault, |done| {
        if fault != Fault::Kill {
            assert_right(done);
        }
        assert_right(&scene.repo.click(&args));
    });
    assert_reached(&hits, true, &["create", "write", "rename", "mkdir", "lock", "remove"]);
    assert_reached(&hits, false, &["write", "rename"]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_run_is_killed_at_each_step() {
    faulty_run(Fault::Kill);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_each_write_of_a_run_fails_and_the_command_keeps_its_output_and_status() {
    faulty_run(Fault::FullDisk);
}

/// The runner's questions are answered on another thread. One test has passed before and fails now.
fn faulty_suite(fault: Fault) {
    let test = "import unittest\nclass It(unittest.TestCase):\n    def test(self):\n        with open('data/input.txt') as file:\n            self.assertIn(file.read().strip(), WORDS)\n";
    let mut repo = Repo::new(&[
        ("test_a.py", &test.replace("WORDS", "['good', 'bad']")),
        ("test_b.py", &test.replace("WORDS", "['good']")),
        ("data/input.txt", "good\n"),
    ]);
    repo.prepend_path(toolbox::python());
    let (scene, args) = (Scene { repo }, ["run", "--", "python3", "-m", "unittest"]);
    assert!(scene.repo.click(&args).ok().stderr.contains("Ran 2 tests"));
    scene.set_input("bad");
    let assert_right = |done: &Done| {
        let says = ["Ran 2 tests", "FAILED (failures=1)"].iter().all(|text| done.stderr.contains(text));
        assert!(done.code == 1 && says, "{done:?}");
    };
    let hits = at_each_step(&scene, &args, fault, |done| {
        if fault != Fault::Kill {
            assert_right(done);
        }
        assert_right(&scene.repo.click(&args));
    });
    assert_reached(&hits, false, &["create", "write", "rename"]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_suite_is_killed_at_each_step() {
    faulty_suite(Fault::Kill);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_each_write_of_a_suite_fails_and_the_failure_is_still_reported() {
    faulty_suite(Fault::FullDisk);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_an_import_is_killed_or_fails_at_each_step_and_can_be_repeated() {
    let scene = Scene::new();
    scene.expect("good");
    scene.repo.sh("click export --with-output ../bundle && rm -r .click");
    for fault in [Fault::Kill, Fault::FullDisk] {
        let hits = at_each_step(&scene, &["import", "../bundle"], fault, |done| {
            succeeds_or_names_the_cause(done, fault);
            scene.repo.click(&["import", "../bundle"]).ok();
            assert!(scene.expect("good").reused);
        });
        assert_reached(&hits, true, &["create", "write", "rename", "mkdir", "lock"]);
    }
}

fn faulty_gc(fault: Fault) {
    let scene = Scene::new();
    // So many that gc removes them on several threads.
    for days in (10..22).rev() {
        scene.store().writer().unwrap().append_at(Some(days_ago(days)), "test", edit("a")).unwrap();
    }
    scene.add_old_history();
    scene.expect("good");
    let hits = at_each_step(&scene, &["gc", "--max-age", "1d"], fault, |done| {
        succeeds_or_names_the_cause(done, fault);
        scene.repo.click(&["gc", "--max-age", "1d"]).ok();
        let findings = scene.assert_sound();
        assert_eq!((findings.receipts, findings.log_entries, findings.detached_entries), (1, 1, 0));
        assert!(scene.expect("good").reused);
    });
    assert_reached(&hits, true, &["create", "write", "rename", "lock", "remove"]);
    assert_reached(&hits, false, &["remove"]);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_gc_is_killed_at_each_step_and_loses_only_what_it_meant_to() {
    faulty_gc(Fault::Kill);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_each_write_of_gc_fails_and_it_loses_only_what_it_meant_to() {
    faulty_gc(Fault::FullDisk);
}
