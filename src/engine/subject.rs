//! The command that was asked for, and the groups that answer it.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use bstr::BString;

use super::session::Session;
use crate::{
    model::{Cause, Check, Executable, Reason, StoredPath, bytes_of},
    reuse::{Rule, Spellings},
    runners::{self, Adapter, Recognition},
    workspace::{find_program, replace_path},
};

pub struct Subject {
    pub folder: PathBuf,
    pub adapter: Box<dyn Adapter>,
    /// What the first word stands for, with its symlinks as they are.
    pub program: PathBuf,
    pub executable: Executable,
    pub whole: Group,
    /// Why it is no check, although its tool is known.
    untouched: Option<String>,
    /// The other ways to write the command, if the policy could name one.
    spellings: Option<Spellings>,
}

/// What runs as one process tree.
#[derive(Clone, Debug)]
pub struct Group {
    pub argv: Vec<OsString>,
    pub check: Check,
    /// Its test files, from the workspace's root; empty for a whole command.
    pub files: Vec<BString>,
    pub rule: Rule,
}

impl Subject {
    pub fn new(
        session: &Session,
        argv: &[OsString],
        folder: &Path,
        recognition: Recognition,
    ) -> io::Result<Self> {
        let (adapter, untouched) = match recognition {
            Recognition::Check(adapter) => (adapter, None),
            Recognition::Untouched { why } => (runners::untouched(), Some(why)),
            Recognition::Unknown => (runners::generic(), None),
        };
        let folder = dunce::canonicalize(folder)?;
        let program =
            argv.first().and_then(|name| find_program(name, &folder)).ok_or(io::ErrorKind::NotFound)?;
        let check = check_of(session.workspace.root(), &folder, argv);
        let policy = &session.policy;
        let spellings = policy.has_entries().then(|| runners::spellings(argv, &folder));
        Ok(Self {
            executable: session.workspace.executable(&program)?,
            whole: Group {
                argv: argv.to_vec(),
                check,
                files: Vec::new(),
                rule: policy.restrict(policy.rule(argv, &[]), spellings.as_ref(), &[]),
            },
            folder,
            adapter,
            program,
            untouched,
            spellings,
        })
    }

    /// What the policy says of the group that runs `files`.
    pub fn rule(&self, session: &Session, files: &[BString]) -> Rule {
        session.policy.restrict(session.policy.rule(&self.whole.argv, files), self.spellings.as_ref(), files)
    }

    /// Whether single tests may be reused.
    pub fn may_select(&self, session: &Session) -> bool {
        session.settings.split && self.whole.rule.split != Some(false) && !session.needs_every_test_run
    }

    /// Why no receipt may answer, whatever it says.
    pub fn must_run(&self, session: &Session, group: &Group) -> Option<Cause> {
        let why = if session.policy.is_broken() {
            "the policy cannot be read".to_owned()
        } else if group.rule.always_run {
            "the policy says so".to_owned()
        } else if !session.settings.reuse && !session.settings.problems.is_empty() {
            "reuse is switched off, or its setting cannot be read".to_owned()
        } else if !session.settings.reuse {
            "reuse is switched off".to_owned()
        } else {
            self.untouched.clone().or_else(|| self.adapter.always_runs())?
        };
        Some(Reason::AlwaysRun.because(why))
    }
}

/// The check that a command is, run in `folder` of the workspace at `root`. Neither path has a symlink.
pub fn check_of(root: &Path, folder: &Path, argv: &[OsString]) -> Check {
    let portable = |word: &OsString| replace_path(bytes_of(word), bytes_of(root), Check::ROOT).into();
    Check {
        argv: argv.iter().map(portable).collect(),
        folder: StoredPath::below(root, folder).unwrap_or_default(),
        platform: format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH),
    }
}
