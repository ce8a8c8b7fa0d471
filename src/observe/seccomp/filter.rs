//! The BPF program that picks the calls which the supervisor must see.

use std::{
    io,
    os::fd::{FromRawFd, OwnedFd},
};

use libc::sock_filter;

use super::{
    interruptions::{HARMLESS, LAST_STANDARD},
    syscalls::{self, LAST_KNOWN, When},
};

#[cfg(target_arch = "x86_64")]
pub const NATIVE_ARCH: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
pub const NATIVE_ARCH: u32 = 0xc000_00b7;

// Offsets into `seccomp_data`. Both architectures are little-endian.
const NUMBER: u32 = 0;
const ARCH: u32 = 4;
const fn low_half(argument: usize) -> u32 {
    16 + 8 * argument as u32
}

const NOTIFY: sock_filter = answer(libc::SECCOMP_RET_USER_NOTIF);
const ALLOW: sock_filter = answer(libc::SECCOMP_RET_ALLOW);

const fn answer(action: u32) -> sock_filter {
    sock_filter { code: (libc::BPF_RET | libc::BPF_K) as u16, jt: 0, jf: 0, k: action }
}

const fn load(offset: u32) -> sock_filter {
    sock_filter { code: (libc::BPF_LD | libc::BPF_W | libc::BPF_ABS) as u16, jt: 0, jf: 0, k: offset }
}

/// Skips `yes` instructions if the test holds, and `no` if not.
const fn jump(test: u32, value: u32, yes: u8, no: u8) -> sock_filter {
    sock_filter { code: (libc::BPF_JMP | test | libc::BPF_K) as u16, jt: yes, jf: no, k: value }
}

/// `inherited` are the descriptors through which bytes can reach the command from outside.
pub fn program(inherited: impl Iterator<Item = i32>, order_stderr: bool) -> Vec<sock_filter> {
    use libc::{BPF_JEQ, BPF_JGT};
    /// A jump reaches 255 instructions, and each descriptor takes two.
    const MOST_DESCRIPTORS: usize = 100;
    let inherited: Vec<_> = inherited.take(MOST_DESCRIPTORS).collect();
    let stderr = if order_stderr { vec![2] } else { Vec::new() };
    let one_of = |argument: usize, values: &[i32]| -> Vec<_> {
        let tests = values.iter().flat_map(|&value| [jump(BPF_JEQ, value as u32, 0, 1), NOTIFY]);
        [load(low_half(argument))].into_iter().chain(tests).chain([ALLOW]).collect()
    };

    let unless_harmless = |argument: usize| -> Vec<_> {
        let tests = HARMLESS.iter().flat_map(|&signal| [jump(BPF_JEQ, signal as u32, 0, 1), ALLOW]);
        [load(low_half(argument))].into_iter().chain(tests).collect()
    };
    let unless_null = |argument: usize| {
        let (low, high) = (load(low_half(argument)), load(low_half(argument) + 4));
        vec![low, jump(BPF_JEQ, 0, 0, 3), high, jump(BPF_JEQ, 0, 0, 1), ALLOW, NOTIFY]
    };

    let mut program = vec![load(ARCH), jump(BPF_JEQ, NATIVE_ARCH, 1, 0), NOTIFY];
    program.extend([load(NUMBER), jump(BPF_JGT, LAST_KNOWN as u32, 0, 1), NOTIFY]);
    for (number, when) in syscalls::trapped() {
        let body = match when {
            When::Always => vec![NOTIFY],
            When::NotNull(argument) => unless_null(argument),
            When::AddressedOrOfLength(length) => {
                [vec![load(low_half(2)), jump(BPF_JEQ, length, 0, 1), NOTIFY], unless_null(4)].concat()
            }
            When::Equal(argument, value) => one_of(argument, &[value]),
            When::Signal(argument) => [unless_harmless(argument), vec![NOTIFY]].concat(),
            When::NewHandler => {
                let standard = vec![jump(BPF_JGT, LAST_STANDARD as u32, 0, 1), ALLOW];
                [unless_harmless(0), standard, unless_null(1)].concat()
            }
            When::Inherited(argument) => one_of(argument, &inherited),
            When::Stderr => one_of(0, &stderr),
            When::StdinOrStderr => one_of(0, &[&[0], stderr.as_slice()].concat()),
        };
        program.push(jump(BPF_JEQ, number as u32, 0, body.len() as u8));
        program.extend(body);
    }
    program.push(ALLOW);
    program
}

pub fn is_linux_at_least(major: u32, minor: u32) -> bool {
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    release.split(['.', '-']).take(2).filter_map(|part| part.parse::<u32>().ok()).ge([major, minor])
}

/// Puts the filter on the calling thread alone, and returns its listener.
pub fn install(program: &[sock_filter]) -> io::Result<OwnedFd> {
    // Letting a notified call go ahead came with 5.5, and the listener's hang-up with 5.9.
    if !is_linux_at_least(5, 9) {
        return Err(io::Error::other("it needs Linux 5.9 or later"));
    }
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    // Without SPEC_ALLOW an older kernel slows the command down with a speculation barrier.
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    let attempt = |flags: libc::c_ulong| {
        // SAFETY: the kernel copies the program, which outlives the call, and does not write to it.
        match unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
        } {
            -1 => Err(io::Error::last_os_error()),
            // SAFETY: the call has just opened this descriptor, and nothing else owns it.
            descriptor => Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) }),
        }
    };
    // From 5.19 a signal need not interrupt a call that the supervisor has already taken up.
    let attempts =
        || attempt(flags | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| attempt(flags));
    match attempts() {
        // Only with CAP_SYS_ADMIN can a filter be had without giving up setuid programs.
        Err(error) if error.raw_os_error() == Some(libc::EACCES) => {
            rustix::thread::set_no_new_privs(true)?;
            attempts()
        }
        installed => installed,
    }
}

/// Whether the programs that this thread starts can gain no privileges.
pub fn withholds_privileges() -> bool {
    rustix::thread::no_new_privs().unwrap_or(false)
}
