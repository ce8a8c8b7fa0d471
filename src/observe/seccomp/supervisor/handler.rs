//! What one call means for a trace.

mod markers;
mod reads;
mod sockets;
mod writes;

use std::io;

use bstr::ByteSlice;

use super::{Tasks, identity::Identity};
use crate::observe::inputs::{
    found::{Found, Revealed},
    trace::{Change, Trace},
};
use crate::{
    model::{HELPERS_FOLDER, StdinUse},
    observe::{
        rules::is_named,
        seccomp::{
            Call,
            listener::Reply,
            marker::{self, Scope},
            resolve::{Target, is_pseudo},
            syscalls::{self, AT, At, Follow, LAST_KNOWN, Meaning},
        },
    },
};

pub struct Handler<'a> {
    pub trace: &'a mut Trace,
    pub tasks: &'a mut Tasks,
    pub call: &'a Call,
}

type Place = (Vec<u8>, Found);

impl Handler<'_> {
    pub fn handle(mut self) -> io::Result<Reply> {
        let Call { task, number, args, is_native, .. } = *self.call;
        let Some(meaning) = syscalls::meaning(number).filter(|_| is_native && number <= LAST_KNOWN) else {
            self.trace.note_gap(format!("{} made a system call that Click does not know", task.program()));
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
                    self.trace.note_gap("a path was opened below another root");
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
                let place = self.place_of(at, text, follows(follow))?;
                // A module runner asks whether each source exists, and that must not make it count whole.
                let asks_kind = args[at.path + 1] as i32 == libc::F_OK && self.trace.segments.is_apart();
                self.probe(place, if asks_kind { Revealed::Kind } else { Revealed::Access });
            }
            Meaning::Stat(at, follow) => {
                let text = self.path_text(at)?;
                // C libraries implement `fstat` as a stat of an empty path.
                if !text.is_empty() {
                    let place = self.place_of(at, text, follows(follow))?;
                    let asks_kind = number == libc::SYS_statx && args[3] as u32 == libc::STATX_TYPE;
                    self.probe(place, if asks_kind { Revealed::Kind } else { Revealed::Stat });
                }
            }
            Meaning::Attributes(at, follow) => {
                if let Some((path, found)) = self.place(at, follows(follow))? {
                    self.see(&path, &found, Revealed::Access);
                    self.trace.touch(&path, &found).attributes_read = true;
                }
            }
            Meaning::ReadLink(at) => {
                let place = self.place(at, false)?;
                let is_link = matches!(place, Some((_, Found::Symlink(_))));
                self.probe(place, if is_link { Revealed::Read } else { Revealed::Kind });
            }
            Meaning::Execute(at) => self.execute(at)?,
            Meaning::List => self.list()?,
            Meaning::Make(at) => {
                let place = self.place(at, false)?;
                self.create(place, args[at.path + 1] as u32);
            }
            Meaning::Remove(at) => {
                let place = self.place(at, false)?;
                self.alter(place, Revealed::Access, Change::Replace);
            }
            Meaning::Alter(at, follow) => {
                let place = self.place(at, follows(follow))?;
                self.alter(place, Revealed::Access, Change::Amend);
            }
            Meaning::Retime(at, follow) => {
                let place = self.place(at, follows(follow))?;
                self.alter(place, Revealed::Access, Change::Retime);
            }
            Meaning::Rename { from, to, flags } => {
                self.rename(from, to, flags.map_or(0, |flags| args[flags] as u32))?
            }
            Meaning::Link { from, to } => {
                let (source, link) = (self.place(from, true)?, self.place(to, false)?);
                // A new link moves the file's change time, so it is compared by content.
                self.alter(source, Revealed::Read, Change::Amend);
                self.create(link, u32::MAX);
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
                self.receive(&task.descriptor(args[descriptor] as i32)?, StdinUse::Read)
            }
            Meaning::Control if !matches!(args[1] as i32, libc::F_DUPFD | libc::F_DUPFD_CLOEXEC) => {}
            Meaning::Duplicate | Meaning::Control if args[0] as i32 == 0 => {
                self.receive(&task.descriptor(0)?, StdinUse::Duplicated);
            }
            Meaning::Duplicate | Meaning::Control | Meaning::WriteStderr => {
                self.tasks.before_stderr.iter().for_each(|drain| drain());
            }
            Meaning::Seccomp if args[1] & libc::SECCOMP_FILTER_FLAG_NEW_LISTENER != 0 && args[2] != 0 => {
                self.trace.disturb("it installs a seccomp listener of its own".into(), true);
            }
            Meaning::Blind(call) => self.trace.note_gap(format!("{} called {call}", task.program())),
            Meaning::Ring => return Ok(self.ring()),
            Meaning::SocketOption if args[1] as i32 == libc::SOL_SOCKET => {
                self.tasks.network.reuse_address(task, args[0] as i32);
            }
            Meaning::SetHandler => self.tasks.interruptions.set_handler(task, args[0] as i32, args[1])?,
            Meaning::SendSignal(signal) => self.tasks.interruptions.send(args[signal] as i32),
            Meaning::CreateTimer => self.tasks.interruptions.create_timer(task, args[1])?,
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
        self.trace.note_gap(format!("{} used io_uring", task.program()));
        Reply::Continue
    }

    fn scope(&self) -> Option<&Scope> {
        self.tasks.scopes.get(&self.call.task)?.last()
    }

    fn path_text(&self, at: At) -> io::Result<Vec<u8>> {
        match self.call.args[at.path] {
            // `utimensat` takes a null path to mean its descriptor.
            0 => Ok(Vec::new()),
            address => self.call.task.read_text(address),
        }
    }

    fn place(&mut self, at: At, follow: bool) -> io::Result<Option<Place>> {
        self.place_of(at, self.path_text(at)?, follow)
    }

    fn place_of(&mut self, at: At, text: Vec<u8>, follow: bool) -> io::Result<Option<Place>> {
        let task = self.call.task;
        self.call.names_helper.set(Some(text.contains_str(HELPERS_FOLDER)));
        let folder = at.folder.map_or(libc::AT_FDCWD, |folder| self.call.args[folder] as i32);
        let kind_probes = self.trace.context.setup.rules.kind_probes.iter().enumerate();
        self.trace.ended_kind_probes.extend(
            kind_probes
                .filter(|(_, kind_probe)| is_named(&kind_probe.until, file_name(&text)))
                .map(|(at, _)| at),
        );
        let path = if text.starts_with(b"/") {
            if let Some((folder, name)) = text.rsplit_once_str("/")
                && self.trace.context.path_folders.contains(folder.trim_end_with(|letter| letter == '/'))
            {
                self.trace.looked_up.insert(name.into());
            }
            text
        } else {
            let base = task.descriptor(folder)?;
            match text.is_empty() {
                _ if !is_on_disk(&base) => return Ok(None),
                true if folder == libc::AT_FDCWD => return Ok(None),
                true => base,
                false => [&base, b"/".as_slice(), &text].concat(),
            }
        };
        Ok(match self.trace.resolve(task, &path, follow) {
            Target::Path(path, found) => Some((path, found)),
            Target::Descriptor(open_on) => {
                self.receive(&open_on, StdinUse::Read);
                let found = (is_on_disk(&open_on) && !is_pseudo(&open_on)).then(|| self.trace.look(&open_on));
                found.map(|found| (open_on, found))
            }
            Target::Nothing => None,
        })
    }

    fn see(&mut self, path: &[u8], found: &Found, revealed: Revealed) {
        self.trace.see(path, found, revealed, matches!(self.scope(), Some(Scope::Import)));
        let actor = self.identity().actor;
        self.trace.touch(path, found).note_onlooker(actor);
    }

    fn identity(&mut self) -> Identity {
        self.tasks.identity(self.call.task, &self.trace.context)
    }

    /// The run uses a descriptor that is open on this.
    fn receive(&mut self, open_on: &[u8], usage: StdinUse) {
        match self
            .tasks
            .inherited
            .iter()
            .filter(|(_, inherited)| inherited == open_on)
            .map(|(number, _)| *number)
            .min()
        {
            Some(0) => self.trace.stdin = self.trace.stdin.max(usage),
            Some(_) => self.trace.read_inherited |= !is_pseudo(open_on),
            None => {}
        }
    }
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or_default()
}

/// Whether what a descriptor is open on has a path: a pipe or a deleted file has none.
fn is_on_disk(open_on: &[u8]) -> bool {
    open_on.starts_with(b"/") && !open_on.ends_with(b" (deleted)")
}
