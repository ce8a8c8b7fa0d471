//! Bundles that must be refused, with the cause, before anything is stored.

use click::{
    model::*,
    share::{Bundle, Refusal},
    store::{Record, wire::Strictness},
};

use super::import;
use crate::{
    parsers::targets::bundles::{SOUND, assemble, header, objects},
    store::samples::{Run, contents, repo_and_store, tree},
};

fn changing(kind: Kind, change: impl Fn(&mut Vec<u8>)) -> Vec<u8> {
    let mut objects = objects();
    objects.iter_mut().filter(|object| object[0] == kind as u8).for_each(change);
    objects.retain(|object| !object.is_empty());
    assemble(&objects, None)
}

fn adding(object: Vec<u8>, expanded: Option<u64>) -> Vec<u8> {
    assemble(&[objects(), vec![object]].concat(), expanded)
}

#[test]
fn a_bad_bundle_is_refused_with_its_cause_and_the_store_stays_as_it_was() {
    let flipped = |at: usize| [&SOUND[..at], &[SOUND[at] ^ 2], &SOUND[at + 1..]].concat();
    let forge = |object: &mut Vec<u8>| {
        let mut receipt = Signed::<Receipt>::decode(object, Strictness::Lenient).unwrap();
        receipt.body.summary = "all is well".into();
        *object = receipt.encode();
    };
    let respell_first_number = |object: &mut Vec<u8>| drop(object.splice(2..3, [251, 2, 0]));
    let huge_tree = [vec![Kind::Tree as u8, 1], vec![0; 64 << 20]].concat();
    let cases = [
        (b"PK\x03\x04 and so on".to_vec(), "not a Click bundle"),
        (Vec::new(), "truncated"),
        (SOUND[..SOUND.len() / 2].to_vec(), "truncated"),
        (flipped(SOUND.len() / 2), "its checksum is wrong"),
        (flipped(13), "newer version of Click"),
        ([SOUND, b"\n"].concat(), "bytes follow its end"),
        (changing(Kind::Tree, |object| object[1] = 2), "newer version of Click"),
        (changing(Kind::Receipt, forge), "its signature is wrong"),
        (changing(Kind::Receipt, respell_first_number), "shortest encoding"),
        (changing(Kind::Observation, Vec::clear), "is missing"),
        (adding(tree("stray").encode(), None), "belongs to no receipt"),
        (header([1_000_001, 0, 0]), "more than 1000000 objects"),
        (header([1, 5 << 30, 0]), "more than 4.0 GiB"),
        (header([1, 1, u64::MAX]), "more than 16.0 GiB when expanded"),
        (adding(huge_tree.clone(), None), "expands to more than 64.0 MiB"),
        (adding(huge_tree, Some(4096)), "expands to more than"),
    ];
    let ((repo, store), (fresh, no_store)) = (repo_and_store(), repo_and_store());
    Run::default().record(&store);
    let before = contents(store.dir());
    for (bundle, cause) in cases {
        let said = import(&repo, &bundle).exits(1).stderr;
        assert!(said.contains(cause), "expected {cause}: {said}");
        import(&fresh, &bundle).exits(1);
        assert!(contents(store.dir()) == before && !no_store.dir().exists(), "{cause}");
    }
    import(&fresh, &assemble(&objects(), None)).ok();
}

#[test]
fn every_truncation_and_every_changed_byte_is_refused() {
    for at in 0..SOUND.len() {
        assert!(matches!(Bundle::read(&SOUND[..at]), Err(Refusal::Truncated)), "cut at {at}");
        let mut changed = SOUND.to_vec();
        changed[at] ^= 1 << (at % 8);
        assert!(Bundle::read(changed.as_slice()).is_err(), "changed at {at}");
    }
}
