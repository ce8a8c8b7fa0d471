//! Stops Click at the nth change to the store that its main thread makes, or that its others do.
//!
//! strace can inject faults too, but counts each thread's calls apart, so the first thread to reach
//! a number hides that step of all the others. One count for every thread would hide steps too, since a
//! worker's change falls among the main thread's at another place in each run.

use std::{
    collections::HashSet,
    fs,
    io::{self, Read},
    mem::{MaybeUninit, offset_of},
    os::unix::{
        fs::FileExt,
        process::{CommandExt, ExitStatusExt},
    },
    process::{Command, ExitStatus, Output, Stdio},
};

use libc::{c_uint, pid_t, user_regs_struct as Registers};

use crate::support::Done;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Kill,
    /// The one call fails with `ENOSPC`.
    FullDisk,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub on_main_thread: bool,
    pub number: usize,
}

#[derive(Debug)]
pub struct Hit {
    pub call: &'static str,
    pub path: String,
    pub on_main_thread: bool,
}

/// There is no hit if the command ends before that step. Its children are not traced.
#[expect(clippy::zombie_processes, reason = "`follow` waits for it")]
pub fn run(mut command: Command, fault: Fault, step: Step) -> (Done, Option<Hit>) {
    let be_traced = || match ptrace(libc::PTRACE_TRACEME, 0, 0, 0) {
        true => Ok(()),
        false => Err(io::Error::last_os_error()),
    };
    // SAFETY: the closure makes one system call, and allocates nothing.
    unsafe { command.pre_exec(be_traced) };
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
    let (stdout, stderr) = (std::thread::spawn(|| drain(stdout)), std::thread::spawn(|| drain(stderr)));
    let (status, hit) = follow(child.id() as pid_t, fault, step);
    (Output { status, stdout: stdout.join().unwrap(), stderr: stderr.join().unwrap() }.into(), hit)
}

fn drain(mut pipe: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes).unwrap();
    bytes
}

fn follow(process: pid_t, fault: Fault, step: Step) -> (ExitStatus, Option<Hit>) {
    const AT_CALL: i32 = libc::SIGTRAP | 0x80;
    let options = libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_EXITKILL;
    let (mut known, mut changes, mut hit, mut failing) = (HashSet::new(), 0, None, None);
    loop {
        let mut status = 0;
        // SAFETY: `status` outlives the call. `__WNOTHREAD` leaves other tests' children alone.
        let thread = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
        assert!(thread > 0, "{}", io::Error::last_os_error());
        if !libc::WIFSTOPPED(status) {
            if thread == process {
                return (ExitStatus::from_raw(status), hit);
            }
            continue;
        }
        let mut passed_on = 0;
        match libc::WSTOPSIG(status) {
            _ if known.insert(thread) => _ = ptrace(libc::PTRACE_SETOPTIONS, thread, 0, options as usize),
            AT_CALL if failing.take_if(|failing| *failing == thread).is_some() => {
                set_register(thread, offset_of!(Registers, rax), -libc::ENOSPC);
            }
            AT_CALL if hit.is_some() || (thread == process) != step.on_main_thread => {}
            AT_CALL => match change_to_store(thread) {
                Some((call, path)) if changes == step.number => {
                    hit = Some(Hit { call, path, on_main_thread: step.on_main_thread });
                    // The kernel skips a call whose number is -1.
                    set_register(thread, offset_of!(Registers, orig_rax), -1);
                    failing = Some(thread);
                    if fault == Fault::Kill {
                        // SAFETY: the process is this thread's child, and has not been reaped.
                        unsafe { libc::kill(process, libc::SIGKILL) };
                    }
                }
                change => changes += usize::from(change.is_some()),
            },
            libc::SIGTRAP => {}
            signal => passed_on = signal,
        }
        let go_on = if hit.is_some() && failing.is_none() { libc::PTRACE_CONT } else { libc::PTRACE_SYSCALL };
        ptrace(go_on, thread, 0, passed_on as usize);
    }
}

/// The call that a stopped thread is about to make and its path, if it changes the store.
fn change_to_store(thread: pid_t) -> Option<(&'static str, String)> {
    // On entry, the result's register holds `ENOSYS`.
    let registers = registers(thread).filter(|registers| registers.rax as i64 == -i64::from(libc::ENOSYS))?;
    let (first, second, third) = (registers.rdi, registers.rsi, registers.rdx);
    let open_file = |descriptor: u64| {
        Some(fs::read_link(format!("/proc/{thread}/fd/{descriptor}")).ok()?.to_str()?.to_owned())
    };
    let text = |address: u64| {
        let mut bytes = [0; 1024];
        fs::File::open(format!("/proc/{thread}/mem")).ok()?.read_at(&mut bytes, address).ok()?;
        Some(std::ffi::CStr::from_bytes_until_nul(&bytes).ok()?.to_str().ok()?.to_owned())
    };
    let below = || Some(format!("{}/{}", open_file(first).unwrap_or_default(), text(second)?));
    let creates = |flags: u64| flags & libc::O_CREAT as u64 != 0;
    let (call, path) = match registers.orig_rax as i64 {
        libc::SYS_write | libc::SYS_writev | libc::SYS_pwrite64 => ("write", open_file(first)?),
        libc::SYS_copy_file_range => ("write", open_file(third)?),
        libc::SYS_ftruncate => ("truncate", open_file(first)?),
        libc::SYS_flock => ("lock", open_file(first)?),
        libc::SYS_open if creates(second) => ("create", text(first)?),
        libc::SYS_openat if creates(third) => ("create", below()?),
        libc::SYS_mkdir => ("mkdir", text(first)?),
        libc::SYS_mkdirat => ("mkdir", below()?),
        libc::SYS_rename | libc::SYS_link => ("rename", text(first)?),
        libc::SYS_renameat | libc::SYS_renameat2 | libc::SYS_linkat => ("rename", below()?),
        libc::SYS_unlink | libc::SYS_rmdir => ("remove", text(first)?),
        libc::SYS_unlinkat => ("remove", below()?),
        _ => return None,
    };
    // Not the helper's `.click-run-*`, with its hundreds of writes.
    path.split('/').any(|part| part == ".click").then_some((call, path))
}

fn registers(thread: pid_t) -> Option<Registers> {
    let mut registers = MaybeUninit::<Registers>::uninit();
    // SAFETY: the kernel fills the whole struct when it reports success.
    unsafe {
        (libc::ptrace(libc::PTRACE_GETREGS, thread, 0usize, registers.as_mut_ptr()) == 0)
            .then(|| registers.assume_init())
    }
}

fn set_register(thread: pid_t, offset: usize, value: i32) {
    ptrace(libc::PTRACE_POKEUSER, thread, offset, value as usize);
}

/// Fails once the thread has been killed, which can happen at any time.
fn ptrace(request: c_uint, thread: pid_t, address: usize, data: usize) -> bool {
    // SAFETY: no request made through here takes a pointer into this process.
    unsafe { libc::ptrace(request, thread, address, data) == 0 }
}
