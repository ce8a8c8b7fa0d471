//! Finding groups that could have disturbed each other.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use bstr::BString;

use crate::{model::Places, observe::Footprint};

pub struct GroupAccesses<'a> {
    pub files: &'a [BString],
    pub footprint: &'a Footprint,
}

/// Each set of files that must share a process, and the first thing that was seen to be shared.
pub fn find(groups: &[GroupAccesses], places: &Places) -> Option<(Vec<Vec<BString>>, String)> {
    let (mut together, mut first) = (Vec::new(), None);
    for (at, one) in groups.iter().enumerate() {
        for other in &groups[..at] {
            let file = || disturbs(one, other).or_else(|| disturbs(other, one));
            let address = one.footprint.addresses.intersection(&other.footprint.addresses).next().cloned();
            if let Some(shared) = address.or_else(|| file().map(|path| places.store(path).to_string())) {
                first.get_or_insert(shared);
                bind(&mut together, [one.files, other.files].concat());
            }
        }
    }
    first.map(|shared| (together, shared))
}

fn disturbs<'a>(writer: &GroupAccesses<'a>, other: &GroupAccesses) -> Option<&'a PathBuf> {
    let Footprint { written, seen, .. } = other.footprint;
    let stays_listed =
        |path: &PathBuf| is_listed(path, other.footprint) && !writer.footprint.passing.contains(path);
    writer
        .footprint
        .written
        .iter()
        .find(|path| written.contains(*path) || seen.contains(*path) || stays_listed(path))
}

/// Few tests go by a file's times, or by a name that was in a folder for a while. So these tie no
/// groups together, and only put a failure in doubt.
pub fn could_disturb(writer: &Footprint, other: &Footprint) -> bool {
    !writer.retimed.is_disjoint(&other.seen) || writer.passing.iter().any(|path| is_listed(path, other))
}

fn is_listed(path: &Path, by: &Footprint) -> bool {
    path.parent().is_some_and(|folder| by.listed.contains(folder))
}

/// Adds a set of files, joining it with every set that it overlaps.
pub fn bind(together: &mut Vec<Vec<BString>>, files: Vec<BString>) {
    let mut joined = BTreeSet::from_iter(files);
    let overlapping: Vec<_> =
        together.extract_if(.., |set| set.iter().any(|file| joined.contains(file))).collect();
    joined.extend(overlapping.into_iter().flatten());
    together.push(joined.into_iter().collect());
}
