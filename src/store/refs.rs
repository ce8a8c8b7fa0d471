//! Git-format refs, kept with gix, whose SHA-256 ids are as long as BLAKE3's.

use std::{
    collections::BTreeMap,
    fmt::Write,
    io,
    path::{Path, PathBuf},
};

use anyhow::Context;
use bstr::ByteSlice;
use gix::{
    lock::acquire::Fail,
    refs::{
        FullName, Target, file,
        store::WriteReflog,
        transaction::{Change, PreviousValue, RefEdit, RefLog},
    },
};

use super::{
    ReadError, folder,
    lock::{Lock, PATIENCE},
};
use crate::model::{CheckId, Digest, ObjectId};

/// The newest entry of the log. No ref whose name starts like this is ever packed.
pub(super) const LOG: &str = "refs/log";
/// The oldest entry that the collector kept.
pub(super) const LOG_START: &str = "refs/log-start";
/// Under an entry's id, the older entry to go on with where the chain is broken.
pub(super) const LOG_GAPS: &str = "refs/log-gaps/";
pub(super) const NOTES: &str = "refs/notes/";
/// Under an output's id, the masked copy that was imported in its place.
pub(super) const MASKED: &str = "refs/masked/";
const PINS: &str = "refs/pins/";
pub(super) const PACKED: &str = "packed-refs";
const PACKED_HEADER: &str = "# pack-refs with: peeled fully-peeled sorted \n";

pub(super) fn notes_name(check: CheckId) -> String {
    format!("{NOTES}{check}")
}

pub(super) fn masked_name(output: ObjectId) -> String {
    format!("{MASKED}{output}")
}

pub(super) fn pin_name(name: &str) -> String {
    format!("{PINS}{}", Digest::of(name.as_bytes()))
}

#[derive(Default)]
pub(super) struct Listing {
    pub sound: BTreeMap<String, Listed>,
    /// The names of loose refs that cannot be read, and [`PACKED`] if that cannot.
    pub damaged: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Listed {
    pub target: ObjectId,
    pub packed: bool,
}

pub(super) struct Refs(file::Store);

impl Refs {
    pub fn at(dir: &Path) -> Self {
        // A ref's path can pass Windows' 260 characters, which gix's rename takes only after `\\?\`.
        let verbatim = || Some(std::fs::canonicalize(dir.parent()?).ok()?.join(dir.file_name()?));
        let dir = cfg!(windows).then(verbatim).flatten().unwrap_or_else(|| dir.to_owned());
        let mut store = file::Store::at(dir, gix::hash::Kind::Sha256);
        store.write_reflog = WriteReflog::Disable;
        Self(store)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.git_dir().join(name)
    }

    /// Whether there is a file of this name. gix would follow a symlink to anywhere.
    fn has_file(&self, name: &str) -> Result<bool, ReadError> {
        match std::fs::symlink_metadata(self.path(name)) {
            Ok(found) if found.is_file() => Ok(true),
            Err(error) if folder::is_absence(&error) => Ok(false),
            _ => Err(ReadError::DamagedRef(name.to_owned())),
        }
    }

    /// The first folder on the way to `name` that is no real folder, and whether something else is
    /// there. A committed symlink could otherwise get the user's files removed as damaged refs.
    fn first_gap<'a>(&self, name: &'a str) -> Option<(&'a str, bool)> {
        name.match_indices('/').map(|(end, _)| &name[..end]).find_map(|folder| {
            let found = std::fs::symlink_metadata(self.path(folder));
            (!found.as_ref().is_ok_and(|found| found.is_dir())).then_some((folder, found.is_ok()))
        })
    }

    fn packed(&self) -> Result<Option<file::packed::SharedBufferSnapshot>, ReadError> {
        if !self.has_file(PACKED)? {
            return Ok(None);
        }
        self.0.cached_packed_buffer().map_err(|_| ReadError::DamagedRef(PACKED.to_owned()))
    }

