//! The run's processes and threads, as its probes tell of them.
//!
//! Each gets a number of its own, since the system's ids come again, and a process is known before it has one.

use std::io;

use bstr::BString;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::observe::calls::{System, Task};

const NOBODY: Task = Task(0);
pub const CLICK: Task = Task(1);

pub struct Process {
    parent: Task,
    pub program: BString,
    pub folder: Vec<u8>,
    /// Why its probe no longer sees all that it does.
    pub blindness: Option<String>,
    /// It has opened a database, whose statements can name other files.
    pub runs_queries: bool,
    pub connections: FxHashSet<i32>,
    has_ended: bool,
}

#[derive(Default)]
pub struct Processes {
    all: FxHashMap<Task, Process>,
    by_id: FxHashMap<u32, Task>,
    threads: FxHashMap<(Task, u64), Task>,
    owners: FxHashMap<Task, Task>,
    /// Those that have an id, and have not been seen to end.
    living: Vec<(Task, u32)>,
}

impl Processes {
    fn next(&self) -> Task {
        Task(CLICK.0 + 1 + (self.all.len() + self.owners.len()) as u32)
    }

    pub fn add(&mut self, parent: Task, program: &[u8]) -> Task {
        let task = self.next();
        let process = Process {
            parent,
            program: program.into(),
            folder: Vec::new(),
            blindness: None,
            runs_queries: false,
            connections: <_>::default(),
            has_ended: false,
        };
        self.all.insert(task, process);
        task
    }

    /// One that has lost the line to whoever started it.
    pub fn add_orphan(&mut self, program: &[u8]) -> Task {
        self.add(NOBODY, program)
    }

    pub fn add_copy(&mut self, parent: Task) -> Task {
        let task = self.add(parent, b"");
        if let [Some(parent), Some(copy)] = self.all.get_disjoint_mut([&parent, &task]) {
            copy.program.clone_from(&parent.program);
            copy.blindness.clone_from(&parent.blindness);
            copy.runs_queries = parent.runs_queries;
        }
        task
    }

    pub fn get(&mut self, process: Task) -> Option<&mut Process> {
        self.all.get_mut(&process)
    }

    /// An id of 0 says that it has ended already, or never started.
    pub fn note_id(&mut self, process: Task, id: u32) {
        match id {
            0 => self.bury(&[process]),
            id => self.living.push((process, id)),
        }
    }

    /// From now on the records with this id are that process's.
    pub fn note_speaker(&mut self, process: Task, id: u32) {
        self.by_id.insert(id, process);
        self.note_id(process, id);
    }

    pub fn speaker(&self, id: u32) -> Option<Task> {
        self.by_id.get(&id).copied()
    }

    /// A probe calls its process's first thread 0.
    pub fn thread(&mut self, process: Task, thread: u64) -> Task {
        if thread == 0 {
            return process;
        }
        let next = self.next();
        let task = *self.threads.entry((process, thread)).or_insert(next);
        self.owners.insert(task, process);
        task
    }

    /// Asks the system. They still count as running until they are buried.
    pub fn find_dead(&self) -> Vec<Task> {
        self.living.iter().filter(|(_, id)| !is_alive(*id)).map(|(process, _)| *process).collect()
    }

    pub fn bury(&mut self, dead: &[Task]) {
        self.living.retain(|(process, _)| !dead.contains(process));
        for process in dead {
            self.all.entry(*process).and_modify(|process| process.has_ended = true);
        }
    }

    /// The program of a process that still runs.
    pub fn survivor(&self) -> Option<String> {
        let (process, _) = self.living.iter().find(|(_, id)| is_alive(*id))?;
        Some(self.program(*process).to_string())
    }

    fn of(&self, task: Task) -> Option<&Process> {
        self.all.get(&self.process_of(task))
    }
}

impl System for Processes {
    fn own(&self) -> Task {
        CLICK
    }

    fn process_of(&self, thread: Task) -> Task {
        self.owners.get(&thread).copied().unwrap_or(thread)
    }

    fn lineage(&self, process: Task) -> Box<dyn Iterator<Item = Task> + '_> {
        Box::new(std::iter::successors(Some(process), |process| Some(self.all.get(process)?.parent)))
    }

    fn program(&self, task: Task) -> BString {
        self.of(task).map(|process| process.program.clone()).unwrap_or_default()
    }

    /// Only the rules for a build tool's tests ask, and such a tool takes no probe.
    fn command_line(&self, _process: Task) -> Vec<u8> {
        Vec::new()
    }

    fn working_folder(&self, task: Task) -> io::Result<Vec<u8>> {
        let folder = self.of(task).map(|process| process.folder.clone());
        folder.filter(|folder| !folder.is_empty()).ok_or(io::ErrorKind::NotFound.into())
    }

    fn descriptor(&self, task: Task, number: i32) -> Option<Vec<u8>> {
        let is_open = self.of(task).is_some_and(|it| !it.has_ended && it.connections.contains(&number));
        is_open.then(|| format!("socket:[{}-{number}]", self.process_of(task).0).into_bytes())
    }

    fn process_link(&self, _task: Task, _name: &str) -> Option<Vec<u8>> {
        None
    }

    fn exists(&self, task: Task) -> bool {
        self.of(task).is_some_and(|process| !process.has_ended)
    }

    fn is_running(&self, process: Task) -> bool {
        self.exists(process)
    }
}

#[cfg(unix)]
fn is_alive(id: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    let id_is_taken = Pid::from_raw(id.cast_signed().max(0))
        .is_some_and(|id| test_kill_process(id) != Err(rustix::io::Errno::SRCH));
    // In a container, nobody may ever wait for an orphan.
    #[cfg(target_os = "linux")]
    {
        use crate::workspace::Process;
        static CAN_TELL: std::sync::LazyLock<bool> = std::sync::LazyLock::new(Process::ids_are_ours);
        if id_is_taken && *CAN_TELL {
            return Process::read(id).is_some();
        }
    }
    id_is_taken
}

#[cfg(windows)]
fn is_alive(id: u32) -> bool {
    use windows_sys::Win32::{
        Foundation::{CloseHandle, WAIT_TIMEOUT},
        System::Threading::{OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject},
    };
    // SAFETY: the calls take no pointer, and the handle is used only while it is open.
    unsafe {
        let process = OpenProcess(PROCESS_SYNCHRONIZE, 0, id);
        !process.is_null() && (WaitForSingleObject(process, 0) == WAIT_TIMEOUT, CloseHandle(process)).0
    }
}
