//! `format/` against what Click writes and reads.

use std::{
    fs,
    path::{Path, PathBuf},
};

use click::{
    model::{Kind, Reason, Receipt, Results, Signed},
    store::{Expansion, Record, Store, Verified},
};
use serde_json::{Value, json};

use super::{
    reader::{self, Reader, printable},
    samples::{Run, edit, files_below, repo_and_store},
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
    let rewrite = std::env::var("CLICK_WRITE_FORMAT").ok();
    let mut reader = Reader::new();
    let mut golden = |bytes: &[u8]| json!({ "id": blake3::hash(bytes).to_string(), "bytes": hex::encode(bytes), "value": reader.object(bytes) });
    let read = |path: &Path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    let mut written = Vec::new();
    for vector in vectors::all() {
        let golden = golden(&vector.bytes);
        let body = golden["value"].get("body").unwrap_or(&golden["value"]);
        assert!(vector.value.is_none_or(|own| agree(body, &own)), "records.md reads {body:#}");
        let path = format(&format!("vectors/{}.json", vector.name));
        if rewrite.is_some() {
            fs::write(&path, format!("{golden:#}\n")).unwrap();
        }
        assert_eq!(read(&path), golden, "{} changed: see the end of format/README.md", vector.name);
        written.push(path);
    }
    for path in files_below(&format("vectors")) {
        let on_disk = read(&path);
        let bytes = hex::decode(on_disk["bytes"].as_str().unwrap()).unwrap();
        assert_eq!(on_disk, golden(&bytes));
        assert!(written.contains(&path) || matches!(bytes[..2], [1 | 2 | 6 | 7, 1]), "{path:?} is left over");
        let compressed = zstd::encode_all(bytes.as_slice(), 1).unwrap();
        let object = Verified::unpack(blake3::hash(&bytes).into(), &compressed[..], Expansion::STORE);
        assert_eq!(object.and_then(|object| object.audit()), Ok(()), "{path:?}");
    }
    assert!(reader.unseen.is_empty(), "no vector has {:?}", reader.unseen);
    if rewrite.as_deref() == Some("freeze") && !format("v2").exists() {
        fs::create_dir_all(format("v2/store")).unwrap();
        let folder = format("v2").display().to_string();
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
    let frozen = (format("v1/store"), format("v1/receipts.bundle"), 2, vec![1, 2, 3, 4, 5, 5]);
    let with_tests = |store, bundle| (store, bundle, 4, vec![1, 1, 2, 3, 4, 5, 5, 10]);
    let fresh = with_tests(fresh.root.join(".click"), fresh.root.join("receipts.bundle"));
    let frozen_v2 = with_tests(format("v2/store"), format("v2/receipts.bundle"));
    for (store, bundle, receipt_refs, bundled) in [frozen, frozen_v2, fresh] {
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
        assert_eq!((receipts, reader.log(&store).len()), (receipt_refs, 2));

        let (objects, _) = reader::bundle(&fs::read(bundle).unwrap());
        objects.iter().for_each(|object| drop(reader.object(object)));
        let mut kinds: Vec<_> = objects.iter().map(|object| object[0]).collect();
        kinds.sort();
        assert_eq!(kinds, bundled);
    }
}

#[test]
fn the_specification_is_enough_to_read_a_bundle_with_a_masked_copy() {
    let mut repo = Repo::new(&[("check.sh", "echo with $API_TOKEN\n")]);
    repo.set("API_TOKEN", "made-up-for-this-test-1234");
    repo.ask(&["sh", "check.sh"]).exits(0);
    repo.click(&["export", "--with-output", "receipts.bundle"]).ok();
    let (objects, copies) = reader::bundle(&fs::read(repo.root.join("receipts.bundle")).unwrap());
    let of_kind = |kind: Kind| objects.iter().find(|object| object[0] == kind as u8).unwrap();
    let mut reader = Reader::new();
    let output = reader.object(of_kind(Kind::Receipt))["body"]["output"]["id"].as_str().unwrap().to_owned();
    assert_eq!(copies, [[output, blake3::hash(of_kind(Kind::Output)).to_string()]]);
    assert_eq!(reader.object(of_kind(Kind::Output)), json!([{ "stdout": "with [masked]\\x0a" }]));
}

fn frozen(version: &str) -> (Repo, Store) {
    let (repo, store) = repo_and_store();
    repo.run(&["cp", "-R", format(version).join("store").to_str().unwrap(), ".click"]).ok();
    (repo, store)
}

#[test]
fn a_receipt_of_version_1_keeps_its_id_and_signature_and_is_not_reused() {
    let (_repo, store) = frozen("v1");
    let id = *store.published().first().unwrap();
    let mut receipt: Signed<Receipt> = store.get(id).unwrap();
    assert!(receipt.is_authentic() && receipt.object_id() == id);
    assert_eq!(receipt.body.obstacle.as_ref().unwrap().reason, Reason::ObservationIncomplete);
    receipt.body.summary = "all is well".into();
    assert!(!receipt.is_authentic());
}

#[test]
fn a_store_with_both_versions_survives_gc_export_and_import() {
    let (repo, store) = frozen("v1");
    let old = *store.published().first().unwrap();
    let new = Run::default().record_suite(&store, &vectors::results());
    store.writer().unwrap().append("test", edit("a.py")).unwrap();
    repo.click(&["gc", "--max-age", "100000d"]).ok();
    repo.click(&["export", "../both.bundle"]).ok();
    let (other, imported) = repo_and_store();
    other.click(&["import", repo.root.join("../both.bundle").to_str().unwrap()]).ok();
    for (repo, store, entries) in [(repo, store, 3), (other, imported, 0)] {
        assert_eq!(store.published(), [old, new.command, new.process].into());
        let findings = store.verify().unwrap();
        assert_eq!(
            (findings.problems, findings.future_objects, findings.log_entries),
            ([].into(), 0, entries)
        );
        assert!(repo.click(&["show", &old.to_string()]).ok().stdout.contains("12 passed"));
    }
}

#[test]
fn click_opens_the_frozen_store_and_bundle_of_version_1() {
    let (repo, store) = frozen("v1");
    let said = repo.click(&["fsck"]).ok().stdout;
    assert_eq!(said, "Checked 11 objects, 1 receipt and 2 log records: the store is sound.\n");
    let request = &repo.log()[0];
    assert_eq!((&request["decision"], &request["saved_ms"]), (&json!("reused"), &json!(30_400)));
    let receipt = request["groups"][0]["receipt"].as_str().unwrap();
    assert!(repo.click(&["show", receipt]).ok().stdout.contains("12 passed"));
    let page = repo.click(&["dashboard", "--out", "-"]).ok().stdout;
    assert!(page.contains("Fix the parser") && page.contains("12 passed"));

    let (other, imported) = repo_and_store();
    other.click(&["import", format("v1/receipts.bundle").to_str().unwrap()]).ok();
    let expected = vectors::passed().body;
    let find = |store: &Store| store.receipts(expected.check.id(), expected.tree_after).ids;
    assert_eq!([find(&store), find(&imported)], [[receipt.parse().unwrap()]; 2]);
    assert_eq!(store.notes(expected.check.id()).unobserved.as_deref(), Some("it tried sudo"));
}

#[test]
fn click_opens_the_frozen_store_and_bundle_of_version_2() {
    let (repo, store) = frozen("v2");
    let said = repo.click(&["fsck"]).ok().stdout;
    assert_eq!(said, "Checked 13 objects, 2 receipts and 2 log records: the store is sound.\n");
    let (other, imported) = repo_and_store();
    other.click(&["import", format("v2/receipts.bundle").to_str().unwrap()]).ok();
    assert_eq!(imported.published(), store.published());
    for store in [store, imported] {
        let receipts = store.published().into_iter().map(|id| store.get::<Signed<Receipt>>(id).unwrap());
        let results = receipts.filter_map(|receipt| receipt.body.results);
        let tests = results.flat_map(|id| store.get::<Results>(id).unwrap().tests);
        assert_eq!(
            tests.map(|test| format!("{} {:?}", test.id, test.outcome)).collect::<Vec<_>>(),
            ["test_adds Passed", "test_later Skipped", "test_divides[0] Failed"]
                .map(|end| format!("tests/test_a.py::{end}"))
        );
    }
}
