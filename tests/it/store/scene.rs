//! A real check whose right answer is known, for tests that mistreat its store.

use std::{fs, path::PathBuf};

use click::store::{Findings, Store};

use super::samples::{Run, contents, days_ago, edit};
use crate::support::Repo;

const SCRIPT: &str = "read word < data/input.txt; echo $word; [ $word = good ] || exit 3\n";

pub struct Scene {
    pub repo: Repo,
}

pub struct Outcome {
    pub reused: bool,
    pub stderr: String,
}

pub struct Saved(Vec<(PathBuf, Vec<u8>)>);

impl Scene {
    pub const CHECK: &[&str] = &["sh", "check.sh"];

    pub fn new() -> Self {
        Self { repo: Repo::new(&[("check.sh", SCRIPT), ("data/input.txt", "good\n")]) }
    }

    pub fn store(&self) -> Store {
        Store::open(&self.repo.root)
    }

    pub fn set_input(&self, word: &str) {
        if self.repo.read("data/input.txt").trim() != word {
            self.repo.write("data/input.txt", format!("{word}\n"));
        }
    }

    /// Asks for the check on this input, and asserts that the answer is the bare command's.
    #[track_caller]
    pub fn expect(&self, word: &str) -> Outcome {
        self.set_input(word);
        let done = self.repo.click(&[&["run", "--output", "full", "--"], Self::CHECK].concat());
        let done = done.exits(if word == "good" { 0 } else { 3 });
        assert_eq!(done.stdout, format!("{word}\n"), "{done:?}");
        Outcome { reused: done.stderr.contains("click: reused"), stderr: done.stderr }
    }

    /// A receipt and two log entries from a week ago, the receipt's refs packed.
    pub fn add_old_history(&self) {
        let store = self.store();
        Run { started: days_ago(7), ..Run::default() }.record(&store);
        for days in [8, 7] {
            store.writer().unwrap().append_at(Some(days_ago(days)), "test", edit("a")).unwrap();
        }
        self.repo.click(&["gc"]).ok();
    }

    #[track_caller]
    pub fn assert_sound(&self) -> Findings {
        let findings = self.store().verify().unwrap();
        assert!(findings.problems.is_empty(), "{findings:#?}");
        findings
    }

    pub fn save(&self) -> Saved {
        Saved(contents(self.store().dir()))
    }

    pub fn restore(&self, saved: &Saved) {
        let _ = fs::remove_dir_all(self.store().dir());
        saved.0.iter().for_each(|(path, bytes)| self.repo.write(path, bytes));
    }
}
