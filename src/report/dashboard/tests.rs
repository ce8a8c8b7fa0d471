//! Single tests: the slowest, and those that come and go.

use std::{cmp::Reverse, collections::HashMap};

use super::{
    embed::{line, path},
    summary::Summary,
    top::Top,
};
use crate::{
    model::{Exposure, ObjectId, Receipt, Results, Signed, TestResult, Time, human_duration},
    report::text::{count, local},
    runners,
    store::Store,
    workspace::secrets::Secrets,
};

const MOST_SLOW: usize = 15;
const MOST_FLAKY: usize = 20;
/// The slowest tests are looked for in the last runs of this many checks.
const MOST_SUITES: usize = 8;

pub struct Slow {
    pub name: String,
    pub time: String,
    /// Of the time of all tests, in percent.
    pub share: f64,
}

pub struct Flaky {
    pub command: String,
    /// A test, or the files where the runner told of no tests. Empty for a whole command.
    pub name: String,
    pub times: String,
    pub last: String,
}

/// A runner's process, with its tests.
pub struct Process {
    pub id: ObjectId,
    pub receipt: Receipt,
    pub results: Results,
}

/// A process itself, or the wanted ones of a command's. One whose secrets are not known is left out.
pub fn processes(store: &Store, id: ObjectId, is_wanted: fn(&Receipt) -> bool) -> Vec<Process> {
    let read = |id| store.get::<Signed<Receipt>>(id).ok().map(|signed| signed.body);
    let process = |id, is_own: bool| {
        let receipt = read(id)
            .filter(|receipt| is_own || (is_wanted(receipt) && !runners::is_step(receipt.check.program())))?;
        let may_show = receipt.exposure != Exposure::Receipt || store.was_searched(id);
        Some(Process { id, results: store.get(receipt.results.filter(|_| may_show)?).ok()?, receipt })
    };
    let ids = read(id).and_then(|receipt| receipt.suite).map_or(vec![id], |suite| suite.processes);
    ids.into_iter().filter_map(|part| process(part, part == id)).collect()
}

fn tests_of(store: &Store, id: ObjectId) -> impl Iterator<Item = TestResult> {
    processes(store, id, |_| true).into_iter().flat_map(|process| process.results.tests)
}

pub fn slowest(summary: &Summary, store: &Store, secrets: &Secrets) -> Top<Slow> {
    let mut suites: Vec<_> = summary.checks.values().filter_map(|check| check.last_suite).collect();
    suites.sort_by_key(|&suite| Reverse(suite));
    let mut times = HashMap::new();
    for test in suites.into_iter().take(MOST_SUITES).flat_map(|(_, id)| tests_of(store, id)) {
        times.entry(test.id).or_insert(test.microseconds);
    }
    let total = times.values().map(|&time| time as f64).sum::<f64>().max(1.0);
    Top::of(
        &times,
        MOST_SLOW,
        |(id, time)| (time, Reverse(id)),
        |(id, &time)| Slow {
            name: path(secrets, id, 300),
            time: human_duration(time / 1_000),
            share: 100.0 * time as f64 / total,
        },
    )
}

pub fn flaky(summary: &Summary, store: &Store, secrets: &Secrets) -> Top<Flaky> {
    let mut seen = HashMap::<_, (u64, Time)>::new();
    for sighting in &summary.flaky {
        let tests = sighting.receipt.into_iter().flat_map(|id| tests_of(store, id));
        let mut names: Vec<_> = tests.filter(|test| test.is_flaky).map(|test| test.id.to_string()).collect();
        if names.is_empty() {
            names.push(sighting.files.clone());
        }
        for name in names {
            let (times, last) = seen.entry((&sighting.command, name)).or_insert((0, sighting.time));
            (*times, *last) = (*times + 1, sighting.time.max(*last));
        }
    }
    Top::of(
        &seen,
        MOST_FLAKY,
        |(names, (_, last))| (last, names),
        |((command, name), (times, last))| Flaky {
            command: line(secrets, command, 200),
            name: path(secrets, name, 300),
            times: count(times, "time"),
            last: local(*last),
        },
    )
}
