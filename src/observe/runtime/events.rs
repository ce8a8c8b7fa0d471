//! What a probe's record says of a path.

use std::sync::LazyLock;

use bstr::ByteSlice;
use regex::bytes::Regex;
use rustc_hash::FxHashMap;

use super::{
    folders::Folders,
    lateness::Lateness,
    log::number,
    native,
    sockets::{self, Ports},
};
use crate::{
    model::Anchor,
    observe::{
        bytecode,
        calls::{Handler, Moving, Opened, Opening, Place, file_name},
        inputs::{
            found::{Found, Revealed, as_path},
            trace::Change,
        },
    },
};

/// What lasts from one event to the next.
pub struct Memory {
    pub lateness: Lateness,
    ports: Ports,
    folders: Folders,
    /// For each native module, how it can reach a file.
    libraries: FxHashMap<Vec<u8>, Option<String>>,
    /// Whether each file spells a statement that opens another database.
    statements: FxHashMap<Vec<u8>, bool>,
}

impl Memory {
    pub fn new() -> Self {
        let (ports, folders, libraries, statements) = <_>::default();
        Self { lateness: Lateness::new(), ports, folders, libraries, statements }
    }
}

pub struct Event<'a> {
    pub handler: Handler<'a>,
    pub memory: &'a mut Memory,
    pub runs_queries: bool,
    /// Why the process can do things unseen from now on.
    pub blindness: Option<String>,
}

