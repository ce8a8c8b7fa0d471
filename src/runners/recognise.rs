//! Telling checks from every other command.

use std::{ffi::OsString, path::Path};

use super::{
    Adapter,
    combined::Combined,
    command::{self, Command, Found, Stop},
};

pub enum Recognition {
    Check(Box<dyn Adapter>),
    /// A known tool in a form that writes, watches or talks to the user.
    Untouched {
        why: String,
    },
    Unknown,
}

/// Every program that can start a check, as it is typed when it comes from `PATH`.
#[rustfmt::skip]
pub const PROGRAMS: &[&str] = &[
    "pytest", "py.test", "ruff", "mypy", "coverage", "uv", "uvx", "poetry", "pdm", "pipenv",
    "python", "python3", "pypy3",
    "python3.8", "python3.9", "python3.10", "python3.11", "python3.12", "python3.13", "python3.14", "python3.15",
    "vitest", "jest", "eslint", "tsc", "biome", "node", "npm", "npx", "pnpm", "pnpx", "yarn",
    "cargo", "go", "mvn", "gradle", "dotnet", "ctest", "cmake", "make", "gmake",
    "env", "timeout", "gtimeout", "nice",
];

pub fn recognise(argv: &[OsString], cwd: &Path) -> Recognition {
    let words = words_of(argv);
    match find(&words, cwd) {
        Ok(found) => Recognition::Check(Box::new(Combined::new(found, &words))),
        Err(Stop::Untouched(why)) => Recognition::Untouched { why },
        Err(Stop::Unknown) => Recognition::Unknown,
    }
}

pub(super) fn words_of(argv: &[OsString]) -> Vec<String> {
    argv.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}

pub(super) fn find(words: &[String], cwd: &Path) -> Result<Found, Stop> {
    command::resolve(&Command::typed(words, cwd))
}

#[cfg(test)]
mod tests;
