//! The JSON that the hosts send to a hook. Both use the same names, and unknown fields are skipped.

use std::path::Path;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::Value;

use super::{intercept, patch};
use crate::model::{
    hook::{Call, Event, Host, Moment, Start, Tool, ToolResult},
    spelling::native_path,
};

/// Codex shows the model about this much of a command's output.
const CODEX_OUTPUT_BYTES: usize = 40_000;

#[derive(Deserialize)]
pub struct Payload {
    pub hook_event_name: String,
    pub cwd: Option<String>,
    pub session_id: Option<String>,
    agent_id: Option<String>,
    prompt_id: Option<String>,
    turn_id: Option<String>,
    transcript_path: Option<String>,
    source: Option<String>,
    prompt: Option<String>,
    tool_name: Option<String>,
    tool_use_id: Option<String>,
    #[serde(default)]
    tool_input: Value,
    #[serde(default)]
    tool_response: Value,
    #[serde(default)]
    error: Value,
    #[serde(default)]
    session_crons: Value,
}

impl Payload {
    pub fn read(bytes: &[u8]) -> anyhow::Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let text = text.trim_start_matches('\u{feff}');
        serde_json::from_str(text)
            .or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
            .context("the payload is malformed")
    }

    /// `None` for an event that Click knows and has no use for.
    pub fn event(&self, host: Host) -> anyhow::Result<Option<Event>> {
        let cwd = native_path(self.cwd.as_deref().context("the payload has no cwd")?);
        let moment = match self.hook_event_name.as_str() {
            "SessionStart" => Moment::SessionStart(match self.source.as_deref() {
                Some("resume") => Start::Resume,
                Some("compact") => Start::Compact,
                Some("clear") => Start::Clear,
                _ => Start::Startup,
            }),
            "UserPromptSubmit" => Moment::Prompt(self.prompt.clone().context("the payload has no prompt")?),
            "PreToolUse" => Moment::BeforeTool(self.call(host, &cwd)?),
            "PostToolUse" => Moment::AfterTool(self.call(host, &cwd)?, self.outcome()),
            "PostToolUseFailure" => {
                let text = self.error.as_str().unwrap_or_default().to_owned();
                Moment::AfterTool(
                    self.call(host, &cwd)?,
                    ToolResult { succeeded: Some(false), text, ..ToolResult::default() },
                )
            }
            "PreCompact" | "PostCompact" => Moment::Compaction,
            "Stop" => {
                let crons = self.session_crons.as_array().into_iter().flatten();
                let scheduled = crons.filter_map(|cron| cron["prompt"].as_str()).map(str::to_owned).collect();
                Moment::Stop { scheduled }
            }
            "SessionEnd" => Moment::SessionEnd,
            "SubagentStart" | "SubagentStop" | "PermissionRequest" | "Notification" => return Ok(None),
            other => bail!("the event {other:.60?} is unknown"),
        };
        Ok(Some(Event {
            host,
            session: self.session_id.clone().context("the payload has no session_id")?,
            subagent: self.agent_id.clone().filter(|id| !id.is_empty()),
            turn: self.prompt_id.clone().or_else(|| self.turn_id.clone()),
            cwd,
            transcript: self.transcript_path.as_deref().map(native_path),
            moment,
        }))
    }

    fn call(&self, host: Host, cwd: &Path) -> anyhow::Result<Call> {
        let name = self.tool_name.as_deref().context("the payload has no tool_name")?;
        let input = &self.tool_input;
        let text = |key: &str| input[key].as_str().with_context(|| format!("the {name} call has no {key}"));
        let located = |path: &str| cwd.join(native_path(path));
        let number = |key: &str| input[key].as_u64().or_else(|| input[key].as_str()?.parse().ok());
        let tool = match name {
            "PowerShell" => Tool::PowerShell { line: text("command")?.to_owned() },
            // Codex calls every shell Bash.
            "Bash" if cfg!(windows) && host == Host::Codex => {
                Tool::PowerShell { line: text("command")?.to_owned() }
            }
            "Bash" => Tool::Shell {
                line: intercept::as_typed(text("command")?).to_owned(),
                background: input["run_in_background"] == true,
            },
            "Monitor" if input["command"].is_string() => {
                Tool::Shell { line: text("command")?.to_owned(), background: true }
            }
            "Read" => Tool::Read {
                path: located(text("file_path")?),
                offset: number("offset"),
                limit: number("limit"),
            },
            "Edit" | "MultiEdit" | "Write" => {
                Tool::Edit { paths: text("file_path").into_iter().map(located).collect() }
            }
            "NotebookEdit" => Tool::Edit { paths: text("notebook_path").into_iter().map(located).collect() },
            "apply_patch" => {
                Tool::Edit { paths: patch::paths(text("command").unwrap_or_default()).map(located).collect() }
            }
            "ScheduleWakeup" | "CronCreate" => {
                Tool::Schedule { prompt: text("prompt").unwrap_or_default().to_owned() }
            }
            _ => Tool::Other { name: name.to_owned() },
        };
        Ok(Call { id: self.tool_use_id.clone().unwrap_or_default(), tool })
    }

    fn outcome(&self) -> ToolResult {
        let response = &self.tool_response;
        if let Some(text) = response.as_str() {
            // Codex gives no status, but reports a patch only once it has been applied.
            let succeeded = (self.tool_name.as_deref() == Some("apply_patch"))
                .then(|| !text.starts_with("Exit code: ") || text.starts_with("Exit code: 0\n"));
            let truncated = text.len() > CODEX_OUTPUT_BYTES || text.contains(" truncated…");
            return ToolResult { succeeded, text: text.to_owned(), truncated, lines: None };
        }
        let file = &response["file"];
        let text = response["stdout"].as_str().or(file["content"].as_str());
        let interrupted = response["interrupted"] == true;
        let elsewhere =
            response["persistedOutputPath"].is_string() || response["backgroundTaskId"].is_string();
        ToolResult {
            succeeded: Some(!interrupted),
            text: text.unwrap_or_default().to_owned(),
            truncated: interrupted || elsewhere,
            lines: file["startLine"].as_u64().zip(file["numLines"].as_u64()),
        }
    }
}

