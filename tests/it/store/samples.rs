//! Small records for tests that fill a store without running anything.

use std::{
    fs,
    path::{Path, PathBuf},
};

use click::{
    model::*,
    store::{Record, Store},
};
use ed25519_dalek::SigningKey;

use crate::support::Repo;

pub fn key(seed: u8) -> SigningKey {
    SigningKey::from_bytes(&[seed; 32])
}

pub fn public_key(seed: u8) -> PublicKey {
    PublicKey(key(seed).verifying_key().to_bytes())
}

pub fn repo_and_store() -> (Repo, Store) {
    let repo = Repo::new(&[]);
    let store = Store::open(&repo.root);
    (repo, store)
}

pub fn check(name: &str) -> Check {
    Check { argv: vec!["make".into(), name.into()], folder: "".into(), platform: "linux-x86_64".into() }
}

pub fn tree(content: &str) -> Tree {
    let kind = TreeEntryKind::File(Digest::of(content.as_bytes()));
    Tree { entries: vec![TreeEntry { name: "input.txt".into(), kind }] }
}

pub fn edit(path: &str) -> LogEvent {
    LogEvent::Edit(Edit { paths: vec![path.into()] })
}

/// A run that [`Run::record`] stores whole.
pub struct Run {
    pub check: &'static str,
    pub content: String,
    pub started: Time,
    pub signer: u8,
    pub exit: i32,
    pub output: Vec<u8>,
    pub exposure: Exposure,
}

impl Default for Run {
    fn default() -> Self {
        let (content, output) = ("one".to_owned(), b"ok\n".to_vec());
        Self {
            check: "test",
            content,
            started: Time::now(),
            signer: 1,
            exit: 0,
            output,
            exposure: Exposure::None,
        }
    }
}

/// The receipts of a command and of its runner's process.
pub struct SuiteRun {
    pub command: ObjectId,
    pub process: ObjectId,
}

impl Run {
    pub fn record(&self, store: &Store) -> ObjectId {
        self.record_changed(store, |_| {})
    }

    /// The process's check is `make runner`.
    pub fn record_suite(&self, store: &Store, results: &Results) -> SuiteRun {
        let id = store.writer().unwrap().put(results).unwrap();
        let process = self.record_changed(store, |it| {
            (it.check, it.observations, it.results) = (check("runner"), Vec::new(), Some(id));
        });
        let (files, tests) = (results.files.clone(), results.tests.len() as u32);
        let suite = Suite { processes: vec![process], files, tests, oldest: None };
        SuiteRun { command: self.record_changed(store, |it| it.suite = Some(suite)), process }
    }

    fn record_changed(&self, store: &Store, change: impl FnOnce(&mut Receipt)) -> ObjectId {
        let mut output = store.output_writer().unwrap();
        output.write(Stream::Stdout, &self.output).unwrap();
        let writer = store.writer().unwrap();
        let tree = writer.put(&tree(&self.content)).unwrap();
        let observation = Signed::new(Observation::default(), &key(self.signer));
        let mut receipt = Receipt {
            check: check(self.check),
            files: Vec::new(),
            root: StoredPath { anchor: Anchor::Home, path: "project".into() },
            started: self.started,
            duration_ms: 1500,
            bare_ms: 1400,
            agent: "test".into(),
            sandbox: String::new(),
            tree_before: tree,
            tree_after: tree,
            head: None,
            environment: writer.put(&Environment { salt: [7; 32], variables: Vec::new() }).unwrap(),
            executable: Executable {
                path: StoredPath { anchor: Anchor::Absolute, path: "/usr/bin/make".into() },
                content: Digest::of(b"make"),
            },
            policy: None,
            observations: vec![writer.put(&observation).unwrap()],
            watched: Vec::new(),
            stdin: StdinUse::Untouched,
            exit: Exit::Code(self.exit),
            output: OutputInfo {
                id: writer.put_output(output).unwrap(),
                bytes: self.output.len() as u64,
                merged: false,
                terminal: false,
            },
            summary: "1 passed".into(),
            exposure: self.exposure,
            obstacle: None,
            results: None,
            suite: None,
        };
        change(&mut receipt);
        writer.publish(&Signed::new(receipt, &key(self.signer))).unwrap()
    }

    /// The receipts that a request for this run's check and tree would consider.
    pub fn candidates(&self, store: &Store) -> Vec<ObjectId> {
        store.receipts(check(self.check).id(), tree(&self.content).object_id()).ids
    }
}

/// Bytes that do not compress.
pub fn noise(seed: &str, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().update(seed.as_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}

pub fn object_path(store: &Store, id: ObjectId) -> PathBuf {
    let hex = id.to_string();
    store.dir().join("objects").join(&hex[..2]).join(&hex[2..])
}

pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

pub fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    files_below(folder).into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

/// As `du` counts it on a file system with blocks of 4 KiB.
pub fn disk_usage(folder: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.map(|entry| entry.metadata().unwrap().len().next_multiple_of(4096)).sum()
}

pub fn days_ago(days: u64) -> Time {
    Time(Time::now().0 - days * 86_400_000)
}
