//! Calls that look at, open, execute or list a path.

use bstr::ByteSlice;

use super::{
    Handler, Place, file_name,
    interpreter::interpreter_of,
    is_on_disk,
    marker::Scope,
    resolve::{Target, is_pseudo},
};
use crate::{
    model::{Entry, EntryKind, Filter},
    observe::{
        Resolver, bytecode,
        inputs::{
            found::{Found, Revealed, as_path, key_of},
            names::{is_recipe, is_source},
            trace::Change,
        },
        rules::is_named,
    },
    workspace::{is_test_history, passes},
};

/// How a path is opened.
#[derive(Clone, Copy, Default)]
pub struct Opening {
    pub reads: bool,
    pub writes: bool,
    pub creates: bool,
    /// It creates the file, and fails if there is one.
    pub is_exclusive: bool,
    pub truncates: bool,
    pub wants_folder: bool,
    /// The descriptor only names the file.
    pub only_names: bool,
    pub permissions: u32,
}

#[derive(PartialEq, Eq)]
pub enum Opened {
    AsAsked,
    /// Python must not have it.
    StaleBytecode,
}

/// No thread has this id, so no helper can take back a listing that is put down to it.
const NOBODY: u32 = 0;

/// More than the kernel follows, with the program itself and its loader.
const MOST_INTERPRETERS: usize = 8;