/// JavaScript cuts strings between the halves of a surrogate pair, and JSON parsers refuse the
/// result. Each lone half becomes U+FFFD.
fn without_lone_surrogates(json: &str) -> String {
    let escapes = regex::Regex::new(r"\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|(\\u[dD][89a-fA-F][[:xdigit:]]{2})")
        .expect("the pattern is valid");
    let mend = |found: &regex::Captures| {
        if found.get(1).is_some() { r"\ufffd".to_owned() } else { found[0].to_owned() }
    };
    escapes.replace_all(json, mend).into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn moment(host: Host, mut payload: Value) -> Moment {
        (payload["cwd"], payload["session_id"]) = ("/w".into(), "s".into());
        Payload::read(payload.to_string().as_bytes()).unwrap().event(host).unwrap().unwrap().moment
    }

    fn outcome(host: Host, tool: &str, response: Value) -> ToolResult {
        let input = json!({"command": "x", "file_path": "a"});
        let payload = json!({"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": input, "tool_response": response});
        let Moment::AfterTool(_, outcome) = moment(host, payload) else { panic!("another moment") };
        outcome
    }

    #[test]
    fn outcomes_say_what_the_model_got() {
        let read =
            outcome(Host::Claude, "Read", json!({"file": {"content": "x\n", "startLine": 5, "numLines": 2}}));
        assert_eq!((read.text.as_str(), read.lines, read.truncated), ("x\n", Some((5, 2)), false));
        assert!(outcome(Host::Claude, "Bash", json!({"stdout": "x", "persistedOutputPath": "/p"})).truncated);
        assert!(outcome(Host::Claude, "Bash", json!({"stdout": "", "backgroundTaskId": "b"})).truncated);
        assert_eq!(outcome(Host::Codex, "Bash", json!("Exit code: 0\n")).succeeded, None);
        assert_eq!(outcome(Host::Codex, "apply_patch", json!("Exit code: 0\nOutput:")).succeeded, Some(true));
        assert_eq!(
            outcome(Host::Codex, "apply_patch", json!("Exit code: 1\nOutput:")).succeeded,
            Some(false)
        );
    }

    #[test]
    fn half_a_surrogate_pair_is_not_fatal() {
        let payload = Payload::read(br#"{"hook_event_name": "a\ud83d \ud83d\ude00 \\ud83d"}"#).unwrap();
        assert_eq!(payload.hook_event_name, "a\u{fffd} \u{1f600} \\ud83d");
    }
}
