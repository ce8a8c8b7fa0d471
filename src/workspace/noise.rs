//! Variables that differ between callers, and count only for a run that can have used them.
//! `docs/reference.md` repeats the lists. A `*` stands for any start or end.

use std::{collections::BTreeSet, env, fs, path::Path};

use bstr::{BString, ByteSlice};
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::model::{Anchor, Digest, Input, Observation, Places, State, bytes_of};

/// Each names one terminal, login or run. It counts where the project's own files spell it.
#[rustfmt::skip]
pub const NOISE: &[&str] = &[
    // One terminal, and the shell's place in it.
    "_", "ALACRITTY_LOG", "ALACRITTY_SOCKET", "ALACRITTY_WINDOW_ID", "GNOME_TERMINAL_S*", "GPG_TTY",
    "ITERM_SESSION_ID", "KITTY_LISTEN_ON", "KITTY_PID", "KITTY_PUBLIC_KEY", "KITTY_WINDOW_ID", "KONSOLE_DBUS_*",
    "OLDPWD", "PWD", "SHLVL", "STY", "TERM_SESSION_ID", "TMUX", "TMUX_PANE", "VSCODE_GIT_IPC_HANDLE",
    "VSCODE_IPC_HOOK*", "VSCODE_PID", "WEZTERM_PANE", "WEZTERM_UNIX_SOCKET", "WINDOW", "WINDOWID", "WSL_INTEROP",
    "WT_SESSION", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME",
    // One login.
    "DBUS_SESSION_BUS_ADDRESS", "HOSTNAME", "INVOCATION_ID", "JOURNAL_STREAM", "SECURITYSESSIONID",
    "SSH_AGENT_PID", "SSH_AUTH_SOCK", "SSH_CLIENT", "SSH_CONNECTION", "SSH_TTY", "SYSTEMD_EXEC_PID", "XDG_SEAT",
    "XDG_SESSION_ID", "XDG_VTNR",
    // One run of a CI job.
    "ACTIONS_ID_TOKEN_*", "ACTIONS_ORCHESTRATION_ID", "ACTIONS_RUNTIME_*", "BUILDKITE_BUILD_*",
    "BUILDKITE_JOB_ID", "CIRCLE_BUILD_*", "CI_CONCURRENT_*", "CI_JOB_*", "CI_PIPELINE_*", "CI_RUNNER_*",
    "GITHUB_ACTION", "GITHUB_ACTION_*", "GITHUB_ACTOR*", "GITHUB_ENV", "GITHUB_EVENT_PATH", "GITHUB_JOB",
    "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_RUN_*", "GITHUB_SHA", "GITHUB_STATE", "GITHUB_STEP_SUMMARY",
    "GITHUB_TRIGGERING_ACTOR", "GITHUB_WORKFLOW*", "RUNNER_NAME", "RUNNER_TRACKING_ID",
    // One conversation, and Click's own.
    "CLAUDE_CODE_SESSION_ID", "CLAUDE_ENV_FILE", "CLAUDE_PID", "CODEX_SESSION_ID", "CODEX_THREAD_ID", "CLICK_*",
    "AGENTVERA_ALL_TESTS", "CLAUDE_CODE_CHILD_NOTES_DIR", "CLAUDE_CODE_HOST_*", "CLAUDE_CODE_MESSAGING_*",
    "CODEX_TOOL_CALL_ID",
];

/// What Claude Code's sandbox sets anew for each conversation. Outside it these count.
#[rustfmt::skip]
pub const SANDBOX_NOISE: &[&str] = &[
    "*_PROXY", "*_proxy", "CLOUDSDK_PROXY_*", "DISABLE_V8_COMPILE_CACHE", "GIT_CONFIG_*", "GIT_SSH_COMMAND",
    "NODE_DISABLE_COMPILE_CACHE",
];

/// What an agent's host or a CI adds. Tools go by these, so one counts where any input spells it.
#[rustfmt::skip]
pub const HOST_MARKS: &[&str] = &[
    "AI_AGENT", "CI_NODE_INDEX", "CI_NODE_TOTAL", "CLAUDECODE", "CLAUDE_CODE_*", "CLAUDE_CONFIG_DIR",
    "CLAUDE_EFFORT", "CLAUDE_PROJECT_DIR", "CLAUDE_TMPDIR", "CODEX_*", "CODEX_CI", "CODEX_SANDBOX",
    "COREPACK_ENABLE_AUTO_PIN", "GIT_EDITOR", "NoDefaultCurrentDirectoryInExePath", "SANDBOX_RUNTIME",
];

/// What a terminal, a host or a wrapper sets, and no interpreter goes by unasked. One counts for a
/// single test only if that test reads it or starts a program.
#[rustfmt::skip]
pub const CALLERS: &[&str] = &[
    "CLICOLOR*", "COLORFGBG", "COLORTERM", "COLUMNS", "EDITOR", "FORCE_COLOR", "GH_PAGER", "GIT_PAGER", "LANG",
    "LANGUAGE", "LC_*", "LESS*", "LINES", "LS_COLORS", "NO_COLOR", "PAGER", "PS1", "PY_COLORS", "SHELL", "TERM",
    "TERM_PROGRAM*", "VISUAL", "VTE_VERSION",
    "BERRY_BIN_FOLDER", "COLOR", "INIT_CWD", "MAKEFLAGS", "MAKELEVEL", "MAKE_TERM*", "MFLAGS", "NODE", "PATH", "PIP_*",
    "PNPM_SCRIPT_SRC_DIR", "POETRY_*", "PROJECT_CWD", "PYTEST_ADDOPTS", "TOX_*", "UV", "UV_*", "VIRTUAL_ENV*",
    "_OLD_VIRTUAL_*", "npm_*",
];