impl Event<'_> {
    /// `None` for a record that makes no sense.
    pub fn handle(&mut self, verb: &[u8], fields: &[&[u8]]) -> Option<()> {
        match (verb, fields) {
            (b"stat" | b"lstat" | b"kind", [path]) => {
                let place = self.look_at(path, verb != b"lstat");
                self.handler.probe(place, if verb == b"kind" { Revealed::Kind } else { Revealed::Stat });
            }
            (b"exists" | b"access", [path]) => {
                let place = self.look_at(path, true);
                self.handler.access(place, verb == b"exists");
            }
            (b"readlink", [path]) => {
                let place = self.look_at(path, false);
                self.handler.read_link(place);
            }
            (b"attributes", [path]) => {
                let place = self.look_at(path, true);
                self.handler.read_attributes(place);
            }
            (b"list", [path]) => {
                let place = self.look_at(path, true);
                if let Some(place) = &place {
                    self.memory.lateness.check_listing(self.handler.trace, place);
                    self.memory.folders.note_visit(self.handler.trace, &[&place.0[..], b"/"].concat());
                }
                self.handler.open_folder(place);
            }
            (b"open", [path, how, permissions]) => self.open(path, how, number(permissions)?),
            (b"read", [path]) => self.open(path, b"r", 0),
            (b"loaded", [path]) => {
                let place = self.place(path, true);
                place
                    .iter()
                    .for_each(|place| self.memory.lateness.check_since_start(self.handler.trace, place));
                self.open(path, b"r", 0);
            }
            (b"library", [path]) => self.load_library(path),
            (b"database", []) => self.begin_queries(),
            (b"gap", [why]) => self.handler.trace.note_gap(why.to_str_lossy()),
            _ => self
                .handle_write(verb, fields)
                .or_else(|| sockets::handle(&mut self.handler, &mut self.memory.ports, verb, fields))?,
        }
        Some(())
    }

    fn handle_write(&mut self, verb: &[u8], fields: &[&[u8]]) -> Option<()> {
        match (verb, fields) {
            (b"make", [path, permissions]) => {
                let place = self.write_at(path, false);
                self.handler.create(place.clone(), number(permissions)?);
                place.iter().for_each(|(path, _)| self.memory.folders.note_making(self.handler.trace, path));
            }
            // One call makes several, or chooses the name, so the disk cannot say what was there before.
            (b"made" | b"made-random", [path]) => {
                if let Some((path, _)) = self.write_at(path, false) {
                    self.handler.create_unseen(&path, verb == b"made-random");
                    self.memory.folders.note_making(self.handler.trace, &path);
                }
            }
            (b"remove" | b"alter" | b"retime", [path]) => {
                let place = self.write_at(path, verb != b"remove");
                let change = match verb {
                    b"remove" => Change::Replace,
                    b"alter" => Change::Amend,
                    _ => Change::Retime,
                };
                self.handler.alter(place, Revealed::Access, change);
            }
            (b"rename", [from, to]) => {
                let (from, to) = (self.write_at(from, false), self.write_at(to, false));
                self.handler.rename(from, to, Moving::Replaces);
            }
            (b"link", [source, link]) => {
                let (source, link) = (self.place(source, true), self.write_at(link, false));
                self.handler.link(source, link);
            }
            _ => return None,
        }
        Some(())
    }

    fn place(&mut self, path: &[u8], follow: bool) -> Option<Place> {
        let through_proc =
            path.starts_with(b"/proc/") && ["/cwd/", "/root/"].iter().any(|it| path.contains_str(it));
        let is_share = cfg!(windows) && path.starts_with(br"\\") && path.get(5) != Some(&b':');
        if through_proc || is_share {
            self.handler.trace.note_gap(format!("Click cannot follow the path {}", path.as_bstr()));
            return None;
        }
        self.handler
            .place(path, follow)
            .inspect(|(path, _)| self.memory.folders.note_visit(self.handler.trace, path))
    }

    fn look_at(&mut self, path: &[u8], follow: bool) -> Option<Place> {
        let place = self.place(path, follow)?;
        self.memory.lateness.check(self.handler.trace, &place);
        Some(place)
    }

    fn write_at(&mut self, path: &[u8], follow: bool) -> Option<Place> {
        self.place(path, follow).inspect(|(path, _)| self.memory.lateness.note_write(path))
    }

    /// `how` has a letter for each flag.
    fn open(&mut self, path: &[u8], how: &[u8], permissions: u32) {
        let has = |letter: u8| how.contains(&letter);
        let opening = Opening {
            reads: has(b'r'),
            writes: has(b'w'),
            creates: has(b'c'),
            is_exclusive: has(b'c') && has(b'x'),
            truncates: has(b't'),
            wants_folder: has(b'd'),
            only_names: false,
            permissions,
        };
        let is_descriptor =
            ["/dev/stdin", "/dev/fd/", "/proc/self/fd/"].iter().any(|it| path.starts_with_str(it));
        if is_descriptor && opening.reads {
            return self.handler.trace.note_gap(format!("it read {}", path.as_bstr()));
        }
        let follow = !has(b'n') && !opening.is_exclusive;
        let changes = opening.writes || opening.creates || opening.truncates;
        let Some(place) = (if changes { self.write_at(path, follow) } else { self.look_at(path, follow) })
        else {
            return;
        };
        if self.handler.open(Some(place.clone()), opening) == Opened::StaleBytecode {
            self.doubt_bytecode(&place);
        }
        if self.runs_queries && opening.reads {
            self.check_statements(&place.0);
        }
    }

    /// Python has it already. What is older than the run may be stale, and is not left for the next.
    fn doubt_bytecode(&mut self, (path, found): &Place) {
        let Some(source) = bytecode::source_of(as_path(path)) else { return };
        let is_old = matches!(found, Found::File(stamp) if self.memory.lateness.is_before_run(stamp));
        if is_old && !self.handler.trace.context.zone(&source).0.is_installed() {
            self.handler.trace.note_gap(format!("the bytecode of {} may have been stale", source.display()));
            let _ = std::fs::remove_file(as_path(path));
        }
        self.open(source.as_os_str().as_encoded_bytes(), b"r", 0);
    }

    fn load_library(&mut self, path: &[u8]) {
        self.open(path, b"r", 0);
        let way =
            self.memory.libraries.entry(path.to_vec()).or_insert_with(|| native::way_to_files(as_path(path)));
        let name = file_name(path).rsplit_str("\\").next().unwrap_or_default().as_bstr();
        self.blindness = way.as_ref().map(|way| format!("it loaded {name}, which {way}"));
    }

    fn begin_queries(&mut self) {
        let read = self.handler.trace.touched.iter().filter(|(_, touch)| touch.was_read());
        let read: Vec<_> = read.map(|(path, _)| path.clone()).collect();
        read.iter().for_each(|path| self.check_statements(path));
    }

    /// SQLite opens the files that a statement names by itself.
    fn check_statements(&mut self, path: &[u8]) {
        const LONGEST: u64 = 4 << 20;
        static NAMES_FILE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?i-u)\b(attach\s+(database\b|\\?['"?:{%])|vacuum\s+(\w+\s+)?into\b)"#)
                .expect("the pattern is valid")
        });
        let stored = self.handler.trace.context.setup.workspace.places().store(as_path(path));
        if stored.anchor != Anchor::Workspace || stored.is_installed() {
            return;
        }
        let spells = || {
            as_path(path).metadata().is_ok_and(|found| found.is_file() && found.len() < LONGEST)
                && std::fs::read(as_path(path)).is_ok_and(|text| NAMES_FILE.is_match(&text))
        };
        if *self.memory.statements.entry(path.to_vec()).or_insert_with(spells) {
            self.blindness = Some(format!("{stored} has a statement with which SQLite opens a file"));
        }
    }
}
