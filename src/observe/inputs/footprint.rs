//! What a run did that could disturb another beside it.

use std::{collections::BTreeSet, path::Path};

use bstr::ByteSlice;

use super::{
    found::{Found, Revealed, as_path},
    paths::Judged,
    trace::Trace,
};
use crate::{
    model::bytes_of,
    observe::{Footprint, Zone},
};

pub fn footprint(trace: &Trace, judged: &[Judged], addresses: BTreeSet<String>) -> Footprint {
    let counted = || judged.iter().filter(|one| one.zone != Zone::Ignored);
    let is_private = |one: &Judged| {
        let is_random = |folder: &Path| {
            let made = trace.touched.get(bytes_of(folder).as_bytes());
            made.and_then(|touch| touch.write).is_some_and(|write| write.is_random)
        };
        one.zone.keeps_no_output() || one.path.ancestors().any(is_random)
    };
    let strict = trace
        .listed
        .iter()
        .filter(|(_, listed)| !listed.strictly_by.is_empty() && !listed.only_by_plain_python);
    let written = |beyond_times: bool| {
        let is_such = |one: &&Judged| one.touch.write.is_some_and(|write| write.beyond_times == beyond_times);
        counted().filter(is_such).filter(|one| !is_private(one)).map(|one| one.path.to_owned()).collect()
    };
    Footprint {
        written: written(true),
        passing: counted()
            .filter(|one| {
                one.touch.write.is_some() && one.touch.before == Found::Absent && !one.path.exists()
            })
            .map(|one| one.path.to_owned())
            .collect(),
        retimed: written(false),
        seen: counted()
            .filter(|one| one.touch.revealed > Revealed::Nothing)
            .map(|one| one.path.to_owned())
            .collect(),
        listed: strict.map(|(folder, _)| as_path(folder).to_owned()).collect(),
        addresses,
    }
}