/// A larger file is a toolchain's program or data.
const LARGEST_SEARCHED: u64 = 8 << 20;

pub(super) fn is_noise(name: &[u8]) -> bool {
    // cmd.exe keeps the last status and each drive's folder under such names.
    name.starts_with(b"=") || names_one_run(name) || is_among(HOST_MARKS, name)
}

pub(super) fn is_callers(name: &[u8]) -> bool {
    is_among(CALLERS, name)
}

fn names_one_run(name: &[u8]) -> bool {
    is_among(NOISE, name) || is_among(sandbox_noise(), name)
}

fn sandbox_noise() -> &'static [&'static str] {
    if env::var_os("SANDBOX_RUNTIME").is_some() { SANDBOX_NOISE } else { &[] }
}

fn is_among(patterns: &[&str], name: &[u8]) -> bool {
    patterns.iter().any(|pattern| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(suffix), _) => name.ends_with_str(suffix),
        (_, Some(prefix)) => name.starts_with_str(prefix),
        _ => name == pattern.as_bytes(),
    })
}

/// The noise that a run can have used: what its command or its inputs spell, and what holds the path
/// of an input. `observations` is `None` where the inputs are not known, and every host mark counts.
pub fn noise_in_use(
    places: &Places,
    argv: &[BString],
    observations: Option<&[&Observation]>,
) -> BTreeSet<BString> {
    let mut used: BTreeSet<_> = argv.iter().flat_map(|word| spelled_in(word, true)).collect();
    let inputs: Vec<_> = observations.into_iter().flatten().flat_map(|part| &part.inputs).collect();
    used.par_extend(inputs.par_iter().flat_map_iter(|input| spelled_by(places, input)));

    let is_packed = |input: &&Input| {
        matches!(input.state, State::File { .. })
            && [".dll", ".egg", ".jar", ".pyz", ".whl", ".zip"]
                .iter()
                .any(|end| input.path.path.ends_with_str(end))
    };
    let cannot_tell = observations.is_none() || inputs.iter().any(is_packed);
    if cannot_tell {
        used.extend(HOST_MARKS.iter().filter(|name| !name.contains('*')).map(|name| BString::from(*name)));
    }
    let is_input = |path: &Path| {
        let stored = dunce::canonicalize(path).map(|real| places.store(&real));
        let is_file = |input: &&Input| matches!(input.state, State::File { .. });
        stored.is_ok_and(|stored| inputs.iter().any(|input| input.path == stored && is_file(input)))
    };
    for (name, value) in env::vars_os().filter(|(name, _)| is_noise(bytes_of(name)) && name != "_") {
        let (name, path) = (bytes_of(&name), Path::new(&value));
        if (cannot_tell && !names_one_run(name)) || (path.is_absolute() && is_input(path)) {
            used.insert(name.into());
        }
    }
    used
}

fn spelled_by(places: &Places, input: &Input) -> Vec<BString> {
    type Searched = FxHashMap<(Digest, bool), Vec<BString>>;
    /// The runs of one request have most of their inputs in common.
    static SEARCHED: Mutex<Option<Searched>> = Mutex::new(None);
    let State::File { content, .. } = input.state else { return Vec::new() };
    let is_project = input.path.anchor == Anchor::Workspace && !input.path.is_installed();
    let key = (content, is_project);
    if let Some(known) = SEARCHED.lock().get_or_insert_default().get(&key) {
        return known.clone();
    }
    let small = places
        .locate(&input.path)
        .filter(|path| path.metadata().is_ok_and(|it| it.len() <= LARGEST_SEARCHED));
    let spelled = spelled_in(&small.and_then(|path| fs::read(path).ok()).unwrap_or_default(), is_project);
    SEARCHED.lock().get_or_insert_default().insert(key, spelled.clone());
    spelled
}

fn spelled_in(text: &[u8], is_project: bool) -> Vec<BString> {
    let own = if is_project { [NOISE, sandbox_noise()].concat() } else { Vec::new() };
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let mut names = Vec::new();
    for pattern in HOST_MARKS.iter().chain(&own).filter(|pattern| **pattern != "_") {
        let stem = pattern.trim_matches('*');
        for at in memchr::memmem::find_iter(text, stem) {
            let end = at + stem.len();
            let before = text[..at].iter().rev().take_while(is_letter).count();
            let after = text[end..].iter().take_while(is_letter).count();
            // Go and Rust put nothing between the strings of a program.
            names.push(BString::from(match (pattern.starts_with('*'), pattern.ends_with('*')) {
                (true, _) => &text[at - before..end],
                (_, true) => &text[at..end + after],
                _ if is_project && before + after > 0 => continue,
                _ => stem.as_bytes(),
            }));
        }
    }
    names.retain(|name| is_project || !names_one_run(name));
    names.sort();
    names.dedup();
    names
}
