//! Passing signals on to the running commands, and leaving none of their processes behind.
//!
//! The commands stay in Click's process group, so a terminal or a host that signals the group
//! reaches them by itself.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    os::fd::{BorrowedFd, OwnedFd},
    sync::{
        Arc, LazyLock, Weak,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use bstr::ByteSlice;
use parking_lot::Mutex;
use rustix::{
    process::{Pid, Signal, kill_process},
    termios,
};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH},
    iterator::{SignalsInfo, exfiltrator::WithOrigin},
    low_level::siginfo::{Cause, Origin},
};

use crate::{model::Time, verify::process::RECORDING, workspace::Process};

/// How long what is left of an interrupted run may take to end before it is killed.
const GRACE: Duration = Duration::from_secs(1);

#[derive(Default)]
struct State {
    is_listening: bool,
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
    if !state.is_listening {
        // A signal that Click was told to ignore, as under `nohup`, must stay ignored for the command.
        let wanted = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH]
            .into_iter()
            .filter(|&signal| !is_ignored(signal));
        for signal in wanted.clone().filter(|&signal| signal != SIGWINCH) {
            signal_hook::flag::register_usize(signal, RECEIVED.clone(), signal as usize)?;
        }
        let mut signals = SignalsInfo::<WithOrigin>::new(wanted)?;
        thread::Builder::new().spawn(move || signals.forever().for_each(|origin| receive(&origin)))?;
        state.is_listening = true;
    }
    let (pid, started) = spawn()?;
    state.commands.insert(pid);
    interruption().inspect(|&signal| send(pid, signal));
    Ok((started, Forwarding(pid)))
}

fn receive(origin: &Origin) {
    let (signal, mut state) = (origin.signal, STATE.lock());
    if signal == SIGWINCH {
        return state.terminals.iter().for_each(|(real, inner)| copy_size(*real, inner));
    }
    let descendants = descendants_of(&state.commands);
    state.descendants.extend(descendants);
    // A key pressed in the terminal has reached the whole group already. macOS gives no cause.
    let is_from_kernel =
        if cfg!(target_os = "macos") { origin.process.is_none() } else { origin.cause == Cause::Kernel };
    if !(is_from_kernel && matches!(signal, SIGINT | SIGQUIT)) {
        state.commands.iter().for_each(|&pid| send(pid, signal));
    }
}

impl Forwarding {
    /// Call it once the command has ended. Returns the signal that interrupted the run, if one did.
    pub fn finish(self) -> Option<i32> {
        let mut state = STATE.lock();
        state.commands.remove(&self.0);
        let signal = interruption()?;
        if state.commands.is_empty() {
            let left = || {
                let is_ours = |process: &Process| {
                    state.descendants.get(&process.id) == Some(&process.started) || has_mark(process.id)
                };
                Process::all().filter(is_ours).map(|process| process.id).collect::<Vec<_>>()
            };
            left().into_iter().for_each(|pid| send(pid, SIGTERM));
            let start = Instant::now();
            while !left().is_empty() && start.elapsed() < GRACE {
                thread::sleep(Duration::from_millis(10));
            }
            left().into_iter().for_each(|pid| send(pid, libc::SIGKILL));
        }
        Some(signal)
    }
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
fn has_mark(pid: u32) -> bool {
    let mark = format!("{RECORDING}={}", recording_mark());
    fs::read(format!("/proc/{pid}/environ"))
        .is_ok_and(|all| all.split_str("\0").any(|pair| pair == mark.as_bytes()))
}
