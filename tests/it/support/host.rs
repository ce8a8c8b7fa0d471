//! Agents' hosts in tests: the real ones against a scripted model, or single payloads for the hook.

use std::{
    collections::BTreeMap,
    fs,
    sync::atomic::{AtomicU32, Ordering},
};

pub use click::model::hook::Host;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Done, Repo, toolbox};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

pub fn shell(line: &str) -> Value {
    json!({ "shell": line })
}

/// On Codex, `cat`.
pub fn read(path: &str) -> Value {
    json!({ "read": path })
}

pub fn write(path: &str, content: &str) -> Value {
    json!({ "write": path, "content": content })
}

/// `old` and `new` must be whole lines.
pub fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({ "edit": path, "old": old, "new": new })
}

/// Any of the host's tools, by its own name.
pub fn tool(name: &str, input: Value) -> Value {
    json!({ "tool": name, "input": input })
}

/// On Codex, follow it with `tool("collaboration.wait_agent", json!({}))`.
pub fn subagent(calls: &[Value]) -> Value {
    json!({ "agent": calls })
}

/// Not a call: a line that the user runs between two calls. It has an entry in `Turn::calls`.
pub fn terminal(line: &str) -> Value {
    json!({ "terminal": line })
}

/// A real host with the plugin installed from this checkout, in a repository's sealed home.
///
/// To compact, say `/compact` to Claude Code; on Codex give a call `"input_tokens": 900000`.
pub struct Conversation<'a> {
    repo: &'a Repo,
    host: Host,
    rules: BTreeMap<&'static str, Vec<String>>,
    config: String,
    plugin: bool,
    configured: bool,
    resume: bool,
}

#[derive(Debug, Deserialize)]
pub struct Turn {
    /// The texts that came with the prompt; `None` if it never reached the model.
    pub context: Option<Vec<String>>,
    pub calls: Vec<Call>,
}

/// What the model was shown after one of its calls.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Call {
    pub result: String,
    /// Claude Code only.
    pub is_error: bool,
    /// Other new texts, such as a hook's.
    pub context: Vec<String>,
    pub subagent: Option<Turn>,
}

impl<'a> Conversation<'a> {
    /// Every call is permitted. Codex runs in its default sandbox, Claude Code in none.
    pub fn new(repo: &'a Repo, host: Host) -> Self {
        let conversation = Self::without_rules(repo, host);
        match host {
            Host::Claude => conversation.rule("allow", "Bash").rule("allow", "Edit").rule("allow", "Write"),
            Host::Codex => conversation,
        }
    }

    pub fn without_rules(repo: &'a Repo, host: Host) -> Self {
        let rules = ["allow", "ask", "deny"].map(|kind| (kind, Vec::new())).into();
        Self { repo, host, rules, config: String::new(), plugin: true, configured: false, resume: false }
    }

    /// `kind` is allow, ask or deny. Claude Code's rules look like `Bash(pytest:*)`, Codex's like `pytest`.
    pub fn rule(mut self, kind: &str, rule: &str) -> Self {
        self.rules.get_mut(kind).unwrap().push(rule.to_owned());
        self
    }

    /// More settings: JSON for Claude Code, TOML for Codex.
    pub fn config(mut self, text: &str) -> Self {
        self.config = text.to_owned();
        self
    }

    /// Turns on Claude Code's sandbox, which needs bubblewrap and socat.
    pub fn sandboxed(self) -> Self {
        let sandbox = json!({"enabled": true, "autoAllowBashIfSandboxed": true, "failIfUnavailable": true});
        match self.host {
            Host::Claude => self.config(&json!({ "sandbox": sandbox }).to_string()),
            Host::Codex => self,
        }
    }

    pub fn without_plugin(mut self) -> Self {
        self.plugin = false;
        self
    }

    /// One user turn, in a new process that resumes the conversation. The model makes `calls`, then
    /// stops; a Stop hook's text is not reported, but is in `last_request`.
    #[track_caller]
    pub fn say(&mut self, prompt: &str, calls: &[Value]) -> Turn {
        let report = self.drive(json!({ "prompt": prompt, "calls": calls }));
        assert!(report["code"] == 0 && report["not_made"] == json!([]), "{report:#}");
        self.resume = true;
        serde_json::from_value(report).unwrap()
    }

    /// Makes the next turn start a new conversation.
    pub fn start_over(&mut self) {
        self.resume = false;
    }

    /// The whole of what the model was last sent, as JSON.
    pub fn last_request(&self) -> String {
        fs::read_to_string(self.repo.scratch.join(format!("home/.{}/last-request.json", self.host.name())))
            .unwrap()
    }

