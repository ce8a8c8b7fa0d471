//! What a run's calls and its helpers' markers mean for a trace, whichever observer tells of them.

mod identity;
mod interpreter;
mod marker;
mod markers;
pub mod network;
mod question;
mod reads;
mod resolve;
mod runners;
mod sockets;
mod work;
mod writes;

use std::io;

use bstr::{BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use self::{identity::Identity, marker::Scope, network::Network, resolve::Target, runners::Runners};
pub use self::{
    markers::Heard,
    question::{Question, Witness},
    reads::{Opened, Opening},
    resolve::is_pseudo,
    writes::Moving,
};
use super::{
    inputs::{
        found::{Found, Revealed, normal_key, split_root},
        trace::Trace,
    },
    rules::is_named,
};
use crate::model::StdinUse;

/// A thread's id. That of a process is its first thread's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Task(pub u32);

/// What an observer can find out about the run's threads and processes.
pub trait System {
    /// Click's own process.
    fn own(&self) -> Task;

    fn process_of(&self, thread: Task) -> Task;

    /// The process and its ancestors.
    fn lineage(&self, process: Task) -> Box<dyn Iterator<Item = Task> + '_>;

    /// The file name of the program that it runs.
    fn program(&self, task: Task) -> BString;

    /// Its words, each with a NUL after it.
    fn command_line(&self, process: Task) -> Vec<u8>;

    fn working_folder(&self, task: Task) -> io::Result<Vec<u8>>;

    /// What a descriptor is open on: a path, or a text such as `pipe:[12]`.
    fn descriptor(&self, task: Task, number: i32) -> Option<Vec<u8>>;

    /// The target of `/proc/ID/<name>`.
    fn process_link(&self, task: Task, name: &str) -> Option<Vec<u8>>;

    /// It may also be true of a process that has ended and not been waited for.
    fn exists(&self, task: Task) -> bool;

    fn is_running(&self, process: Task) -> bool;
}

/// What is known of the run's threads and processes.
#[derive(Default)]
pub struct Tasks {
    /// The descriptors that came from outside, and what each is open on.
    inherited: Vec<(i32, Vec<u8>)>,
    scopes: FxHashMap<Task, Vec<Scope>>,
    /// Each process's program, as it was named to be started.
    started_as: FxHashMap<Task, BString>,
    identities: FxHashMap<Task, Identity>,
    with_helper: FxHashSet<Task>,
    pub network: Network,
    runners: Runners,
}

impl Tasks {
    pub fn inheriting(inherited: Vec<(i32, Vec<u8>)>) -> Self {
        Self { inherited, ..Self::default() }
    }
}

/// Takes one call of one thread.
pub struct Handler<'a> {
    pub trace: &'a mut Trace,
    pub tasks: &'a mut Tasks,
    system: &'a dyn System,
    task: Task,
}

/// A path with no symlink before its last name, and what is there.
pub type Place = (Vec<u8>, Found);

impl<'a> Handler<'a> {
    pub fn new(trace: &'a mut Trace, tasks: &'a mut Tasks, system: &'a dyn System, task: Task) -> Self {
        if trace.context.setup.has_helper {
            let Identity { process, takes_helper, .. } = tasks.identity(system, task, &trace.context);
            tasks.runners.attribute(system, process, task, takes_helper, &mut trace.segments);
        }
        Self { trace, tasks, system, task }
    }

    /// Where a path leads from the working folder.
    pub fn place(&mut self, text: &[u8], follow: bool) -> Option<Place> {
        let text = &*normal_key(text);
        match split_root(text) {
            Some(_) => self.place_from(b"", text, follow),
            None => self.place_from(&self.system.working_folder(self.task).ok()?, text, follow),
        }
    }

    /// `base` is what a relative path starts from, and what an empty one stands for.
    pub fn place_from(&mut self, base: &[u8], text: &[u8], follow: bool) -> Option<Place> {
        let kind_probes = self.trace.context.setup.rules.kind_probes.iter().enumerate();
        self.trace.ended_kind_probes.extend(
            kind_probes
                .filter(|(_, kind_probe)| is_named(&kind_probe.until, file_name(text)))
                .map(|(at, _)| at),
        );
        let joined;
        let path = if split_root(text).is_some() {
            if let Some((folder, name)) = text.rsplit_once_str("/")
                && self.trace.context.path_folders.contains(folder.trim_end_with(|letter| letter == '/'))
            {
                self.trace.looked_up.insert(name.into());
            }
            text
        } else if !is_on_disk(base) {
            return None;
        } else if text.is_empty() {
            base
        } else {
            joined = [base, b"/", text].concat();
            &joined
        };
        match self.trace.resolve((self.system, self.task), path, follow) {
            Target::Path(path, found) => Some((path, found)),
            Target::Descriptor(open_on) => {
                self.receive(&open_on, StdinUse::Read);
                let found = (is_on_disk(&open_on) && !is_pseudo(&open_on)).then(|| self.trace.look(&open_on));
                found.map(|found| (open_on, found))
            }
            Target::Nothing => None,
        }
    }

    pub fn see(&mut self, path: &[u8], found: &Found, revealed: Revealed) {
        self.trace.see(path, found, revealed, matches!(self.scope(), Some(Scope::Import)));
        let actor = self.identity().actor;
        self.trace.touch(path, found).note_onlooker(actor);
    }

    /// The run uses a descriptor that is open on this.
    pub fn receive(&mut self, open_on: &[u8], usage: StdinUse) {
        let same = self.tasks.inherited.iter().filter(|(_, inherited)| inherited == open_on);
        match same.map(|(number, _)| *number).min() {
            Some(0) => self.trace.stdin = self.trace.stdin.max(usage),
            Some(_) => self.trace.read_inherited |= !is_pseudo(open_on),
            None => {}
        }
    }

    fn scope(&self) -> Option<&Scope> {
        self.tasks.scopes.get(&self.task)?.last()
    }

    fn identity(&mut self) -> Identity {
        self.tasks.identity(self.system, self.task, &self.trace.context)
    }
}

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or_default()
}

/// Whether what a descriptor is open on has a path: a pipe or a deleted file has none.
fn is_on_disk(open_on: &[u8]) -> bool {
    split_root(open_on).is_some() && !open_on.ends_with(b" (deleted)")
}
