//! A bundle that is accepted holds no receipt but the signed one, and leaves a sound store.
//!
//! Checksums would stop every mutation at the door. So an input is either a bundle without its
//! checksum, or objects with a separator between them, and what is missing is worked out.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use click::{model::Digest, share::Bundle, store::Store};

pub const SOUND: &[u8] = include_bytes!("../../../format/v1/receipts.bundle");
const HEADER_BYTES: usize = 38;
const SEPARATOR: &[u8] = b"<next>";

pub fn samples() -> Vec<Vec<u8>> {
    vec![SOUND[..SOUND.len() - 32].to_vec(), objects().join(SEPARATOR)]
}

pub fn check(input: &[u8]) -> bool {
    let bytes = match input.starts_with(b"click") {
        true => with_checksum(input),
        false => assemble(&input.split_str(SEPARATOR).map(<[u8]>::to_vec).collect::<Vec<_>>(), None),
    };
    let Ok(bundle) = Bundle::read(bytes.as_slice()) else { return false };
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(folder.path());
    bundle.import(&store).unwrap();
    let genuine: Vec<_> = objects().iter().map(|object| Digest::of(object).0).collect();
    assert!(store.published().iter().all(|id| genuine.contains(&id.0)));
    assert!(store.verify().unwrap().problems.is_empty());
    true
}

/// The uncompressed objects of the sound bundle.
pub fn objects() -> Vec<Vec<u8>> {
    let mut body = &SOUND[HEADER_BYTES..SOUND.len() - 32];
    let next = || {
        let length = u32::from_le_bytes(body.get(32..36)?.try_into().unwrap()) as usize;
        let object = zstd::decode_all(&body[36..36 + length]).unwrap();
        body = &body[36 + length..];
        Some(object)
    };
    std::iter::from_fn(next).collect()
}

pub fn header(totals: [u64; 3]) -> Vec<u8> {
    [b"click bundle\n\x01".as_slice(), totals.map(u64::to_le_bytes).as_flattened()].concat()
}

fn with_checksum(bytes: &[u8]) -> Vec<u8> {
    [bytes, blake3::hash(bytes).as_bytes()].concat()
}

/// A bundle with right hashes and checksum, whatever its objects are.
pub fn assemble(objects: &[Vec<u8>], expanded: Option<u64>) -> Vec<u8> {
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
