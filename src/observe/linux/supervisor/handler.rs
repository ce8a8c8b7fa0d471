//! What one call means for a trace.

use std::io;

use bstr::ByteSlice;

use super::Tasks;
use crate::{
    model::{Entry, EntryKind, Filter, StdinUse},
    observe::{
        bytecode,
        linux::{
            Call,
            interpreter::interpreter_of,
            listener::Reply,
            marker::{self, Marker, Scope},
            network::Address,
            resolve::{Target, is_pseudo},
            syscalls::{self, At, Follow, LAST_KNOWN, Meaning},
            task::Task,
            trace::{Change, Found, Sight, Trace, as_path},
        },
        rules::is_named,
    },
    workspace::passes,
};

pub struct Handler<'a> {
    pub trace: &'a mut Trace,
    pub tasks: &'a mut Tasks,
    pub call: &'a Call,
}

/// No thread has this id, so no helper can take back a listing that is put down to it.
const NOBODY: u32 = 0;

type Place = (Vec<u8>, Found);

impl Handler<'_> {
    pub fn handle(mut self) -> io::Result<Reply> {
        let Call { task, number, args, is_native } = *self.call;
        let Some(meaning) = syscalls::meaning(number).filter(|_| is_native && number <= LAST_KNOWN) else {
            self.trace.note_gap(format!("{} made a system call that Click does not know", task.program()));
            return Ok(Reply::Continue);
        };
        let follows = |follow| match follow {
            Follow::Flags(flags) => args[flags] as i32 & libc::AT_SYMLINK_NOFOLLOW == 0,
            follow => matches!(follow, Follow::Yes),
        };
        match meaning {
            Meaning::Open { at, flags } => return self.open(at, args[flags] as i32),
            Meaning::OpenHow => {
                if task.read_u64(args[2].wrapping_add(16))? & libc::RESOLVE_IN_ROOT != 0 {
                    self.trace.note_gap("a path was opened below another root");
                }
                return self.open(At { folder: Some(0), path: 1 }, task.read_u64(args[2])? as i32);
            }
            #[cfg(target_arch = "x86_64")]
            Meaning::Creat => {
                return self
                    .open(At { folder: None, path: 0 }, libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC);
            }
            Meaning::Access(at, follow) => {
                let text = task.read_text(args[at.path])?;
                if let Some(marker) = text.strip_prefix(marker::PREFIX) {
                    return Ok(self.marker(marker));
                }
                let place = self.place_of(at, text, follows(follow))?;
                self.probe(place, Sight::Access);
            }
            Meaning::Stat(at, follow) => {
                let place = self.place(at, follows(follow))?;
                self.probe(place, Sight::Stat);
            }
            Meaning::ReadLink(at) => {
                let place = self.place(at, false)?;
                let is_link = matches!(place, Some((_, Found::Symlink(_))));
                self.probe(place, if is_link { Sight::Read } else { Sight::Kind });
            }
            Meaning::Execute(at) => self.execute(at)?,
            Meaning::List => self.list()?,
            Meaning::Make(at) => {
                let place = self.place(at, false)?;
                self.create(place);
            }
            Meaning::Remove(at) => {
                let place = self.place(at, false)?;
                self.alter(place, Sight::Access, Change::Replace);
            }
            Meaning::Alter(at, follow) => {
                let place = self.place(at, follows(follow))?;
                self.alter(place, Sight::Access, Change::Amend);
            }
            Meaning::Retime(at, follow) => {
                let place = self.place(at, follows(follow))?;
                self.alter(place, Sight::Access, Change::Retime);
            }
            Meaning::Rename { from, to, flags } => {
                self.rename(from, to, flags.map_or(0, |flags| args[flags] as u32))?
            }
            Meaning::Link { from, to } => {
                let (source, link) = (self.place(from, true)?, self.place(to, false)?);
                // A new link moves the file's change time, so it is compared by content.
                self.alter(source, Sight::Read, Change::Amend);
                self.create(link);
            }
            Meaning::Bind => self.bind()?,
            Meaning::Listen => self.trace.network.own_socket(task, args[0] as i32),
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
                self.trace.hindrance = Some("a seccomp listener of its own".into());
            }
            Meaning::Blind(call) => self.trace.note_gap(format!("{} called {call}", task.program())),
            Meaning::Seccomp | Meaning::Refused => {}
        }
        Ok(Reply::Continue)
    }

    fn scope(&self) -> Option<&Scope> {
        self.tasks.scopes.get(&self.call.task)?.last()
    }

    fn place(&mut self, at: At, follow: bool) -> io::Result<Option<Place>> {
        let text = match self.call.args[at.path] {
            // `utimensat` takes a null path to mean its descriptor.
            0 => Vec::new(),
            address => self.call.task.read_text(address)?,
        };
        self.place_of(at, text, follow)
    }

    fn place_of(&mut self, at: At, text: Vec<u8>, follow: bool) -> io::Result<Option<Place>> {
        let task = self.call.task;
        let folder = at.folder.map_or(libc::AT_FDCWD, |folder| self.call.args[folder] as i32);
        let glances = self.trace.context.setup.rules.glances.iter().enumerate();
        self.trace.ended_glances.extend(
            glances.filter(|(_, glance)| is_named(&glance.until, file_name(&text))).map(|(at, _)| at),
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

    /// A call that reveals something of a path without opening it, which discovery may excuse.
    fn probe(&mut self, place: Option<Place>, sight: Sight) {
        let Some((path, found)) = place else { return };
        let name = file_name(&path);
        if let Some(Scope::Discovery(filter)) = self.scope() {
            let entry = Entry { name: name.into(), kind: EntryKind::File };
            if matches!(found, Found::Symlink(_)) {
                // A listing covers the kind of what it names, but not where a link leads.
                self.trace.see(&path, &found, sight, false);
            } else if passes(filter, as_path(&path))(&entry) {
                self.trace.see(&path, &found, Sight::Kind, false);
            }
        } else {
            let is_glance = matches!(found, Found::File(_)) && self.is_glance(name);
            self.see(&path, &found, if is_glance { Sight::Kind } else { sight });
        }
    }

    fn is_glance(&self, name: &[u8]) -> bool {
        let mut glances = self.trace.context.setup.rules.glances.iter().enumerate();
        glances.any(|(at, glance)| {
            !self.trace.ended_glances.contains(&at)
                && is_named(&glance.names, name)
                && self.runs(std::slice::from_ref(&glance.program))
        })
    }

    fn see(&mut self, path: &[u8], found: &Found, sight: Sight) {
        self.trace.see(path, found, sight, matches!(self.scope(), Some(Scope::Import)));
    }

    fn open(&mut self, at: At, flags: i32) -> io::Result<Reply> {
        let has = |flag: i32| flags & flag == flag;
        let exclusive = has(libc::O_CREAT | libc::O_EXCL);
        let Some((path, found)) = self.place(at, !has(libc::O_NOFOLLOW) && !exclusive)? else {
            return Ok(Reply::Continue);
        };
        let mode = flags & libc::O_ACCMODE;
        if found == (Found::Special { is_pipe: true })
            && !self.trace.is_own(&path)
            && !self.trace.context.is_scratch(as_path(&path))
        {
            self.trace.network.contact_name(path.as_bstr().to_string());
        }
        match found {
            _ if exclusive => self.create(Some((path, found))),
            Found::Absent if has(libc::O_CREAT) => {
                // What is opened to be read would have had content, had it been there.
                if mode != libc::O_WRONLY && !has(libc::O_TRUNC) {
                    self.see(&path, &found, Sight::Read);
                }
                self.change(&path, &found, Change::Replace);
            }
            Found::File(_) if has(libc::O_DIRECTORY) => self.probe(Some((path, found)), Sight::Kind),
            Found::File(_) if has(libc::O_PATH) => self.see(&path, &found, Sight::Stat),
            Found::File(_) if mode == libc::O_RDONLY && !has(libc::O_TRUNC) => {
                return Ok(self.read(&path, &found));
            }
            Found::File(_) => {
                if mode == libc::O_RDWR && !has(libc::O_TRUNC) {
                    self.see(&path, &found, Sight::Read);
                }
                self.change(&path, &found, if has(libc::O_TRUNC) { Change::Replace } else { Change::Amend });
            }
            Found::Directory(_) => self.probe(Some((path, found)), Sight::Access),
            _ => self.see(&path, &found, Sight::Read),
        }
        Ok(Reply::Continue)
    }

    /// Reading sound bytecode is as good as reading its source. Where the workspace's may be stale,
    /// Python is told that there is none; elsewhere the source stays bound by its time.
    fn read(&mut self, path: &[u8], found: &Found) -> Reply {
        let compiled = as_path(path);
        if let Some(source) = path.ends_with(b".pyc").then(|| bytecode::source_of(compiled)).flatten()
            && let Target::Path(real, source_found @ Found::File(_)) =
                self.trace.resolve(self.call.task, source.as_os_str().as_encoded_bytes(), true)
            // Python always stats the source first. A program that did not is only copying files.
            && self.trace.touched.get(&real).is_some_and(|touch| touch.sight >= Sight::Stat)
        {
            let is_own = self.trace.touched.get(path).is_some_and(|touch| touch.write.is_some());
            if is_own || !bytecode::may_be_stale(compiled, &source) {
                self.see(&real, &source_found, Sight::Read);
            } else if source.starts_with(self.trace.context.setup.workspace.root())
                && self.call.task.program().starts_with(b"py")
            {
                return Reply::Fail(libc::ENOENT);
            }
        }
        self.see(path, found, Sight::Read);
        Reply::Continue
    }

    fn execute(&mut self, at: At) -> io::Result<()> {
        let task = self.call.task;
        let text = task.read_text(self.call.args[at.path])?;
        let name = file_name(&text).to_vec();
        let mut place = self.place_of(at, text, true)?;
        if let Some((_, Found::File(stamp))) = &place {
            if stamp.mode & libc::S_ISUID != 0 && !rustix::process::geteuid().is_root() {
                self.trace.hindrance = Some(name.as_bstr().to_string());
            }
            self.tasks.scopes.remove(&task);
            // A shell's glob must not pass for the start-up of the runner that the shell becomes.
            for listed in self.trace.listed.values_mut().filter(|listed| listed.strictly_by.contains(&task.0))
            {
                listed.strictly_by.insert(NOBODY);
            }
            self.tasks.with_helper.remove(&task);
            // `#!/usr/bin/env node` starts two more programs, and the script is still what runs.
            if task.program() != "env" || self.tasks.started_as.get(&task).is_none_or(|first| first == "env")
            {
                self.tasks.started_as.insert(task, name.into());
            }
        }
        while let Some((path, found)) = place.take() {
            self.trace.see(&path, &found, Sight::Read, false);
            if matches!(found, Found::File(_))
                && self.trace.executed.insert(path.clone())
                && let Some(interpreter) = interpreter_of(as_path(&path))
            {
                place = self.place_of(At { folder: None, path: 0 }, interpreter, true)?;
            }
        }
        Ok(())
    }

    fn process(&self) -> Task {
        self.call.task.status().map_or(self.call.task, |status| status.process)
    }

    /// Whether the calling process runs one of these programs, or was started as one.
    fn runs(&self, programs: &[String]) -> bool {
        !programs.is_empty()
            && (is_named(programs, &self.call.task.program())
                || self.tasks.started_as.get(&self.process()).is_some_and(|name| is_named(programs, name)))
    }

    fn list(&mut self) -> io::Result<()> {
        let task = self.call.task;
        let folder = task.descriptor(self.call.args[0] as i32)?;
        if !is_on_disk(&folder) || is_pseudo(&folder) {
            return Ok(());
        }
        let context = self.trace.context.clone();
        let by_program = || {
            context.setup.rules.discovery.iter().find(|rule| self.runs(std::slice::from_ref(&rule.program)))
        };
        let excuse: Option<Filter> = match self.scope() {
            Some(Scope::Discovery(filter)) => Some(filter.clone()),
            _ => by_program().map(|rule| rule.filter.clone()),
        };
        let is_plain_python =
            || task.program().starts_with(b"py") && !self.tasks.with_helper.contains(&self.process());
        let is_plain_python = excuse.is_none() && is_plain_python();
        if let Some(listed) = self.trace.listing(&folder) {
            match excuse {
                Some(filter) => listed.admit(&filter),
                None => {
                    listed.strictly_by.insert(task.0);
                    listed.only_by_plain_python &= is_plain_python;
                }
            }
        }
        Ok(())
    }

    fn change(&mut self, path: &[u8], found: &Found, change: Change) {
        if *found == Found::Absent
            && let Some((parent, _)) = path.rsplit_once_str("/").filter(|(parent, _)| !parent.is_empty())
        {
            let parent_found = self.trace.look(parent);
            self.trace.see(parent, &parent_found, Sight::Kind, false);
            // The call will fail, and its caller may make the folder and try again.
            if parent_found.kind() != Some(EntryKind::Directory) {
                return;
            }
        }
        let by_builder = self.runs(&self.trace.context.setup.rules.builders);
        self.trace.change(path, found, change, by_builder);
    }

    fn create(&mut self, place: Option<Place>) {
        match place {
            Some((path, Found::Absent)) => self.change(&path, &Found::Absent, Change::Create),
            Some((path, found)) => self.see(&path, &found, Sight::Kind),
            None => {}
        }
    }

    /// A change that fails unless the path exists.
    fn alter(&mut self, place: Option<Place>, sight: Sight, change: Change) {
        let Some((path, found)) = place else { return };
        self.see(&path, &found, sight);
        if found != Found::Absent {
            self.change(&path, &found, change);
        }
    }

    fn rename(&mut self, from: At, to: At, flags: u32) -> io::Result<()> {
        let (Some(source), Some((target, there))) = (self.place(from, false)?, self.place(to, false)?) else {
            return Ok(());
        };
        let is_folder = matches!(source.1, Found::Directory(_));
        if flags & libc::RENAME_EXCHANGE != 0 || (is_folder && !self.trace.is_own(&source.0)) {
            let context = self.trace.context.clone();
            if !context.is_scratch(as_path(&source.0)) && !self.runs(&context.setup.rules.builders) {
                self.trace.note_gap(format!("it moved {}", source.0.as_bstr()));
            }
        }
        if flags != 0 || matches!(there, Found::Directory(_)) {
            self.see(&target, &there, Sight::Kind);
        }
        if source.1 != Found::Absent {
            self.change(&target, &there, if is_folder { Change::MoveFolderHere } else { Change::Replace });
        }
        self.alter(Some(source), Sight::Read, Change::Replace);
        Ok(())
    }

    fn address(&self, address: u64, length: u64) -> io::Result<Option<Address>> {
        let mut bytes = vec![0; (length as u32 as usize).min(size_of::<libc::sockaddr_storage>())];
        if address == 0 || bytes.is_empty() {
            return Ok(None);
        }
        self.call.task.read(address, &mut bytes)?;
        Ok(Address::parse(&bytes))
    }

    fn bind(&mut self) -> io::Result<()> {
        let Call { task, args, .. } = *self.call;
        self.trace.network.own_socket(task, args[0] as i32);
        match self.address(args[1], args[2])? {
            Some(Address::Internet(address)) => self.trace.network.bind_port(address.port()),
            Some(Address::Named(name)) => self.trace.network.bind_name(name),
            Some(Address::File(path)) => {
                let place = self.place_of(At { folder: None, path: 0 }, path, false)?;
                self.create(place);
            }
            None => {}
        }
        Ok(())
    }

    fn contact(&mut self, address: u64, length: u64) -> io::Result<()> {
        match self.address(address, length)? {
            Some(Address::Internet(address)) => self.trace.network.contact(self.call.task, address),
            Some(Address::Named(name)) => self.trace.network.contact_name(name),
            Some(Address::File(path)) => match self.place_of(At { folder: None, path: 0 }, path, true)? {
                Some((path, Found::Special { .. })) if !self.trace.is_own(&path) => {
                    self.trace.network.contact_name(path.as_bstr().to_string());
                }
                Some((path, found)) => self.see(&path, &found, Sight::Kind),
                None => {}
            },
            None => {}
        }
        Ok(())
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

    fn marker(&mut self, text: &[u8]) -> Reply {
        let task = self.call.task;
        match Marker::parse(text) {
            Some(Marker::Hello) => {}
            Some(Marker::Begin(scope)) => self.tasks.scopes.entry(task).or_default().push(scope),
            Some(Marker::End) => drop(self.tasks.scopes.get_mut(&task).and_then(Vec::pop)),
            Some(Marker::Started(filter)) => {
                self.tasks.with_helper.insert(task);
                for listed in self.trace.listed.values_mut() {
                    if listed.strictly_by.remove(&task.0) {
                        listed.admit(&filter);
                    }
                }
            }
            Some(Marker::Seek(folder, filter)) => {
                let place = self.place_of(At { folder: None, path: 0 }, folder.into(), true).ok().flatten();
                if let Some(listed) = place.and_then(|(folder, _)| self.trace.listing(&folder)) {
                    listed.admit(&filter);
                }
            }
            Some(Marker::Fork(fork)) => {
                self.tasks.with_helper.insert(task);
                self.tasks.announced = Some(fork);
            }
            Some(Marker::Recorder(interpreter)) => {
                let recording = &mut self.trace.recording;
                recording.unfinished += 1;
                if recording.interpreter.get_or_insert_with(|| interpreter.to_vec()) != &*interpreter {
                    recording.loss = Some("it ran under two interpreters".into());
                }
            }
            Some(Marker::Ran(source, line)) => {
                match self.place_of(At { folder: None, path: 0 }, source.into(), true) {
                    Ok(Some((source, _))) => {
                        _ = self.trace.recording.started.entry(source).or_default().insert(line)
                    }
                    _ => self.trace.recording.loss = Some("a source could not be found".into()),
                }
            }
            Some(Marker::Lost(why)) => _ = self.trace.recording.loss.get_or_insert(why),
            Some(Marker::Intact) => {
                self.trace.recording.unfinished = self.trace.recording.unfinished.saturating_sub(1)
            }
            None => self.trace.note_gap("a helper sent a marker that could not be read"),
        }
        Reply::Succeed
    }
}

fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or_default()
}

/// Whether what a descriptor is open on has a path: a pipe or a deleted file has none.
fn is_on_disk(open_on: &[u8]) -> bool {
    open_on.starts_with(b"/") && !open_on.ends_with(b" (deleted)")
}
