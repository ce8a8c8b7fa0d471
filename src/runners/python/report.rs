//! What the helper writes about a whole run: facts, each ended by a NUL.

use std::path::PathBuf;

use bstr::ByteSlice;

use crate::model::os_string_of;

#[derive(Default)]
pub struct RunnerReport {
    /// The interpreters and their package folders.
    pub places: Vec<PathBuf>,
    /// Whether the run went by the last one's results is known, and `always_runs` says so.
    pub is_vouched: bool,
    /// Why no receipt may answer for the run.
    pub always_runs: Option<String>,
}

impl RunnerReport {
    pub fn parse(bytes: &[u8]) -> Self {
        let facts = bytes.split_str("\0").filter(|fact| !fact.is_empty());
        let (flags, places): (Vec<_>, Vec<_>) = facts.partition(|fact| fact.starts_with(b"--"));
        Self {
            is_vouched: !places.is_empty(),
            places: places.into_iter().map(|path| os_string_of(path).into()).collect(),
            always_runs: flags.first().map(|flag| goes_by_cache(&flag.to_str_lossy())),
        }
    }
}

pub fn goes_by_cache(flag: &str) -> String {
    format!("{flag} (it goes by pytest's cache)")
}
