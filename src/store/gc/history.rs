//! The log as the collector sees it, with its broken pieces joined again.

use std::collections::{HashMap, HashSet};

use crate::{
    model::{Kind, LogEntry, ObjectId, Time},
    store::{
        Link, ReadError, Store,
        refs::{LOG, LOG_START},
    },
};

pub struct Entry {
    pub id: ObjectId,
    pub previous: Option<ObjectId>,
    pub time: Time,
    pub links: Vec<Link>,
}

impl Entry {
    fn new(id: ObjectId, entry: &LogEntry) -> Self {
        Self { id, previous: entry.previous, time: entry.time, links: Link::of_entry(entry) }
    }
}

pub struct History {
    /// What `refs/log` held before the log was read.
    pub head: Option<ObjectId>,
    /// Newest first.
    pub entries: Vec<Entry>,
    /// A newer Click wrote an entry, so the log cannot be followed to its end and is left as it is.
    pub opaque: bool,
}

impl History {
    pub fn read(store: &Store, objects: &HashMap<ObjectId, u64>) -> Result<Self, ReadError> {
        let head = store.refs.find_moving(LOG).ok().flatten();
        let mut history = Self { head, entries: Vec::new(), opaque: false };
        for item in store.log() {
            match item {
                Ok((id, entry)) => history.entries.push(Entry::new(id, &entry)),
                Err(ReadError::Future(_)) => history.opaque = true,
                Err(error @ ReadError::Unreadable(..)) => return Err(error),
                Err(_) => {}
            }
        }
        let start = store.refs.find_loose(LOG_START).ok().flatten();
        if history.opaque || start.is_none() || history.entries.last().map(|entry| entry.id) != start {
            history.rejoin(store, objects, start);
        }
        Ok(history)
    }

    /// Appends the entries that damage has cut off, piece by piece, newest first.
    fn rejoin(&mut self, store: &Store, objects: &HashMap<ObjectId, u64>, start: Option<ObjectId>) {
        let mut joined: HashSet<_> = self.entries.iter().map(|entry| entry.id).collect();
        let is_entry =
            |&&id: &&ObjectId| !joined.contains(&id) && store.objects.peek(id) == Ok(Kind::LogEntry);
        let read = |&id| Some((id, Entry::new(id, &store.objects.get(id).ok()?)));
        let mut detached: HashMap<_, _> = objects.keys().filter(is_entry).filter_map(read).collect();

        let followed: HashSet<_> = detached.values().filter_map(|entry| entry.previous).collect();
        let mut tips: Vec<_> = detached.values().filter(|entry| !followed.contains(&entry.id)).collect();
        tips.sort_by_key(|entry| std::cmp::Reverse((entry.time, entry.id)));
        let tips: Vec<_> = tips.iter().map(|entry| (entry.id, entry.previous, entry.time)).collect();
        for (tip, previous, time) in tips {
            // A writer that died, or is still at work, leaves an entry that branches off the log.
            let branches_off = previous.is_some_and(|id| joined.contains(&id));
            let is_older = self.entries.last().is_none_or(|last| time <= last.time);
            let mut next = (self.opaque || is_older && !branches_off).then_some(tip);
            while let Some(entry) = next.and_then(|id| detached.remove(&id)) {
                let reached_start = Some(entry.id) == start;
                next = entry.previous;
                joined.insert(entry.id);
                self.entries.push(entry);
                if reached_start {
                    return;
                }
            }
        }
    }
}
