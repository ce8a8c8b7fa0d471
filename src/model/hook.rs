//! A hook call and its reply, in terms that both hosts share. None of this is stored.

use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    Claude,
    Codex,
}

impl Host {
    pub const ALL: [Host; 2] = [Host::Claude, Host::Codex];

    /// Its command, which also starts its agents' names.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex CLI",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Event {
    pub host: Host,
    pub session: String,
    /// The subagent that made the call, if one did.
    pub subagent: Option<String>,
    pub turn: Option<String>,
    /// The folder that a tool call runs in.
    pub cwd: PathBuf,
    pub transcript: Option<PathBuf>,
    pub moment: Moment,
}

impl Event {
    /// The name that the log shows for this agent.
    pub fn agent(&self) -> String {
        agent_name(self.host.name(), self.agent_id())
    }

    /// The subagent's id, or the session's for the main agent.
    pub fn agent_id(&self) -> &str {
        self.subagent.as_deref().unwrap_or(&self.session)
    }
}

/// A host's name with the end of a conversation's id, as in `claude:8f60c`. Codex's ids start
/// with a time, so only their ends tell them apart.
pub fn agent_name(host: &str, conversation: &str) -> String {
    let start = conversation.char_indices().rev().nth(4).map_or(0, |(at, _)| at);
    format!("{host}:{}", &conversation[start..])
}

#[derive(Clone, Debug)]
pub enum Moment {
    SessionStart(Start),
    Prompt(String),
    BeforeTool(Call),
    AfterTool(Call, ToolResult),
    /// The conversation is being compacted, or just was.
    Compaction,
    Stop {
        /// The prompts that the model has scheduled for later.
        scheduled: Vec<String>,
    },
    SessionEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Startup,
    Resume,
    Compact,
    Clear,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub id: String,
    pub tool: Tool,
}

#[derive(Clone, Debug)]
pub enum Tool {
    /// The line as the agent typed it, without any rewrite of Click's.
    Shell {
        line: String,
        background: bool,
    },
    /// Claude's tool of that name, or Codex's shell on Windows.
    PowerShell {
        line: String,
    },
    /// Claude's Read. `offset` is a line number, from 1.
    Read {
        path: PathBuf,
        offset: Option<u64>,
        limit: Option<u64>,
    },
    /// Edit, Write, NotebookEdit or `apply_patch`: every path that is added, changed, deleted or
    /// moved from or to, joined to the folder of the call and otherwise as given. Empty if the
    /// call could not be understood.
    Edit {
        paths: Vec<PathBuf>,
    },
    /// The model asks to be prompted later with this text.
    Schedule {
        prompt: String,
    },
    Other {
        name: String,
    },
}

#[derive(Clone, Debug, Default)]
pub struct ToolResult {
    /// `None` where the host does not say.
    pub succeeded: Option<bool>,
    /// The text that the host reports: a shell's output or a file's lines.
    pub text: String,
    /// The host says that the model got less than `text`, or than the tool produced.
    pub truncated: bool,
    /// For Claude's Read, the first line delivered and how many.
    pub lines: Option<(u64, u64)>,
}

/// Click's reply. The default lets the host carry on in silence.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// Refuses a tool call, or sends a stopping agent back, with this text.
    pub refusal: Option<String>,
    pub for_agent: Vec<String>,
    pub for_user: Vec<String>,
}

impl Verdict {
    pub fn refuse(text: impl Into<String>) -> Self {
        Self { refusal: Some(text.into()), ..Self::default() }
    }

    pub fn tell_agent(text: impl Into<String>) -> Self {
        Self { for_agent: vec![text.into()], ..Self::default() }
    }

    /// Both replies as one; the first refusal stands.
    pub fn and(mut self, other: Verdict) -> Self {
        self.refusal = self.refusal.or(other.refusal);
        self.for_agent.extend(other.for_agent);
        self.for_user.extend(other.for_user);
        self
    }
}
