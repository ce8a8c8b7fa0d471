//! Keeps a long log's summary between builds, since each entry is a file of its own to read.

use serde::{Deserialize, Serialize};

use super::summary::Summary;
use crate::{
    model::{LogEntry, ObjectId},
    store::{ReadError, Store},
};

const NAME: &str = "dashboard";
/// Changes with the types of a summary, whose bytes say nothing of them.
const LAYOUT: &[u8] = b"3";
/// A shorter log is quicker to read than a cache is worth.
const WORTH_KEEPING: usize = 1_000;
/// How many new entries are held in memory while looking for the end of the cached part.
const MOST_NEW: usize = 20_000;

#[derive(Serialize, Deserialize)]
struct Cached {
    newest: ObjectId,
    oldest: ObjectId,
    entries: usize,
    summary: Summary,
}

/// The summary of all that can be read, and the damage that hides the rest, if any does.
pub fn summarise(store: &Store) -> (Summary, Option<ReadError>) {
    let mut damage = None;
    let mut log = store.log().map_while(|read| read.map_err(|error| damage = Some(error)).ok()).peekable();
    let Some(&(newest, _)) = log.peek() else {
        drop(log);
        return (Summary::default(), damage);
    };

    let cached = load(store);
    let is_new = |(id, _): &(ObjectId, LogEntry)| cached.as_ref().is_some_and(|cached| cached.newest != *id);
    let new: Vec<_> = std::iter::from_fn(|| log.next_if(is_new)).take(MOST_NEW).collect();
    let reached = log.peek().map(|(id, _)| *id);

    let (state, changed) = match cached.filter(|cached| Some(cached.newest) == reached) {
        Some(mut state) => {
            let changed = !new.is_empty();
            state.newest = newest;
            state.entries += new.len();
            new.into_iter().for_each(|(_, entry)| state.summary.add(entry));
            drop(log);
            (state, changed)
        }
        None => {
            let mut state = Cached { newest, oldest: newest, entries: 0, summary: Summary::default() };
            for (id, entry) in new.into_iter().chain(log) {
                state.oldest = id;
                state.entries += 1;
                state.summary.add(entry);
            }
            (state, true)
        }
    };
    if changed && damage.is_none() && state.entries >= WORTH_KEEPING {
        store.cache(LAYOUT).put(NAME, &state);
    }
    (state.summary, damage)
}

fn load(store: &Store) -> Option<Cached> {
    let cached: Cached = store.cache(LAYOUT).get(NAME)?;
    // The collector cuts the log at its old end, and what it cut must not be counted.
    store.get::<LogEntry>(cached.oldest).is_ok().then_some(cached)
}
