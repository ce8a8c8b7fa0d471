//! The worker that keeps a workspace's TypeScript and ESLint warm, and the way to ask it.
//!
//! A hook starts the worker when there is none. The worker runs each checker in a Node.js helper,
//! confined where the system allows, and leaves when it has been idle for a while.

#[cfg_attr(target_os = "linux", path = "confine_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "confine_other.rs")]
mod confine;
mod helper;
mod mailbox;
mod unconfined;
mod worker;

use std::{collections::BTreeMap, path::Path, time::Duration};

pub use mailbox::Mailbox;
use serde::{Deserialize, Serialize};
pub use worker::serve;

use crate::model::Time;

/// The most that a hook waits, before an edit and again after it.
const TIME_LIMIT: Duration = Duration::from_secs(8);
/// The worker answers at a deadline with what it has, and that takes a moment to arrive.
const GRACE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Checker {
    TypeScript,
    Eslint,
}

impl Checker {
    const ALL: [Self; 2] = [Self::TypeScript, Self::Eslint];

    pub fn title(self) -> &'static str {
        match self {
            Self::TypeScript => "TypeScript",
            Self::Eslint => "ESLint",
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::TypeScript => "typescript",
            Self::Eslint => "eslint",
        }
    }

    /// The checkers that Node.js would find from any of these files.
    pub fn installed_for(root: &Path, files: &[String]) -> Vec<Self> {
        let is_installed = |checker: &Self| {
            let has_it = |folder: &Path| folder.join("node_modules").join(checker.package()).is_dir();
            files.iter().any(|file| root.join(file).ancestors().any(has_it))
        };
        Self::ALL.into_iter().filter(is_installed).collect()
    }
}

/// Paths here and in a [`Report`] are from the workspace's root.
#[derive(Debug, Serialize, Deserialize)]
pub struct Query {
    pub files: Vec<String>,
    /// The files are about to be edited: check their importers too.
    is_baseline: bool,
    deadline: Time,
}

impl Query {
    pub fn new(files: Vec<String>, is_baseline: bool) -> Self {
        Self { files, is_baseline, deadline: Time(Time::now().0 + (TIME_LIMIT - GRACE).as_millis() as u64) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    /// Those asked about, then any importers.
    pub files: Vec<String>,
    pub findings: BTreeMap<Checker, Findings>,
}

/// How far one checker got.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Findings<T = Problem> {
    /// The errors of each file in turn.
    pub by_file: Vec<Vec<T>>,
    /// Why it did not reach the rest.
    pub stopped: Option<String>,
}

impl<T> Findings<T> {
    pub fn none(why: &anyhow::Error) -> Self {
        Self { by_file: Vec::new(), stopped: Some(format!("{why:#}")) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub file: String,
    pub line: usize,
    pub code: String,
    pub message: String,
}

fn too_slow() -> String {
    format!("it took more than {} s", TIME_LIMIT.as_secs())
}
