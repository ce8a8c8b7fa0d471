//! Passing signals on to the running commands, and leaving none of their processes behind.
//!
//! The commands stay in Click's process group, so a terminal or a host that signals the group
//! reaches them by itself. Only a signal that the group did not get is passed on.

mod witness;

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    os::fd::{BorrowedFd, OwnedFd},
    sync::{
        Arc, LazyLock, Weak,
        atomic::{AtomicUsize, Ordering::SeqCst},
        mpsc,
    },
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustix::{
    process::{Pid, Signal, kill_process, kill_process_group},
    termios,
};
use signal_hook::{
    consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH},
    iterator::Signals,
};

use self::witness::{AT_ONCE, Witness};
use crate::{
    engine::process::RECORDING,
    model::Time,
    workspace::{Process, process_group},
};

/// How long what is left of an interrupted run may take to end before it is killed.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct State {
    /// The signals that are passed on, once Click listens for them.
    handled: Option<Vec<i32>>,
    /// There while a command runs.
    witness: Option<Witness>,
    commands: BTreeSet<u32>,
    /// The commands' descendants when a signal came, each with its start time.
    descendants: BTreeMap<u32, u64>,
    terminals: Vec<(BorrowedFd<'static>, Weak<OwnedFd>)>,
}

static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);

/// Set in the handler itself: a signal to the whole group can end the command before Click's own
/// thread has woken up.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Tells this Click's descendants from all other processes, across process namespaces too.
pub fn recording_mark() -> &'static str {
    static MARK: LazyLock<String> = LazyLock::new(|| format!("{}-{}", std::process::id(), Time::now().0));
    &MARK
}

/// The signal that asked Click to stop, if one has.
pub fn interruption() -> Option<i32> {
    Some(RECEIVED.load(SeqCst) as i32).filter(|&signal| signal != 0)
}

pub struct Forwarding(u32);

/// Starts a command, which gets every signal from then on.
pub fn forward_to<T>(spawn: impl FnOnce() -> io::Result<(u32, T)>) -> io::Result<(T, Forwarding)> {
    let mut state = STATE.lock();
    if state.handled.is_none() {
        state.handled = Some(listen()?);
    }
    if state.witness.is_none() {
        let witness = Witness::start(state.handled.as_deref().unwrap_or_default());
        state.witness =
            witness.inspect_err(|error| tracing::debug!(%error, "every signal is passed on")).ok();
    }
    let (pid, started) = spawn()?;
    state.commands.insert(pid);
    interruption().inspect(|&signal| send(pid, signal));
    Ok((started, Forwarding(pid)))
}

/// Returns the signals that will be passed on.
fn listen() -> io::Result<Vec<i32>> {
    let mut handled = vec![SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];
    // A signal that Click was told to ignore, as under `nohup`, must stay ignored for the command.
    handled.retain(|&signal| !is_ignored(signal));
    for &signal in &handled {
        signal_hook::flag::register_usize(signal, RECEIVED.clone(), signal as usize)?;
    }
    let mut signals = Signals::new(handled.iter().chain((!is_ignored(SIGWINCH)).then_some(&SIGWINCH)))?;
    let (sender, received) = mpsc::channel();
    thread::Builder::new()
        .spawn(move || received.into_iter().for_each(|(signal, at)| pass_on(signal, at)))?;
    thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            let (at, mut state) = (Instant::now(), STATE.lock());
            if signal == SIGWINCH {
                state.terminals.iter().for_each(|(real, inner)| copy_size(*real, inner));
            } else {
                let descendants = descendants_of(&state.commands);
                state.descendants.extend(descendants);
                let _ = sender.send((signal, at));
            }
        }
    })?;
    Ok(handled)
}

fn pass_on(signal: i32, received: Instant) {
    thread::sleep(AT_ONCE.saturating_sub(received.elapsed()));
    let mut state = STATE.lock();
    let is_shared = state.witness.as_mut().is_some_and(|witness| witness.shared(signal, received));
    for &command in &state.commands {
        if is_shared { send_if_outside_group(command, signal) } else { send(command, signal) }
    }
}

/// A command such as `timeout` makes a group of its own, which the signal to Click's has missed.
fn send_if_outside_group(command: u32, signal: i32) {
    let Some((pid, named)) = Pid::from_raw(command as i32).zip(Signal::from_named_raw(signal)) else {
        return;
    };
    let own = process_group(0);
    match process_group(command as i32) {
        group if group == own => {}
        // Without Click it would have been the leader of the group that was signalled.
        Some(group) if group == command as i32 && own == Some(std::process::id() as i32) => {
            _ = kill_process_group(pid, named)
        }
        _ => send(command, signal),
    }
}

impl Forwarding {
    /// Call it once the command has ended. Returns the signal that interrupted the run, if one did.
    pub fn finish(self) -> Option<i32> {
        let mut state = STATE.lock();
        state.commands.remove(&self.0);
        if !state.commands.is_empty() {
            return interruption();
        }
        let witness = state.witness.take();
        let signal = interruption()?;
        // After a signal to the group, each process has had it and ends in its own time.
        if !witness.is_some_and(|mut witness| witness.has_seen(signal)) {
            end_leftovers(&state.descendants);
        }
        Some(signal)
    }
}

fn end_leftovers(descendants: &BTreeMap<u32, u64>) {
    let left = || {
        let is_ours =
            |process: &Process| descendants.get(&process.id) == Some(&process.started) || has_mark(process);
        Process::all().filter(is_ours).map(|process| process.id).collect::<Vec<_>>()
    };
    left().into_iter().for_each(|pid| send(pid, SIGTERM));
    let start = Instant::now();
    while !left().is_empty() && start.elapsed() < GRACE {
        thread::sleep(Duration::from_millis(10));
    }
    left().into_iter().for_each(|pid| send(pid, libc::SIGKILL));
}

pub fn follow_size(real: BorrowedFd<'static>, inner: &Arc<OwnedFd>) {
    copy_size(real, &Arc::downgrade(inner));
    STATE.lock().terminals.push((real, Arc::downgrade(inner)));
}

fn copy_size(real: BorrowedFd, inner: &Weak<OwnedFd>) {
    if let (Ok(size), Some(inner)) = (termios::tcgetwinsize(real), inner.upgrade()) {
        let _ = termios::tcsetwinsize(inner, size);
    }
}

pub fn die_of(signal: i32) {
    // The command has left its own core file, if one was wanted.
    let no_core = rustix::process::Rlimit { current: Some(0), maximum: Some(0) };
    let _ = rustix::process::setrlimit(rustix::process::Resource::Core, no_core);
    // SAFETY: restoring a signal's default action and raising it involve no pointers.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: a zeroed `sigaction` is valid, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

fn send(pid: u32, signal: i32) {
    if let (Some(pid), Some(signal)) = (Pid::from_raw(pid as i32), Signal::from_named_raw(signal)) {
        let _ = kill_process(pid, signal);
    }
}

fn descendants_of(commands: &BTreeSet<u32>) -> BTreeMap<u32, u64> {
    let all: Vec<_> = Process::all().collect();
    let (mut found, mut parents) = (BTreeMap::new(), Vec::from_iter(commands.iter().copied()));
    while let Some(parent) = parents.pop() {
        for child in all.iter().filter(|process| process.parent == parent) {
            parents.extend(found.insert(child.id, child.started).is_none().then_some(child.id));
        }
    }
    found
}

/// Finds a descendant whose parent had gone before the signal came.
fn has_mark(process: &Process) -> bool {
    process.variable(RECORDING).is_some_and(|mark| mark == *recording_mark().to_string())
}
