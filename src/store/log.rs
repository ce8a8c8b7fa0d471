//! The log: a chain of entries, each naming the one before it.

use std::collections::HashSet;

use super::{
    ReadError, Store, Writer,
    refs::{LOG, LOG_GAPS, LOG_START},
};
use crate::model::{LogEntry, LogEvent, ObjectId, Time};

impl Store {
    /// Newest first. An error is the last item, since a lost entry takes the link to the rest
    /// until the collector bridges the gap.
    pub fn log(&self) -> impl Iterator<Item = Result<(ObjectId, LogEntry), ReadError>> + '_ {
        let start = || self.refs.find_loose(LOG_START).ok().flatten();
        let read = |id| Ok((id, self.objects.get::<LogEntry>(id)?));
        let oldest = start();
        let mut head = self.refs.find_moving(LOG).transpose();
        let mut last: Option<(ObjectId, Option<ObjectId>)> = None;
        // Hashes cannot form a cycle, but a damaged bridge could.
        let mut bridged = HashSet::new();
        std::iter::from_fn(move || {
            let item = match last.take() {
                None => head.take()?.and_then(read),
                Some((id, _)) if Some(id) == oldest => return None,
                Some((id, previous)) => match previous.map(read) {
                    Some(Ok(entry)) => Ok(entry),
                    broken => {
                        let bridge = self.refs.find_loose(&gap_name(id)).ok().flatten();
                        bridge.filter(|_| bridged.insert(id)).map(read).or(broken)?
                    }
                },
            };
            match &item {
                Ok((id, entry)) => last = Some((*id, entry.previous)),
                // The collector cut the log while it was being read.
                Err(ReadError::Missing(_)) if start() != oldest => return None,
                Err(_) => {}
            }
            Some(item)
        })
    }
}

pub(super) fn gap_name(newer: ObjectId) -> String {
    format!("{LOG_GAPS}{newer}")
}

impl Writer<'_> {
    /// If the log's head is damaged, this entry starts a new log.
    pub fn append(&self, agent: &str, event: LogEvent) -> anyhow::Result<ObjectId> {
        self.append_at(None, agent, event)
    }

    /// Appends an entry with a time other than the present.
    pub fn append_at(&self, time: Option<Time>, agent: &str, event: LogEvent) -> anyhow::Result<ObjectId> {
        let refs = self.store.refs.lock()?;
        let previous = self.store.refs.find_loose(LOG).ok().flatten();
        let time = time.unwrap_or_else(Time::now);
        let id = self.put(&LogEntry { previous, time, agent: agent.to_owned(), event })?;
        match previous {
            Some(_) => refs.overwrite(LOG, id)?,
            None => refs.edit(&[(LOG.to_owned(), Some(id))])?,
        }
        Ok(id)
    }
}
