//! The plugin, the hook and interception.

mod conversations;
mod launcher;
mod lines;
mod loops;
mod payloads;
mod permissions;
mod setup;

use serde_json::{Value, json};

use crate::support::Repo;

/// `make test` passes while `state` says "good", `make check` fails, and `make other` is no check.
fn make_project() -> Repo {
    let makefile = "test:\n\t@grep good state\n\t@echo '3 passed'\n\
                    check:\n\t@echo broken; exit 1\n\
                    other:\n\t@cat\n";
    Repo::new(&[("Makefile", makefile), ("state", "good\n"), ("sub/Makefile", "test:\n\t@echo below\n")])
}

fn shell_payload(line: &str) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": line}})
}

/// Oldest first: each request's decision, or for a run its reason.
fn history(repo: &Repo) -> Vec<String> {
    let summary = |request: &Value| match request["decision"].as_str().unwrap() {
        "reused" => "reused".to_owned(),
        _ => {
            let ran = request["groups"].as_array().unwrap().iter().find(|group| group["decision"] == "ran");
            ran.unwrap()["reason"].as_str().unwrap().to_owned()
        }
    };
    repo.log().iter().rev().map(summary).collect()
}
