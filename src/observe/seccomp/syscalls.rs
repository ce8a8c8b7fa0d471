//! The system calls that touch paths or addresses, and what their arguments mean.

use libc::*;

use super::network::HOSTS_REQUEST;

/// A later call may do anything, so it makes an observation incomplete.
pub const LAST_KNOWN: c_long = 471;

/// Where a path is among a call's arguments.
#[derive(Clone, Copy)]
pub struct At {
    /// The descriptor of the folder that a relative path starts from; the current one if `None`.
    pub folder: Option<usize>,
    pub path: usize,
}

/// Whether a symlink at the end of the path is followed.
#[derive(Clone, Copy)]
pub enum Follow {
    Yes,
    No,
    /// Unless this argument has `AT_SYMLINK_NOFOLLOW`.
    Flags(usize),
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Open {
        at: At,
        flags: usize,
    },
    /// `openat2`, whose flags lie behind a pointer.
    OpenHow,
    #[cfg(target_arch = "x86_64")]
    Creat,
    Stat(At, Follow),
    /// It tells whether the path exists and may be used, and nothing of its content.
    Access(At, Follow),
    /// It reads extended attributes.
    Attributes(At, Follow),
    ReadLink(At),
    Execute(At),
    List,
    /// It fails if the path exists.
    Make(At),
    Remove(At),
    /// It changes an existing file's size, mode, owner or attributes.
    Alter(At, Follow),
    Retime(At, Follow),
    Rename {
        from: At,
        to: At,
        flags: Option<usize>,
    },
    Link {
        from: At,
        to: At,
    },
    Bind,
    Listen,
    /// The address and its length are this argument and the next.
    Contact(usize),
    /// `sendmsg`, or `sendmmsg` with its count.
    SendMessages {
        count: Option<usize>,
    },
    /// It reads from the descriptor in this argument.
    Receive(usize),
    Duplicate,
    Control,
    WriteStderr,
    Seccomp,
    /// After it, paths may not mean to the supervisor what they mean to the process.
    Blind(&'static str),
    /// It sets up an io_uring, through which calls go unseen.
    Ring,
    SocketOption,
    SetHandler,
    /// It sends the signal in this argument.
    SendSignal(usize),
    CreateTimer,
}

/// The test that the filter makes before it asks the supervisor.
#[derive(Clone, Copy)]
pub enum When {
    Always,
    NotNull(usize),
    /// A `sendto` that has an address, or this many bytes.
    AddressedOrOfLength(u32),
    Equal(usize, i32),
    /// This argument is a signal that can interrupt a call.
    Signal(usize),
    NewHandler,
    Inherited(usize),
    Stderr,
    StdinOrStderr,
}

pub fn trapped() -> impl Iterator<Item = (c_long, When)> {
    (0..=LAST_KNOWN).filter_map(|number| {
        let when = match meaning(number)? {
            Meaning::Contact(_) if number == SYS_sendto => {
                When::AddressedOrOfLength(HOSTS_REQUEST.len() as u32)
            }
            Meaning::SocketOption => When::Equal(2, SO_REUSEADDR),
            Meaning::SetHandler => When::NewHandler,
            Meaning::SendSignal(signal) => When::Signal(signal),
            Meaning::Contact(address) => When::NotNull(address),
            Meaning::Receive(descriptor) => When::Inherited(descriptor),
            Meaning::Duplicate | Meaning::Control => When::StdinOrStderr,
            Meaning::WriteStderr => When::Stderr,
            _ => When::Always,
        };
        Some((number, when))
    })
}

pub const PLAIN: At = At { folder: None, path: 0 };
pub const AT: At = At { folder: Some(0), path: 1 };
const SECOND_AT: At = At { folder: Some(2), path: 3 };

// These are newer than the libc crate's tables, and the same on every architecture.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const GETXATTRAT: c_long = 464;
const LISTXATTRAT: c_long = 465;
const REMOVEXATTRAT: c_long = 466;
const OPEN_TREE_ATTR: c_long = 467;
const FILE_GETATTR: c_long = 468;
const FILE_SETATTR: c_long = 469;

#[allow(non_upper_case_globals, reason = "the names are libc's")]
pub fn meaning(number: c_long) -> Option<Meaning> {
    use Follow::{Flags, No, Yes};
    use Meaning::*;
    Some(match number {
        SYS_openat => Open { at: AT, flags: 2 },
        SYS_openat2 => OpenHow,
        SYS_newfstatat => Stat(AT, Flags(3)),
        SYS_statx => Stat(AT, Flags(2)),
        GETXATTRAT | LISTXATTRAT => Attributes(AT, Flags(2)),
        FILE_GETATTR => Stat(AT, Flags(4)),
        SYS_getxattr | SYS_listxattr => Attributes(PLAIN, Yes),
        SYS_lgetxattr | SYS_llistxattr => Attributes(PLAIN, No),
        SYS_faccessat => Access(AT, Yes),
        SYS_faccessat2 => Access(AT, Flags(3)),
        SYS_chdir | SYS_statfs => Access(PLAIN, Yes),
        SYS_inotify_add_watch => Access(At { folder: None, path: 1 }, Yes),
        SYS_readlinkat => ReadLink(AT),
        SYS_execve => Execute(PLAIN),
        SYS_execveat => Execute(AT),
        SYS_getdents64 => List,
        SYS_mkdirat | SYS_mknodat => Make(AT),
        SYS_symlinkat => Make(At { folder: Some(1), path: 2 }),
        SYS_unlinkat => Remove(AT),
        SYS_truncate | SYS_setxattr | SYS_removexattr => Alter(PLAIN, Yes),
        SYS_lsetxattr | SYS_lremovexattr => Alter(PLAIN, No),
        SYS_fchmodat => Alter(AT, Yes),
        FCHMODAT2 => Alter(AT, Flags(3)),
        SYS_utimensat => Retime(AT, Flags(3)),
        SYS_fchownat | FILE_SETATTR => Alter(AT, Flags(4)),
        SETXATTRAT | REMOVEXATTRAT => Alter(AT, Flags(2)),
        RENAMEAT => Rename { from: AT, to: SECOND_AT, flags: None },
        SYS_renameat2 => Rename { from: AT, to: SECOND_AT, flags: Some(4) },
        SYS_linkat => Link { from: AT, to: SECOND_AT },
        SYS_bind => Bind,
        SYS_listen => Listen,
        SYS_connect => Contact(1),
        SYS_sendto => Contact(4),
        SYS_sendmsg => SendMessages { count: None },
        SYS_sendmmsg => SendMessages { count: Some(2) },
        SYS_read | SYS_readv | SYS_pread64 | SYS_preadv | SYS_preadv2 | SYS_recvfrom | SYS_recvmsg
        | SYS_splice | SYS_tee | SYS_copy_file_range => Receive(0),
        SYS_sendfile => Receive(1),
        SYS_mmap => Receive(4),
        SYS_dup | SYS_dup3 => Duplicate,
        SYS_fcntl => Control,
        SYS_write | SYS_writev => WriteStderr,
        SYS_seccomp => Seccomp,
        SYS_mount | SYS_umount2 | SYS_move_mount | SYS_open_tree | OPEN_TREE_ATTR | SYS_fsopen => {
            Blind("mount")
        }
        SYS_chroot | SYS_pivot_root => Blind("chroot"),
        SYS_setns => Blind("setns"),
        SYS_open_by_handle_at => Blind("open_by_handle_at"),
        SYS_io_uring_setup => Ring,
        SYS_setsockopt => SocketOption,
        SYS_rt_sigaction => SetHandler,
        SYS_kill | SYS_tkill | SYS_rt_sigqueueinfo | SYS_pidfd_send_signal => SendSignal(1),
        SYS_tgkill | SYS_rt_tgsigqueueinfo => SendSignal(2),
        SYS_timer_create => CreateTimer,
        _ => return legacy_meaning(number),
    })
}

// The libc crate lacks this name on arm64.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

#[cfg(target_arch = "x86_64")]
#[allow(non_upper_case_globals, reason = "the names are libc's")]
fn legacy_meaning(number: c_long) -> Option<Meaning> {
    use Follow::{No, Yes};
    use Meaning::*;
    const SECOND: At = At { folder: None, path: 1 };
    Some(match number {
        SYS_open => Open { at: PLAIN, flags: 1 },
        SYS_creat => Creat,
        SYS_stat => Stat(PLAIN, Yes),
        SYS_lstat => Stat(PLAIN, No),
        SYS_access => Access(PLAIN, Yes),
        SYS_readlink => ReadLink(PLAIN),
        SYS_getdents => List,
        SYS_mkdir | SYS_mknod => Make(PLAIN),
        SYS_symlink => Make(SECOND),
        SYS_unlink | SYS_rmdir => Remove(PLAIN),
        SYS_chmod | SYS_chown => Alter(PLAIN, Yes),
        SYS_utime | SYS_utimes => Retime(PLAIN, Yes),
        SYS_lchown => Alter(PLAIN, No),
        SYS_futimesat => Retime(AT, Yes),
        SYS_rename => Rename { from: PLAIN, to: SECOND, flags: None },
        SYS_link => Link { from: PLAIN, to: SECOND },
        SYS_dup2 => Duplicate,
        _ => return None,
    })
}

#[cfg(not(target_arch = "x86_64"))]
fn legacy_meaning(_number: c_long) -> Option<Meaning> {
    None
}