    pub fn find_loose(&self, name: &str) -> Result<Option<ObjectId>, ReadError> {
        if !self.has_file(name)? {
            return Ok(None);
        }
        match self.0.try_find_loose(name).map(|found| found.map(|found| id_of(&found.target))) {
            Ok(None) => Ok(None),
            Ok(Some(Some(id))) => Ok(Some(id)),
            _ => Err(ReadError::DamagedRef(name.to_owned())),
        }
    }

    /// Reads a loose ref until it gives the same twice, so as not to get parts of two ids.
    pub fn find_moving(&self, name: &str) -> Result<Option<ObjectId>, ReadError> {
        let mut last = self.find_loose(name)?;
        while std::mem::replace(&mut last, self.find_loose(name)?) != last {}
        Ok(last)
    }

    pub fn find(&self, name: &str) -> Result<Option<ObjectId>, ReadError> {
        if let Some(id) = self.find_loose(name)? {
            return Ok(Some(id));
        }
        let mut listing = Listing::default();
        self.add_packed(name, &mut listing);
        Ok(listing.sound.get(name).map(|listed| listed.target))
    }

    /// The refs below `prefix`, which ends with a slash. The loose ones are read first, so that
    /// one which is being packed is seen in one place or the other.
    pub fn list(&self, prefix: &str) -> Listing {
        let mut listing = self.list_loose(prefix);
        self.add_packed(prefix, &mut listing);
        listing
    }

    pub fn list_loose(&self, prefix: &str) -> Listing {
        let mut listing = Listing::default();
        if let Some((folder, occupied)) = self.first_gap(prefix) {
            listing.damaged.extend(occupied.then(|| folder.to_owned()));
            return listing;
        }
        let relative =
            prefix.as_bytes().as_bstr().try_into().expect("prefixes are made of hex digits and words");
        let mut whole = true;
        for found in self.0.loose_iter_prefixed(relative).into_iter().flatten() {
            match found.ok().and_then(|found| Some((id_of(&found.target)?, found.name))) {
                Some((target, name)) => {
                    listing.sound.insert(name.as_bstr().to_string(), Listed { target, packed: false });
                }
                None => whole = false,
            }
        }
        if !whole {
            // gix's error does not say which ref it was, or whether it has only just been removed.
            let unread = |name: &String| !name.ends_with(".lock") && !listing.sound.contains_key(name);
            let names = self.loose_files(prefix).into_iter().filter(unread);
            listing.damaged = names.filter(|name| self.find_loose(name).is_err()).collect();
        }
        listing
    }

    /// The name of everything but folders below `prefix`, be it a ref or not.
    pub fn loose_files(&self, prefix: &str) -> Vec<String> {
        if self.first_gap(prefix).is_some() {
            return Vec::new();
        }
        let entries = walkdir::WalkDir::new(self.path(prefix)).into_iter().flatten();
        let name = |entry: walkdir::DirEntry| {
            Some(entry.path().strip_prefix(self.0.git_dir()).ok()?.to_str()?.replace('\\', "/"))
        };
        entries.filter(|entry| !entry.file_type().is_dir()).filter_map(name).collect()
    }

    fn add_packed(&self, prefix: &str, listing: &mut Listing) {
        let mut read = || {
            let Some(buffer) = self.packed().ok()? else { return Some(()) };
            let mut whole = Some(());
            for line in buffer.iter_prefixed(prefix.into()).ok()? {
                match line.ok().and_then(|line| Some((id_of(&line.target().into())?, line.name))) {
                    Some((target, name)) => {
                        let name = name.as_bstr().to_string();
                        listing.sound.entry(name).or_insert(Listed { target, packed: true }).packed = true;
                    }
                    None => whole = None,
                }
            }
            whole
        };
        if read().is_none() {
            listing.damaged.push(PACKED.to_owned());
        }
    }

    /// If `packed-refs` is not as it was written, its lines that still parse.
    pub fn salvage_packed(&self) -> io::Result<Option<BTreeMap<String, ObjectId>>> {
        if self.has_file(PACKED) != Ok(true) {
            return Ok(None);
        }
        let text = fs_err::read(self.path(PACKED))?;
        let parse = |line: &[u8]| {
            let (id, name) = line.to_str().ok()?.split_once(' ')?;
            FullName::try_from(name).ok().filter(|_| name.starts_with("refs/"))?;
            Some((name.to_owned(), id.parse().ok()?))
        };
        let refs = text.lines().filter_map(parse).collect();
        Ok((packed_text(&refs).as_bytes() != text).then_some(refs))
    }

