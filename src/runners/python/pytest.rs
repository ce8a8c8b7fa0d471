//! pytest, as one whole command.

use std::{ffi::OsString, io};

use super::helper;
use crate::{
    observe::Rules,
    runners::{Adapter, Helpers, Launch, Purpose},
};

#[rustfmt::skip]
const INTERACTIVE_OR_WRITING: &[&str] = &[
    "--pdb", "--pdbcls", "--trace", "-f", "--looponfail", "--snapshot-update", "--inline-snapshot",
    "--force-regen", "--regen-all", "--record-mode", "--accept", "--help", "-h", "--version", "-V",
];

/// These make the last run's results an input.
#[rustfmt::skip]
const GO_BY_CACHE: &[&str] = &[
    "--lf", "--last-failed", "--ff", "--failed-first", "--nf", "--new-first", "--sw", "--stepwise",
    "--sw-skip", "--stepwise-skip", "--sw-reset", "--stepwise-reset", "--cache-show", "--cache-clear",
    "--testmon",
];

struct Pytest {
    goes_by_cache: Option<String>,
    shuns_helper: Option<&'static str>,
}

/// `args` follow the tool's name. The error says why the command must be left alone.
pub fn pytest(args: &[OsString], shuns_helper: Option<&'static str>) -> Result<Box<dyn Adapter>, String> {
    let added = std::env::var("PYTEST_ADDOPTS").ok().and_then(|text| shlex::split(&text)).unwrap_or_default();
    let words: Vec<_> = args.iter().map(|word| word.to_string_lossy().into_owned()).chain(added).collect();
    let among = |flags: &[&str]| {
        words
            .iter()
            .map(|word| word.split('=').next().unwrap_or_default())
            .find(|name| flags.contains(name))
            .map(str::to_owned)
    };
    match among(INTERACTIVE_OR_WRITING) {
        Some(flag) => Err(format!("pytest {flag} is no plain test run")),
        None => Ok(Box::new(Pytest { goes_by_cache: among(GO_BY_CACHE), shuns_helper })),
    }
}

pub(super) fn goes_by_cache(flag: &str) -> String {
    format!("{flag} (it goes by pytest's cache)")
}

impl Adapter for Pytest {
    fn name(&self) -> &str {
        "pytest"
    }

    fn purpose(&self) -> Purpose {
        Purpose::Test
    }

    fn rules(&self) -> Rules {
        super::rules()
    }

    fn always_runs(&self) -> Option<String> {
        self.goes_by_cache.as_deref().map(goes_by_cache)
    }

    fn shuns_helper(&self) -> Option<&'static str> {
        self.shuns_helper
    }

    fn load_helper(&self, launch: &mut Launch, helpers: &dyn Helpers) -> io::Result<()> {
        helper::inject(self.name(), launch, helpers)
    }

    fn summary(&self, tail: &str) -> Option<String> {
        tail.lines().rev().take(20).find_map(counts_in).map(str::to_owned)
    }
}

/// The counts in pytest's last line, such as `== 1 failed, 3 passed in 0.12s ==`.
fn counts_in(line: &str) -> Option<&str> {
    let (counts, time) = line.trim_matches(['=', ' ', '\r']).rsplit_once(" in ")?;
    let is_time = time.split(' ').next()?.strip_suffix('s')?.parse::<f64>().is_ok();
    (is_time && (counts.starts_with(|first: char| first.is_ascii_digit()) || counts == "no tests ran"))
        .then_some(counts)
}
