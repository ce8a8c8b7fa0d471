//! `click gc` and `click fsck`.

use std::fs;

use click::{
    model::*,
    store::{Limits, ReadError, Record, Store},
};

use super::samples::{
    Run, check, contents, days_ago, disk_usage, edit, files_below, noise, object_path, public_key,
    repo_and_store, tree,
};

fn log_ids(store: &Store) -> Vec<ObjectId> {
    store.log().map(|entry| entry.unwrap().0).collect()
}

fn append(store: &Store, time: Time) -> ObjectId {
    store.writer().unwrap().append_at(Some(time), "test", edit("a")).unwrap()
}

#[test]
fn upkeep_of_a_store_that_does_not_exist_makes_none() {
    let (repo, store) = repo_and_store();
    for args in [&["gc"][..], &["gc", "--dry-run"], &["fsck"], &["fsck", "--repair"]] {
        repo.click(args).ok();
    }
    assert!(!store.dir().exists());
    assert!(repo.click(&["gc", "--max-size", "500"]).exits(2).stderr.contains("such as 500MB"));
    assert!(repo.click(&["gc", "--max-age", "soon"]).exits(2).stderr.contains("length of time"));
}

#[test]
fn gc_by_age_cuts_the_log_and_packs_the_refs_and_a_dry_run_only_says_so() {
    let (repo, store) = repo_and_store();
    let old = Run { check: "old", started: days_ago(10), output: b"old".into(), ..Run::default() };
    let (old_id, new_id) = (old.record(&store), Run::default().record(&store));
    let entries = [9, 8, 1, 0].map(|days| append(&store, days_ago(days)));
    let notes = CheckNotes { unobserved: Some("why".into()), updated: Some(Time::now()) };
    store.writer().unwrap().set_notes(check("test").id(), &notes).unwrap();

    let before = contents(store.dir());
    let said = repo.click(&["gc", "--dry-run", "--max-age", "7d"]).ok().stdout;
    assert!(said.starts_with("Would remove 1 receipt and 2 log records (4 objects)"), "{said}");
    assert!(contents(store.dir()) == before);
    let said = repo.click(&["gc", "--max-age", "7d"]).ok().stdout;
    assert!(said.starts_with("Removed 1 receipt and 2 log records (4 objects)"), "{said}");

    assert_eq!((old.candidates(&store), Run::default().candidates(&store)), (vec![], vec![new_id]));
    assert!(!object_path(&store, old_id).exists());
    assert_eq!(store.notes(check("test").id()), notes);
    assert_eq!(
        files_below(&store.dir().join("refs")),
        ["log", "log-start"].map(|name| store.dir().join("refs").join(name))
    );
    let next = append(&store, Time::now());
    assert_eq!(log_ids(&store), [next, entries[3], entries[2]]);
    repo.click(&["fsck"]).ok();

    repo.click(&["gc", "--max-size", "0"]).ok();
    assert!(files_below(&store.dir().join("objects")).is_empty() && log_ids(&store).is_empty());
    repo.click(&["fsck"]).ok();
}

#[test]
fn months_of_use_stay_under_the_cap_and_keep_the_newest() {
    let (repo, store) = repo_and_store();
    let cap = 2 << 20;
    for day in (0..120).rev() {
        let content = format!("day {day}");
        let run = Run { started: days_ago(day), output: noise(&content, 40_000), content, ..Run::default() };
        let id = run.record(&store);
        append(&store, run.started);
        store.collect_if_over(cap, &[]);
        assert!(disk_usage(store.dir()) <= cap, "{} on day {day}", disk_usage(store.dir()));
        assert_eq!(run.candidates(&store)[0], id);
    }
    assert!(log_ids(&store).len() > 10);
    repo.click(&["fsck"]).ok();
}

#[test]
fn an_untrusted_signer_gets_only_the_room_that_is_left() {
    let (_repo, store) = repo_and_store();
    let own = Run { started: days_ago(1), output: noise("own", 300_000), ..Run::default() }.record(&store);
    Run { signer: 2, output: noise("other", 300_000), ..Run::default() }.record(&store);
    let trusted = [public_key(1)];
    store.collect(Limits { max_bytes: Some(500_000), trusted: &trusted, ..Limits::default() }).unwrap();
    assert_eq!(Run::default().candidates(&store), [own]);
}

#[test]
fn a_pass_does_not_outlive_the_failure_that_followed_it() {
    let (_repo, store) = repo_and_store();
    Run { started: days_ago(1), ..Run::default() }.record(&store);
    Run { exit: 1, output: noise("failure", 600_000), ..Run::default() }.record(&store);
    store.collect(Limits { max_bytes: Some(500_000), ..Limits::default() }).unwrap();
    assert_eq!(Run::default().candidates(&store), []);
}

