//! What a helper's marker means for a trace.

use super::Handler;
use crate::observe::linux::{listener::Reply, marker::Marker, syscalls::PLAIN};

impl Handler<'_> {
    pub(super) fn marker(&mut self, text: &[u8]) -> Reply {
        let task = self.call.task;
        match Marker::parse(text) {
            Some(Marker::Hello) => {}
            Some(Marker::Begin(scope)) => self.tasks.scopes.entry(task).or_default().push(scope),
            Some(Marker::End) => drop(self.tasks.scopes.get_mut(&task).and_then(Vec::pop)),
            Some(Marker::Started(filter)) => {
                self.tasks.with_helper.insert(task);
                for listed in self.trace.listed.values_mut() {
                    if listed.strictly_by.remove(&task.0) {
                        listed.admit(&filter);
                    }
                }
            }
            Some(Marker::Seek(folder, filter)) => {
                let place = self.place_of(PLAIN, folder.into(), true).ok().flatten();
                if let Some(listed) = place.and_then(|(folder, _)| self.trace.listing(&folder)) {
                    listed.admit(&filter);
                }
            }
            Some(Marker::Fork(fork)) => {
                self.tasks.with_helper.insert(task);
                self.tasks.announced = Some(fork);
            }
            Some(Marker::Recorder(interpreter)) => {
                let recording = &mut self.trace.recording;
                recording.unfinished += 1;
                if recording.interpreter.get_or_insert_with(|| interpreter.to_vec()) != &*interpreter {
                    recording.loss = Some("it ran under two interpreters".into());
                }
            }
            Some(Marker::Ran(source, line)) => match self.place_of(PLAIN, source.into(), true) {
                Ok(Some((source, _))) => {
                    _ = self.trace.recording.started.entry(source).or_default().insert(line)
                }
                _ => self.trace.recording.loss = Some("a source could not be found".into()),
            },
            Some(Marker::Time(inode)) => _ = self.trace.timed_inodes.insert(inode),
            Some(Marker::Lost(why)) => _ = self.trace.recording.loss.get_or_insert(why),
            Some(Marker::Intact) => {
                self.trace.recording.unfinished = self.trace.recording.unfinished.saturating_sub(1)
            }
            None => self.trace.note_gap("a helper sent a marker that could not be read"),
        }
        Reply::Succeed
    }
}
