//! What is remembered about a conversation, and when it is forgotten.
//!
//! It lies in the user's state folder, by session and then by subagent, and not under a workspace:
//! a conversation can be compacted while its agent stands in another folder.

use std::{
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    model::hook::{Event, Moment, Start},
    settings::{Home, hashed_name, remove_idle},
};

const ABANDONED_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);

/// Forgets what the model has lost. This must see every event, in any mode and any folder.
pub fn follow(event: &Event, home: &Home) {
    match event.moment {
        // The hosts do not always say whose history was compacted, so the subagents forget too.
        Moment::Compaction | Moment::SessionStart(Start::Compact | Start::Clear) => forget(event, home),
        Moment::SessionStart(Start::Startup) => {
            forget(event, home);
            remove_idle(&sessions(home), ABANDONED_AFTER);
        }
        _ => {}
    }
}

fn forget(event: &Event, home: &Home) {
    let _ = std::fs::remove_dir_all(sessions(home).join(hashed_name(event.session.as_bytes())));
}

fn sessions(home: &Home) -> PathBuf {
    home.state_dir().join("conversations")
}

/// Where the agent or subagent of this event keeps its note of that kind about `subject`.
pub(super) fn note_path(event: &Event, home: &Home, kind: &str, subject: &[u8]) -> PathBuf {
    let agent = event.subagent.as_deref().unwrap_or_default();
    let name = hashed_name(&[agent.as_bytes(), subject].join(&0));
    sessions(home).join(hashed_name(event.session.as_bytes())).join(format!("{name}.{kind}"))
}

/// A small record, locked while it is held, since hosts run an agent's calls side by side.
pub(super) struct Note<T> {
    pub value: T,
    file: fs_err::File,
}

impl<T: Default + Serialize + DeserializeOwned> Note<T> {
    /// A note that is missing or damaged is empty.
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut options = fs_err::OpenOptions::new();
        options.read(true).write(true).create(true).truncate(false);
        let mut file = options.open(path).or_else(|_| {
            fs_err::create_dir_all(path.parent().unwrap_or(path))?;
            options.open(path)
        })?;
        file.file().lock()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Self { value: serde_json::from_slice(&bytes).unwrap_or_default(), file })
    }

    pub fn save(mut self) -> io::Result<()> {
        let bytes = serde_json::to_vec(&self.value)?;
        self.file.rewind()?;
        self.file.write_all(&bytes)?;
        self.file.set_len(bytes.len() as u64)
    }
}
