//! Reading and writing through the store's own interface.

use std::fs;

use click::{
    model::*,
    store::{ReadError, Record, Store},
};

use super::samples::{Run, check, edit, files_below, key, noise, object_path, tree};
use crate::support::Repo;

#[test]
fn reading_a_store_that_does_not_exist_finds_nothing_and_makes_nothing() {
    let repo = Repo::without_git();
    let store = Store::open(&repo.root);
    let id = tree("one").object_id();
    assert_eq!(store.get::<Tree>(id), Err(ReadError::Missing(id)));
    let candidates = store.receipts(check("test").id(), id);
    assert!(candidates.ids.is_empty() && candidates.damaged.is_empty());
    assert_eq!(store.notes(check("test").id()), CheckNotes::default());
    assert_eq!(store.log().count(), 0);
    assert!(!store.dir().exists());
}

#[test]
fn git_sees_only_the_policy() {
    let repo = Repo::new(&[]);
    Run::default().record(&Store::open(&repo.root));
    assert_eq!(repo.sh("git status --porcelain -uall"), "");
    repo.write(".click/policy.toml", "");
    assert_eq!(repo.sh("git status --porcelain -uall"), "?? .click/policy.toml\n");
}

#[test]
fn receipts_of_the_tree_come_first_and_signers_do_not_displace_one_another() {
    let repo = Repo::without_git();
    let store = Store::open(&repo.root);
    let first = Run { started: Time(1), ..Run::default() };
    let other_signer = Run { started: Time(2), signer: 2, content: "two".into(), ..Run::default() };
    let (first_id, other_id) = (first.record(&store), other_signer.record(&store));
    let later =
        |n: u64| Run { started: Time(10 + n), content: format!("{n}"), ..Run::default() }.record(&store);
    let later: Vec<_> = (0..15).map(later).collect();

    let newest_twelve = later.iter().rev().take(12).copied();
    let expected: Vec<_> = [first_id].into_iter().chain(newest_twelve).chain([other_id]).collect();
    assert_eq!(first.candidates(&store), expected);
}

#[test]
fn an_output_keeps_its_streams_and_its_id_ignores_how_writes_were_cut() {
    let repo = Repo::without_git();
    let store = Store::open(&repo.root);
    let long = noise("output", 200_000);
    let put = |step: usize| {
        let mut output = store.output_writer().unwrap();
        long.chunks(step).for_each(|piece| output.write(Stream::Stdout, piece).unwrap());
        output.write(Stream::Stderr, b"warning").unwrap();
        store.writer().unwrap().put_output(output).unwrap()
    };
    let id = put(1000);
    assert_eq!(id, put(70_001));

    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let sink = |stream, bytes: &[u8]| {
        if stream == Stream::Stdout { &mut stdout } else { &mut stderr }.extend_from_slice(bytes);
        Ok(())
    };
    store.read_output(id, sink).unwrap().unwrap();
    assert!(stdout == long && stderr == b"warning");
    assert!(files_below(&store.dir().join("tmp")).is_empty());

    let mut bytes = fs::read(object_path(&store, id)).unwrap();
    bytes.pop();
    fs::write(object_path(&store, id), bytes).unwrap();
    let read = store.read_output(id, |_, _| panic!("nothing of a damaged output is passed on"));
    assert!(matches!(read, Err(ReadError::Damaged(..))));
}

#[test]
fn a_damaged_object_is_replaced_and_a_future_one_left_alone() {
    let repo = Repo::without_git();
    let store = Store::open(&repo.root);
    let writer = store.writer().unwrap();
    let id = writer.put(&tree("one")).unwrap();
    fs::write(object_path(&store, id), "").unwrap();
    assert!(matches!(store.get::<Tree>(id), Err(ReadError::Damaged(..))));
    writer.put(&tree("one")).unwrap();
    assert_eq!(store.get(id), Ok(tree("one")));

    let future = zstd::encode_all([Kind::Tree as u8, 2, 0].as_slice(), 0).unwrap();
    fs::write(object_path(&store, id), &future).unwrap();
    assert_eq!(store.get::<Tree>(id), Err(ReadError::Future(id)));
    writer.put(&tree("one")).unwrap();
    assert_eq!(fs::read(object_path(&store, id)).unwrap(), future);
}