    /// Runs a line as the user, with the hosts on `PATH` and as isolated as a turn.
    pub fn terminal(&mut self, line: &str) -> Done {
        let report = self.drive(json!({ "terminal": line }));
        let text = |key: &str| report[key].as_str().unwrap().to_owned();
        Done { code: report["code"].as_i64().unwrap() as i32, stdout: text("stdout"), stderr: text("stderr") }
    }

    /// Approves the installed hooks, as a Codex user does in `/hooks`.
    pub fn trust_hooks(&mut self) {
        self.drive(json!({ "terminal": "true", "trust": true }));
    }

    #[track_caller]
    fn drive(&mut self, particulars: Value) -> Value {
        static DRIVES: AtomicU32 = AtomicU32::new(0);
        let text = |value: &std::ffi::OsString| value.to_str().unwrap().to_owned();
        let mut env: BTreeMap<_, _> =
            self.repo.env.iter().map(|(name, value)| (text(name), text(value))).collect();
        let path = format!("{}:{}:{}", toolbox::hosts().display(), env["PATH"], toolbox::node().display());
        env.insert("PATH".into(), path);
        let install = self.plugin && !self.configured;
        let mut job = json!({
            "host": self.host.name(), "workspace": self.repo.root, "env": env, "config": self.config,
            "allow": self.rules["allow"], "ask": self.rules["ask"], "deny": self.rules["deny"],
            "configure": !self.configured, "marketplace": install.then_some(CHECKOUT), "trust": install,
            "resume": self.resume, "prompt": null, "calls": [],
            "first_serial": 1000 * DRIVES.fetch_add(1, Ordering::Relaxed),
        });
        job.as_object_mut().unwrap().extend(particulars.as_object().unwrap().clone());
        self.configured = true;
        let file = self.repo.scratch.join(format!("{}-job.json", self.host.name()));
        fs::write(&file, job.to_string()).unwrap();
        let (python, driver) =
            (toolbox::python().join("python"), format!("{CHECKOUT}/tests/it/support/drive_host"));
        let done = self.repo.run(&[python.to_str().unwrap(), "-B", &driver, file.to_str().unwrap()]).ok();
        serde_json::from_str(&done.stdout).unwrap()
    }
}

impl Call {
    /// The result and the other texts, with the JSON escapes of Codex's results undone.
    pub fn text(&self) -> String {
        let result = self.codex_result().and_then(|it| it["output"].as_str().map(str::to_owned));
        let parts = [result.unwrap_or_else(|| self.result.clone())].into_iter().chain(self.context.clone());
        parts.collect::<Vec<_>>().join("\n")
    }

    /// A shell call's exit status; `None` if it did not run.
    pub fn exit_code(&self) -> Option<i64> {
        if self.result.starts_with("Script ") {
            return self.codex_result()?["exit_code"].as_i64();
        }
        match self.is_error {
            true => self.result.lines().next()?.strip_prefix("Exit code ")?.parse().ok(),
            false => Some(0),
        }
    }

    fn codex_result(&self) -> Option<Value> {
        serde_json::from_str(self.result.strip_prefix("Script ")?.lines().last()?).ok()
    }

    #[track_caller]
    pub fn shows(&self, wanted: &str) -> &Self {
        assert!(self.text().contains(wanted), "expected {wanted:?}: {self:#?}");
        self
    }

    #[track_caller]
    pub fn lacks(&self, unwanted: &str) -> &Self {
        assert!(!self.text().contains(unwanted), "did not expect {unwanted:?}: {self:#?}");
        self
    }
}

/// Sends one payload to `click hook`, with no host. A missing `cwd` is the repository's root and a
/// missing `session_id` is `session`. Returns the reply, or null.
#[track_caller]
pub fn hook(repo: &Repo, host: Host, mut payload: Value) -> Value {
    let fields = payload.as_object_mut().unwrap();
    fields.entry("cwd").or_insert(json!(repo.root));
    fields.entry("session_id").or_insert(json!("session"));
    hook_raw(repo, host, payload.to_string().as_bytes())
}

#[track_caller]
pub fn hook_raw(repo: &Repo, host: Host, payload: &[u8]) -> Value {
    let file = tempfile::NamedTempFile::new_in(&repo.scratch).unwrap();
    fs::write(&file, payload).unwrap();
    let output =
        repo.command(&[&repo.program, "hook", host.name()]).stdin(file.reopen().unwrap()).output().unwrap();
    let done = Done::from(output).ok();
    assert_eq!(done.stderr, "");
    if done.stdout.is_empty() { Value::Null } else { serde_json::from_str(&done.stdout).unwrap() }
}
