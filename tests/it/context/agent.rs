//! An agent that makes its calls through `click hook`, with the payloads that its host sends.

use click::{
    model::{LogEvent, help::Help},
    store::Store,
};
use serde_json::{Value, json};

use crate::support::{
    Repo,
    host::{Host, hook},
};

pub struct Agent<'a> {
    repo: &'a Repo,
    host: Host,
    /// What every payload of this agent carries.
    fields: Value,
}

impl<'a> Agent<'a> {
    pub fn new(repo: &'a Repo, host: Host) -> Self {
        Self { repo, host, fields: json!({"tool_use_id": "call_1"}) }
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.fields[field] = value.into();
        self
    }

    pub fn send(&self, event: &str, mut payload: Value) -> Value {
        payload["hook_event_name"] = event.into();
        payload.as_object_mut().unwrap().extend(self.fields.as_object().unwrap().clone());
        hook(self.repo, self.host, payload)["hookSpecificOutput"].take()
    }

    /// The refusal of a call that is then not made.
    pub fn before(&self, tool: &str, input: &Value) -> Option<String> {
        let reply = self.send("PreToolUse", json!({"tool_name": tool, "tool_input": input}));
        (reply["permissionDecision"] == "deny")
            .then(|| reply["permissionDecisionReason"].as_str().unwrap().into())
    }

    /// What the agent is told.
    pub fn after(&self, tool: &str, input: &Value, response: Value) -> String {
        let reply = self
            .send("PostToolUse", json!({"tool_name": tool, "tool_input": input, "tool_response": response}));
        reply["additionalContext"].as_str().unwrap_or_default().into()
    }

    /// Runs a line unless it is refused, and returns the refusal.
    pub fn shell(&self, line: &str) -> Option<String> {
        let input = json!({ "command": line });
        self.before("Bash", &input).or_else(|| {
            let stdout = self.repo.run(&["bash", "-c", line]).stdout;
            let response = match self.host {
                Host::Claude => json!({"stdout": stdout.trim_end(), "stderr": ""}),
                Host::Codex => stdout.into(),
            };
            self.after("Bash", &input, response);
            None
        })
    }

    /// Claude's Read, of a whole file or of `(offset, limit)`.
    pub fn read(&self, path: &str, range: Option<(usize, usize)>) -> Option<String> {
        let mut input = json!({"file_path": self.repo.root.join(path)});
        if let Some((offset, limit)) = range {
            (input["offset"], input["limit"]) = (offset.into(), limit.into());
        }
        self.before("Read", &input).or_else(|| {
            let (text, (offset, limit)) = (self.repo.read(path), range.unwrap_or((1, 2000)));
            let lines: Vec<&str> = text.split('\n').skip(offset - 1).take(limit).collect();
            let file = json!({"content": lines.join("\n"), "startLine": offset, "numLines": lines.len(), "totalLines": text.split('\n').count()});
            self.after("Read", &input, json!({"type": "text", "file": file}));
            None
        })
    }

    #[track_caller]
    pub fn passes(&self, line: &str) -> &Self {
        assert_eq!(self.shell(line), None, "{line}");
        self
    }

    #[track_caller]
    pub fn is_refused(&self, line: &str) -> &Self {
        let refusal = self.shell(line);
        assert!(
            refusal.as_ref().is_some_and(|text| text.contains("already in your context")),
            "{line}: {refusal:?}"
        );
        self
    }

    pub fn start_edit(&self, path: &str) {
        assert_eq!(self.before("Write", &json!({"file_path": self.repo.root.join(path)})), None);
    }

    pub fn finish_edit(&self, path: &str) -> String {
        self.after("Write", &json!({"file_path": self.repo.root.join(path)}), json!({}))
    }

    /// Writes a file with Claude's Write, and returns what the agent is told.
    pub fn write(&self, path: &str, text: &str) -> String {
        self.start_edit(path);
        self.repo.write(path, text);
        self.finish_edit(path)
    }
}

/// The helps in the log, oldest first.
pub fn helps(repo: &Repo) -> Vec<Help> {
    let store = Store::open(&repo.root);
    let help = |event| if let LogEvent::Help(help) = event { Some(help) } else { None };
    let mut found: Vec<Help> = store.log().filter_map(|entry| help(entry.unwrap().1.event)).collect();
    found.reverse();
    found
}
