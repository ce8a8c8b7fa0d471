//! The segments that a runner's workers have taken on, side by side.
//!
//! A thread's own calls count for its segment. Those of its process's other threads, such as a pool
//! that does its I/O, count for every segment that the process has taken on.

use rustc_hash::FxHashMap;

use super::{System, Task};

#[derive(Default)]
pub struct Work {
    /// By process, each thread that has a segment.
    taken: FxHashMap<Task, Vec<(Task, u32)>>,
    /// By thread, the segments that it has turned to for a while.
    asides: FxHashMap<Task, Vec<u32>>,
    /// By process: the worker above it, and that one's segments when it started.
    descendants: FxHashMap<Task, (Task, Vec<u32>)>,
}

impl Work {
    /// Returns the segment that the thread has left.
    pub fn take(&mut self, system: &dyn System, process: Task, thread: Task, segment: u32) -> Option<u32> {
        // An ended thread's id can come again.
        self.descendants.retain(|process, _| system.exists(*process));
        self.taken.retain(|_, threads| {
            threads.retain(|(thread, _)| system.exists(*thread));
            !threads.is_empty()
        });
        let threads = self.taken.entry(process).or_default();
        let left = threads.extract_if(.., |(other, _)| *other == thread).last();
        threads.push((thread, segment));
        left.map(|(_, segment)| segment)
    }

    pub fn turn_aside(&mut self, thread: Task, segment: u32) {
        self.asides.entry(thread).or_default().push(segment);
    }

    pub fn turn_back(&mut self, thread: Task) {
        self.asides.get_mut(&thread).and_then(Vec::pop);
    }

    /// Notes a new process below `above`. One that is started aside stays there.
    pub fn admit(&mut self, process: Task, above: Task) {
        let worker = if let Some(&segment) = self.asides.get(&above).and_then(|segments| segments.last()) {
            (process, vec![segment])
        } else if self.taken.contains_key(&above) {
            (above, Vec::new())
        } else {
            let Some(inherited) = self.descendants.get(&above) else { return };
            inherited.clone()
        };
        let segments = worker.1.into_iter().chain(self.of_process(worker.0)).collect();
        self.descendants.insert(process, (worker.0, segments));
    }

    fn of_process(&self, process: Task) -> impl Iterator<Item = u32> {
        self.taken.get(&process).into_iter().flatten().map(|(_, segment)| *segment)
    }

    /// What a call counts for, if a worker or one of its descendants made it, and whether it was the
    /// worker. `own` is the segment of a runner's first thread.
    pub fn segments(&self, process: Task, thread: Task, own: Option<u32>) -> Option<(Vec<u32>, bool)> {
        if let Some(&segment) = self.asides.get(&thread).and_then(|segments| segments.last()) {
            return Some((vec![segment], true));
        }
        let Some(threads) = self.taken.get(&process) else {
            let (worker, born_in) = self.descendants.get(&process)?;
            return Some((born_in.iter().copied().chain(self.of_process(*worker)).collect(), false));
        };
        let of =
            |wanted: Task| threads.iter().find(|(thread, _)| *thread == wanted).map(|(_, segment)| *segment);
        let own = own.filter(|_| of(process).is_none());
        Some(match of(thread).or(own.filter(|_| thread == process)) {
            Some(segment) => (vec![segment], true),
            None => (self.of_process(process).chain(own).collect(), true),
        })
    }
}
