//! Calls that create, change, move or remove a path.

use bstr::ByteSlice;

use super::{Handler, Place, file_name};
use crate::model::EntryKind;
use crate::observe::inputs::{
    found::{Found, Revealed, as_path},
    names::is_random,
    trace::{Actor, Change},
};

/// What a rename does to a file at its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moving {
    Replaces,
    Fails,
    Exchanges,
}

impl Handler<'_> {
    pub fn change(&mut self, path: &[u8], found: &Found, change: Change) {
        if *found == Found::Absent
            && let Some((parent, _)) = path.rsplit_once_str("/").filter(|(parent, _)| !parent.is_empty())
        {
            let parent_found = self.trace.look(parent);
            self.trace.see(parent, &parent_found, Revealed::Kind, false);
            // The call will fail, and its caller may make the folder and try again.
            if parent_found.kind() != Some(EntryKind::Directory) {
                return;
            }
            // So will it in a sandbox's read-only home, and a write that fails disturbs nobody.
            #[cfg(unix)]
            if rustix::fs::access(parent, rustix::fs::Access::WRITE_OK) == Err(rustix::io::Errno::ROFS) {
                return self.see(path, found, Revealed::Kind);
            }
        }
        let actor = self.identity().actor;
        self.trace.change(path, found, change, actor);
    }

    /// A creation that fails if the path exists.
    pub fn create(&mut self, place: Option<Place>, permissions: u32) {
        match place {
            Some((path, Found::Absent)) => {
                let is_random = is_random(file_name(&path), permissions);
                self.change(&path, &Found::Absent, Change::Create { is_random });
            }
            Some((path, found)) => self.see(&path, &found, Revealed::Kind),
            None => {}
        }
    }

    /// A creation that is known to find nothing there, whatever the disk shows at this moment.
    pub fn create_unseen(&mut self, path: &[u8], has_random_name: bool) {
        let is_random = has_random_name || is_random(file_name(path), u32::MAX);
        let actor = self.identity().actor;
        self.trace.change(path, &Found::Absent, Change::Create { is_random }, actor);
    }

    /// A change that fails unless the path exists.
    pub fn alter(&mut self, place: Option<Place>, revealed: Revealed, change: Change) {
        let Some((path, found)) = place else { return };
        self.see(&path, &found, revealed);
        if found != Found::Absent {
            self.change(&path, &found, change);
        }
    }

    pub fn link(&mut self, source: Option<Place>, link: Option<Place>) {
        // A new link moves the file's change time, so it is compared by content.
        self.alter(source, Revealed::Read, Change::Amend);
        self.create(link, u32::MAX);
    }

    pub fn rename(&mut self, from: Option<Place>, to: Option<Place>, moving: Moving) {
        let (Some(source), Some((target, there))) = (from, to) else { return };
        let is_folder = matches!(source.1, Found::Directory(_));
        if moving == Moving::Exchanges || (is_folder && !self.trace.is_own(&source.0)) {
            let context = self.trace.context.clone();
            if !context.is_scratch(as_path(&source.0)) && self.identity().actor != Actor::Builder {
                self.trace.note_gap(format!("it moved {}", source.0.as_bstr()));
            }
        }
        if moving != Moving::Replaces || matches!(there, Found::Directory(_)) {
            self.see(&target, &there, Revealed::Kind);
        }
        if source.1 != Found::Absent {
            self.change(&target, &there, if is_folder { Change::MoveFolderHere } else { Change::Replace });
        }
        self.alter(Some(source), Revealed::Read, Change::Replace);
    }
}
