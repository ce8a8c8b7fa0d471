//! `format/` against what Click writes and reads.

use std::{
    fs,
    path::{Path, PathBuf},
};

use click::store::Store;
use serde_json::{Value, json};

use super::{
    reader::{self, Reader, printable},
    samples::{files_below, repo_and_store},
    vectors,
};
use crate::support::Repo;

fn format(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("format").join(path)
}

/// Whether the reader saw what serde shows of Click's own value, in which bytes are lists of numbers.
fn agree(read: &Value, own: &Value) -> bool {
    match (read, own) {
        (Value::String(text), Value::Array(_)) => {
            let bytes: Vec<u8> = serde_json::from_value(own.clone()).unwrap();
            *text == hex::encode(&bytes) || *text == printable(&bytes)
        }
        (Value::Array(read), Value::Array(own)) => {
            read.len() == own.len() && read.iter().zip(own).all(|(read, own)| agree(read, own))
        }
        (Value::Object(read), Value::Object(own)) => {
            read.len() == own.len()
                && read.iter().all(|(key, read)| own.get(key).is_some_and(|own| agree(read, own)))
        }
        _ => read == own,
    }
}

#[test]
fn the_vectors_are_what_click_encodes_and_what_the_specification_decodes() {
    let rewrite = std::env::var_os("CLICK_WRITE_FORMAT").is_some();
    let mut reader = Reader::new();
    let vectors = vectors::all();
    for vector in &vectors {
        let value = reader.object(&vector.bytes);
        assert!(vector.value.as_ref().is_none_or(|own| agree(&value, own)), "records.md reads {value:#}");
        let id = blake3::hash(&vector.bytes).to_string();
        let golden = json!({ "id": id, "bytes": hex::encode(&vector.bytes), "value": value });
        let path = format(&format!("vectors/{}.json", vector.name));
        if rewrite {
            fs::create_dir_all(format("vectors")).unwrap();
            fs::write(&path, format!("{golden:#}\n")).unwrap();
        }
        let on_disk: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        assert_eq!(on_disk, golden, "{} changed: see the end of format/README.md", vector.name);
    }
    assert!(reader.unseen.is_empty(), "no vector has {:?}", reader.unseen);
    assert_eq!(files_below(&format("vectors")).len(), vectors.len());
    if rewrite && !format("v1").exists() {
        fs::create_dir_all(format("v1/store")).unwrap();
        let folder = format("v1").display().to_string();
        let copy = "cd .click && cp -R objects refs packed-refs \"$0/store\" && cp ../receipts.bundle \"$0\"";
        filled().run(&["sh", "-c", copy, &folder]).ok();
    }
}

/// A repository with a fresh store, and `receipts.bundle` made from it.
fn filled() -> Repo {
    let (repo, store) = repo_and_store();
    vectors::fill(&store);
    crate::sharing::mark_searched(&store, store.published());
    repo.click(&["export", "--with-output", "receipts.bundle"]).ok();
    repo
}

#[test]
fn the_specification_is_enough_to_read_a_frozen_and_a_fresh_store_and_bundle() {
    let fresh = filled();
    let fresh = (fresh.root.join(".click"), fresh.root.join("receipts.bundle"));
    for (store, bundle) in [(format("v1/store"), format("v1/receipts.bundle")), fresh] {
        let mut reader = Reader::new();
        let mut receipts = 0;
        for (name, id) in reader::refs(&store) {
            let bytes = reader::stored(&store, &id).unwrap();
            let value = reader.object(&bytes);
            if bytes[0] == 1 {
                let (check, tree) = (reader.check_id(&bytes), value["body"]["tree_after"].as_str().unwrap());
                let (started, signer) =
                    (value["body"]["started"].as_u64().unwrap(), value["signer"].as_str().unwrap());
                let leaf = format!("{check}/{started:016x}-{}-{}", &signer[..16], &id[..16]);
                assert!([format!("refs/checks/{leaf}"), format!("refs/trees/{tree}/{leaf}")].contains(&name));
                let output = reader::stored(&store, value["body"]["output"]["id"].as_str().unwrap()).unwrap();
                assert_eq!(
                    reader.object(&output),
                    json!([{ "stdout": "ok\\x0a" }, { "stderr": "warn\\x0a" }])
                );
                receipts += 1;
            }
        }
        assert_eq!((receipts, reader.log(&store).len()), (2, 2));

        let objects = reader::bundle(&fs::read(bundle).unwrap());
        objects.iter().for_each(|object| drop(reader.object(object)));
        let mut kinds: Vec<_> = objects.iter().map(|object| object[0]).collect();
        kinds.sort();
        assert_eq!(kinds, [1, 2, 3, 4, 5, 5]);
    }
}

#[test]
fn click_opens_the_frozen_store_and_bundle() {
    let (repo, store) = repo_and_store();
    repo.run(&["cp", "-R", format("v1/store").to_str().unwrap(), ".click"]).ok();
    let said = repo.click(&["fsck"]).ok().stdout;
    assert_eq!(said, "Checked 11 objects, 1 receipt and 2 log records: the store is sound.\n");
    let request = &repo.log()[0];
    assert_eq!((&request["decision"], &request["saved_ms"]), (&json!("reused"), &json!(30_400)));
    let receipt = request["groups"][0]["receipt"].as_str().unwrap();
    assert!(repo.click(&["show", receipt]).ok().stdout.contains("12 passed"));

    let (other, imported) = repo_and_store();
    other.click(&["import", format("v1/receipts.bundle").to_str().unwrap()]).ok();
    let expected = vectors::passed().body;
    let find = |store: &Store| store.receipts(expected.check.id(), expected.tree_after).ids;
    assert_eq!([find(&store), find(&imported)], [[receipt.parse().unwrap()]; 2]);
    assert_eq!(store.notes(expected.check.id()).whole_ms, Some(40_000));
}
