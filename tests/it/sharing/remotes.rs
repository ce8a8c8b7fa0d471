//! `click push` and `click pull` through a bare repository.

use std::{collections::BTreeSet, process::Stdio};

use click::store::Store;

use crate::{
    store::samples::{Run, contents, days_ago, public_key},
    support::{Done, Repo, repo::CLICK},
};

fn origin() -> Repo {
    let origin = Repo::new(&[("README", "hello\n")]);
    origin.sh("git commit -q --allow-empty -m second && git clone -q --bare . ../origin.git");
    origin.sh("git -C ../origin.git config receive.denyNonFastForwards true");
    origin.sh("git -C ../origin.git config uploadpack.allowFilter true");
    origin
}

/// A clone that signs with the sample key `signer`.
fn clone(origin: &Repo, signer: u8, flags: &str) -> (Repo, Store) {
    let mut repo = Repo::without_git();
    repo.sh(&format!("git clone -q {flags} file://{}/origin.git .", origin.scratch.display()));
    repo.set("CLICK_SIGNING_KEY", hex::encode([signer; 32]));
    let store = Store::open(&repo.root);
    (repo, store)
}

fn remote_refs(origin: &Repo) -> String {
    origin.sh("git -C ../origin.git for-each-ref --format='%(refname) %(objectname)'")
}

#[test]
fn each_signer_has_one_ref_and_no_branch_or_local_git_file_changes() {
    let origin = origin();
    let branches = remote_refs(&origin);
    let (first, first_store) = clone(&origin, 1, "--depth 1");
    let (second, second_store) = clone(&origin, 2, "--filter=blob:none");
    first.sh("git config --add remote.origin.fetch '+refs/*:refs/mirror/*'");
    first.write(".git/hooks/pre-push", "#!/bin/sh\nexit 1\n");
    let git_files = || [&first, &second].map(|repo| contents(&repo.root.join(".git")));
    let before = git_files();

    assert!(first.click(&["pull"]).ok().stdout.starts_with("Pulled 0 receipts"));
    assert!(first.click(&["push"]).ok().stdout.starts_with("Pushed 0 receipts"));
    assert_eq!(remote_refs(&origin), branches);
    let one = Run::default().record(&first_store);
    let two = Run { signer: 2, ..Run::default() }.record(&second_store);
    first.click(&["push"]).ok();
    assert!(second.click(&["pull", "--trusted"]).ok().stdout.starts_with("Pulled 0 receipts"));
    assert!(second.click(&["pull"]).ok().stdout.starts_with("Pulled 1 receipt\n"));
    assert!(second.click(&["push"]).ok().stdout.starts_with("Pushed 1 receipt; the remote holds 1"));
    let three = Run { check: "lint", ..Run::default() }.record(&first_store);
    assert!(first.click(&["push"]).ok().stdout.starts_with("Pushed 1 receipt; the remote holds 2"));

    let refs = remote_refs(&origin);
    assert!(first.click(&["push"]).ok().stdout.starts_with("Pushed 0 receipts"));
    assert_eq!(remote_refs(&origin), refs);
    assert!(refs.ends_with(&branches) && refs.lines().count() == 3, "{refs}");
    assert!([1, 2].iter().all(|&signer| refs.contains(&format!("refs/click/{} ", public_key(signer)))));
    for (repo, store) in [(&first, &first_store), (&second, &second_store)] {
        repo.click(&["pull"]).ok();
        assert_eq!(store.published(), [one, two, three].into());
    }
    assert!(git_files() == before);
    origin.sh("git -C ../origin.git fsck --strict --no-dangling");
}

#[test]
fn pushes_at_once_with_one_key_all_land() {
    let origin = origin();
    let clones: Vec<_> = (0..4).map(|_| clone(&origin, 1, "")).collect();
    let checks = clones.iter().zip(["a", "b", "c", "d"]);
    let ids: BTreeSet<_> =
        checks.map(|((_, store), check)| Run { check, ..Run::default() }.record(store)).collect();
    let start = |(repo, _): &(Repo, _)| {
        repo.command(&[CLICK, "push"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    };
    for push in clones.iter().map(start).collect::<Vec<_>>() {
        Done::from(push.wait_with_output().unwrap()).ok();
    }
    let (reader, store) = clone(&origin, 2, "");
    reader.click(&["pull"]).ok();
    assert_eq!(store.published(), ids);
}

#[test]
fn a_filter_narrows_what_is_added_and_only_age_removes() {
    let origin = origin();
    let (repo, store) = clone(&origin, 1, "");
    Run { started: days_ago(20), ..Run::default() }.record(&store);
    Run { started: days_ago(5), ..Run::default() }.record(&store);
    assert!(repo.click(&["push"]).ok().stdout.contains("holds 1 "));
    Run::default().record(&store);
    Run { check: "lint", ..Run::default() }.record(&store);
    assert!(repo.click(&["push", "--check", "*lint"]).ok().stdout.contains("holds 2 "));
    assert!(repo.click(&["push", "--check", "*lint", "--keep", "2d"]).ok().stdout.contains("holds 1 "));
}

#[test]
fn a_remote_that_is_missing_or_refuses_is_a_clear_error() {
    let origin = origin();
    let (repo, store) = clone(&origin, 1, "");
    Run::default().record(&store);
    for (verb, words) in [("push", "cannot push to"), ("pull", "cannot pull from")] {
        for remote in ["upstream", "../gone.git", "--upload-pack=touch marker"] {
            let said = repo.click(&[verb, "--", remote]).exits(1).stderr;
            assert!(said.starts_with(&format!("click: {words} {remote}: git said: ")), "{said}");
        }
    }
    assert!(!repo.root.join("marker").exists());
    origin.write("../origin.git/hooks/pre-receive", "#!/bin/sh\necho read-only token >&2; exit 1\n");
    assert!(repo.click(&["push"]).exits(1).stderr.contains("read-only token"));
}

#[test]
fn a_bad_ref_keeps_no_other_out_and_its_signers_next_push_replaces_it() {
    let origin = origin();
    let ((first, first_store), (second, second_store)) = (clone(&origin, 1, ""), clone(&origin, 2, ""));
    let plant = |content: &str| {
        origin.write("receipts.bundle", content);
        origin.commit();
        origin.sh(&format!("git push -qf ../origin.git HEAD:refs/click/{}", public_key(1)));
    };
    Run::default().record(&first_store);
    let id = Run { signer: 2, ..Run::default() }.record(&second_store);
    second.click(&["push"]).ok();

    plant("click bundle\n\x03");
    assert!(first.click(&["pull"]).exits(1).stderr.contains("newer version"));
    assert!(first_store.published().contains(&id));
    assert!(first.click(&["push"]).exits(1).stderr.contains("newer version"));
    plant("click bundle\n\x01");
    assert!(first.click(&["push"]).ok().stderr.contains("truncated"));
    assert!(second.click(&["pull"]).ok().stdout.starts_with("Pulled 1 receipt "));
}
