//! The log: a chain of entries, each naming the one before it.

use super::{
    ReadError, Store, Writer,
    refs::{LOG, LOG_START},
};
use crate::model::{LogEntry, LogEvent, ObjectId, Time};

impl Store {
    /// Newest first. An error is the last item, since a lost entry takes the link to the rest.
    pub fn log(&self) -> impl Iterator<Item = Result<(ObjectId, LogEntry), ReadError>> + '_ {
        let start = || self.refs.find_loose(LOG_START).ok().flatten();
        let oldest = start();
        let mut next = self.refs.find_loose(LOG).transpose();
        std::iter::from_fn(move || {
            let read = next.take()?.and_then(|id| Ok((id, self.objects.get::<LogEntry>(id)?)));
            match &read {
                Ok((id, entry)) if Some(*id) != oldest => next = entry.previous.map(Ok),
                // The collector cut the log while it was being read.
                Err(ReadError::Missing(_)) if start() != oldest => return None,
                _ => {}
            }
            Some(read)
        })
    }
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
        refs.edit(&[(LOG.to_owned(), Some(id))])?;
        Ok(id)
    }
}
