//! `click run`, held against the bare command.

mod caches;
mod disturbance;
mod environment;
mod explain;
mod inputs;
mod intrusion;
mod layers;
mod output;
mod policy;
mod process;
mod property;
mod python;
mod results;
mod signals;
mod surroundings;
mod trouble;
mod unobserved;
mod workspace;

use crate::support::{Answer, Repo};

/// A repository whose `./check` is this shell script.
fn with_script(script: &str, files: &[(&str, &str)]) -> Repo {
    let check = format!("#!/bin/sh\n{script}\n");
    Repo::new(&[files, &[("check", &check), ("README.md", "a\n")]].concat())
}

const CHECK: &[&str] = &["./check"];

/// Runs a check that must pass and then be reused, or the test would prove nothing.
#[track_caller]
fn settle(repo: &Repo, argv: &[&str]) -> Answer {
    repo.ask(argv).exits(0);
    repo.ask(argv).reused().exits(0)
}

/// After `change` the bare command fails, and so must Click, in the same way.
#[track_caller]
fn breaks(repo: &Repo, argv: &[&str], change: &str) -> Answer {
    settle(repo, argv);
    repo.sh(change);
    let answer = repo.ask(argv);
    let bare = repo.run(argv).code;
    assert_ne!(bare, 0, "`{change}` does not break the bare command");
    answer.exits(bare)
}

/// The first run leaves something behind that fails the next, bare or not.
#[track_caller]
fn passes_only_once(repo: &Repo, argv: &[&str]) -> Answer {
    repo.ask(argv).exits(0);
    let (answer, bare) = (repo.ask(argv), repo.run(argv).code);
    assert_ne!(bare, 0, "the bare command passes again");
    answer.exits(bare)
}

#[track_caller]
fn spares(repo: &Repo, argv: &[&str], change: &str) -> Answer {
    settle(repo, argv);
    repo.sh(change);
    repo.ask(argv).reused().exits(0)
}

/// Waits for something that another process is about to do.
#[track_caller]
fn eventually(is_so: impl Fn() -> bool) {
    let start = std::time::Instant::now();
    while !is_so() {
        assert!(start.elapsed().as_secs() < 60, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
