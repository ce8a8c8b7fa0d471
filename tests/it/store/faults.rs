//! Kills and failed writes, injected from outside with strace at each step in turn.

use std::fs;

use super::scene::Scene;
use crate::support::{Done, repo::CLICK};

/// The calls that change the store. A `?` lets strace pass over one that this platform lacks.
const STEPS: [&str; 7] = [
    "write",
    "?rename,?renameat,renameat2",
    "?mkdir,mkdirat",
    "?unlink,?rmdir,unlinkat",
    "flock",
    "ftruncate",
    "copy_file_range",
];

/// Runs `click` with `fault` at the first call of a kind, then at the second, and so on until
/// there are no more. Each run starts from the store as it is now. Returns how many hit the store.
fn at_each_step(scene: &Scene, args: &[&str], fault: &str, judge: impl Fn(&Done)) -> usize {
    let start = scene.save();
    let trace = scene.repo.scratch.join("trace");
    let mut hits = 0;
    for calls in STEPS {
        for step in 1.. {
            scene.restore(&start);
            let (only, inject) =
                (format!("--trace={calls}"), format!("--inject={calls}:{fault}:when={step}"));
            let strace = ["strace", "-qq", "-y", "-o", trace.to_str().unwrap(), &only, &inject, CLICK];
            let done = scene.repo.run(&[&strace, args].concat());
            let trace = fs::read_to_string(&trace).unwrap();
            let is_hit = |line: &&str| line.ends_with("(INJECTED)") || line.ends_with("= ?");
            let Some(hit) = trace.lines().find(is_hit) else {
                assert!(step > 1 || !done.stderr.contains("strace:"), "{done:?}");
                break;
            };
            if hit.contains("/.click") {
                eprintln!("{fault} at {hit}");
                hits += 1;
                judge(&done);
            }
        }
    }
    hits
}

const KILL: &str = "signal=KILL";
const FULL_DISK: &str = "error=ENOSPC";

fn faulty_run(fault: &str) {
    let scene = Scene::new();
    scene.expect("good");
    scene.repo.click(&["gc"]).ok();
    scene.set_input("bad");
    let hits = at_each_step(&scene, &[&["run", "--"], Scene::CHECK].concat(), fault, |done| {
        if fault != KILL {
            assert_eq!((done.code, done.stdout.as_str()), (3, "bad\n"), "{done:?}");
        }
        scene.assert_sound();
        scene.expect("bad");
    });
    assert!(hits >= 20, "{hits}");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_run_is_killed_at_each_step() {
    faulty_run(KILL);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn each_write_of_a_run_fails_and_the_command_keeps_its_output_and_status() {
    faulty_run(FULL_DISK);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn an_import_is_killed_or_fails_at_each_step_and_can_be_repeated() {
    let scene = Scene::new();
    scene.expect("good");
    scene.repo.sh("click export ../bundle && rm -r .click");
    for fault in [KILL, FULL_DISK] {
        let hits = at_each_step(&scene, &["import", "../bundle"], fault, |done| {
            assert!(fault == KILL || done.code == 0 || done.stderr.contains("No space left"), "{done:?}");
            scene.assert_sound();
            scene.repo.click(&["import", "../bundle"]).ok();
            assert!(scene.expect("good").reused);
        });
        assert!(hits >= 15, "{hits}");
        scene.repo.sh("rm -r .click");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn gc_is_killed_or_fails_at_each_step_and_loses_only_what_it_meant_to() {
    let scene = Scene::new();
    scene.add_old_history();
    scene.expect("good");
    let start = scene.save();
    for fault in [KILL, FULL_DISK] {
        scene.restore(&start);
        let hits = at_each_step(&scene, &["gc", "--max-age", "1d"], fault, |done| {
            assert!(fault == KILL || done.code == 0 || done.stderr.contains("No space left"), "{done:?}");
            scene.assert_sound();
            scene.repo.click(&["gc", "--max-age", "1d"]).ok();
            let findings = scene.assert_sound();
            assert_eq!((findings.receipts, findings.log_entries, findings.detached_entries), (1, 1, 0));
            assert!(scene.expect("good").reused);
        });
        assert!(hits >= 15, "{hits}");
    }
}
