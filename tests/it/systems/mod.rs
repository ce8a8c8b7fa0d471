//! The builds for other systems, run under emulators.

mod arm64;
mod windows;
mod wine;

use std::{collections::BTreeMap, process::Command};

use serde_json::Value;

use crate::support::Done;

/// Builds for another system, with the developer's own environment. Returns each program's path by its name.
fn build(target: &str, parts: &[&str]) -> BTreeMap<String, String> {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/cargo-for"));
    command.args([target, "build", "--message-format=json-render-diagnostics"]).args(parts);
    let messages = Done::from(command.output().unwrap()).ok().stdout;
    let messages = messages.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let program =
        |it: Value| Some((it["target"]["name"].as_str()?.into(), it["executable"].as_str()?.into()));
    messages.filter_map(program).collect()
}

/// Asserts that a run of the portable tests passed, and was not empty.
#[track_caller]
fn assert_all_pass(done: Done) {
    let report = done.ok().stdout;
    assert!(report.matches("test portable::").count() >= 14 && report.contains(" 0 failed"), "{report}");
}
