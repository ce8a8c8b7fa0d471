//! Handing each call to the trace.

mod handler;

use std::io;

use rustc_hash::FxHashSet;

use self::handler::Syscall;
use super::{Call, interruptions::Interruptions, listener::Reply, network::Sockets, task::Kernel};
use crate::observe::{
    BeforeStderr, Setup,
    calls::{Handler, System, Task, Tasks, Witness},
    inputs::{conclude::Contacts, trace::Trace},
};

pub struct Supervisor {
    pub trace: Trace,
    /// Every thread that has made a call.
    threads: FxHashSet<Task>,
    tasks: Tasks,
    own: Own,
}

/// What only this observer keeps.
struct Own {
    before_stderr: Option<BeforeStderr>,
    interruptions: Interruptions,
    /// Without the observer a setuid program would gain its privileges, and under it none does.
    withholds_privileges: bool,
    sockets: Sockets,
}

impl Supervisor {
    pub fn new(
        setup: Setup,
        inherited: Vec<(i32, Vec<u8>)>,
        before_stderr: Option<BeforeStderr>,
    ) -> Result<Self, String> {
        Ok(Self {
            trace: Trace::new(setup)?,
            threads: <_>::default(),
            tasks: Tasks::inheriting(inherited),
            own: Own {
                before_stderr,
                interruptions: Interruptions::new(),
                withholds_privileges: false,
                sockets: Sockets::default(),
            },
        })
    }

    pub fn watch_for_privileges(&mut self) {
        self.own.withholds_privileges = true;
    }

    pub fn handle(&mut self, call: &Call) -> Reply {
        /// Fewer can be one unlucky signal.
        const HABITUAL: u64 = 3;
        if self.own.interruptions.withdraw(call.withdrawn_before) {
            let recurs = self.own.interruptions.suspected >= HABITUAL;
            self.trace.disturb("a signal interrupted one of its file calls".into(), recurs);
        }
        self.threads.insert(call.task);
        let Self { trace, tasks, own, .. } = self;
        Syscall { handler: Handler::new(trace, tasks, &Kernel, call.task), own, call }
            .handle()
            .unwrap_or_else(|error| {
                // The kernel will refuse a bad pointer or descriptor too, and a dead process reads nothing.
                if error.kind() == io::ErrorKind::PermissionDenied {
                    trace.note_gap("a process does not let its memory be read");
                }
                Reply::Continue
            })
    }

    /// The program of a process that still runs.
    pub fn survivor(&self) -> Option<String> {
        let mut processes = self.threads.iter().filter_map(|task| Some(task.status()?.process));
        processes.find(|process| process.0 != std::process::id()).map(|process| process.program().to_string())
    }
}

impl Witness for Supervisor {
    fn trace(&mut self) -> &mut Trace {
        &mut self.trace
    }

    fn contacts(&self) -> Contacts {
        self.tasks.network.contacts()
    }

    fn working_folder(&self, runner: u32) -> io::Result<Vec<u8>> {
        Kernel.working_folder(Task(runner))
    }
}
