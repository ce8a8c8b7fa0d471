//! What Guarded mode knows about one workspace: a file in the user's home, out of a sandbox's reach.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::ErrorKind,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::{order::Order, transcript::PromptRow};
use crate::{
    model::{
        Digest, ObjectId, Signed, Time,
        contract::{Approval, Contract},
    },
    settings::Home,
    store::{Lock, Record},
};

/// A host lets a call through when its hook times out, so a hook gives up long before that.
const PATIENCE: Duration = Duration::from_secs(20);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    /// The last contract that was taken up from `.click`.
    pub adopted: Option<ObjectId>,
    pub staged: Option<Staged>,
    pub approved: Option<Approved>,
    pub ended: Option<Ended>,
    /// The main agent's latest turn.
    pub turn: Option<String>,
    pub calls: Vec<OpenCall>,
    pub breaches: Vec<Breach>,
    pub scheduled: Vec<Scheduled>,
}

/// A contract that waits for the user.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Staged {
    pub contract: Contract,
    pub turn: Option<String>,
    /// The user staged it in their own terminal.
    pub by_user: bool,
    /// The conversations in which the user has been shown it.
    pub shown_in: BTreeSet<String>,
}

/// The contract in force.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Approved {
    pub contract: Contract,
    pub approval: Signed<Approval>,
    /// The approving prompt, until the transcript has shown who sent it.
    pub unconfirmed: Option<PromptRow>,
    /// The tree when the work began.
    pub tree: Option<ObjectId>,
    /// Its checks passed before anything had changed.
    pub fulfilled_unchanged: bool,
    /// How often the agent has been sent back in this turn.
    pub sent_back: u32,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Ended {
    pub contract: Contract,
    pub fulfilled: bool,
}

/// The workspace at one moment.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub time: Time,
    pub tree: ObjectId,
    /// Guarded files that the tree leaves out.
    pub others: BTreeMap<String, Digest>,
}

/// A tool call that has begun, and may change files.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenCall {
    pub id: String,
    /// A subagent's id, or the session's.
    pub agent: String,
    pub turn: Option<String>,
    pub before: Baseline,
    /// Paths that were in breach already, and that this call may put back.
    pub excused: Vec<String>,
}

/// What one call changed outside the boundary, and has not been undone.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Breach {
    pub before: Baseline,
    pub paths: Vec<String>,
}

/// A prompt of the model's own making that would read as the user's order.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Scheduled {
    pub session: String,
    pub order: Order,
    /// The host has it on its list. Otherwise Click refused it, and distrusts that text only once.
    pub accepted: bool,
}

impl State {
    pub fn read(home: &Home, root: &Path) -> anyhow::Result<Self> {
        let file = file(home, root);
        let bytes = match fs_err::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read?,
        };
        let state: Self =
            serde_json::from_slice(&bytes).with_context(|| format!("{} is damaged", file.display()))?;
        if let Some(Approved { contract, approval, .. }) = &state.approved {
            let holds = approval.body.contract == contract.object_id()
                && approval.is_authentic()
                && home.trusted().contains(&approval.signer);
            ensure!(holds, "the approval in {} is not this machine's for that contract", file.display());
        }
        Ok(state)
    }

    pub fn breached_paths(&self) -> Vec<String> {
        self.breaches.iter().flat_map(|breach| breach.paths.clone()).collect()
    }
}

pub fn folder(home: &Home, root: &Path) -> PathBuf {
    home.workspace_dir(root).join("guard")
}

pub fn file(home: &Home, root: &Path) -> PathBuf {
    folder(home, root).join("state.json")
}

/// Held while the state is read and replaced, since hosts run calls side by side.
pub fn lock(home: &Home, root: &Path) -> std::io::Result<Lock> {
    fs_err::create_dir_all(home.workspace_dir(root))?;
    Lock::at(&home.workspace_dir(root).join("guard.lock"), PATIENCE)
}
