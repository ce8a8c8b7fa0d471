//! Real requests against a store that is damaged, crowded or planted.

use std::{
    fs,
    process::{Child, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use click::model::{Receipt, Signed};

use super::{
    samples::{disk_usage, files_below, noise, object_path},
    scene::Scene,
};
use crate::support::{Done, Repo, repo::CLICK};

fn harm_each_file(harm: impl Fn(Vec<u8>) -> Option<Vec<u8>>) {
    let scene = Scene::new();
    // One receipt with packed refs and one with loose ones.
    scene.expect("bad");
    scene.repo.click(&["gc"]).ok();
    scene.expect("good");
    let start = scene.save();
    let files = files_below(scene.store().dir());
    assert!(files.len() >= 20, "{files:?}");
    for path in files {
        eprintln!("harming {}", path.display());
        scene.restore(&start);
        match harm(fs::read(&path).unwrap()) {
            Some(bytes) => fs::write(&path, bytes).unwrap(),
            None => fs::remove_file(&path).unwrap(),
        }
        scene.expect("good");
        scene.expect("bad");
        assert!(scene.expect("good").reused);

        let fsck = scene.repo.click(&["fsck"]);
        if fsck.code != 0 {
            assert!(fsck.stdout.contains("click fsck --repair"), "{fsck:?}");
            scene.repo.click(&["fsck", "--repair"]).ok();
            scene.expect("good");
            scene.assert_sound();
        }
        assert_eq!(scene.repo.sh("git status --porcelain"), "");
    }
}

#[test]
fn each_file_is_truncated() {
    harm_each_file(|bytes| Some(bytes[..bytes.len() / 2].to_vec()));
}

#[test]
fn each_file_has_a_bit_flipped() {
    harm_each_file(|mut bytes| {
        let middle = bytes.len() / 2;
        bytes.get_mut(middle).into_iter().for_each(|byte| *byte ^= 1);
        Some(bytes)
    });
}

#[test]
fn each_file_is_deleted() {
    harm_each_file(|_| None);
}

#[test]
fn a_damaged_receipt_or_part_or_ref_is_a_miss_with_a_warning() {
    let scene = Scene::new();
    scene.expect("good");
    let (store, start) = (scene.store(), scene.save());
    let id = store.published().pop_first().unwrap();
    let receipt = store.get::<Signed<Receipt>>(id).unwrap().body;
    let objects = [id, receipt.environment, receipt.output.id].into_iter().chain(receipt.observations);
    let refs = ["refs/checks", "refs/trees"].map(|folder| files_below(&store.dir().join(folder))).concat();
    for paths in objects.map(|id| vec![object_path(&store, id)]).chain([refs]) {
        scene.restore(&start);
        paths.iter().for_each(|path| fs::write(path, "damaged").unwrap());
        scene.repo.click(&["fsck"]).exits(1);
        let next = scene.expect("good");
        assert!(!next.reused && next.stderr.contains("damaged"), "{paths:?}: {}", next.stderr);
        let after = scene.expect("good");
        assert!(after.reused && !after.stderr.contains("damaged"), "{paths:?}: {}", after.stderr);
    }
}

#[test]
fn sixteen_writers_and_gc_with_some_killed() {
    let repo = Repo::new(&[("check.sh", "echo output of $1 $2; exit $1\n")]);
    let start = |args: &[&str]| -> Child {
        repo.command(&[&[CLICK], args].concat())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let write = |number: u64| {
        for round in 0..4 {
            let (status, variant) = (number.to_string(), (round / 2).to_string());
            let mut child = start(&["run", "--output", "full", "--", "sh", "check.sh", &status, &variant]);
            if (number + round).is_multiple_of(5) {
                std::thread::sleep(Duration::from_millis(number * 17 + round * 40));
                child.kill().unwrap();
                child.wait().unwrap();
                continue;
            }
            let done = Done::from(child.wait_with_output().unwrap()).exits(number as i32);
            assert_eq!(done.stdout, format!("output of {status} {variant}\n"));
            assert!(!done.stderr.contains("not recorded"), "{done:?}");
        }
    };
    let writing = AtomicBool::new(true);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for size in
                ["0", "300kB", "1GB"].into_iter().cycle().take_while(|_| writing.load(Ordering::Relaxed))
            {
                repo.click(&["gc", "--max-size", size]).ok();
                repo.click(&["fsck"]).ok();
            }
        });
        let writers: Vec<_> = (0..16).map(|number| scope.spawn(move || write(number))).collect();
        let outcomes: Vec<_> = writers.into_iter().map(|writer| writer.join()).collect();
        writing.store(false, Ordering::Relaxed);
        assert!(outcomes.iter().all(Result::is_ok));
    });
    repo.click(&["fsck"]).ok();
}

#[test]
fn requests_keep_the_store_under_its_cap() {
    let repo = Repo::new(&[]);
    repo.click(&["config", "set", "store_cap", "2MiB"]).ok();
    for round in 0..12 {
        repo.write("noise", noise(&round.to_string(), 300_000));
        repo.click(&["run", "--", "cat", "noise"]).ok();
        assert!(disk_usage(&repo.root.join(".click")) <= 2 << 20);
    }
    repo.ask(&["cat", "noise"]).reused();
}

#[test]
fn a_branch_that_commits_a_store_and_keys_gains_no_trust() {
    let mut scene = Scene::new();
    let own_home = scene.repo.env[std::ffi::OsStr::new("HOME")].clone();
    scene.repo.set("CLICK_HOME", scene.repo.scratch.join("stranger"));
    scene.repo.sh("click key > ../key && click trust add $(cat ../key)");
    scene.repo.sh("mkdir .click && cp -R $CLICK_HOME/. .click && cp -R $CLICK_HOME/. .");
    scene.expect("good");
    scene.repo.sh("git add -f . && git commit -qm planted");

    scene.repo.set("CLICK_HOME", own_home);
    scene.repo.ask(Scene::CHECK).ran("untrusted-signer");
    scene.repo.ask(Scene::CHECK).reused();
    scene.repo.sh("CLICK_HOME=$PWD/../stranger click run --force -- sh check.sh");
    scene.repo.ask(Scene::CHECK).reused();
}
