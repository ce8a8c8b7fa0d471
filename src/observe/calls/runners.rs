//! Which runner's segment each process is working for.

use rustc_hash::FxHashMap;

use super::{System, Task, work::Work};
use crate::observe::inputs::segments::{LOADING, REDONE, SegmentId, Segments};

#[derive(Default)]
pub struct Runners {
    /// Each runner's present segment.
    current: FxHashMap<u32, u32>,
    /// By process.
    members: FxHashMap<Task, Member>,
    /// The sockets that were connected in some segment, and may still be open in the next.
    connections: Vec<Connection>,
    pub work: Work,
}

#[derive(Clone, Copy)]
enum Member {
    /// The runner itself, or a copy of it that has taken over.
    Runner(u32),
    /// A process below a runner, with the segment in which it was first seen.
    Child(SegmentId),
    /// It works for this segment alone, as do those below it.
    Lane(SegmentId),
    /// It has lost the line to whoever started it.
    Orphan,
    /// A wrapper, or one of a wrapper's other commands.
    Outside,
}

struct Connection {
    process: Task,
    descriptor: i32,
    socket: Vec<u8>,
    address: String,
}

/// What a runner starts while it loads is a compiler or a worker. The one's work is done again, and the
/// other says whom it works for.
fn of_child(id: SegmentId) -> SegmentId {
    if id.number == LOADING { SegmentId { number: REDONE, ..id } } else { id }
}

impl Runners {
    /// Says in `segments` which of them the next accesses count for. `may_become_runner` is true of an
    /// interpreter, whose start-up comes before its helper can speak.
    pub fn attribute(
        &mut self,
        system: &dyn System,
        process: Task,
        thread: Task,
        may_become_runner: bool,
        segments: &mut Segments,
    ) {
        let member = self.members.get(&process).copied().unwrap_or_else(|| self.admit(system, process));
        let present =
            |runner: u32| SegmentId { runner, number: self.current.get(&runner).copied().unwrap_or(0) };
        segments.current.clear();
        if let Member::Runner(runner) | Member::Child(SegmentId { runner, .. }) = member {
            let own = matches!(member, Member::Runner(_)).then(|| present(runner).number);
            if let Some((numbers, is_worker)) = self.work.segments(process, thread, own) {
                segments.is_runners_call = is_worker;
                return segments
                    .current
                    .extend(numbers.into_iter().map(|number| SegmentId { runner, number }));
            }
        }
        segments.is_runners_call = !matches!(member, Member::Child(_) | Member::Lane(_));
        match member {
            Member::Runner(runner) => return segments.current.push(present(runner)),
            Member::Child(birth) => segments.current.extend([birth, of_child(present(birth.runner))]),
            Member::Lane(id) => segments.current.push(id),
            Member::Orphan => {
                segments.current.extend(self.current.keys().map(|&runner| SegmentId { runner, number: 0 }))
            }
            Member::Outside => {}
        }
        segments.current.dedup();
        segments.current.extend(may_become_runner.then_some(SegmentId { runner: process.0, number: 0 }));
    }

    fn admit(&mut self, system: &dyn System, process: Task) -> Member {
        let mut above = system.lineage(process);
        let member = above.find_map(|parent| match self.members.get(&parent) {
            _ if parent == system.own() => Some(Member::Outside),
            Some(&(Member::Runner(runner) | Member::Child(SegmentId { runner, .. }))) => {
                self.work.admit(process, parent);
                Some(Member::Child(of_child(SegmentId {
                    runner,
                    number: self.current.get(&runner).copied()?,
                })))
            }
            known => known.copied(),
        });
        *self.members.entry(process).or_insert(member.unwrap_or(Member::Orphan))
    }

    pub fn announce(&mut self, process: Task) {
        self.members.insert(process, Member::Runner(process.0));
        self.current.insert(process.0, 0);
    }

    /// The runner for which this process speaks. A copy of a runner takes over by speaking.
    pub fn speaker(&mut self, process: Task) -> Option<u32> {
        let (Member::Runner(runner) | Member::Child(SegmentId { runner, .. })) =
            *self.members.get(&process)?
        else {
            return None;
        };
        self.members.insert(process, Member::Runner(runner));
        Some(runner)
    }

    /// Returns whether the process is below a runner.
    pub fn enter_lane(
        &mut self,
        system: &dyn System,
        process: Task,
        number: u32,
        segments: &mut Segments,
    ) -> bool {
        let Some(&(Member::Child(id) | Member::Lane(id))) = self.members.get(&process) else { return false };
        segments.settle(id.runner);
        // An ended process's id can come again, in another lane.
        self.members.retain(|process, member| matches!(member, Member::Runner(_)) || system.exists(*process));
        self.members.insert(process, Member::Lane(SegmentId { number, ..id }));
        true
    }

    /// Returns whether the process is a runner or below one.
    pub fn take_on(
        &mut self,
        system: &dyn System,
        process: Task,
        thread: Task,
        number: u32,
        is_apart: bool,
        segments: &mut Segments,
    ) -> bool {
        let Some(&(Member::Runner(runner) | Member::Child(SegmentId { runner, .. }))) =
            self.members.get(&process)
        else {
            return false;
        };
        self.members.retain(|process, member| matches!(member, Member::Runner(_)) || system.exists(*process));
        if let Some(left) = self.work.take(system, process, thread, number) {
            segments.settle_where(|id| id == SegmentId { runner, number: left });
        }
        segments.all.entry(SegmentId { runner, number }).or_default().is_apart = is_apart && number < LOADING;
        true
    }

    pub fn connect(&mut self, system: &dyn System, process: Task, descriptor: i32, address: String) {
        let known = |socket: &Vec<u8>| {
            self.connections.iter().any(|it| it.socket == *socket && it.address == address)
        };
        if let Some(socket) = system.descriptor(process, descriptor).filter(|socket| !known(socket)) {
            self.connections.push(Connection { process, descriptor, socket, address });
        }
    }

    /// What earlier segments left running or open can answer the new one without any call that shows.
    pub fn switch(&mut self, system: &dyn System, runner: u32, number: u32, segments: &mut Segments) {
        segments.settle(runner);
        self.current.insert(runner, number);
        self.members.retain(|process, member| {
            let lives = system.exists(*process)
                && (!matches!(member, Member::Child(_)) || system.is_running(*process));
            if !lives && !matches!(member, Member::Runner(_)) {
                segments.all.remove(&SegmentId { runner: process.0, number: 0 });
            }
            lives
        });
        self.connections
            .retain(|it| system.descriptor(it.process, it.descriptor).is_some_and(|now| now == it.socket));
        let id = SegmentId { runner, number };
        for member in self.members.values() {
            if let Member::Child(birth) = member
                && birth.runner == runner
                && *birth != id
            {
                segments.all.entry(id).or_default().inherits.insert(birth.number);
            }
        }
        for open in self.connections.iter().filter(|_| number != 0) {
            segments.all.entry(id).or_default().addresses.insert(open.address.clone());
        }
    }
}
