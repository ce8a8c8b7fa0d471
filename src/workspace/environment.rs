//! The variables that count.

use std::env;

use bstr::{BString, ByteSlice};

use super::secrets::looks_secret;
use crate::model::{Environment, Places, PublicKey, Variable, bytes_of};

/// Variables that say who or where the caller is, and nothing about the check. `docs/reuse.md`
/// repeats this list. A `*` stands for any start or end.
#[rustfmt::skip]
pub const NOISE: &[&str] = &[
    // The terminal and the shell.
    "_", "COLORFGBG", "COLORTERM", "COLUMNS", "EDITOR", "GH_PAGER", "GIT_EDITOR", "GIT_PAGER", "HISTCONTROL",
    "HISTFILE", "HISTSIZE", "ITERM_*", "KITTY_*", "LESS", "LESSCLOSE", "LESSOPEN", "LINES", "LSCOLORS",
    "LS_COLORS", "OLDPWD", "PAGER", "PROMPT_COMMAND", "PS1", "PS2", "PWD", "SHELL", "SHLVL", "STY", "TERM",
    "TERMINFO", "TERM_PROGRAM*", "TERM_SESSION_ID", "TMUX", "TMUX_*", "VISUAL", "VSCODE_*", "VTE_VERSION",
    "WEZTERM_*", "WINDOW", "WINDOWID", "WT_PROFILE_ID", "WT_SESSION", "ZELLIJ*",
    // The login. A file in the temp folder is an input of its own.
    "DBUS_SESSION_BUS_ADDRESS", "GPG_TTY", "HOSTNAME", "INVOCATION_ID", "JOURNAL_STREAM", "LOGNAME", "MAIL",
    "MOTD_SHOWN", "SECURITYSESSIONID", "SSH_AGENT_PID", "SSH_AUTH_SOCK", "SSH_CLIENT", "SSH_CONNECTION",
    "SSH_TTY", "SYSTEMD_EXEC_PID", "TMPDIR", "TMPPREFIX", "USER", "USERNAME", "XDG_RUNTIME_DIR", "XDG_SEAT",
    "XDG_SESSION_*", "XDG_VTNR",
    // One run of a CI job.
    "ACTIONS_ID_TOKEN_*", "ACTIONS_ORCHESTRATION_ID", "ACTIONS_RUNTIME_*", "BUILDKITE_BUILD_*",
    "BUILDKITE_JOB_ID", "CIRCLE_BUILD_*", "CI_CONCURRENT_*", "CI_JOB_*", "CI_NODE_*", "CI_PIPELINE_*",
    "CI_RUNNER_*", "GITHUB_ACTION", "GITHUB_ACTION_*", "GITHUB_ACTOR*", "GITHUB_ENV", "GITHUB_EVENT_PATH",
    "GITHUB_JOB", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_RUN_*", "GITHUB_SHA", "GITHUB_STATE",
    "GITHUB_STEP_SUMMARY", "GITHUB_TRIGGERING_ACTOR", "GITHUB_WORKFLOW*", "RUNNER_NAME", "RUNNER_TRACKING_ID",
    // The agent's host, and Click.
    "AI_AGENT", "CLAUDECODE", "CLAUDE_CODE_*", "CLAUDE_CONFIG_DIR", "CLAUDE_EFFORT", "CLAUDE_ENV_FILE",
    "CLAUDE_PID", "CLAUDE_PROJECT_DIR", "CLAUDE_TMPDIR", "CLICK_*", "AGENTVERA_ALL_TESTS", "CODEX_*",
    "COREPACK_ENABLE_AUTO_PIN", "NoDefaultCurrentDirectoryInExePath", "SANDBOX_RUNTIME",
];

/// What Claude Code's sandbox sets anew for each conversation. Outside it these count.
#[rustfmt::skip]
pub const SANDBOX_NOISE: &[&str] = &[
    "*_PROXY", "*_proxy", "CLOUDSDK_PROXY_*", "DISABLE_V8_COMPILE_CACHE", "GIT_CONFIG_*", "GIT_SSH_COMMAND",
    "NODE_DISABLE_COMPILE_CACHE",
];

/// The present environment, ready to be hashed.
pub struct Variables {
    /// Sorted by name, without the noise, with the workspace and home paths taken out of the values.
    counted: Vec<(BString, BString, bool)>,
    private_key: [u8; 32],
    salt: [u8; 32],
}

impl Variables {
    pub fn capture(places: &Places, key: &ed25519_dalek::SigningKey) -> Self {
        let sandboxed = env::var_os("SANDBOX_RUNTIME").is_some();
        let mut counted = Vec::new();
        let locations = locations(places);
        for (name, value) in env::vars_os() {
            let (name, value) = (bytes_of(&name), bytes_of(&value));
            // cmd.exe keeps the last status and each drive's folder under such names.
            let is_noise = name.starts_with(b"=")
                || is_among(NOISE, name)
                || (sandboxed && is_among(SANDBOX_NOISE, name));
            let secret = looks_secret(name, value);
            if !is_noise {
                let normalised =
                    locations.iter().fold(value.to_vec(), |text, (from, to)| replace_path(&text, from, to));
                counted.push((name.to_owned(), normalised.into(), secret));
            }
        }
        counted.sort();
        let signer = PublicKey::of(key);
        Self {
            counted,
            private_key: blake3::derive_key("click secret variables v1", key.as_bytes()),
            salt: blake3::derive_key("click variable salt v1", &signer.0),
        }
    }

    pub fn snapshot(&self) -> Environment {
        Environment { salt: self.salt, variables: self.hashed(&self.salt) }
    }

    pub fn hashed(&self, salt: &[u8; 32]) -> Vec<Variable> {
        let hash = |(name, value, secret): &(BString, BString, bool)| {
            let mut hasher = blake3::Hasher::new_keyed(if *secret { &self.private_key } else { salt });
            let hash = hasher.update(name).update(b"=").update(value).finalize().into();
            Variable { name: name.clone(), secret: *secret, hash }
        };
        self.counted.iter().map(hash).collect()
    }
}

/// Each spelling of the workspace and the home, with what stands for it. A value holds no NUL.
fn locations(places: &Places) -> Vec<(BString, &'static [u8])> {
    let homes = places.home.iter().cloned().chain(env::home_dir().filter(|_| places.home.is_some()));
    let homes = homes.map(|home| (bytes_of(&home).to_owned(), b"\0home".as_slice()));
    [(bytes_of(&places.workspace).to_owned(), b"\0workspace".as_slice())].into_iter().chain(homes).collect()
}

/// Replaces `path` in `text` wherever it is a whole path or the start of one.
pub fn replace_path(text: &[u8], path: &[u8], with: &[u8]) -> Vec<u8> {
    let continues_name =
        |byte: Option<&u8>| byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte));
    let (mut replaced, mut copied) = (Vec::with_capacity(text.len()), 0);
    for at in text.find_iter(path) {
        if !continues_name(text.get(at + path.len())) {
            replaced.extend_from_slice(&text[copied..at]);
            replaced.extend_from_slice(with);
            copied = at + path.len();
        }
    }
    replaced.extend_from_slice(&text[copied..]);
    replaced
}

fn is_among(patterns: &[&str], name: &[u8]) -> bool {
    patterns.iter().any(|pattern| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(suffix), _) => name.ends_with_str(suffix),
        (_, Some(prefix)) => name.starts_with_str(prefix),
        _ => name == pattern.as_bytes(),
    })
}
