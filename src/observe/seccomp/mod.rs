//! The seccomp observer: starting a command under it, and ending its run.

mod delay;
mod filter;
mod interruptions;
mod listener;
mod marker;
mod network;
mod privileges;
mod supervisor;
mod syscalls;
mod task;

use std::{
    cell::Cell,
    io,
    os::{
        fd::{AsFd, OwnedFd},
        unix::process::CommandExt,
    },
    process::{Command, ExitStatus, Stdio},
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use self::{
    delay::Delay,
    listener::{Listener, Reply},
    supervisor::Supervisor,
};
use super::{
    BeforeStderr, Findings, Question, Setup,
    calls::{Task, Witness},
    inputs::conclude,
};
pub use marker::{is_observed, send_marker};

/// How long a helper process, such as a bundler's service, may take to follow its parent out.
const GRACE: Duration = Duration::from_millis(250);

const NO_MEMORY: &str = "it cannot read a process's memory here";

/// A thread that carries the filter and waits for a command. Its children inherit the filter, and
/// the rest of Click does not.
pub struct Observer {
    commands: mpsc::Sender<Command>,
    started: mpsc::Receiver<io::Result<u32>>,
    events: mpsc::Receiver<Event>,
    supervision: Supervision,
}

pub struct ObservedRun {
    pid: u32,
    events: mpsc::Receiver<Event>,
    supervision: Supervision,
}

enum Event {
    Asked(Question),
    Ended(io::Result<ExitStatus>),
}

struct Supervision {
    listener: Arc<Listener>,
    supervisor: Arc<Mutex<Supervisor>>,
    thread: JoinHandle<()>,
    delay: Arc<Mutex<Delay>>,
}

impl Observer {
    /// The error says why there can be no observer here.
    pub fn new(setup: Setup, before_stderr: Option<BeforeStderr>) -> Result<Self, String> {
        require_own_proc()?;
        let inherited = task::inherited_descriptors();
        let program = filter::program(inherited.iter().map(|(number, _)| *number), before_stderr.is_some());
        let supervisor = Arc::new(Mutex::new(Supervisor::new(setup, inherited, before_stderr)?));
        let (installed_sender, installed) = mpsc::channel();
        let (canary_sender, canary) = mpsc::channel();
        let (commands, command) = mpsc::channel();
        let (started_sender, started) = mpsc::channel();
        let (event_sender, events) = mpsc::channel();
        let ended_sender = event_sender.clone();
        let own_supervisor = supervisor.clone();
        let carrier = move || {
            let was_restricted = filter::withholds_privileges();
            let listener = filter::install(&program);
            if !was_restricted && filter::withholds_privileges() {
                own_supervisor.lock().watch_for_privileges();
            }
            let _ = installed_sender.send(listener);
            let _ = canary_sender.send(marker::is_observed());
            let Ok(command) = command.recv() else { return };
            match spawn_bound_to_thread(command) {
                Err(error) => drop(started_sender.send(Err(error))),
                Ok(mut child) => {
                    let _ = started_sender.send(Ok(child.id()));
                    let status = child.wait();
                    // Only a later call's number shows that the run's last one was withdrawn.
                    marker::is_observed();
                    let _ = ended_sender.send(Event::Ended(status));
                }
            }
        };
        thread::Builder::new().spawn(carrier).map_err(|error| error.to_string())?;
        let listener = listener_from(&installed)?;
        let supervision = Supervision::start(Arc::new(Listener::new(listener)), supervisor, event_sender)?;
        if canary.recv() != Ok(true) {
            return Err(NO_MEMORY.into());
        }
        Ok(Self { commands, started, events, supervision })
    }

    pub fn spawn(self, command: Command) -> io::Result<ObservedRun> {
        self.commands.send(command).map_err(|_| io::Error::other("the observer's thread is gone"))?;
        let pid = self.started.recv().map_err(io::Error::other)??;
        Ok(ObservedRun { pid, events: self.events, supervision: self.supervision })
    }
}

fn listener_from(installed: &mpsc::Receiver<io::Result<OwnedFd>>) -> Result<OwnedFd, String> {
    installed.recv().map_err(|error| error.to_string())?.map_err(|error| match error.kind() {
        io::ErrorKind::ResourceBusy => "another seccomp listener is in place".to_owned(),
        _ => format!("seccomp refused it: {error}"),
    })
}

/// Calls name their threads by the ids of Click's namespace.
fn require_own_proc() -> Result<(), String> {
    crate::workspace::Process::ids_are_ours()
        .then_some(())
        .ok_or("/proc does not show this process namespace".into())
}

/// Puts the filter on a thread that makes one call, and reads that call's path.
pub fn probe() -> Result<(), String> {
    require_own_proc()?;
    let (sender, installed) = mpsc::channel();
    let canary = thread::spawn(move || {
        sender.send(filter::install(&filter::program([].into_iter(), false))).is_ok() && marker::is_observed()
    });
    Listener::new(listener_from(&installed)?).serve(|call| {
        let names_marker =
            |&address: &u64| call.task.read_text(address).is_ok_and(|text| text.starts_with(marker::PREFIX));
        if call.args[..2].iter().any(names_marker) { Reply::Succeed } else { Reply::Continue }
    });
    if canary.join().unwrap_or(false) { Ok(()) } else { Err(NO_MEMORY.into()) }
}

/// Without its supervisor a process could open no file, so it must not outlive a killed Click.
fn spawn_bound_to_thread(mut command: Command) -> io::Result<std::process::Child> {
    use rustix::process::{Signal, set_parent_process_death_signal};
    // SAFETY: the closure makes one system call and touches no memory, as is required after fork.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    command.spawn()
}

impl Supervision {
    fn start(
        listener: Arc<Listener>,
        supervisor: Arc<Mutex<Supervisor>>,
        events: mpsc::Sender<Event>,
    ) -> Result<Self, String> {
        let (own_listener, own_supervisor) = (listener.clone(), supervisor.clone());
        let delay = Arc::<Mutex<Delay>>::default();
        let own_delay = delay.clone();
        let serve = move || {
            own_listener.serve(|call| {
                let began = Instant::now();
                let reply = own_supervisor.lock().handle(call);
                let mut delay = own_delay.lock();
                delay.add(call, began);
                if let Reply::Ask { runner, file } = &reply {
                    delay.has_asked = true;
                    let (listener, id) = (own_listener.clone(), call.id);
                    let question = Question {
                        runner: *runner,
                        file: file.clone(),
                        delay: delay.total,
                        witness: own_supervisor.clone(),
                        release: Box::new(move || _ = listener.reply(id, &Reply::Succeed)),
                    };
                    let _ = events.send(Event::Asked(question));
                }
                reply
            });
        };
        let thread = thread::Builder::new().spawn(serve).map_err(|error| error.to_string())?;
        Ok(Self { listener, supervisor, thread, delay })
    }
}

impl ObservedRun {
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Waits for the command to end, and meanwhile has its helpers' questions answered.
    pub fn wait(&self, mut answer: impl FnMut(&Question)) -> io::Result<ExitStatus> {
        loop {
            match self.events.recv().map_err(io::Error::other)? {
                Event::Asked(question) => answer(&question),
                Event::Ended(status) => return status,
            }
        }
    }

    /// Call it once the command has ended.
    pub fn finish(self) -> Findings {
        drop(self.events);
        let Supervision { listener, supervisor, thread, delay } = self.supervision;
        let survivor = if listener.hangs_up_within(GRACE) {
            thread.join().err().map(|_| "the observer's own failure".into())
        } else {
            let named = supervisor.lock().survivor();
            leave_responder(&listener);
            named.or_else(|| (!listener.hangs_up_within(Duration::ZERO)).then(|| "a process".into()))
        };
        let supervisor = supervisor.lock();
        let delay = delay.lock().total;
        Findings { delay, ..conclude::findings(&supervisor.trace, supervisor.contacts(), survivor) }
    }
}

/// A daemon that the command started keeps the filter, and needs its calls answered for as long as
/// it lives. `click respond` does that and nothing else.
fn leave_responder(listener: &Listener) {
    let start = || {
        let mut responder = Command::new(std::env::current_exe()?);
        responder.arg("respond").current_dir("/").process_group(0);
        responder
            .stdin(listener.as_fd().try_clone_to_owned()?)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
    };
    if let Err(error) = start() {
        tracing::warn!(%error, "no responder for the processes that outlive the run");
    }
}

/// Lets every call on the listener at stdin go ahead, until no process is left to make one.
pub fn respond_until_hangup() {
    if let Ok(listener) = io::stdin().as_fd().try_clone_to_owned() {
        Listener::new(listener).serve(|_| Reply::Continue);
    }
}

/// A system call that waits for the supervisor.
struct Call {
    id: u64,
    task: Task,
    number: i64,
    is_native: bool,
    args: [u64; 6],
    /// How many calls since the last one were withdrawn before they had an answer.
    withdrawn_before: u64,
    /// Whether its path is that of a helper's file. It is set once a path has been read.
    names_helper: Cell<Option<bool>>,
}