impl Handler<'_> {
    /// A call that reveals something of a path without opening it, which discovery may excuse.
    pub fn probe(&mut self, place: Option<Place>, revealed: Revealed) {
        let Some((path, found)) = place else { return };
        let name = file_name(&path);
        if let Some(Scope::Discovery(filter)) = self.scope() {
            let entry = Entry { name: name.into(), kind: EntryKind::File };
            if matches!(found, Found::Symlink(_)) {
                // A listing covers the kind of what it names, but not where a link leads.
                self.trace.see_while_searching(&path, &found, revealed, false);
            } else if passes(filter, as_path(&path))(&entry) {
                self.trace.see_while_searching(&path, &found, Revealed::Kind, false);
            }
        } else {
            let is_kind_probe = matches!(found, Found::File(_)) && self.is_kind_probe(name);
            self.see(&path, &found, if is_kind_probe { Revealed::Kind } else { revealed });
            if revealed == Revealed::Stat && !is_kind_probe && self.may_want_time(&path, &found) {
                self.trace.touch(&path, &found).time_wanted = true;
            }
        }
    }

    /// Whether a stat may be for the time, even if the run goes on to open the path. A helper says so itself.
    fn may_want_time(&mut self, path: &[u8], found: &Found) -> bool {
        let (identity, name) = (self.identity(), file_name(path));
        match found {
            Found::Directory(_) => identity.compares_times,
            Found::File(_) if identity.compares_times => !is_recipe(name),
            Found::File(_) => !is_source(name) && !self.tasks.with_helper.contains(&identity.process),
            _ => false,
        }
    }

    fn is_kind_probe(&mut self, name: &[u8]) -> bool {
        let process = self.identity().process;
        let mut kind_probes = self.trace.context.setup.rules.kind_probes.iter().enumerate();
        kind_probes.any(|(at, kind_probe)| {
            !self.trace.ended_kind_probes.contains(&at)
                && is_named(&kind_probe.names, name)
                && self.tasks.is_one_of(
                    std::slice::from_ref(&kind_probe.program),
                    process,
                    &self.system.program(self.task),
                )
        })
    }

    pub fn read_link(&mut self, place: Option<Place>) {
        let is_link = matches!(place, Some((_, Found::Symlink(_))));
        self.probe(place, if is_link { Revealed::Read } else { Revealed::Kind });
    }

    pub fn access(&mut self, place: Option<Place>, only_existence: bool) {
        // A module runner asks whether each source exists, and that must not make it count whole.
        let asks_kind = only_existence && self.trace.segments.is_apart();
        self.probe(place, if asks_kind { Revealed::Kind } else { Revealed::Access });
    }

    pub fn read_attributes(&mut self, place: Option<Place>) {
        if let Some((path, found)) = place {
            self.see(&path, &found, Revealed::Access);
            self.trace.touch(&path, &found).attributes_read = true;
        }
    }

    pub fn open(&mut self, place: Option<Place>, how: Opening) -> Opened {
        let Some((path, found)) = place else { return Opened::AsAsked };
        if !how.writes && is_test_history(&path) && !self.descends_from_helper() {
            self.trace.touch(&path, &found).is_unexplained_history = true;
        }
        if found == (Found::Special { is_pipe: true })
            && !self.trace.is_own(&path)
            && !self.trace.context.is_scratch(as_path(&path))
        {
            self.contact_name(None, path.as_bstr().to_string());
        }
        match found {
            _ if how.is_exclusive => self.create(Some((path, found)), how.permissions),
            Found::Absent if how.creates => {
                // What is opened to be read would have had content, had it been there.
                if how.reads && !how.truncates {
                    self.see(&path, &found, Revealed::Read);
                }
                self.change(&path, &found, Change::Replace);
            }
            Found::File(_) if how.wants_folder => self.probe(Some((path, found)), Revealed::Kind),
            Found::File(_) if how.only_names => self.see(&path, &found, Revealed::Stat),
            Found::File(_) if !how.writes && !how.truncates => {
                return self.read(&path, &found);
            }
            Found::File(_) => {
                if how.reads && !how.truncates {
                    self.see(&path, &found, Revealed::Read);
                }
                self.change(&path, &found, if how.truncates { Change::Replace } else { Change::Amend });
            }
            Found::Directory(_) => self.probe(Some((path, found)), Revealed::Access),
            _ => self.see(&path, &found, Revealed::Read),
        }
        Opened::AsAsked
    }

    /// An xdist worker has no helper, but has its options from a parent that does.
    fn descends_from_helper(&mut self) -> bool {
        let process = self.identity().process;
        self.system.lineage(process).any(|process| self.tasks.with_helper.contains(&process))
    }

    /// Reading sound bytecode is as good as reading its source. Where the workspace's may be stale,
    /// Python is told that there is none; elsewhere the source stays bound by its time.
    fn read(&mut self, path: &[u8], found: &Found) -> Opened {
        let compiled = as_path(path);
        if let Some(source) = path.ends_with(b".pyc").then(|| bytecode::source_of(compiled)).flatten()
            && let Target::Path(real, source_found @ Found::File(_)) =
                self.trace.resolve((self.system, self.task), &key_of(&source), true)
            // Python always stats the source first. A program that did not is only copying files.
            && self.trace.touched.get(&real).is_some_and(|touch| touch.revealed >= Revealed::Stat)
        {
            let is_own = self.trace.touched.get(path).is_some_and(|touch| touch.write.is_some());
            if is_own || !bytecode::may_be_stale(compiled, &source) {
                self.see(&real, &source_found, Revealed::Read);
            } else if source.starts_with(self.trace.context.setup.workspace.root())
                && self.system.program(self.task).starts_with(b"py")
            {
                return Opened::StaleBytecode;
            }
        }
        self.see(path, found, Revealed::Read);
        Opened::AsAsked
    }

    /// `name` is the last part of the path that led to the program. `on_first` gets each program and
    /// interpreter that the run has not started before.
    pub fn execute(&mut self, name: &[u8], mut place: Option<Place>, mut on_first: impl FnMut(&[u8])) {
        let task = self.task;
        if let Some((_, Found::File(_))) = &place {
            self.tasks.scopes.remove(&task);
            if self.resolver(name).is_none() {
                self.trace.segments.note(|segment| segment.starts_programs = true);
            }
            // A shell's glob must not pass for the start-up of the runner that the shell becomes.
            for listed in self.trace.listed.values_mut().filter(|listed| listed.strictly_by.contains(&task.0))
            {
                listed.strictly_by.insert(NOBODY);
            }
            self.tasks.with_helper.remove(&task);
            // `#!/usr/bin/env node` starts two more programs, and the script is still what runs.
            if self.system.program(task) != "env"
                || self.tasks.started_as.get(&task).is_none_or(|first| first == "env")
            {
                self.tasks.started_as.insert(task, name.into());
            }
        }
        for _ in 0..MOST_INTERPRETERS {
            let Some((path, found)) = place.take() else { break };
            self.trace.see(&path, &found, Revealed::Read, false);
            if !matches!(found, Found::File(_)) {
                break;
            }
            if self.trace.executed.insert(path.clone()) {
                on_first(&path);
            }
            place = interpreter_of(as_path(&path)).and_then(|interpreter| self.place(&interpreter, true));
        }
        self.tasks.identities.remove(&task);
    }

    fn resolver(&self, program: &[u8]) -> Option<&Resolver> {
        self.trace
            .context
            .setup
            .rules
            .resolvers
            .iter()
            .find(|resolver| resolver.program.as_bytes() == program)
    }

    /// One call that opens a folder and lists it.
    pub fn open_folder(&mut self, place: Option<Place>) {
        self.open(place.clone(), Opening { reads: true, wants_folder: true, ..Opening::default() });
        if let Some((folder, Found::Directory(_))) = place {
            self.list(folder);
        }
    }

    /// `folder` has no symlinks.
    pub fn list(&mut self, folder: Vec<u8>) {
        let task = self.task;
        if !is_on_disk(&folder) || is_pseudo(&folder) {
            return;
        }
        let root = self.trace.context.setup.workspace.root();
        let is_above = root.parent().is_some_and(|parent| parent.starts_with(as_path(&folder)));
        let has_resolvers = !self.trace.context.setup.rules.resolvers.is_empty();
        let resolver = has_resolvers.then(|| self.resolver(&self.system.program(task))).flatten();
        let excuse: Option<Filter> = match (self.scope(), resolver) {
            (Some(Scope::Discovery(filter)), _) => Some(filter.clone()),
            (_, Some(Resolver { names, .. })) if is_above => Some(Filter {
                names: names.iter().map(|name| name.as_str().into()).collect(),
                ..<_>::default()
            }),
            _ => None,
        };
        // What it finds for a runner's configuration, the runner's helper tells.
        let is_for_runner =
            resolver.is_some() && self.trace.segments.current.first().is_some_and(|id| id.number == 0);
        let identity = self.identity();
        let is_plain_python = excuse.is_none()
            && identity.lists_at_start
            && !self.tasks.with_helper.contains(&identity.process);
        // make stats each folder that it searches, and what it finds there is in the listing.
        if let Some(touch) = self.trace.touched.get_mut(&folder).filter(|_| identity.compares_times) {
            touch.time_wanted = false;
        }
        if excuse.is_none() && !is_for_runner {
            self.trace.segments.note(|segment| _ = segment.listed.insert(folder.clone()));
        }
        if let Some(listed) = self.trace.listing(&folder) {
            match excuse {
                Some(filter) => listed.admit(&filter),
                None => {
                    listed.list_strictly(task.0, &folder);
                    listed.only_by_plain_python &= is_plain_python;
                }
            }
        }
    }
}
