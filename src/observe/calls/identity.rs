//! Which process a thread belongs to, and what part that plays in the run.

use std::time::{Duration, Instant};

use bstr::BString;

use super::{System, Task, Tasks};
use crate::observe::{
    inputs::{
        names::compares_times,
        trace::{Actor, Context},
    },
    rules::is_named,
};

/// The kernel cannot run through its process ids and give one out again within this time.
const ID_LIFETIME: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Identity {
    pub process: Task,
    pub actor: Actor,
    pub compares_times: bool,
    /// It runs an interpreter that Click has a helper for.
    pub takes_helper: bool,
    /// That interpreter lists folders to find the modules that it starts with.
    pub lists_at_start: bool,
    read_at: Instant,
}

impl Tasks {
    pub(super) fn identity(&mut self, system: &dyn System, task: Task, context: &Context) -> Identity {
        if let Some(known) = self.identities.get(&task).filter(|it| it.read_at.elapsed() < ID_LIFETIME) {
            return known.clone();
        }
        let (process, program) = (system.process_of(task), system.program(task));
        let is_test = || {
            let run = || system.lineage(process).take_while(|above| *above != system.own());
            !context.tests.is_empty() && run().any(|one| context.tests.is_match(&system.command_line(one)))
        };
        let actor = if self.is_one_of(&context.setup.rules.builders, process, &program) {
            Actor::Builder
        } else if is_test() {
            Actor::Test
        } else {
            Actor::Other
        };
        let compares_times = compares_times(&program);
        let identity = Identity {
            process,
            actor,
            compares_times,
            takes_helper: program.starts_with(b"py") || program.starts_with(b"node"),
            lists_at_start: program.starts_with(b"py"),
            read_at: Instant::now(),
        };
        self.identities.insert(task, identity.clone());
        identity
    }

    /// Whether the process runs one of these programs, or was started as one.
    pub fn is_one_of(&self, programs: &[String], process: Task, program: &BString) -> bool {
        is_named(programs, program)
            || self.started_as.get(&process).is_some_and(|name| is_named(programs, name))
    }
}
