//! The programs that the run has started, each of which must announce its probes.

use std::{collections::BTreeSet, path::PathBuf};

use bstr::{BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    invocation::Invocation,
    probes::Runtime,
    programs::{self, Interpreter},
};
use crate::observe::{
    calls::{Handler, Task},
    inputs::{found::as_path, segments::SegmentId, trace::Trace},
};

#[derive(Default)]
pub struct Starts {
    /// By the token that the parent's probe chose, and that the child's says again.
    tasks: FxHashMap<BString, Task>,
    awaited: FxHashMap<Task, Awaited>,
    /// Each Node.js that has loaded its probe. It does so before any other code, so one that is ended
    /// before it has spoken, as a pool's spare worker is, has done nothing.
    proven: FxHashSet<PathBuf>,
    has_announcements: bool,
}

struct Awaited {
    interpreters: Vec<Interpreter>,
    name: String,
    segments: Vec<SegmentId>,
}

impl Starts {
    /// `handler` takes the child's calls. Returns the runtimes whose probes it is to be given.
    pub fn begin(
        &mut self,
        handler: &mut Handler,
        child: Task,
        token: &[u8],
        start: &Invocation,
    ) -> BTreeSet<Runtime> {
        self.tasks.insert(token.into(), child);
        let interpreters = programs::follow(handler, start).unwrap_or_else(|why| {
            handler.trace.note_gap(why);
            Vec::new()
        });
        let runtimes = interpreters.iter().map(|it| it.runtime).collect();
        let is_proven = |it: &Interpreter| {
            it.is_direct && it.executable.as_ref().is_some_and(|path| self.proven.contains(path))
        };
        if !interpreters.iter().all(is_proven) {
            let segments = handler.trace.segments.current.clone();
            self.awaited.insert(child, Awaited { interpreters, name: start.name(), segments });
        }
        runtimes
    }

    pub fn begin_copy(&mut self, copy: Task, token: &[u8]) {
        self.tasks.insert(token.into(), copy);
    }

    pub fn task(&self, token: &[u8]) -> Option<Task> {
        self.tasks.get(token.as_bstr()).copied()
    }

    /// Returns the start that the process comes from.
    pub fn announce(&mut self, token: &[u8], runtime: Runtime, executable: &[u8]) -> Option<Task> {
        self.has_announcements = true;
        let executable = dunce::canonicalize(as_path(executable)).ok();
        self.proven.extend(executable.clone().filter(|_| runtime == Runtime::Node));
        let task = self.task(token)?;
        // A version manager's shim leads to another program, by files that no probe sees.
        let is_it = |it: &Interpreter| {
            let real = it.executable.as_ref().map(|path| dunce::canonicalize(path).ok());
            it.runtime == runtime && real.is_none_or(|real| real == executable)
        };
        if let Some(Awaited { interpreters, .. }) = self.awaited.get_mut(&task) {
            interpreters.iter().position(is_it).map(|at| interpreters.remove(at));
        }
        Some(task)
    }

    pub fn has_announcements(&self) -> bool {
        self.has_announcements
    }

    /// Notes a gap for each start whose probes have not all spoken. Outside a runner there is time until the end.
    pub fn note_silent(&mut self, trace: &mut Trace, is_end: bool) {
        let is_due = |awaited: &Awaited| {
            is_end || awaited.segments.iter().any(|id| trace.segments.is_runner(id.runner))
        };
        let due: Vec<_> = self.awaited.extract_if(|_, it| it.interpreters.is_empty() || is_due(it)).collect();
        for (_, Awaited { name, segments, .. }) in
            due.into_iter().filter(|(_, it)| !it.interpreters.is_empty())
        {
            trace.segments.current = segments;
            trace.note_gap(format!("it started {name}, which did not load Click's probe"));
        }
    }
}
