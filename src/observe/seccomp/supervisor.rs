//! Handing each call to the trace.

mod handler;
mod identity;
mod runners;
mod work;

use std::{io, sync::Arc, time::Duration};

use bstr::{BString, ByteSlice};
use regex::bytes::RegexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use self::{handler::Handler, identity::Identity, runners::Runners};
use super::{
    Call, interruptions::Interruptions, listener::Reply, marker::Scope, network::Network, task::Task,
};
use crate::{
    model::bytes_of,
    observe::{
        BeforeStderr, Setup, Zones,
        inputs::{
            conclude::Contacts,
            trace::{Context, Trace},
        },
    },
    workspace::path_folders,
};

/// The kernel cannot run through its process ids and give one out again within this time.
const ID_LIFETIME: Duration = Duration::from_millis(500);

pub struct Supervisor {
    pub trace: Trace,
    /// Every thread that has made a call.
    threads: FxHashSet<Task>,
    tasks: Tasks,
}

/// What is known of the run's threads and processes.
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
    network: Network,
    runners: Runners,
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
            trace: Trace::new(Arc::new(context)),
            threads: <_>::default(),
            tasks: Tasks {
                inherited,
                before_stderr,
                scopes: <_>::default(),
                started_as: <_>::default(),
                identities: <_>::default(),
                with_helper: <_>::default(),
                interruptions: Interruptions::new(),
                withholds_privileges: false,
                network: Network::default(),
                runners: Runners::default(),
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
            self.trace.disturb("a signal interrupted one of its file calls".into(), recurs);
        }
        self.threads.insert(call.task);
        let Self { trace, tasks, .. } = self;
        if trace.context.setup.has_helper {
            let identity = tasks.identity(call.task, &trace.context);
            tasks.runners.attribute(identity.process, call.task, identity.takes_helper, &mut trace.segments);
        }
        Handler { trace: &mut *trace, tasks, call }.handle().unwrap_or_else(|error| {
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

    pub fn contacts(&self) -> Contacts {
        self.tasks.network.contacts()
    }
}
