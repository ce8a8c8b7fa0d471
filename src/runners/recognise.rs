//! Telling checks from every other command.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{Adapter, combined::Combined, profile::Profile, registry::Registry};
use crate::{
    command::{Command, Found, Part, Resolver, Stop, Tools, words_of},
    reuse::Spellings,
};

pub enum Recognition {
    Check(Box<dyn Adapter>),
    /// A known tool in a form that writes, watches or talks to the user.
    Untouched {
        why: String,
    },
    Unknown,
}

pub fn recognise(argv: &[OsString], cwd: &Path) -> Recognition {
    match find(argv, cwd) {
        Ok(check) => Recognition::Check(Box::new(check)),
        Err(Stop::Untouched(why)) => Recognition::Untouched { why },
        Err(Stop::Unknown) => Recognition::Unknown,
    }
}

fn find(argv: &[OsString], cwd: &Path) -> Result<Combined, Stop> {
    Resolver::new(Registry).resolve(&Command::typed(&words_of(argv), cwd)).map(Combined)
}

/// For a command that may start any tool.
pub fn generic() -> Box<dyn Adapter> {
    alone(Registry.unknown())
}

/// For a known tool in a form that is no check.
pub fn untouched() -> Box<dyn Adapter> {
    alone(Profile { shuns_helper: Some("it is no check"), ..Registry.unknown() })
}

fn alone(profile: Profile) -> Box<dyn Adapter> {
    let name = profile.name.clone();
    let parts = vec![Part { profile, program: String::new(), folder: PathBuf::new() }];
    Box::new(Combined(Found { name, parts, route: None }))
}

/// Whether a program from `PATH` can start a check.
pub fn is_known_program(name: &str) -> bool {
    Resolver::new(Registry).is_known(name)
}

/// The command and all that it is known to start, each as written and under its usual name.
pub fn spellings(argv: &[OsString], folder: &Path) -> Spellings {
    Spellings {
        lines: Resolver::new(Registry).spellings(argv, folder),
        usual_pattern: |pattern| Resolver::new(Registry).usual_pattern(pattern),
    }
}

#[cfg(test)]
mod tests;
