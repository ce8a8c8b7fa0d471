//! What is asked for, and what Click has learnt about it.

use std::fmt;

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::Time;

/// A command line, its folder and the platform.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Check {
    /// The workspace's own path, wherever it occurs in an argument, is [`Check::ROOT`].
    pub argv: Vec<BString>,
    /// Relative to the workspace; empty for its root.
    pub folder: BString,
    /// As in `linux-x86_64`.
    pub platform: String,
}

impl Check {
    /// No argument can hold a NUL, so this cannot be confused with one that a user typed.
    pub const ROOT: &[u8] = b"\0";

    /// The first word. Of a runner's process, that is the runner's name.
    pub fn program(&self) -> &str {
        self.argv.first().and_then(|name| name.to_str().ok()).unwrap_or_default()
    }

    /// The arguments as they are in a workspace at `root`.
    pub fn argv_at(&self, root: &[u8]) -> Vec<BString> {
        let located = |argument: &BString| argument.replace(Self::ROOT, root).into();
        self.argv.iter().map(located).collect()
    }

    /// The arguments for people and for JSON, with `$ROOT` for the workspace.
    pub fn words(&self) -> Vec<String> {
        self.argv_at(b"$ROOT").iter().map(BString::to_string).collect()
    }
}

/// The command line, quoted as a shell would need it.
impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&super::quote::join(self.words()))
    }
}

/// Hints about how to run a check. They are unsigned, so they may steer a run but never grant a
/// reuse.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CheckNotes {
    /// Why the check must run without the observer.
    pub unobserved: Option<String>,
    pub updated: Option<Time>,
}
