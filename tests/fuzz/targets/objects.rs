//! A record under a right hash never passes for a signed one that it is not.

use std::{fs, sync::LazyLock};

use click::{
    model::Kind,
    store::{Expansion, Verified},
};

static VECTORS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let read = |entry: fs::DirEntry| {
        let vector: serde_json::Value = serde_json::from_slice(&fs::read(entry.path()).unwrap()).unwrap();
        hex::decode(vector["bytes"].as_str().unwrap()).unwrap()
    };
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/format/vectors");
    let mut vectors: Vec<_> = fs::read_dir(folder).unwrap().map(Result::unwrap).map(read).collect();
    vectors.sort();
    vectors
});

pub fn samples() -> Vec<Vec<u8>> {
    VECTORS.clone()
}

pub fn check(bytes: &[u8]) -> bool {
    let compressed = zstd::bulk::compress(bytes, 1).unwrap();
    let Ok(object) = Verified::unpack(blake3::hash(bytes).into(), &compressed[..], Expansion::STORE) else {
        return false;
    };
    let (is_sound, links) = (object.audit().is_ok(), object.links());
    assert_eq!(object.length, bytes.len() as u64);
    assert!(!is_sound || links.is_ok());
    if matches!(object.kind, Kind::Receipt | Kind::Observation | Kind::Approval) {
        assert_eq!(is_sound, VECTORS.iter().any(|vector| vector == bytes));
    }
    is_sound
}