    /// Waits for the right to change refs.
    pub fn lock(&self) -> io::Result<LockedRefs<'_>> {
        Ok(LockedRefs { refs: self, _lock: Lock::exclusive(self.0.git_dir(), "refs", PATIENCE)? })
    }
}

fn id_of(target: &Target) -> Option<ObjectId> {
    Some(ObjectId(target.try_id()?.as_bytes().try_into().ok()?))
}

/// While this is held, any `.lock` file of gix's was left by a process that died.
pub(super) struct LockedRefs<'a> {
    refs: &'a Refs,
    _lock: Lock,
}

impl LockedRefs<'_> {
    /// Points each ref at its object, in order, or deletes it.
    pub fn edit(&self, edits: &[(String, Option<ObjectId>)]) -> anyhow::Result<()> {
        for (name, _) in edits {
            if let Some((folder, true)) = self.refs.first_gap(name) {
                fs_err::remove_file(self.refs.path(folder))?;
            }
            folder::remove_unless_file(&self.refs.path(name))?;
        }
        self.commit(edits).or_else(|error| {
            tracing::debug!("clearing the way for a ref: {error:#}");
            let names = edits.iter().map(|(name, _)| name.as_str());
            for name in names.chain([PACKED]) {
                let _ = std::fs::remove_file(self.refs.path(&format!("{name}.lock")));
            }
            self.mend_packed()?;
            self.commit(edits).context("cannot update the store's refs")
        })
    }

    /// Overwrites a sound loose ref where it is. Replacing it by a rename, as gix does, makes ext4
    /// write one block out and free another, which can take milliseconds. A kill cannot split the
    /// one small write, but a reader can overlap it: see [`Refs::find_moving`].
    pub fn overwrite(&self, name: &str, id: ObjectId) -> io::Result<()> {
        let mut file = fs_err::OpenOptions::new().write(true).open(self.refs.path(name))?;
        io::Write::write_all(&mut file, id.to_string().as_bytes())
    }

    fn commit(&self, edits: &[(String, Option<ObjectId>)]) -> anyhow::Result<()> {
        let edit = |(name, target): &(String, Option<ObjectId>)| {
            let expected = PreviousValue::Any;
            let change = match target {
                Some(id) => {
                    let new = gix::ObjectId::from_bytes_or_panic(&id.0).into();
                    Change::Update { log: Default::default(), expected, new }
                }
                None => Change::Delete { expected, log: RefLog::AndReference },
            };
            Ok(RefEdit::new(FullName::try_from(name.as_str())?, change))
        };
        let edits = edits.iter().map(edit).collect::<anyhow::Result<Vec<_>>>()?;
        self.refs.0.transaction().prepare(edits, Fail::Immediately, Fail::Immediately)?.commit(None)?;
        Ok(())
    }

    /// Rewrites a damaged `packed-refs` from the lines that still parse.
    pub fn mend_packed(&self) -> io::Result<()> {
        folder::remove_unless_file(&self.refs.path(PACKED))?;
        self.refs.salvage_packed()?.map_or(Ok(()), |refs| self.write_packed(&refs))
    }

    /// Replaces `packed-refs`. gix would want to peel each ref as a git object to do this.
    pub fn write_packed(&self, refs: &BTreeMap<String, ObjectId>) -> io::Result<()> {
        folder::replace(self.refs.0.git_dir(), &self.refs.path(PACKED), packed_text(refs).as_bytes())?;
        // Two versions can share a modification time, which is all that gix's cache compares.
        let _ = self.refs.0.force_refresh_packed_buffer();
        Ok(())
    }
}

fn packed_text(refs: &BTreeMap<String, ObjectId>) -> String {
    let mut text = PACKED_HEADER.to_owned();
    for (name, id) in refs {
        let _ = writeln!(text, "{id} {name}");
    }
    text
}