#[test]
fn the_log_outlives_stale_locks_and_a_damaged_head() {
    let repo = Repo::without_git();
    let store = Store::open(&repo.root);
    let append = |path| store.writer().unwrap().append("test", edit(path)).unwrap();
    let ids = || store.log().map(|entry| entry.unwrap().0).collect::<Vec<_>>();
    let first = append("a");
    repo.write(".click/refs/log.lock", "");
    repo.write(".click/packed-refs.lock", "");
    let second = append("b");
    assert_eq!(ids(), [second, first]);

    repo.write(".click/refs/log", "not an id");
    repo.write(".click/packed-refs", "# not a header");
    assert!(matches!(store.log().next(), Some(Err(ReadError::DamagedRef(_)))));
    let third = append("c");
    assert_eq!(ids(), [third]);
}

#[test]
fn publishing_drops_the_damaged_refs_of_its_check() {
    let repo = Repo::without_git();
    let store = Store::open(&repo.root);
    Run { started: Time(1), ..Run::default() }.record(&store);
    for path in files_below(&store.dir().join("refs")) {
        fs::write(path, "abc").unwrap();
    }
    let found = || store.receipts(check("test").id(), tree("one").object_id());
    assert_eq!((found().ids.len(), found().damaged.len()), (0, 2));
    let id = Run::default().record(&store);
    assert_eq!((found().ids, found().damaged), (vec![id], vec![]));
}

#[test]
fn a_claim_has_one_holder_at_a_time() {
    let repo = Repo::without_git();
    let store = Store::open(&repo.root);
    let claim = |holder| store.claim(Digest::of(b"work"), holder).unwrap();
    let first = claim("first").unwrap();
    assert_eq!(claim("second").err().as_deref(), Some("first"));
    drop(first);
    assert!(claim("second").is_ok());
}

#[test]
fn a_sibling_is_read_and_not_written() {
    let (here, there) = (Repo::without_git(), Repo::without_git());
    let id = Run::default().record(&Store::open(&there.root));
    let store = Store::open(&here.root).with_siblings(vec![there.root.clone()]);
    assert_eq!(Run::default().candidates(&store), [id]);
    assert!(store.get::<Signed<Receipt>>(id).unwrap().is_authentic());
    assert_eq!(store.resolve(&id.short()).unwrap(), (id, Kind::Receipt));
    assert!(!store.writer().unwrap().contains(id));
}

#[test]
fn nothing_is_written_through_a_committed_symlink() {
    for link in [".click", ".click/objects", ".click/usage"] {
        let repo = Repo::without_git();
        repo.sh(&format!("mkdir -p $(dirname {link}) && ln -s $TMPDIR {link}"));
        let error = Store::open(&repo.root).writer().err().unwrap().to_string();
        assert!(error.contains("is a symlink"), "{error}");
        assert!(files_below(&repo.scratch.join("tmp")).is_empty());
    }
}

#[test]
fn publishing_drops_a_false_or_incomplete_receipt_and_its_signers_older_ones() {
    for forged in [true, false] {
        let repo = Repo::without_git();
        let store = Store::open(&repo.root);
        let run = |started, signer| Run { started: Time(started), signer, ..Run::default() }.record(&store);
        let (other_signers, older, newer) = (run(1, 2), run(2, 1), run(4, 1));
        let mut bad = store.get::<Signed<Receipt>>(older).unwrap();
        bad.body.started = Time(3);
        if !forged {
            bad.body.observations = vec![ObjectId([9; 32])];
            bad = Signed::new(bad.body, &key(1));
        }
        store.writer().unwrap().publish(&bad).unwrap();
        let newest = run(5, 1);
        assert_eq!(Run::default().candidates(&store), [newest, newer, other_signers]);
    }
}

#[test]
fn an_output_past_the_cap_is_refused_and_leaves_nothing() {
    let repo = Repo::without_git();
    let store = Store::open(&repo.root);
    let mut output = store.output_writer().unwrap();
    // Longer than zstd looks back, so that repeating it does not help.
    let block = noise("output", 16 << 20);
    let error = (0..17).find_map(|_| output.write(Stream::Stdout, &block).err()).unwrap();
    assert!(error.to_string().contains("256 MiB"), "{error}");
    assert!(store.writer().unwrap().put_output(output).is_err());
    assert!(["tmp", "objects"].iter().all(|name| files_below(&store.dir().join(name)).is_empty()));
}
