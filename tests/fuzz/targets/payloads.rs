//! A payload is read as a JSON parser reads it, or refused.

use click::{host::payload::Payload, model::hook::Host};
use serde_json::{Value, json};

pub fn samples() -> Vec<Vec<u8>> {
    let tool = |event: &str, name: &str, input: Value, response: Value| json!({"hook_event_name": event, "tool_name": name, "tool_input": input, "tool_response": response});
    let file = json!({"file": {"content": "x\n", "startLine": 5, "numLines": 1}});
    let payloads = [
        json!({"hook_event_name": "SessionStart", "source": "resume"}),
        json!({"hook_event_name": "UserPromptSubmit", "prompt": "go \u{1f600}", "turn_id": "t"}),
        json!({"hook_event_name": "Stop", "stop_hook_active": true, "session_crons": [{"prompt": "p"}]}),
        tool("PreToolUse", "Bash", json!({"command": "pytest -q", "run_in_background": true}), Value::Null),
        tool("PostToolUse", "Read", json!({"file_path": "a", "offset": 5, "limit": "1"}), file),
        tool("PostToolUse", "apply_patch", json!({"command": "*** Add File: a"}), json!("Exit code: 0\n")),
    ];
    let complete = |mut payload: Value| {
        (payload["cwd"], payload["session_id"]) = ("/w".into(), "s".into());
        payload.to_string().into_bytes()
    };
    payloads.map(complete).into()
}

pub fn check(input: &[u8]) -> bool {
    let read = |bytes: &[u8]| Payload::read(bytes).and_then(|payload| payload.event(Host::Codex)).ok();
    let Some(event) = read(input) else { return false };
    if let Ok(value) = serde_json::from_slice::<Value>(input) {
        let respelt = read(format!("\u{feff}{value:#}\r\n").as_bytes());
        assert_eq!(format!("{respelt:?}"), format!("{:?}", Some(event)));
    }
    true
}
