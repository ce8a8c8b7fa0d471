//! What a helper's marker means for a trace.

use std::path::PathBuf;

use super::{Handler, marker::Marker};
use crate::model::os_string_of;

pub enum Heard {
    Noted,
    /// Only a runner, or a process below one, can say that.
    Refused,
    /// The helper is to wait until the question in this file has been answered.
    Ask {
        runner: u32,
        file: PathBuf,
    },
}

impl Handler<'_> {
    pub fn marker(&mut self, text: &[u8]) -> Heard {
        let (system, task) = (self.system, self.task);
        match Marker::parse(text) {
            Some(Marker::Hello) => {}
            Some(Marker::Begin(scope)) => self.tasks.scopes.entry(task).or_default().push(scope),
            Some(Marker::End) => drop(self.tasks.scopes.get_mut(&task).and_then(Vec::pop)),
            Some(Marker::Started(filter)) => {
                self.tasks.with_helper.insert(task);
                for (folder, listed) in &mut self.trace.listed {
                    if listed.strictly_by.remove(&task.0) {
                        listed.admit(&filter);
                        self.trace.segments.note(|segment| _ = segment.listed.remove(folder));
                        self.trace.segments.seek(folder, &filter.names);
                    }
                }
            }
            Some(Marker::Seek(folder, filter)) => {
                if let Some((folder, _)) = self.place(&folder, true)
                    && let Some(listed) = self.trace.listing(&folder)
                {
                    listed.admit(&filter);
                    self.trace.segments.seek(&folder, &filter.names);
                }
            }
            Some(Marker::Runner) => {
                let process = self.identity().process;
                self.tasks.runners.announce(process);
                self.trace.segments.begin(process.0);
            }
            Some(Marker::Segment(number)) => {
                if let Some(runner) = self.speaker() {
                    self.tasks.runners.switch(system, runner, number, &mut self.trace.segments);
                }
            }
            Some(Marker::Lane(number)) => {
                let process = self.identity().process;
                if !self.tasks.runners.enter_lane(system, process, number, &mut self.trace.segments) {
                    return Heard::Refused;
                }
            }
            Some(marker @ (Marker::Work(number) | Marker::Copy(number))) => {
                let is_apart = matches!(marker, Marker::Work(_));
                let process = self.identity().process;
                if !self.tasks.runners.take_on(
                    system,
                    process,
                    task,
                    number,
                    is_apart,
                    &mut self.trace.segments,
                ) {
                    return Heard::Refused;
                }
            }
            Some(Marker::Aside(number)) => self.tasks.runners.work.turn_aside(task, number),
            Some(Marker::Back) => self.tasks.runners.work.turn_back(task),
            Some(Marker::Scratch(path)) => {
                if let (Some(runner), Some((path, _))) = (self.speaker(), self.place(&path, true)) {
                    self.trace.segments.scratch.push((runner, path));
                }
            }
            Some(Marker::Ask(file)) => {
                let Some(runner) = self.speaker() else { return Heard::Refused };
                self.trace.segments.settle(runner);
                return Heard::Ask { runner, file: os_string_of(&file).into() };
            }
            Some(Marker::Time(inode)) => _ = self.trace.timed_inodes.insert(inode),
            Some(Marker::Disturbed(disturbance)) => self.trace.note_disturbance(disturbance),
            None => self.trace.note_gap("a helper sent a marker that could not be read"),
        }
        Heard::Noted
    }

    fn speaker(&mut self) -> Option<u32> {
        let process = self.identity().process;
        self.tasks.runners.speaker(process)
    }
}
