//! Click's own trouble costs a reuse and nothing else.

use super::{CHECK, settle, with_script};

#[test]
fn a_store_that_cannot_be_written_costs_the_receipt() {
    let repo = with_script("echo ran; exit 3", &[]);
    repo.write(".click", "a file in the store's place");
    for _ in 0..2 {
        let done = repo.click(&["run", "--", "./check"]).exits(3);
        assert_eq!((&*done.stdout, done.stderr.lines().count()), ("ran\n", 1), "{done:?}");
    }
}

#[test]
fn a_full_disk_costs_the_receipt() {
    let repo = with_script("seq 100000 | tail -1", &[]);
    repo.click(&["key"]).ok();
    assert_eq!(repo.sh("trap '' XFSZ; ulimit -f 0; click run -- ./check"), "100000\n");
    repo.ask(CHECK).ran("no-receipt");
    repo.click(&["fsck"]).ok();
}

#[test]
fn a_home_that_cannot_be_written_costs_the_reuse() {
    let mut repo = with_script("echo ran", &[]);
    repo.set("CLICK_HOME", "/dev/null/home");
    for _ in 0..2 {
        let done = repo.ask(CHECK).ran("no-receipt").exits(0).done;
        assert!(done.stdout == "ran\n" && done.stderr.contains("not recorded"), "{done:?}");
    }
}

#[test]
fn a_damaged_stat_cache_hides_nothing() {
    for damage in ["truncate -s 50", "truncate -s 0", "shred -x", "rm"] {
        let repo = with_script("grep -q 1 data", &[("data", "1")]);
        settle(&repo, CHECK);
        repo.sh(&format!("{damage} .click/index"));
        repo.ask(CHECK).reused();
        repo.write("data", "2");
        repo.ask(CHECK).exits(1);
    }
}

#[test]
fn a_damaged_index_of_gits_costs_the_reuse() {
    let repo = with_script("echo ran", &[]);
    settle(&repo, CHECK);
    repo.write(".git/index", "garbage that is no index of git's at all");
    let done = repo.click(&["run", "--", "./check"]).ok();
    assert!(done.stdout == "ran\n" && done.stderr.contains("index"), "{done:?}");
}

#[test]
fn off_does_nothing_at_all() {
    let repo = with_script("echo ran", &[]);
    repo.click(&["mode", "off"]).ok();
    let done = repo.click(&["run", "--", "./check"]).ok();
    assert_eq!((&*done.stdout, &*done.stderr, repo.root.join(".click").exists()), ("ran\n", "", false));
}
