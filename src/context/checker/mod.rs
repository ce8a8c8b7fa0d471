//! The worker that keeps a workspace's checkers warm, and the way to ask it.
//!
//! A hook starts the worker when there is none. The worker runs each checker confined, in a lane of its
//! own, and leaves when it has been idle for a while. A query carries the edited files as they were, so
//! nothing has to be checked before the edit, and an answer is as good however late it comes.

mod compare;
#[cfg_attr(target_os = "linux", path = "confine_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "confine_other.rs")]
mod confine;
mod helper;
mod importers;
mod installed;
mod lane;
mod mailbox;
mod python;
mod session;
mod worker;

use std::path::Path;

pub use mailbox::{Mailbox, Ticket};
use serde::{Deserialize, Serialize};
pub use worker::serve;

use crate::{lang::Language, model::Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Checker {
    TypeScript,
    Eslint,
    Ruff,
    Mypy,
    Pyright,
}

impl Checker {
    pub fn title(self) -> &'static str {
        match self {
            Self::TypeScript => "TypeScript",
            Self::Eslint => "ESLint",
            Self::Ruff => "Ruff",
            Self::Mypy => "mypy",
            Self::Pyright => "Pyright",
        }
    }

    fn reads(self, file: &str) -> bool {
        Language::of(Path::new(file)).is_some_and(|language| match self {
            Self::TypeScript | Self::Eslint => language.is_script(),
            Self::Ruff | Self::Mypy | Self::Pyright => language == Language::Python,
        })
    }
}

/// Paths here and in a [`Report`] are from the workspace's root.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Query {
    pub edits: Vec<Edit>,
    /// When the files were as `edits` has them.
    pub began: Time,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Edit {
    pub file: String,
    /// `None` if there was no such file.
    pub before: Option<String>,
}

/// What one checker says of an edit.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub new: Vec<Problem>,
    pub unchecked: Option<Unchecked>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Unchecked {
    pub files: Vec<String>,
    pub why: String,
    /// The same will hold of every edit on this machine.
    pub is_lasting: bool,
}

impl Report {
    pub fn none(files: Vec<String>, why: impl std::fmt::Display) -> Self {
        let unchecked = Unchecked { files, why: format!("{why:#}"), is_lasting: false };
        Self { new: Vec::new(), unchecked: Some(unchecked) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    pub file: String,
    pub line: usize,
    pub code: String,
    pub message: String,
}
