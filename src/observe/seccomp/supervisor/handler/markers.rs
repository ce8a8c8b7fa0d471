//! What a helper's marker means for a trace.

use super::Handler;
use crate::model::os_string_of;
use crate::observe::seccomp::{listener::Reply, marker::Marker, syscalls::PLAIN};

impl Handler<'_> {
    pub(super) fn marker(&mut self, text: &[u8]) -> Reply {
        let task = self.call.task;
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
                if let Ok(Some((folder, _))) = self.place_of(PLAIN, folder.into(), true)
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
                    self.tasks.runners.switch(runner, number, &mut self.trace.segments);
                }
            }
            Some(Marker::Lane(number)) => {
                let process = self.identity().process;
                if !self.tasks.runners.enter_lane(process, number, &mut self.trace.segments) {
                    return Reply::Fail(libc::ESRCH);
                }
            }
            Some(marker @ (Marker::Work(number) | Marker::Copy(number))) => {
                let is_apart = matches!(marker, Marker::Work(_));
                let process = self.identity().process;
                if !self.tasks.runners.take_on(process, task, number, is_apart, &mut self.trace.segments) {
                    return Reply::Fail(libc::ESRCH);
                }
            }
            Some(Marker::Aside(number)) => self.tasks.runners.work.turn_aside(task, number),
            Some(Marker::Back) => self.tasks.runners.work.turn_back(task),
            Some(Marker::Scratch(path)) => {
                if let (Some(runner), Ok(Some((path, _)))) =
                    (self.speaker(), self.place_of(PLAIN, path.into(), true))
                {
                    self.trace.segments.scratch.push((runner, path));
                }
            }
            Some(Marker::Ask(file)) => {
                let Some(runner) = self.speaker() else { return Reply::Fail(libc::ESRCH) };
                self.trace.segments.settle(runner);
                return Reply::Ask { runner, file: os_string_of(&file).into() };
            }
            Some(Marker::Time(inode)) => _ = self.trace.timed_inodes.insert(inode),
            Some(Marker::Disturbed(disturbance)) => self.trace.disturb(disturbance.what, disturbance.recurs),
            None => self.trace.note_gap("a helper sent a marker that could not be read"),
        }
        Reply::Succeed
    }

    fn speaker(&mut self) -> Option<u32> {
        let process = self.identity().process;
        self.tasks.runners.speaker(process)
    }
}
