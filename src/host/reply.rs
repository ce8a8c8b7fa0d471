//! A verdict as the JSON that the hosts take. Codex drops a whole reply, even a refusal, over one
//! key that it does not expect for the event.

use serde_json::{Map, Value, json};

use crate::model::{hook::Verdict, text};

/// Both hosts pass this many characters on to the model, and not many more.
const MAX_CHARACTERS: usize = 9_800;

/// The reply to the event that the host calls `event`, unless there is nothing to say. `rewrite`
/// replaces a shell call's line, and is for Codex only: on Claude Code its `allow` would skip the
/// user's rules.
pub fn render(event: &str, verdict: Verdict, rewrite: Option<String>) -> Option<Value> {
    let Verdict { refusal, for_agent, for_user } = verdict;
    let (mut reply, mut specific) = (Map::new(), Map::new());
    if !for_user.is_empty() {
        reply.insert("systemMessage".into(), for_user.join("\n").into());
    }
    let refused = refusal.is_some();
    let text = clipped(refusal.into_iter().chain(for_agent).collect::<Vec<_>>().join("\n"));
    match event {
        "PreToolUse" if refused => {
            specific.insert("permissionDecision".into(), "deny".into());
            specific.insert("permissionDecisionReason".into(), text.into());
        }
        "Stop" | "UserPromptSubmit" if refused => {
            reply.insert("decision".into(), "block".into());
            reply.insert("reason".into(), text.into());
        }
        // A finished call cannot be refused, and on Codex `block` would replace its output.
        "SessionStart" | "UserPromptSubmit" | "PreToolUse" | "PostToolUse" | "PostToolUseFailure"
            if !text.is_empty() =>
        {
            specific.insert("additionalContext".into(), text.into());
        }
        _ => {}
    }
    if let Some(line) = rewrite.filter(|_| !refused) {
        specific.insert("permissionDecision".into(), "allow".into());
        specific.insert("updatedInput".into(), json!({ "command": line }));
    }
    if !specific.is_empty() {
        specific.insert("hookEventName".into(), event.into());
        reply.insert("hookSpecificOutput".into(), specific.into());
    }
    (!reply.is_empty()).then(|| reply.into())
}

fn clipped(text: String) -> String {
    text::clipped(&text, MAX_CHARACTERS)
}
