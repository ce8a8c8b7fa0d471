//! Which process a thread belongs to, and what part that plays in the run.

use std::time::Instant;

use bstr::BString;

use super::{ID_LIFETIME, Tasks};
use crate::observe::inputs::{
    names::compares_times,
    trace::{Actor, Context},
};
use crate::{
    observe::{rules::is_named, seccomp::task::Task},
    workspace::Process,
};

#[derive(Clone)]
pub struct Identity {
    pub process: Task,
    pub actor: Actor,
    pub compares_times: bool,
    /// It runs an interpreter that Click has a helper for.
    pub takes_helper: bool,
    read_at: Instant,
}

impl Tasks {
    pub fn identity(&mut self, task: Task, context: &Context) -> Identity {
        if let Some(known) = self.identities.get(&task).filter(|it| it.read_at.elapsed() < ID_LIFETIME) {
            return known.clone();
        }
        let (process, program) = (task.status().map_or(task, |status| status.process), task.program());
        let is_test = || {
            let mut run = Process::lineage(process.0).take_while(|above| above.id != std::process::id());
            !context.tests.is_empty() && run.any(|one| context.tests.is_match(&Task(one.id).command_line()))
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
            takes_helper: program.starts_with(b"py"),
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
