//! What the helper writes about a whole run: facts, each ended by a NUL.

use bstr::ByteSlice;

use crate::{model::os_string_of, runners::RunnerReport};

pub fn parse(bytes: &[u8]) -> RunnerReport {
    let facts = bytes.split_str("\0").filter(|fact| !fact.is_empty());
    let (flags, places): (Vec<_>, Vec<_>) = facts.partition(|fact| fact.starts_with(b"--"));
    RunnerReport {
        knows_history_use: !places.is_empty(),
        places: places.into_iter().map(|path| os_string_of(path).into()).collect(),
        always_runs: flags.first().map(|flag| goes_by_cache(&flag.to_str_lossy())),
    }
}

pub fn goes_by_cache(flag: &str) -> String {
    format!("{flag} (it goes by pytest's cache)")
}
