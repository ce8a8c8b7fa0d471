//! Handing each call to the trace of the group that made it.

mod handler;
mod identity;

use std::{
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use bstr::{BString, ByteSlice};
use regex::bytes::RegexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use self::{handler::Handler, identity::Identity};
use super::{
    Call,
    interruptions::Interruptions,
    listener::Reply,
    marker::Scope,
    task::Task,
    trace::{Context, Trace},
};
use crate::{
    model::bytes_of,
    observe::{BeforeStderr, Setup, Zones},
    workspace::path_folders,
};

/// The kernel cannot run through its process ids and give one out again within this time.
const ID_LIFETIME: Duration = Duration::from_millis(500);

pub struct Supervisor {
    pub base: Trace,
    forks: FxHashMap<u32, Trace>,
    /// The fork that each thread belongs to, and when that was last seen to be so.
    members: FxHashMap<Task, (Option<u32>, Instant)>,
    /// The first process of each fork.
    leaders: FxHashMap<Task, u32>,
    tasks: Tasks,
}

/// What is known of the run's threads and processes, whichever group they belong to.
struct Tasks {
    /// The descriptors that came from outside, and what each is open on.
    inherited: Vec<(i32, Vec<u8>)>,
    before_stderr: Option<BeforeStderr>,
    scopes: FxHashMap<Task, Vec<Scope>>,
    /// Each process's program, as it was named to `execve`.
    started_as: FxHashMap<Task, BString>,
    identities: FxHashMap<Task, Identity>,
    with_helper: FxHashSet<Task>,
    interruptions: Interruptions,
    /// Without the observer a setuid program would gain its privileges, and under it none does.
    withholds_privileges: bool,
    /// A fork that has just announced itself.
    announced: Option<u32>,
}

impl Supervisor {
    pub fn new(
        setup: Setup,
        inherited: Vec<(i32, Vec<u8>)>,
        before_stderr: Option<BeforeStderr>,
    ) -> Result<Self, String> {
        let zones = Zones::new(&setup.rules).map_err(|error| error.to_string())?;
        let tests = RegexSet::new(&setup.rules.tests).map_err(|error| error.to_string())?;
        let written =
            |folder: std::path::PathBuf| bytes_of(&folder).trim_end_with(|letter| letter == '/').to_vec();
        let context =
            Context { setup, zones, tests, path_folders: path_folders().into_iter().map(written).collect() };
        Ok(Self {
            base: Trace::new(Arc::new(context)),
            forks: <_>::default(),
            members: <_>::default(),
            leaders: <_>::default(),
            tasks: Tasks {
                inherited,
                before_stderr,
                scopes: <_>::default(),
                started_as: <_>::default(),
                identities: <_>::default(),
                with_helper: <_>::default(),
                interruptions: Interruptions::new(),
                withholds_privileges: false,
                announced: None,
            },
        })
    }

    pub fn watch_for_privileges(&mut self) {
        self.tasks.withholds_privileges = true;
    }

    pub fn handle(&mut self, call: &Call) -> Reply {
        /// Fewer can be one unlucky signal.
        const HABITUAL: u64 = 3;
        if self.tasks.interruptions.withdraw(call.withdrawn_before) {
            let recurs = self.tasks.interruptions.suspected >= HABITUAL;
            for trace in self.forks.values_mut().chain([&mut self.base]) {
                trace.disturb("a signal interrupted one of its file calls".into(), recurs);
            }
        }
        let fork = self.fork_of(call.task);
        let trace = match fork {
            None => &mut self.base,
            Some(fork) => match self.forks.get_mut(&fork) {
                Some(trace) => trace,
                // It outlived its group, whose observation says so.
                None => return Reply::Continue,
            },
        };
        let reply =
            Handler { trace: &mut *trace, tasks: &mut self.tasks, call }.handle().unwrap_or_else(|error| {
                // The kernel will refuse a bad pointer or descriptor too, and a dead process reads nothing.
                if error.kind() == io::ErrorKind::PermissionDenied {
                    trace.note_gap("a process does not let its memory be read");
                }
                Reply::Continue
            });
        if let Some(fork) = self.tasks.announced.take() {
            self.forks.insert(fork, self.base.fork());
            self.leaders.insert(call.task, fork);
            self.members.insert(call.task, (Some(fork), Instant::now()));
        }
        reply
    }

    fn fork_of(&mut self, task: Task) -> Option<u32> {
        let known = self.members.get(&task).copied();
        if self.leaders.is_empty() {
            self.members.entry(task).or_insert_with(|| (None, Instant::now()));
            return None;
        }
        if let Some((fork, _)) = known.filter(|(_, since)| since.elapsed() < ID_LIFETIME) {
            return fork;
        }
        let fork = self.ancestral_fork(task).unwrap_or_else(|| {
            // An orphan has lost the line to its group. It may have been seen before that.
            known.and_then(|(fork, _)| fork).or_else(|| {
                self.forks.values_mut().for_each(|trace| trace.note_gap("a process left its group"));
                None
            })
        });
        self.members.insert(task, (fork, Instant::now()));
        fork
    }

    /// `None` if the line of parents reaches neither a fork nor Click.
    fn ancestral_fork(&self, task: Task) -> Option<Option<u32>> {
        let Some(mut status) = task.status() else { return Some(None) };
        loop {
            if let Some(fork) = self.leaders.get(&status.process) {
                return Some(Some(*fork));
            }
            if status.parent.0 == std::process::id() {
                return Some(None);
            }
            status = status.parent.status()?;
        }
    }

    /// The programs of the processes that still run, in one fork or in the whole session.
    pub fn survivors(&self, fork: Option<u32>) -> Vec<String> {
        let members = self.members.iter().filter(|(_, (of, _))| fork.is_none() || *of == fork);
        let processes: FxHashSet<_> = members.filter_map(|(task, _)| Some(task.status()?.process)).collect();
        let others = processes.into_iter().filter(|process| process.0 != std::process::id());
        others.map(|process| process.program().to_string()).collect()
    }

    pub fn take_fork(&mut self, fork: u32) -> Option<Trace> {
        self.forks.remove(&fork)
    }

    pub fn take_base(&mut self) -> Trace {
        let fresh = Trace::new(self.base.context.clone());
        std::mem::replace(&mut self.base, fresh)
    }
}
