//! Every tool that Click knows.

use std::{ffi::OsString, path::Path, process::ExitCode};

use super::{
    profile::Profile,
    tool::{Role, Tool},
};
use crate::command::{Command, INFORMS, Names, Stop, Tools, listed};

pub static TOOLS: &[Tool] = &[
    super::biome::TOOL,
    super::cargo::TOOL,
    super::cmake::TOOL,
    super::ctest::TOOL,
    super::django::TOOL,
    super::dotnet::TOOL,
    super::eslint::TOOL,
    super::go::TOOL,
    super::gradle::TOOL,
    super::jest::TOOL,
    super::make::TOOL,
    super::maven::TOOL,
    super::mocha::TOOL,
    super::mypy::TOOL,
    super::node_test::TOOL,
    super::npm::TOOL,
    super::poetry::TOOL,
    super::pytest::TOOL,
    super::python::TOOL,
    super::ruff::TOOL,
    super::runtests::TOOL,
    super::tsc::TOOL,
    super::unittest::TOOL,
    super::uv::TOOL,
    super::vitest::TOOL,
];

pub fn named(usual: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.names.usual == usual)
}

pub fn is_step(runner: &str) -> bool {
    named(runner).is_some_and(|tool| tool.is_step)
}

pub fn source_reader(runner: &str) -> Option<&'static super::SourceReader> {
    named(runner)?.source_reader
}

pub fn spelled_variables(runner: &str) -> Option<fn(&Path) -> Vec<String>> {
    named(runner)?.spelled_variables
}

/// Runs the helper of the tool that the first word names.
pub fn run_helper(words: &[OsString]) -> Option<ExitCode> {
    let (tool, args) = words.split_first()?;
    Some(named(tool.to_str()?)?.own_helper?(args))
}

pub struct Registry;

impl Tools for Registry {
    type Profile = Profile;

    fn names(&self) -> impl Iterator<Item = &'static Names> {
        TOOLS.iter().filter(|tool| matches!(tool.role, Role::Check(_))).map(|tool| &tool.names)
    }

    fn check(&self, tool: &str, command: &Command) -> Result<(String, Profile), Stop> {
        let Some(Role::Check(adapt)) = named(tool).map(|tool| &tool.role) else { return Err(Stop::Unknown) };
        let profile = adapt(command)?;
        command.refuse("-h --help -help --version", INFORMS)?;
        Ok((profile.name.clone(), profile))
    }

    fn wrapper(&self, program: &str) -> Option<Profile> {
        TOOLS.iter().find_map(|tool| match tool.role {
            Role::Wrapper(profile) if listed(tool.names.programs, program) => Some(profile()),
            _ => None,
        })
    }

    fn unknown(&self) -> Profile {
        Profile::starting_anything("command")
    }
}
