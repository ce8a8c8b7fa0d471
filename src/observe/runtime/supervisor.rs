//! Handing each record of the log to the trace.

use std::{
    ffi::OsString,
    fs, io,
    path::PathBuf,
    process::Command,
    time::{Duration, Instant},
};

use bstr::ByteSlice;

use super::{
    events::{Event, Memory},
    invocation::Invocation,
    log::{self, Log, number},
    probes::{self, Runtime},
    processes::{CLICK, Processes},
    starts::Starts,
};
use crate::{
    model::Condition,
    observe::{
        Findings, Setup,
        calls::{Handler, Heard, System, Task, Tasks, Witness},
        inputs::{
            conclude::{self, Contacts},
            found::normal_key,
            segments::{LOADING, REDONE, SegmentId},
            trace::Trace,
        },
    },
};

/// What a probe spends on a record, and on waiting for Click, as measured on Linux.
const TELLING: Duration = Duration::from_micros(8);
const WAITING: Duration = Duration::from_micros(90);

pub struct Supervisor {
    trace: Trace,
    tasks: Tasks,
    pub processes: Processes,
    starts: Starts,
    memory: Memory,
    folder: PathBuf,
    delay: Duration,
    counted_processes_at: Instant,
}

pub struct Ask {
    pub runner: u32,
    pub file: PathBuf,
    pub delay: Duration,
    /// The helper goes on once this file is there.
    pub answered: PathBuf,
}

impl Supervisor {
    pub fn new(setup: Setup, folder: PathBuf) -> Result<Self, String> {
        Ok(Self {
            trace: Trace::new(setup)?,
            tasks: Tasks::default(),
            processes: Processes::default(),
            starts: Starts::default(),
            memory: Memory::new(),
            folder,
            delay: Duration::ZERO,
            counted_processes_at: Instant::now(),
        })
    }

    /// Returns the variables that the command needs.
    pub fn start_command(&mut self, command: &Command) -> Vec<(String, OsString)> {
        let start = Invocation::of_command(command, &self.trace.context.setup.folder);
        self.start(CLICK, b"0", &start)
    }

    fn start(&mut self, parent: Task, token: &[u8], start: &Invocation) -> Vec<(String, OsString)> {
        let child = self.processes.add(parent, start.name().as_bytes());
        let mut handler = Handler::new(&mut self.trace, &mut self.tasks, &self.processes, child);
        let runtimes = self.starts.begin(&mut handler, child, token, start);
        probes::variables(&self.folder, token, &runtimes, start)
    }

    /// Handles what has been told since the last call, if anything has.
    pub fn catch_up(&mut self, log: &mut Log, is_last: bool) -> Option<Vec<Ask>> {
        const BETWEEN_COUNTS: Duration = Duration::from_millis(50);
        // Whatever a process told before it was found dead is in the log by now.
        let mut dead = Vec::new();
        if self.counted_processes_at.elapsed() > BETWEEN_COUNTS {
            (dead, self.counted_processes_at) = (self.processes.find_dead(), Instant::now());
        }
        self.memory.lateness.begin_reading();
        let bytes = log.take().unwrap_or_else(|_| self.give_up());
        let mut asks = Vec::new();
        for record in log::records(&bytes) {
            self.delay += TELLING;
            if self.handle(&record, &mut asks).is_none() {
                self.give_up::<()>();
            }
        }
        self.processes.bury(&dead);
        if !bytes.is_empty() && log.acknowledge().is_err() {
            self.give_up::<()>();
        }
        if is_last {
            self.note_losses(true);
            log::close(&self.folder);
        }
        (!bytes.is_empty()).then_some(asks)
    }

    fn give_up<T: Default>(&self) -> T {
        log::close(&self.folder);
        T::default()
    }

