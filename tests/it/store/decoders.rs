//! Seeded property tests of what reads objects, outputs and refs.

use std::fs;

use click::{
    model::*,
    store::{Expansion, Limits, Record, Store, Verified},
};
use proptest::prelude::*;

use super::{
    samples::{Run, check, noise, tree},
    vectors,
};
use crate::test_cases::{mutations, seeded};

fn any_vector() -> impl Strategy<Value = Vec<u8>> {
    prop::sample::select(vectors::all().into_iter().map(|vector| vector.bytes).collect::<Vec<_>>())
}

fn unpack(bytes: &[u8], compressed: &[u8]) -> Option<Verified> {
    Verified::unpack(blake3::hash(bytes).into(), compressed, Expansion::STORE).ok()
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_mutated_frame_gives_the_right_bytes_or_none(
        (bytes, compressed) in any_vector().prop_flat_map(|bytes| {
            (Just(bytes.clone()), mutations(zstd::bulk::compress(&bytes, 1).unwrap()))
        }),
    ) {
        if unpack(&bytes, &compressed).is_some() {
            prop_assert_eq!(zstd::decode_all(compressed.as_slice()).unwrap(), bytes);
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_output_reads_back_in_its_order(
        writes in prop::collection::vec((any::<bool>(), prop_oneof![0..40usize, 65_530..65_540usize]), 0..6),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path());
        let mut output = store.output_writer().unwrap();
        let (mut written, mut read) = (Vec::new(), Vec::new());
        for (stdout, length) in writes {
            let (stream, bytes) = (if stdout { Stream::Stdout } else { Stream::Stderr }, noise("write", length));
            output.write(stream, &bytes).unwrap();
            written.extend(bytes.into_iter().map(|byte| (stream, byte)));
        }
        let id = store.writer().unwrap().put_output(output).unwrap();
        let sink = |stream, bytes: &[u8]| {
            read.extend(bytes.iter().map(|&byte| (stream, byte)));
            Ok(())
        };
        store.read_output(id, sink).unwrap().unwrap();
        prop_assert!(read == written);
    }

    #[test]
    fn mutated_packed_refs_lose_no_new_receipt_and_are_repaired(text in mutations(packed_refs())) {
        let folder = tempfile::tempdir().unwrap();
        let store = packed_store(folder.path());
        fs::write(store.dir().join("packed-refs"), text).unwrap();
        store.receipts(check("test").id(), tree("one").object_id());

        let id = Run::default().record(&store);
        let found = store.receipts(check("test").id(), tree("one").object_id());
        prop_assert_eq!((found.ids[0], found.damaged), (id, vec![]));
        store.repair(&store.verify().unwrap()).unwrap();
        prop_assert_eq!(store.verify().unwrap().problems, Default::default());
        prop_assert_eq!(Run::default().candidates(&store)[0], id);
    }
}

fn packed_store(root: &std::path::Path) -> Store {
    let store = Store::open(root);
    for check in ["test", "lint"] {
        Run { check, started: Time(1 << 40), ..Run::default() }.record(&store);
    }
    store.collect(Limits::default()).unwrap();
    store
}

fn packed_refs() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::read(packed_store(folder.path()).dir().join("packed-refs")).unwrap()
}
