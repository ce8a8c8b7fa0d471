//! Reading one system call's arguments.

mod sockets;

use std::io;

use bstr::ByteSlice;

use super::Own;
use crate::{
    model::{HELPERS_FOLDER, StdinUse},
    observe::{
        calls::{Handler, Heard, Moving, Opened, Opening, Place, file_name},
        inputs::{
            found::{Revealed, as_path},
            trace::Change,
        },
        seccomp::{
            Call,
            listener::Reply,
            marker,
            privileges::gains_privileges,
            syscalls::{self, AT, At, Follow, LAST_KNOWN, Meaning},
        },
    },
};

pub struct Syscall<'a> {
    pub handler: Handler<'a>,
    pub own: &'a mut Own,
    pub call: &'a Call,
}

impl Syscall<'_> {
    pub fn handle(mut self) -> io::Result<Reply> {
        let Call { task, number, args, is_native, .. } = *self.call;
        let Some(meaning) = syscalls::meaning(number).filter(|_| is_native && number <= LAST_KNOWN) else {
            self.handler
                .trace
                .note_gap(format!("{} made a system call that Click does not know", task.program()));
            return Ok(Reply::Continue);
        };
        let follows = |follow| match follow {
            Follow::Flags(flags) => args[flags] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0,
            follow => matches!(follow, Follow::Yes),
        };
        match meaning {
            Meaning::Open { at, flags } => return self.open(at, args[flags] as i32, args[flags + 1] as u32),
            Meaning::OpenHow => {
                if task.read_u64(args[2].wrapping_add(16))? & libc::RESOLVE_IN_ROOT != 0 {
                    self.handler.trace.note_gap("a path was opened below another root");
                }
                let mode = task.read_u64(args[2].wrapping_add(8))? as u32;
                return self.open(AT, task.read_u64(args[2])? as i32, mode);
            }
            #[cfg(target_arch = "x86_64")]
            Meaning::Creat => {
                return self.open(
                    syscalls::PLAIN,
                    libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC,
                    args[1] as u32,
                );
            }
            Meaning::Access(at, follow) => {
                let text = task.read_text(args[at.path])?;
                if let Some(marker) = text.strip_prefix(marker::PREFIX) {
                    return Ok(self.marker(marker));
                }
                let place = self.place_of(at, &text, follows(follow))?;
                self.handler.access(place, args[at.path + 1] as i32 == libc::F_OK);
            }
            Meaning::Stat(at, follow) => {
                let text = self.path_text(at)?;
                // C libraries implement `fstat` as a stat of an empty path.
                if !text.is_empty() {
                    let place = self.place_of(at, &text, follows(follow))?;
                    let asks_kind = number == libc::SYS_statx && args[3] as u32 == libc::STATX_TYPE;
                    self.handler.probe(place, if asks_kind { Revealed::Kind } else { Revealed::Stat });
                }
            }
            Meaning::Attributes(at, follow) => {
                let place = self.place(at, follows(follow))?;
                self.handler.read_attributes(place);
            }
            Meaning::ReadLink(at) => {
                let place = self.place(at, false)?;
                self.handler.read_link(place);
            }
            Meaning::Execute(at) => self.execute(at)?,
            Meaning::List => self.handler.list(task.descriptor(args[0] as i32)?),
            Meaning::Make(at) => {
                let place = self.place(at, false)?;
                self.handler.create(place, args[at.path + 1] as u32);
            }
            Meaning::Remove(at) => {
                let place = self.place(at, false)?;
                self.handler.alter(place, Revealed::Access, Change::Replace);
            }
            Meaning::Alter(at, follow) => {
                let place = self.place(at, follows(follow))?;
                self.handler.alter(place, Revealed::Access, Change::Amend);
            }
            Meaning::Retime(at, follow) => {
                let place = self.place(at, follows(follow))?;
                self.handler.alter(place, Revealed::Access, Change::Retime);
            }
            Meaning::Rename { from, to, flags } => {
                let moving = match flags.map_or(0, |flags| args[flags] as u32) {
                    0 => Moving::Replaces,
                    flags if flags & libc::RENAME_EXCHANGE != 0 => Moving::Exchanges,
                    _ => Moving::Fails,
                };
                let (from, to) = (self.place(from, false)?, self.place(to, false)?);
                self.handler.rename(from, to, moving);
            }
            Meaning::Link { from, to } => {
                let (source, link) = (self.place(from, true)?, self.place(to, false)?);
                self.handler.link(source, link);
            }
            Meaning::Bind => self.bind()?,
            Meaning::Listen => self.own_socket(),
            Meaning::Contact(address) if args[address] == 0 => self.send(args[1], args[2])?,
            Meaning::Contact(address) => self.contact(args[address], args[address + 1])?,
            Meaning::SendMessages { count } => {
                let stride = size_of::<libc::mmsghdr>() as u64;
                for index in 0..count.map_or(1, |count| args[count].min(libc::UIO_MAXIOV as u64)) {
                    let header = args[1].wrapping_add(index * stride);
                    self.contact(task.read_u64(header)?, task.read_u64(header.wrapping_add(8))?)?;
                }
            }
            Meaning::Receive(descriptor) => {
                self.handler.receive(&task.descriptor(args[descriptor] as i32)?, StdinUse::Read)
            }
            Meaning::Control if !matches!(args[1] as i32, libc::F_DUPFD | libc::F_DUPFD_CLOEXEC) => {}
            Meaning::Duplicate | Meaning::Control if args[0] as i32 == 0 => {
                self.handler.receive(&task.descriptor(0)?, StdinUse::Duplicated);
            }
            Meaning::Duplicate | Meaning::Control | Meaning::WriteStderr => {
                self.own.before_stderr.iter().for_each(|drain| drain());
            }
            Meaning::Seccomp if args[1] & libc::SECCOMP_FILTER_FLAG_NEW_LISTENER != 0 && args[2] != 0 => {
                self.handler.trace.disturb("it installs a seccomp listener of its own".into(), true);
            }
            Meaning::Blind(call) => self.handler.trace.note_gap(format!("{} called {call}", task.program())),
            Meaning::Ring => return Ok(self.ring()),
            Meaning::SocketOption if args[1] as i32 == libc::SOL_SOCKET => {
                self.own.sockets.reuse_address(task, args[0] as i32);
            }
            Meaning::SetHandler => self.own.interruptions.set_handler(task, args[0] as i32, args[1])?,
            Meaning::SendSignal(signal) => self.own.interruptions.send(args[signal] as i32),
            Meaning::CreateTimer => self.own.interruptions.create_timer(task, args[1])?,
            Meaning::Seccomp | Meaning::SocketOption => {}
        }
        Ok(Reply::Continue)
    }

    /// libuv asks for a ring of one of two sizes whether or not it has a use for it, and does the same
    /// work without. Any other ring is granted, and hides what goes through it.
    fn ring(&mut self) -> Reply {
        let Call { task, args, .. } = *self.call;
        if matches!(args[0] as u32, 64 | 256) && task.runs_libuv() {
            return Reply::Fail(libc::ENOSYS);
        }
        self.handler.trace.note_gap(format!("{} used io_uring", task.program()));
        Reply::Continue
    }

    fn marker(&mut self, text: &[u8]) -> Reply {
        match self.handler.marker(text) {
            Heard::Noted => Reply::Succeed,
            Heard::Refused => Reply::Fail(libc::ESRCH),
            Heard::Ask { runner, file } => Reply::Ask { runner, file },
        }
    }

    fn open(&mut self, at: At, flags: i32, permissions: u32) -> io::Result<Reply> {
        let has = |flag: i32| flags & flag == flag;
        let how = Opening {
            reads: flags & libc::O_ACCMODE != libc::O_WRONLY,
            writes: flags & libc::O_ACCMODE != libc::O_RDONLY,
            creates: has(libc::O_CREAT),
            is_exclusive: has(libc::O_CREAT | libc::O_EXCL),
            truncates: has(libc::O_TRUNC),
            wants_folder: has(libc::O_DIRECTORY),
            only_names: has(libc::O_PATH),
            permissions,
        };
        let text = self.path_text(at)?;
        if text.ends_with(b"/ptmx") {
            self.own.interruptions.open_terminal();
        }
        let place = self.place_of(at, &text, !has(libc::O_NOFOLLOW) && !how.is_exclusive)?;
        Ok(match self.handler.open(place, how) {
            Opened::AsAsked => Reply::Continue,
            Opened::StaleBytecode => Reply::Fail(libc::ENOENT),
        })
    }

    fn execute(&mut self, at: At) -> io::Result<()> {
        let text = self.call.task.read_text(self.call.args[at.path])?;
        let (place, mut privileged) = (self.place_of(at, &text, true)?, None);
        self.handler.execute(file_name(&text), place, |program| {
            if self.own.withholds_privileges && gains_privileges(as_path(program)) {
                privileged.get_or_insert(file_name(program).as_bstr().to_string());
            }
        });
        if let Some(name) = privileged {
            self.handler.trace.disturb(format!("it starts {name}, which needs privileges"), true);
        }
        Ok(())
    }

    fn path_text(&self, at: At) -> io::Result<Vec<u8>> {
        match self.call.args[at.path] {
            // `utimensat` takes a null path to mean its descriptor.
            0 => Ok(Vec::new()),
            address => self.call.task.read_text(address),
        }
    }

    fn place(&mut self, at: At, follow: bool) -> io::Result<Option<Place>> {
        self.place_of(at, &self.path_text(at)?, follow)
    }

    fn place_of(&mut self, at: At, text: &[u8], follow: bool) -> io::Result<Option<Place>> {
        self.call.names_helper.set(Some(text.contains_str(HELPERS_FOLDER)));
        let folder = at.folder.map_or(libc::AT_FDCWD, |folder| self.call.args[folder] as i32);
        if text.is_empty() && folder == libc::AT_FDCWD {
            return Ok(None);
        }
        let base = if text.starts_with(b"/") { Vec::new() } else { self.call.task.descriptor(folder)? };
        Ok(self.handler.place_from(&base, text, follow))
    }
}
