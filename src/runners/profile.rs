//! What is known of one use of a tool, and the pieces that tools make it from.

use std::{
    ffi::OsString,
    io,
    path::{Path, PathBuf},
};

use super::{Helpers, Launch, Project, Purpose};
use crate::{command::Route, model::text, observe::Rules};

/// Files that a tool passes over on its way to the sources.
pub const DOCUMENTS: &str = "*.md *.rst *.txt *.adoc README LICENSE* CHANGELOG .gitignore";

type LoadHelper = fn(&Route, &mut Launch, &dyn Helpers, &Project) -> io::Result<()>;

pub type LoadAnywhere = fn(&mut Launch, &dyn Helpers, &Project) -> io::Result<()>;

pub struct Profile {
    pub name: String,
    pub purpose: Purpose,
    pub rules: Rules,
    pub always_runs: Option<String>,
    pub prepare: fn(&mut Launch),
    /// It may start any other tool, as make does.
    pub starts_anything: bool,
    /// For a command that starts no other tool.
    pub load_helper: Option<LoadHelper>,
    /// For a helper that finds its runner wherever the command starts it.
    pub load_anywhere: Option<LoadAnywhere>,
    /// Its helper learns of the whole suite, and asks about each test.
    pub has_single_tests: bool,
    /// What in the variables that the runner gets rules out any helper.
    pub shuns_helper: Option<&'static str>,
    pub summary: fn(&str) -> Option<String>,
    pub package_folders: fn(&Path) -> Vec<PathBuf>,
}

impl Profile {
    pub fn new(name: impl Into<String>, purpose: Purpose) -> Self {
        Self {
            name: name.into(),
            purpose,
            rules: Rules::default(),
            always_runs: None,
            prepare: |_| {},
            starts_anything: false,
            load_helper: None,
            load_anywhere: None,
            has_single_tests: false,
            shuns_helper: None,
            summary: |_| None,
            package_folders: |_| Vec::new(),
        }
    }

    pub fn starting_anything(name: &str) -> Self {
        Self { starts_anything: true, ..Self::new(name, Purpose::Test) }
    }
}

/// The value that the command will see.
pub fn variable(launch: &Launch, name: &str) -> Option<OsString> {
    let set = launch.env.iter().rev().find(|(own, _)| own == name);
    set.map(|(_, value)| value.clone()).or_else(|| std::env::var_os(name))
}

/// Sets a variable unless the user has.
pub fn set_default(launch: &mut Launch, name: &str, value: &str) {
    if variable(launch, name).is_none() {
        launch.env.push((name.into(), value.into()));
    }
}

/// The last line that `wanted` accepts, with its white space squeezed.
pub fn last_line(tail: &str, wanted: impl Fn(&str) -> bool) -> Option<String> {
    let line = tail.lines().rev().map(str::trim).find(|line| wanted(line))?;
    Some(line.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// As in `1 warning` and `2 warnings`; nothing for none.
pub fn counted(count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| text::count(count, noun))
}

pub fn joined(parts: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    let parts: Vec<_> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// Whoever asks for a random order wants a new one each time.
pub fn unseeded(shuffle: Option<String>, seed: Option<String>) -> Option<String> {
    shuffle.filter(|_| seed.is_none()).map(|flag| format!("{flag} orders the tests at random"))
}