#[test]
fn gc_leaves_pins_future_objects_the_policy_and_a_running_checks_output() {
    let (repo, store) = repo_and_store();
    repo.write(".click/policy.toml", "# mine");
    repo.write(".click/tmp/left-by-a-kill", "partial");
    let writer = store.writer().unwrap();
    let [pinned, loose, future] = ["pinned", "loose", "future"].map(|name| writer.put(&tree(name)).unwrap());
    writer.pin("baseline", Some(pinned)).unwrap();
    drop(writer);
    fs::write(object_path(&store, future), zstd::encode_all([5, 2].as_slice(), 0).unwrap()).unwrap();
    let mut output = store.output_writer().unwrap();
    output.write(Stream::Stdout, &noise("running", 1 << 20)).unwrap();

    repo.click(&["gc", "--max-size", "0"]).ok();
    assert_eq!((store.pinned("baseline"), store.get(pinned)), (Some(pinned), Ok(tree("pinned"))));
    assert_eq!(store.get::<Tree>(loose), Err(ReadError::Missing(loose)));
    assert_eq!(store.get::<Tree>(future), Err(ReadError::Future(future)));
    assert_eq!(repo.read(".click/policy.toml"), "# mine");
    store.writer().unwrap().put_output(output).unwrap();
    assert!(files_below(&store.dir().join("tmp")).is_empty());
    assert!(repo.click(&["fsck"]).ok().stdout.contains("1 object from a newer version"));

    store.writer().unwrap().pin("baseline", None).unwrap();
    assert_eq!(store.pinned("baseline"), None);
}

#[test]
fn fsck_finds_a_forged_receipt_and_repair_removes_only_that() {
    let (repo, store) = repo_and_store();
    let sound = Run { check: "other", ..Run::default() };
    let sound_id = sound.record(&store);
    let mut forged: Signed<Receipt> = store.get(sound_id).unwrap();
    forged.body.check = check("test");
    let id = store.writer().unwrap().publish(&forged).unwrap();

    let said = repo.click(&["fsck"]).exits(1).stdout;
    assert!(said.contains(&format!("{} is damaged: its signature is wrong", id.short())), "{said}");
    assert!(said.contains("click fsck --repair"), "{said}");
    repo.click(&["fsck", "--repair"]).ok();
    assert_eq!((Run::default().candidates(&store), sound.candidates(&store)), (vec![], vec![sound_id]));
}

#[test]
fn repair_rejoins_the_log_around_lost_entries() {
    // As after a power cut, which can empty the newest objects and leave the ref.
    for lost in [&[4][..], &[2], &[0], &[1, 3], &[3, 4]] {
        let (repo, store) = repo_and_store();
        let mut ids = [5, 4, 3, 2, 1].map(|days| append(&store, days_ago(days))).to_vec();
        for &index in lost.iter().rev() {
            fs::write(object_path(&store, ids.remove(index)), "").unwrap();
        }
        ids.push(append(&store, Time::now()));
        assert!(repo.click(&["fsck"]).exits(1).stdout.contains("the log breaks off"));
        repo.click(&["fsck", "--repair"]).ok();
        ids.reverse();
        assert_eq!(log_ids(&store), ids, "{lost:?}");
        repo.click(&["gc"]).ok();
        assert_eq!(log_ids(&store), ids, "{lost:?}");
    }
}

#[test]
fn gc_rejoins_a_log_whose_head_was_deleted() {
    let (repo, store) = repo_and_store();
    let [oldest, older] = [2, 1].map(|days| append(&store, days_ago(days)));
    fs::remove_file(store.dir().join("refs/log")).unwrap();
    let newest = append(&store, Time::now());
    assert!(repo.click(&["fsck"]).ok().stdout.contains("2 log records outside the log"));
    repo.click(&["gc"]).ok();
    assert_eq!(log_ids(&store), [newest, older, oldest]);
}

#[test]
fn a_symlink_or_a_file_in_place_of_a_folder_gets_nothing_outside_removed() {
    let (check, tree) = (check("test").id(), tree("one").object_id());
    let folders = [
        "refs/checks".to_owned(),
        format!("refs/checks/{check}"),
        format!("refs/trees/{tree}"),
        "refs/log-gaps".to_owned(),
        "refs/log".to_owned(),
        "cache/map".to_owned(),
        "tmp/run".to_owned(),
    ];
    let links = folders.map(|folder| format!("mkdir -p $(dirname {folder}) && ln -s $HOME {folder}"));
    let files = ["touch objects refs tmp locks".to_owned()];
    for plant in links.into_iter().chain(files) {
        let (repo, store) = repo_and_store();
        repo.sh(&format!(
            "mkdir .click ~/{check} && echo mine | tee ~/file ~/{check}/file && cd .click && {plant}"
        ));
        let before = contents(&repo.scratch.join("home"));
        let id = Run::default().record(&store);
        append(&store, Time::now());
        assert_eq!(Run::default().candidates(&store), [id], "{plant}");
        repo.click(&["gc", "--max-size", "0"]).ok();
        repo.click(&["fsck"]).ok();
        assert_eq!(contents(&repo.scratch.join("home")), before, "{plant}");
    }
}