    /// `None` for a record that makes no sense.
    fn handle(&mut self, record: &[&[u8]], asks: &mut Vec<Ask>) -> Option<()> {
        let [id, thread, verb, fields @ ..] = record else { return None };
        let id = number(id)?;
        match (*verb, fields) {
            (b"start", [token, runtime, executable, script]) => {
                self.announce(id, token, Runtime::named(runtime)?, executable, script);
                return Some(());
            }
            (b"forked", [token]) => {
                self.processes.note_speaker(self.starts.task(token)?, id);
                return Some(());
            }
            _ => {}
        }
        // Native code can fork without a word.
        let process = self.processes.speaker(id).unwrap_or_else(|| {
            let orphan = self.processes.add_orphan(b"a process");
            self.processes.note_speaker(orphan, id);
            orphan
        });
        let task = self.processes.thread(process, number(thread)?);
        match (*verb, fields) {
            (b"wait", []) => self.delay += WAITING,
            (b"fork", [token]) => {
                let copy = self.processes.add_copy(process);
                self.starts.begin_copy(copy, token);
                self.handler(copy);
            }
            (b"spawn", [token, rest @ ..]) => {
                let variables = self.start(process, token, &Invocation::of_record(rest)?);
                let text =
                    variables.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_encoded_bytes()]);
                fs::write(log::reply_file(&self.folder, token)?, bstr::join("\0", text)).ok()?;
            }
            (b"spawned", [token, id]) => self.processes.note_id(self.starts.task(token)?, number(id)?),
            (b"folder", [path]) => self.processes.get(process)?.folder = normal_key(path).into_owned(),
            (b"blind", [why]) => self.blind(process, task, why.to_str_lossy().into()),
            (b"closed", [socket]) => _ = self.processes.get(process)?.connections.remove(&number(socket)?),
            (b"settle", []) => self.processes.bury(&self.processes.find_dead()),
            (b"mark", [text]) => self.mark(process, task, text),
            (b"ask", [token, text]) => {
                self.note_losses(false);
                let reply = log::reply_file(&self.folder, token)?;
                if let Heard::Ask { runner, file } = self.handler(task).marker(text) {
                    fs::write(&reply, "").ok()?;
                    asks.push(Ask {
                        runner,
                        file,
                        delay: self.delay,
                        answered: reply.with_extension("answered"),
                    });
                }
            }
            _ => {
                let own = self.processes.get(process)?;
                own.runs_queries |= *verb == b"database";
                if verb.starts_with(b"connect") {
                    own.connections.insert(number(fields.first()?)?);
                }
                let runs_queries = own.runs_queries;
                let handler = Handler::new(&mut self.trace, &mut self.tasks, &self.processes, task);
                let mut event = Event { handler, memory: &mut self.memory, runs_queries, blindness: None };
                event.handle(verb, fields)?;
                if let Some(why) = event.blindness {
                    self.blind(process, task, why);
                }
            }
        }
        Some(())
    }

    fn handler(&mut self, task: Task) -> Handler<'_> {
        Handler::new(&mut self.trace, &mut self.tasks, &self.processes, task)
    }

    fn announce(&mut self, id: u32, token: &[u8], runtime: Runtime, executable: &[u8], script: &[u8]) {
        let process = match self.starts.announce(token, runtime, executable) {
            Some(parent) => self.processes.add(parent, runtime.name().as_bytes()),
            None => self.processes.add_orphan(runtime.name().as_bytes()),
        };
        self.processes.note_speaker(process, id);
        let mut handler = self.handler(process);
        let place = handler.place(executable, true);
        handler.execute(script, place, |_| {});
    }

    /// What was loaded stays loaded, for whichever tests the process goes on to.
    fn blind(&mut self, process: Task, task: Task, why: String) {
        let trace = self.handler(task).trace;
        // What is loaded for no test in particular is there for the runner's own work too.
        let redone =
            trace.segments.current.iter().filter(|id| id.number == REDONE && trace.segments.is_runners_call);
        let starts: Vec<_> = redone.map(|id| SegmentId { number: 0, ..*id }).collect();
        trace.segments.current.extend(starts);
        trace.note_gap(&why);
        self.processes.get(process).into_iter().for_each(|it| _ = it.blindness.get_or_insert(why.clone()));
    }

    fn mark(&mut self, process: Task, task: Task, text: &[u8]) {
        let mut handler = self.handler(task);
        if !matches!(handler.marker(text), Heard::Noted) {
            handler.trace.note_gap("a worker could not be placed below its runner");
            handler.trace.segments.spoil("a worker could not be placed below its runner");
        }
        if let Some(why) = self.processes.get(process).and_then(|it| it.blindness.clone()) {
            let segments = &mut self.handler(task).trace.segments;
            // These come between all tests, and one test's library is not to count for those before it.
            let is_common = |id: &SegmentId| matches!(id.number, 0 | LOADING) && text != b"runner";
            segments.current.retain(|id| !is_common(id));
            segments.note_gap(&why);
        }
    }

    fn note_losses(&mut self, is_end: bool) {
        const LOST: &str = "a probe could not tell Click all that it saw";
        self.starts.note_silent(&mut self.trace, is_end);
        if !log::is_whole(&self.folder) {
            self.trace.gap.get_or_insert(LOST.into());
            self.trace.segments.spoil(LOST);
        }
    }

    pub fn findings(&mut self, has_read_all: bool) -> Option<Findings> {
        if !self.starts.has_announcements() {
            return None;
        }
        let failure = (!has_read_all).then(|| "the observer's own failure".to_owned());
        let mut findings =
            conclude::findings(&self.trace, self.contacts(), failure.or(self.processes.survivor()));
        findings.observation.conditions.push(Condition::RuntimeObserver);
        Some(Findings { delay: self.delay, stdin: None, ..findings })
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
        self.processes.working_folder(Task(runner))
    }

    fn signature(&self) -> Option<Condition> {
        Some(Condition::RuntimeObserver)
    }
}
