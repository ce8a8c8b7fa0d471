//! What the decision is given: the receipts, and the facts of the present.

use std::{sync::Arc, time::Duration};

use bstr::BString;

use super::Rule;
use crate::model::{
    Condition, Digest, Environment, Executable, ObjectId, Observation, PublicKey, Receipt, StoredPath, Time,
    Variable,
};

/// A receipt whose signature is authentic, with the objects that it names.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub id: ObjectId,
    pub signer: PublicKey,
    pub receipt: Receipt,
    pub environment: Arc<Environment>,
    /// In the order of `receipt.observations`.
    pub observations: Vec<Arc<Observation>>,
}

impl Evidence {
    /// Why the observation cannot stand for all the run's inputs.
    pub fn gap(&self) -> Option<&str> {
        if self.observations.is_empty() {
            return Some("there was no observer");
        }
        self.observations.iter().find_map(|part| part.gap.as_deref())
    }

    pub fn services(&self) -> impl Iterator<Item = &String> {
        self.observations.iter().flat_map(|part| &part.services)
    }
}

#[derive(Clone, Copy)]
pub struct Present<'a> {
    pub now: Time,
    pub tree: ObjectId,
    pub head: Option<&'a str>,
    pub executable: &'a Executable,
    pub sandbox: &'a str,
    pub stdin: Stdin,
    pub trusted: &'a [PublicKey],
    /// What the committed policy says of this group.
    pub rule: &'a Rule,
    pub lifetimes: Lifetimes,
    /// Whether the check runs the project's code.
    pub is_test: bool,
    /// A run in which some tests were reused will not do.
    pub needs_every_test_run: bool,
    pub output: OutputNeed,
    pub disk: &'a dyn Disk,
}

#[derive(Clone, Copy, Debug)]
pub struct Lifetimes {
    pub pass: Duration,
    pub failure: Duration,
    pub unobserved: Duration,
}

/// What a command would find on its standard input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stdin {
    /// The end of the file, at once.
    Empty,
    /// Nothing yet: a terminal, or a pipe whose writer is alive.
    Open,
    /// Bytes.
    Waiting,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputNeed {
    /// A reader takes the output, and any recording will do.
    Any,
    /// Click parses it, so the streams must be apart.
    Apart,
    /// A program takes it, and must get the bytes that a real run would give.
    Exact { merged: bool, terminal: bool },
}

/// How the disk differs from an observation.
#[derive(Clone, Debug, Default)]
pub struct Differences {
    pub inputs: Vec<StoredPath>,
    pub output: Option<StoredPath>,
    /// An input that ties the observation to a workspace or home other than this one.
    pub pinned_by: Option<StoredPath>,
    pub condition: Option<Condition>,
}

/// Facts that are too costly to gather before it is known which of them are needed. Each answer
/// must depend on its arguments and on the present alone.
pub trait Disk: Sync {
    /// The present variables, chosen and hashed as in the snapshot `id`.
    fn variables(&self, id: ObjectId, snapshot: &Environment) -> Arc<Vec<Variable>>;

    /// Compares the observation `id`, made in a workspace at `root`, with the disk.
    fn differences(&self, id: ObjectId, observation: &Observation, root: &StoredPath) -> Arc<Differences>;

    /// The first program of this name on the present `PATH`.
    fn lookup(&self, name: &[u8]) -> Option<StoredPath>;

    fn watched_stats(&self, path: &StoredPath) -> Digest;

    /// The files that differ between an earlier tree and the present one, if that tree is stored.
    fn changed_since(&self, tree: ObjectId) -> Option<Vec<BString>>;
}
