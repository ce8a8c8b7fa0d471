//! A tool's entry in the registry.

use std::{ffi::OsString, path::Path, process::ExitCode};

use super::{
    Launch, SourceReader,
    profile::{LoadAnywhere, Profile},
};
use crate::{
    command::{Command, Names, Stop},
    model::Input,
    observe::Rules,
};

pub type Adapted = Result<Profile, Stop>;

pub enum Role {
    /// Tells the tool's checks from its other forms.
    Check(fn(&Command) -> Adapted),
    /// It starts another command, which `command` finds.
    Wrapper(fn() -> Profile),
}

pub struct Tool {
    pub names: Names,
    pub role: Role,
    /// The whole lines of a report that says no more than that it passed, as regular expressions,
    /// without colours and the white space at their ends.
    pub routine: &'static [&'static str],
    /// It has no tests. Its helper tells of its whole run as one result, which is not counted as a test's.
    pub is_step: bool,
    /// For a runner whose helper tells of single tests.
    pub source_reader: Option<&'static SourceReader>,
    /// If its helper does not see which variables are read: those that a file spells. `*` is all.
    pub spelled_variables: Option<fn(&Path) -> Vec<String>>,
    pub result_cache: Option<fn() -> Box<dyn ResultCache>>,
    /// Its caches and products, for a command that may start any tool.
    pub shared_rules: fn() -> Rules,
    /// Adjusts such a command. That may act on any variable, so it gets none if that can be helped.
    pub prepare_below: fn(&mut Launch),
    /// Has its helper wait below such a command for a runner to turn up.
    pub load_below: Option<LoadAnywhere>,
    /// A helper that is part of Click's own program, which `click helper TOOL` starts.
    pub own_helper: Option<fn(&[OsString]) -> ExitCode>,
}

/// Notices that a tool's own cache answered for tests, whose inputs then went unseen.
pub trait ResultCache: Send + Sync {
    /// Takes the next bytes of a command's output.
    fn read(&mut self, bytes: &[u8]);

    /// Why a pass with these observed inputs must not be reused.
    fn doubt(&self, inputs: &[Input]) -> Option<&'static str>;
}

impl Tool {
    pub const fn check(names: Names, adapt: fn(&Command) -> Adapted) -> Self {
        Self::new(names, Role::Check(adapt))
    }

    pub const fn wrapper(programs: &'static str, profile: fn() -> Profile) -> Self {
        Self::new(Names { programs, ..Names::program("") }, Role::Wrapper(profile))
    }

    const fn new(names: Names, role: Role) -> Self {
        Self {
            names,
            role,
            routine: &[],
            is_step: false,
            spelled_variables: None,
            source_reader: None,
            result_cache: None,
            shared_rules: Rules::default,
            prepare_below: |_| {},
            load_below: None,
            own_helper: None,
        }
    }
}
