//! `click hook`, one payload at a time.

use serde_json::{Value, json};

use super::{make_project, shell_payload};
use crate::support::{
    Repo,
    host::{Host, hook, hook_raw},
};

fn edit_payload(event: &str, path: &str) -> Value {
    json!({"hook_event_name": event, "tool_name": "Write", "tool_input": {"file_path": path}, "tool_response": {}})
}

fn unreadable_payloads() -> Vec<(Vec<u8>, &'static str)> {
    let no_command =
        json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": ".", "tool_name": "Bash"});
    vec![
        (Vec::new(), "malformed"),
        (b"\xff\xfe{".to_vec(), "malformed"),
        (b"[1, 2]".to_vec(), "malformed"),
        (br#"{"hook_event_name": "PreToolUse", "cwd": 7}"#.to_vec(), "malformed"),
        (format!(r#"{{"tool_input": {}"#, "[".repeat(100_000)).into_bytes(), "malformed"),
        (no_command.to_string().into_bytes(), "has no command"),
        (vec![b' '; (64 << 20) + 1], "larger than 64 MiB"),
    ]
}

fn is_denial(reply: &Value) -> bool {
    reply["hookSpecificOutput"]["permissionDecision"] == "deny"
}

fn logged_edits(repo: &Repo) -> Vec<(String, Vec<String>)> {
    let store = click::store::Store::open(&repo.root);
    let edits = store.log().map(Result::unwrap).filter_map(|(_, entry)| match entry.event {
        click::model::LogEvent::Edit(edit) => {
            Some((entry.agent, edit.paths.iter().map(ToString::to_string).collect()))
        }
        _ => None,
    });
    edits.collect()
}

#[test]
fn bad_payloads_get_no_reply_and_a_note_in_doctor() {
    let repo = make_project();
    let unknown = json!({"hook_event_name": "Novelty", "cwd": repo.root}).to_string().into_bytes();
    for (payload, cause) in unreadable_payloads().into_iter().chain([(unknown, "\"Novelty\" is unknown")]) {
        assert_eq!(hook_raw(&repo, Host::Codex, &payload), Value::Null);
        let report = repo.click(&["doctor"]).stdout;
        let newest = report.lines().rfind(|line| line.contains("Z codex: "));
        assert!(newest.is_some_and(|note| note.contains(cause)), "{cause}: {report}");
    }
    repo.click(&["hook", "another-host"]).ok();
}

#[test]
fn guarded_mode_denies_what_it_cannot_read() {
    let repo = make_project();
    repo.click(&["mode", "guarded"]).ok();
    for (payload, cause) in unreadable_payloads() {
        let reply = hook_raw(&repo, Host::Claude, &payload);
        assert!(is_denial(&reply) && reply.to_string().contains(cause), "{cause}: {reply}");
    }
    assert_eq!(hook(&repo, Host::Claude, json!({"hook_event_name": "UserPromptSubmit"})), Value::Null);
}

#[test]
fn an_unreadable_mode_denies_all_but_reading() {
    let repo = make_project();
    repo.sh("click mode guarded; echo guarde > ~/.local/state/click/workspaces/*/mode");
    for host in Host::ALL {
        assert!(is_denial(&hook(&repo, host, edit_payload("PreToolUse", "state"))));
        let reply = hook(&repo, host, shell_payload("rm state"));
        assert!(is_denial(&reply) && reply.to_string().contains("click mode"), "{reply}");
    }
    let read =
        json!({"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {"file_path": "state"}});
    assert_eq!(hook(&repo, Host::Claude, read), Value::Null);
}

#[test]
fn a_call_in_another_folder_is_still_guarded() {
    let repo = make_project();
    repo.click(&["mode", "guarded"]).ok();
    hook(&repo, Host::Codex, json!({"hook_event_name": "SessionStart", "source": "startup"}));
    let mut outside = shell_payload("rm repo/state");
    outside["cwd"] = json!(repo.scratch);
    assert!(is_denial(&hook(&repo, Host::Codex, outside)));

    let mut stranger = edit_payload("PreToolUse", "repo/state");
    (stranger["cwd"], stranger["session_id"]) = (json!(repo.scratch), json!("started elsewhere"));
    assert!(is_denial(&hook(&repo, Host::Claude, stranger)));
}

#[test]
fn edits_are_logged_with_their_agent() {
    let repo = make_project();
    let patch =
        "*** Begin Patch\n*** Update File: a b\n*** Move to: ../c\n*** Delete File: gone/d\n*** End Patch";
    let payload = json!({
        "hook_event_name": "PostToolUse", "tool_name": "apply_patch", "tool_input": {"command": patch},
        "tool_response": "Exit code: 0\n", "cwd": repo.root.join("sub"), "agent_id": "helper-12345",
    });
    hook(&repo, Host::Codex, payload);
    let expected = [("codex:12345".to_owned(), ["sub/a b", "c", "sub/gone/d"].map(String::from).to_vec())];
    assert_eq!(logged_edits(&repo), expected);

    hook(&repo, Host::Claude, edit_payload("PostToolUseFailure", "state"));
    hook(&repo, Host::Claude, edit_payload("PostToolUse", "../home/outside"));
    repo.click(&["config", "set", "log_edits", "false"]).ok();
    hook(&repo, Host::Claude, edit_payload("PostToolUse", "state"));
    assert_eq!(logged_edits(&repo), expected);
}

#[test]
fn the_mode_command_names_a_mistake_and_leaves_guarded_mode_to_the_guard() {
    let repo = make_project();
    let ask = |prompt: &str, subagent: Option<&str>| {
        let payload = json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt, "agent_id": subagent});
        hook(&repo, Host::Claude, payload)["systemMessage"].to_string()
    };
    assert!(ask("/click:mode", None).contains("mode is evidence."));
    assert!(ask("/click:mode gaurded", None).contains("is not evidence, guarded or off"));
    assert!(ask("/click:mode Guarded", None).contains("mode is guarded."));
    assert!(ask("/click:mode off", Some("helper")).contains("mode is guarded."));
}

#[test]
fn off_mode_does_nothing() {
    let repo = make_project();
    repo.click(&["mode", "off"]).ok();
    let files = || repo.sh("find . ~ | sort");
    let before = files();
    for host in Host::ALL {
        for payload in
            [shell_payload("make test"), shell_payload("cat state"), edit_payload("PostToolUse", "state")]
        {
            assert_eq!(hook(&repo, host, payload), Value::Null);
        }
        assert_eq!(hook_raw(&repo, host, b"{"), Value::Null);
    }
    assert_eq!(files(), before);
}

#[test]
fn evidence_mode_gives_no_instructions() {
    let repo = make_project();
    for host in Host::ALL {
        for event in ["SessionStart", "UserPromptSubmit", "PreCompact", "PostCompact", "Stop", "SessionEnd"] {
            assert_eq!(hook(&repo, host, json!({"hook_event_name": event, "prompt": "go"})), Value::Null);
        }
    }
    assert_eq!(hook(&repo, Host::Claude, shell_payload("make test")), Value::Null);
    assert!(!repo.click(&["doctor"]).stdout.contains("went wrong"));
}

#[test]
fn windows_paths_are_no_trouble_on_other_systems() {
    let repo = make_project();
    for event in ["PreToolUse", "PostToolUse"] {
        let mut payload = edit_payload(event, r"C:\Users\a b\project\a.ts");
        payload["cwd"] = json!(r"C:\Users\a b\project");
        assert_eq!(hook(&repo, Host::Claude, payload), Value::Null);
    }
    assert_eq!(logged_edits(&repo), []);
    assert!(!repo.click(&["doctor"]).stdout.contains("went wrong"));
}

#[test]
fn an_unwritable_home_leaves_the_line_alone() {
    let mut repo = make_project();
    repo.set("CLICK_HOME", "/dev/null/home");
    assert_eq!(hook(&repo, Host::Codex, shell_payload("make test")), Value::Null);
}
