//! Bundles that must be refused, with the cause, before anything is stored.

use std::{collections::BTreeMap, sync::LazyLock};

use click::{
    model::*,
    share::{Bundle, Refusal},
};
use proptest::prelude::*;

use super::{export, import};
use crate::store::samples::{Run, contents, mutations, repo_and_store, seeded, tree};

const HEADER_BYTES: usize = 38;

static SOUND: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (repo, store) = repo_and_store();
    Run { started: Time(1 << 40), ..Run::default() }.record(&store);
    export(&repo, &[])
});

/// The uncompressed objects of the sound bundle.
fn objects() -> Vec<Vec<u8>> {
    let mut body = &SOUND[HEADER_BYTES..SOUND.len() - 32];
    let next = || {
        let length = u32::from_le_bytes(body.get(32..36)?.try_into().unwrap()) as usize;
        let object = zstd::decode_all(&body[36..36 + length]).unwrap();
        body = &body[36 + length..];
        Some(object)
    };
    std::iter::from_fn(next).collect()
}

fn header(totals: [u64; 3]) -> Vec<u8> {
    [b"click bundle\n\x01".as_slice(), totals.map(u64::to_le_bytes).as_flattened()].concat()
}

fn with_checksum(bytes: &[u8]) -> Vec<u8> {
    [bytes, blake3::hash(bytes).as_bytes()].concat()
}

/// A bundle with right hashes and checksum, whatever its objects are.
fn assemble(objects: &[Vec<u8>], expanded: Option<u64>) -> Vec<u8> {
    let by_id: BTreeMap<_, _> = objects.iter().map(|object| (Digest::of(object), object)).collect();
    let (mut body, mut totals) = (Vec::new(), [0; 3]);
    for (id, object) in by_id {
        let stored = zstd::encode_all(object.as_slice(), 1).unwrap();
        body.extend([id.0.as_slice(), &(stored.len() as u32).to_le_bytes(), &stored].concat());
        totals = [totals[0] + 1, totals[1] + stored.len() as u64, totals[2] + object.len() as u64];
    }
    totals[2] = expanded.unwrap_or(totals[2]);
    with_checksum(&[header(totals), body].concat())
}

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
        let mut receipt = Signed::<Receipt>::decode_body(&object[2..]).unwrap();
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
        ([&SOUND[..], b"\n"].concat(), "bytes follow its end"),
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
        let mut changed = SOUND.clone();
        changed[at] ^= 1 << (at % 8);
        assert!(Bundle::read(changed.as_slice()).is_err(), "changed at {at}");
    }
}

/// Whatever is accepted must hold no receipt but the signed one, and leave a sound store.
fn accepted_only_if_genuine(bundle: &[u8]) -> Result<(), TestCaseError> {
    if let Ok(bundle) = Bundle::read(bundle) {
        let folder = tempfile::tempdir().unwrap();
        let store = click::store::Store::open(folder.path());
        bundle.import(&store).unwrap();
        let genuine: Vec<_> = objects().iter().map(|object| ObjectId(Digest::of(object).0)).collect();
        prop_assert!(store.published().iter().all(|id| genuine.contains(id)));
        prop_assert!(store.verify().unwrap().problems.is_empty());
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn mutated_framing_under_a_right_checksum_lets_nothing_false_in(
        body in mutations(SOUND[..SOUND.len() - 32].to_vec()),
    ) {
        accepted_only_if_genuine(&with_checksum(&body))?;
    }

    #[test]
    fn a_mutated_object_under_a_right_hash_lets_nothing_false_in(
        (index, object) in (0..objects().len()).prop_flat_map(|at| (Just(at), mutations(objects().remove(at)))),
    ) {
        let mut objects = objects();
        objects[index] = object;
        accepted_only_if_genuine(&assemble(&objects, None))?;
    }
}
