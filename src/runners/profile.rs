//! An adapter that is only data, which is all that most tools need.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use super::{Adapter, Launch, Purpose};
use crate::{model::text, observe::Rules};

pub struct Profile {
    pub name: String,
    pub purpose: Purpose,
    pub rules: Rules,
    pub always_runs: Option<String>,
    pub prepare: fn(&mut Launch),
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
            shuns_helper: None,
            summary: |_| None,
            package_folders: |_| Vec::new(),
        }
    }
}

impl Adapter for Profile {
    fn name(&self) -> &str {
        &self.name
    }

    fn purpose(&self) -> Purpose {
        self.purpose
    }

    fn rules(&self) -> Rules {
        self.rules.clone()
    }

    fn always_runs(&self) -> Option<String> {
        self.always_runs.clone()
    }

    fn prepare(&self, launch: &mut Launch) {
        (self.prepare)(launch);
    }

    fn shuns_helper(&self) -> Option<&'static str> {
        self.shuns_helper
    }

    fn summary(&self, tail: &str) -> Option<String> {
        (self.summary)(tail)
    }

    fn package_folders(&self, program: &Path) -> Vec<PathBuf> {
        (self.package_folders)(program)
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
