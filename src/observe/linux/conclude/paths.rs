//! Whether a touched path is an input, an output, or neither.

use std::path::Path;

use bstr::ByteSlice;

use crate::{
    model::{Anchor, EntryKind, Input, State, StoredPath, bytes_of},
    observe::linux::{
        trace::{Context, Found, Sight, Touch, Write, as_path, retimed_content},
        zones::{Zone, looks_random},
    },
    workspace::{Content, Stamp},
};

/// What a touched path comes to.
pub enum Role {
    None,
    /// With what its bytes name, if it has any.
    Input(State, Option<Content>),
    Output(State),
    /// It is not as the run saw it.
    Changed,
    Unreadable,
}

pub struct Judged<'a> {
    pub path: &'a Path,
    pub stored: StoredPath,
    pub touch: &'a Touch,
    pub zone: Zone,
    pub role: Role,
}

impl Context {
    pub(super) fn judge<'a>(&self, bytes: &'a [u8], touch: &'a Touch) -> Judged<'a> {
        let (path, now) = (as_path(bytes), Found::at(bytes));
        let (stored, zone) = self.zone(path, matches!(now, Found::Directory(_)));
        let zone = if touch.may_steer { Zone::Scratch } else { zone };
        let places = self.setup.workspace.places();
        let anchors = [Some(&places.workspace), places.home.as_ref(), Some(&places.temp)];
        let is_above_anchor = now.kind() == Some(EntryKind::Directory)
            && anchors.iter().flatten().any(|anchor| anchor.starts_with(path));
        let role = match (zone, touch.write) {
            _ if is_above_anchor => Role::None,
            (Zone::Scratch, Some(write)) if touch.may_steer && touch.before != Found::Absent => {
                self.written(path, touch, write, &now, zone)
            }
            (Zone::Ignored, _) | (Zone::Scratch, Some(_)) => Role::None,
            (Zone::Scratch, None) if touch.before.kind() == Some(EntryKind::Directory) => Role::None,
            (_, None) if touch.in_own_folder => Role::None,
            (_, None) => self.unwritten(path, &stored, touch, &now, zone),
            (_, Some(write)) => self.written(path, touch, write, &now, zone),
        };
        Judged { path, stored, touch, zone, role }
    }

    fn unwritten(&self, path: &Path, stored: &StoredPath, touch: &Touch, now: &Found, zone: Zone) -> Role {
        let retimed = retimed_content(bytes_of(path)).filter(|_| touch.sight != Sight::Stat);
        let is_same = match (&touch.before, now) {
            (Found::File(was), Found::File(is)) if retimed.is_some() => {
                (was.inode, was.size, was.mode) == (is.inode, is.size, is.mode)
            }
            (Found::Directory(_), Found::Directory(_)) => true,
            (Found::File(_), Found::File(_)) if touch.sight == Sight::Kind => true,
            (before, now) => before == now,
        };
        if !is_same || touch.disturbed {
            // Another run that shares the cache may add to it or clear it meanwhile.
            return if zone == Zone::Scratch && touch.before == Found::Absent {
                Role::None
            } else {
                Role::Changed
            };
        }
        let Some((mut state, content)) = self.state(path, now, touch.sight) else {
            return Role::Unreadable;
        };
        if let (State::File { modified, .. }, Found::File(stamp)) = (&mut state, now) {
            let is_as_hashed = retimed.is_some() || Found::at(bytes_of(path)) == *now;
            if !is_as_hashed || [touch.content, retimed].iter().flatten().any(|early| Some(*early) != content)
            {
                return Role::Changed;
            }
            *modified = (self.may_go_by_time(stored, touch, stamp)).then_some(stamp.modified);
        }
        Role::Input(state, content)
    }

    /// make and cargo trust a product that is newer than its source. So a file that was only stat-ed
    /// is bound by its time, and so is one that something also read if its time has been set back.
    fn may_go_by_time(&self, stored: &StoredPath, touch: &Touch, stamp: &Stamp) -> bool {
        const SET_BACK: i64 = 20_000_000;
        let is_backdated =
            stored.anchor == Anchor::Workspace && stamp.changed.saturating_sub(stamp.modified) > SET_BACK;
        (touch.sight == Sight::Stat || (touch.was_statted && is_backdated)) && !self.zones.is_timeless(stored)
    }

    fn written(&self, path: &Path, touch: &Touch, write: Write, now: &Found, zone: Zone) -> Role {
        let is_temporary = zone == Zone::Temporary;
        let is_built = zone == Zone::Product || !write.by_others;
        let is_random = write.exclusive && path.file_name().is_some_and(|name| looks_random(bytes_of(name)));
        if is_temporary
            && (touch.in_own_folder
                || is_built
                || is_random
                || (write.exclusive && touch.sight == Sight::Kind && *now == Found::Absent))
        {
            return Role::None;
        }
        let Some((state, content)) = self.state(path, now, Sight::Read) else {
            return Role::Unreadable;
        };
        if touch.in_own_folder || is_built || touch.sight == Sight::Nothing {
            let is_gone =
                state == State::Absent && (touch.in_own_folder || is_random || touch.before == Found::Absent);
            return if is_temporary || is_gone { Role::None } else { Role::Output(state) };
        }
        let is_as_before = match (&touch.before, now) {
            (Found::File(_), Found::File(_)) if touch.sight == Sight::Kind => true,
            (Found::File(was), Found::File(is)) => {
                was.mode == is.mode && touch.content.is_some() && touch.content == content
            }
            (Found::Directory(was), Found::Directory(is)) => was.mode == is.mode,
            (before, now) => before == now,
        };
        if is_as_before && !touch.disturbed { Role::Input(state, content) } else { Role::Changed }
    }

    /// `None` if it cannot be read.
    fn state(&self, path: &Path, found: &Found, sight: Sight) -> Option<(State, Option<Content>)> {
        let cache = self.setup.workspace.cache();
        Some(match found {
            Found::Hidden => (State::Denied, None),
            Found::Absent => (State::Absent, None),
            Found::Symlink(target) if sight > Sight::Kind => {
                (State::Symlink { target: target.as_bstr().into() }, Some(cache.content_of(target)))
            }
            Found::Directory(stamp) if sight > Sight::Kind => (State::Directory { mode: stamp.mode }, None),
            Found::File(stamp) if sight > Sight::Kind => match cache.content(path, stamp) {
                Ok(content) => {
                    (State::File { content: content.digest, mode: stamp.mode, modified: None }, Some(content))
                }
                // Nobody may run a program that they cannot read and have it count as seen.
                Err(error)
                    if error.kind() == std::io::ErrorKind::PermissionDenied && stamp.mode & 0o001 == 0 =>
                {
                    (State::Denied, None)
                }
                Err(_) => return None,
            },
            found => (State::Exists(found.kind()?), None),
        })
    }

    pub(super) fn outputs_below(&self, folder: &Path) -> Vec<Input> {
        let output = |entry: walkdir::DirEntry| {
            let (stored, zone) = self.zone(entry.path(), false);
            let (state, _) = self.state(entry.path(), &Found::at(bytes_of(entry.path())), Sight::Read)?;
            matches!(zone, Zone::Plain | Zone::Product).then_some(Input { path: stored, state })
        };
        walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten().filter_map(output).collect()
    }
}
