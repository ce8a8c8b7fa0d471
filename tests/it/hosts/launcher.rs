//! The plugin's hook commands, started as the hosts start them.

use std::fs;

use serde_json::{Value, json};

use super::{make_project, shell_payload};
use crate::support::{Done, Repo, host::Host, toolbox};

const PLUGIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/host/plugin");

fn launch(repo: &Repo, host: Host, plugin: &str, mut payload: Value) -> String {
    let (file, variable) = match host {
        Host::Claude => ("hooks.json", "CLAUDE_PLUGIN_ROOT"),
        Host::Codex => ("codex.json", "PLUGIN_ROOT"),
    };
    let hooks: Value = serde_json::from_slice(&fs::read(format!("{PLUGIN}/hooks/{file}")).unwrap()).unwrap();
    let line = &hooks["hooks"][payload["hook_event_name"].as_str().unwrap()][0]["hooks"][0]["command"];
    (payload["cwd"], payload["session_id"]) = (json!(repo.root), json!("session"));
    repo.write("../payload", payload.to_string());
    let mut command = repo.command(&["sh", "-c", line.as_str().unwrap()]);
    command.env(variable, plugin).stdin(fs::File::open(repo.scratch.join("payload")).unwrap());
    Done::from(command.output().unwrap()).ok().stdout
}

fn start() -> Value {
    json!({"hook_event_name": "SessionStart", "source": "startup"})
}

fn add_another_click(repo: &mut Repo) {
    repo.write("../other/click", "#!/bin/sh\necho usage; exit 2\n");
    repo.prepend_path(repo.scratch.join("other"));
}

#[test]
fn without_the_binary_the_user_is_told_once() {
    let mut repo = make_project();
    fs::remove_file(repo.scratch.join("bin/click")).unwrap();
    for another_click in [false, true] {
        if another_click {
            add_another_click(&mut repo);
        }
        for host in Host::ALL {
            let reply: Value = serde_json::from_str(&launch(&repo, host, PLUGIN, start())).unwrap();
            assert!(reply["systemMessage"].as_str().unwrap().contains("run: click install"));
            assert_eq!(launch(&repo, host, PLUGIN, shell_payload("make test")), "");
        }
    }
}

#[test]
fn click_is_found_behind_another_and_then_without_path() {
    let mut repo = make_project();
    add_another_click(&mut repo);
    assert_eq!(launch(&repo, Host::Codex, PLUGIN, start()), "");
    fs::remove_file(repo.scratch.join("bin/click")).unwrap();
    assert!(launch(&repo, Host::Codex, PLUGIN, shell_payload("make test")).contains("updatedInput"));
    assert_eq!(launch(&repo, Host::Codex, PLUGIN, start()), "");
}

#[test]
fn a_binary_that_an_upgrade_moved_is_found_and_noted_in_the_same_conversation() {
    let repo = make_project();
    launch(&repo, Host::Codex, PLUGIN, start());
    let note = "../home/.local/state/click/hosts/binary";
    let noted = repo.read(note);
    repo.write(note, "/gone/click\n");
    assert!(launch(&repo, Host::Codex, PLUGIN, shell_payload("make test")).contains("updatedInput"));
    assert_eq!(repo.read(note), noted);
}

#[test]
fn a_project_cannot_supply_the_binary() {
    let mut repo = make_project();
    repo.write("click", "#!/bin/sh\ntouch started\necho click-receipts\n");
    repo.prepend_path(".");
    launch(&repo, Host::Claude, PLUGIN, start());
    assert!(!repo.root.join("started").exists());
}

#[test]
fn the_plugin_can_be_anywhere_or_gone() {
    let repo = make_project();
    let odd = repo.scratch.join("a b'\"$(c)");
    let odd = odd.to_str().unwrap();
    for host in Host::ALL {
        assert_eq!(launch(&repo, host, odd, shell_payload("make test")), "");
    }
    repo.run(&["cp", "-r", PLUGIN, odd]).ok();
    assert!(launch(&repo, Host::Codex, odd, shell_payload("make test")).contains("updatedInput"));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_codex_finds_click_through_powershell() {
    let mut repo = make_project();
    repo.prepend_path(toolbox::powershell());
    repo.set("POWERSHELL_TELEMETRY_OPTOUT", "1");
    repo.set("POWERSHELL_UPDATECHECK", "Off");
    repo.set("LOCALAPPDATA", repo.scratch.join("home/é 'x"));
    let hooks: Value =
        serde_json::from_slice(&fs::read(format!("{PLUGIN}/hooks/codex.json")).unwrap()).unwrap();
    let launch = |repo: &Repo, mut payload: Value| {
        let line =
            &hooks["hooks"][payload["hook_event_name"].as_str().unwrap()][0]["hooks"][0]["commandWindows"];
        (payload["cwd"], payload["session_id"]) = (json!(repo.root), json!("session"));
        repo.write("../payload", payload.to_string());
        let mut command = repo.command(&["pwsh", "-NoProfile", "-Command", line.as_str().unwrap()]);
        command.stdin(fs::File::open(repo.scratch.join("payload")).unwrap());
        serde_json::from_str(&Done::from(command.output().unwrap()).ok().stdout).unwrap_or(Value::Null)
    };
    assert!(launch(&repo, start())["systemMessage"].as_str().unwrap().contains("click install"));
    assert_eq!(launch(&repo, shell_payload("rm é")), Value::Null);

    repo.write("../home/é 'x/click/hosts/binary", format!("{}\n", crate::support::repo::CLICK));
    repo.click(&["mode", "guarded"]).ok();
    let reply = launch(&repo, shell_payload("rm ../é"));
    let reason = reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap();
    assert!(reason.contains("é is outside the workspace"), "{reason}");
}
