//! The records of Guarded mode.

use serde::{Deserialize, Serialize};

use super::{Check, ObjectId, Time};

/// What an agent says it will change, and how that will be checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contract {
    pub goal: String,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub keep: Vec<String>,
    pub checks: Vec<Check>,
    pub staged: Time,
}

/// Stored as a [`Signed`](super::Signed) record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Approval {
    pub contract: ObjectId,
    pub time: Time,
    /// How the user gave it: `prompt` or `terminal`.
    pub through: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContractEvent {
    /// `None` for a denial while no contract is staged.
    pub contract: Option<ObjectId>,
    pub step: ContractStep,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ContractStep {
    Staged,
    Approved {
        approval: ObjectId,
    },
    Denied {
        action: String,
        cause: String,
    },
    /// Changes outside the boundary that were found after the fact.
    Breached {
        paths: Vec<String>,
    },
    Fulfilled {
        tree: ObjectId,
    },
    Cancelled,
}
