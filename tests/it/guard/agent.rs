//! A guarded repository, and an agent in it whose hook calls are made without a host.

use std::{cell::Cell, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{
    Done, Repo,
    host::{Host, hook},
};

pub const STAGE: &str = "click contract stage --goal 'Raise the limit' --allow 'src/**' --deny src/frozen.txt \
                         --keep 'The notes stay' --check ./check.sh";

pub fn guarded_repo() -> Repo {
    let repo = Repo::new(&[
        ("src/limit.txt", "1\n"),
        ("src/frozen.txt", "ice\n"),
        ("docs/notes.txt", "notes\n"),
        ("check.sh", "#!/bin/sh\ngrep -qx 2 src/limit.txt\n"),
        ("stray.sh", "#!/bin/sh\necho stray >> docs/notes.txt\n"),
        ("Makefile", "test:\n\t./check.sh\n"),
    ]);
    repo.click(&["mode", "guarded"]).ok();
    repo
}

/// The state of the first contract that `click contract show` lists.
pub fn state(repo: &Repo) -> String {
    shown(repo)["contracts"][0]["state"].as_str().unwrap_or("none").to_owned()
}

pub fn shown(repo: &Repo) -> Value {
    serde_json::from_str(&repo.click(&["contract", "show", "--json"]).ok().stdout).unwrap()
}

/// The log's contract events, oldest first.
pub fn steps(repo: &Repo) -> Vec<String> {
    let log = repo.click(&["log", "--json", "--all"]).ok().stdout;
    let entries = log.lines().rev().map(|line| serde_json::from_str::<Value>(line).unwrap());
    entries.filter(|it| it["kind"] == "contract").map(|it| it["event"].as_str().unwrap().to_owned()).collect()
}

pub struct Agent {
    pub repo: Repo,
    pub host: Host,
    turn: Cell<u32>,
    calls: Cell<u32>,
}

#[derive(Debug)]
pub struct Reply(pub Value);

impl Agent {
    /// In the first turn of a conversation.
    pub fn new(host: Host) -> Self {
        let agent = Self { repo: guarded_repo(), host, turn: Cell::new(0), calls: Cell::new(0) };
        agent.prompt("raise the limit");
        agent
    }

    /// With [`STAGE`] waiting for the user.
    pub fn staged(host: Host) -> Self {
        let agent = Self::new(host);
        agent.run(STAGE);
        agent.stop();
        agent
    }

    pub fn approved(host: Host) -> Self {
        let agent = Self::staged(host);
        agent.prompt("approve").tells_user("is approved");
        agent
    }

    /// Stages other terms, and has the user approve them.
    pub fn agree(&self, terms: &str) {
        self.run(&format!("click contract stage --goal more {terms}"));
        self.prompt("approve").tells_user("is approved");
    }

    pub fn id(&self) -> String {
        let contracts = shown(&self.repo)["contracts"].as_array().unwrap().clone();
        contracts.last().unwrap()["id"].as_str().unwrap()[..10].to_owned()
    }

    pub fn state_file(&self) -> PathBuf {
        self.repo.sh("ls ~/.local/state/click/workspaces/*/guard/state.json").trim().into()
    }

    pub fn send(&self, event: &str, mut fields: Value) -> Reply {
        fields["hook_event_name"] = event.into();
        fields[if self.host == Host::Claude { "prompt_id" } else { "turn_id" }] =
            format!("turn-{}", self.turn.get()).into();
        Reply(hook(&self.repo, self.host, fields))
    }

    /// Starts a new turn.
    pub fn prompt(&self, text: &str) -> Reply {
        self.prompt_with(json!({ "prompt": text }))
    }

    pub fn prompt_with(&self, fields: Value) -> Reply {
        self.turn.set(self.turn.get() + 1);
        self.send("UserPromptSubmit", fields)
    }

    pub fn stop(&self) -> Reply {
        self.send("Stop", json!({}))
    }

    /// The fields of a new call.
    pub fn call(&self, tool: &str, input: Value) -> Value {
        self.calls.set(self.calls.get() + 1);
        json!({"tool_name": tool, "tool_input": input, "tool_use_id": format!("call-{}", self.calls.get())})
    }

    pub fn ask(&self, tool: &str, input: Value) -> Reply {
        self.send("PreToolUse", self.call(tool, input))
    }

    pub fn ask_shell(&self, line: &str) -> Reply {
        self.ask("Bash", json!({ "command": line }))
    }

    pub fn ask_edit(&self, path: &str) -> Reply {
        match self.host {
            Host::Claude => self.ask("Write", json!({"file_path": self.repo.root.join(path), "content": ""})),
            Host::Codex => self.ask_patch(&format!("*** Add File: {path}\n+x")),
        }
    }

    pub fn ask_patch(&self, body: &str) -> Reply {
        self.ask("apply_patch", json!({ "command": format!("*** Begin Patch\n{body}\n*** End Patch\n") }))
    }

    /// Runs a line in the agent's shell, and tells no hook.
    pub fn shell(&self, line: &str) -> Done {
        let names: &[&str] = match self.host {
            Host::Claude => &["CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_EXECPATH"],
            Host::Codex => &["CODEX_SESSION_ID", "CODEX_THREAD_ID", "CODEX_TOOL_CALL_ID"],
        };
        let mut command = self.repo.command(&["bash", "-c", line]);
        command.envs(names.iter().map(|name| (name, "session"))).output().unwrap().into()
    }

    /// A whole shell call that must be allowed and succeed. Returns the reply after it.
    #[track_caller]
    pub fn run(&self, line: &str) -> Reply {
        let call = self.call("Bash", json!({ "command": line }));
        self.send("PreToolUse", call.clone()).allowed();
        self.shell(line).ok();
        self.send("PostToolUse", call)
    }
}

impl Reply {
    fn refusal(&self) -> Option<&str> {
        self.0["hookSpecificOutput"]["permissionDecisionReason"].as_str().or(self.0["reason"].as_str())
    }

    pub fn is_refusal(&self) -> bool {
        self.refusal().is_some()
    }

    #[track_caller]
    pub fn allowed(&self) -> &Self {
        assert!(!self.is_refusal(), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn refused(&self, cause: &str) -> &Self {
        self.holds(self.refusal(), cause)
    }

    #[track_caller]
    pub fn tells_agent(&self, text: &str) -> &Self {
        self.holds(self.0["hookSpecificOutput"]["additionalContext"].as_str(), text)
    }

    #[track_caller]
    pub fn tells_user(&self, text: &str) -> &Self {
        self.holds(self.0["systemMessage"].as_str(), text)
    }

    #[track_caller]
    pub fn silent(&self) {
        assert_eq!(self.0, Value::Null);
    }

    #[track_caller]
    fn holds(&self, text: Option<&str>, wanted: &str) -> &Self {
        assert!(text.is_some_and(|text| text.contains(wanted)), "expected {wanted:?}: {self:#?}");
        self
    }
}
