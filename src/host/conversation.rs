//! What the hooks remember of one conversation: where it started, and each agent's last shell call.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::notes;
use crate::{
    model::{Time, bytes_of, os_string_of},
    settings::{Home, hashed_name, remove_idle, write_atomically},
};

const KEPT_FOR: Duration = Duration::from_hours(24 * 14);

pub struct Conversation {
    folder: PathBuf,
}

/// A shell call that holds a check. The line itself can hold secrets, so only hashes are kept.
#[derive(Serialize, Deserialize)]
pub struct CheckCall {
    pub agent: String,
    pub time: Time,
    pub line: String,
    /// For each check, how many of its leading words are literal, and their hash.
    pub checks: Vec<(usize, String)>,
    /// The same for each check that the line runs over and over, with no count if all are literal.
    #[serde(default)]
    pub looped: Vec<(Option<usize>, String)>,
    /// When the agent's previous shell call was made, if it had the same line.
    pub repeats: Option<Time>,
}

impl CheckCall {
    pub fn may_run(&self, argv: &[OsString]) -> bool {
        self.checks.iter().any(|(words, hash)| starts_with(argv, *words, hash)) || self.loops_over(argv)
    }

    pub fn loops_over(&self, argv: &[OsString]) -> bool {
        self.looped.iter().any(|(words, hash)| starts_with(argv, words.unwrap_or(argv.len()), hash))
    }
}

fn starts_with(argv: &[OsString], words: usize, hash: &str) -> bool {
    fingerprint(argv.iter().take(words).map(bytes_of)) == hash
}

/// A short hash of texts, fit for a file name.
pub fn fingerprint<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> String {
    let bytes: Vec<u8> = parts.into_iter().flat_map(|part| [part.as_ref(), b"\0"].concat()).collect();
    hashed_name(&bytes)
}

impl Conversation {
    pub fn of(home: &Home, session: &str) -> Self {
        Self { folder: Self::all(home).join(fingerprint([session])) }
    }

    fn all(home: &Home) -> PathBuf {
        notes::folder(home).join("conversations")
    }

    pub fn remove_stale(home: &Home) {
        remove_idle(&Self::all(home), KEPT_FOR);
    }

    pub fn functions_file(&self) -> PathBuf {
        self.folder.join("functions.sh")
    }

    /// The folder that the host was started in. A call's own folder can be anywhere.
    pub fn origin(&self) -> Option<PathBuf> {
        Some(os_string_of(&std::fs::read(self.folder.join("origin")).ok()?).into())
    }

    pub fn set_origin(&self, folder: &Path) -> io::Result<()> {
        write_atomically(&self.folder.join("origin"), bytes_of(folder))
    }

    fn call_file(&self, agent_id: &str) -> PathBuf {
        self.folder.join(fingerprint([agent_id])).with_extension("call")
    }

    /// `agent_id` is a subagent's id, or the session's for the main agent.
    pub fn last_call(&self, agent_id: &str) -> Option<CheckCall> {
        read_call(&self.call_file(agent_id))
    }

    pub fn last_calls(&self) -> impl Iterator<Item = CheckCall> {
        let files = std::fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        files
            .filter(|file| file.extension().is_some_and(|it| it == "call"))
            .filter_map(|file| read_call(&file))
    }

    pub fn set_last_call(&self, agent_id: &str, call: &CheckCall) -> io::Result<()> {
        write_atomically(&self.call_file(agent_id), serde_json::to_vec(call)?)
    }

    /// The agent did something else, so its next check is no repeat.
    pub fn forget_last_call(&self, agent_id: &str) {
        let _ = std::fs::remove_file(self.call_file(agent_id));
    }
}

fn read_call(file: &Path) -> Option<CheckCall> {
    serde_json::from_slice(&std::fs::read(file).ok()?).ok()
}
