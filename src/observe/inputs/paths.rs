//! Whether a touched path is an input, an output, or neither.

use std::path::Path;

use bstr::ByteSlice;

use super::{
    found::{Found, Revealed, as_path},
    trace::{Actor, Context, OwnFolder, Touch, Trace, Write},
};
use crate::{
    model::{Anchor, EntryKind, Input, State, StoredPath, bytes_of},
    observe::Zone,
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

impl Trace {
    pub(super) fn judge<'a>(&self, bytes: &'a [u8], touch: &'a Touch) -> Judged<'a> {
        let (context, path, now) = (&self.context, as_path(bytes), Found::at(bytes));
        let (stored, zone) = context.zone(path);
        let by_test = touch.write.is_some_and(|write| write.by == Actor::Test);
        let zone = match zone {
            _ if touch.is_unexplained_history => Zone::Cache,
            // A build's working folders are a cache to the builder alone.
            Zone::Cache if by_test && stored.anchor == Anchor::Workspace => Zone::Plain,
            zone => zone,
        };
        let places = context.setup.workspace.places();
        let anchors = [Some(&places.workspace), places.home.as_ref(), Some(&places.temp)];
        let is_above_anchor = now.kind() == Some(EntryKind::Directory)
            && anchors.iter().flatten().any(|anchor| anchor.starts_with(path));
        let read_a_file = touch.revealed == Revealed::Read
            && matches!((&touch.before, &now), (Found::File(_), Found::File(_)))
            && touch.folder.is_none();
        let still_exists = || Role::Input(State::Exists(EntryKind::File), None);
        let role = match (zone, touch.write) {
            _ if is_above_anchor => Role::None,
            (Zone::Cache, Some(write)) if touch.is_unexplained_history && touch.before != Found::Absent => {
                context.written(path, touch, write, &now, zone)
            }
            (Zone::KeyedCache, _) if read_a_file => still_exists(),
            (Zone::Cache, Some(_)) if read_a_file => match context.state(path, &now, Revealed::Read) {
                Some((state, content)) if content == touch.content => Role::Input(state, content),
                _ => still_exists(),
            },
            (Zone::Ignored | Zone::KeyedCache, _) | (Zone::Cache, Some(_)) => Role::None,
            (Zone::Cache, None) if touch.before.kind() == Some(EntryKind::Directory) => Role::None,
            (_, None) => match touch.folder {
                Some(OwnFolder::Random) => Role::None,
                Some(_) if touch.before != Found::Absent || now != Found::Absent => Role::None,
                _ => self.unwritten(path, &stored, touch, &now, zone),
            },
            (_, Some(write)) => context.written(path, touch, write, &now, zone),
        };
        Judged { path, stored, touch, zone, role }
    }

    fn unwritten(&self, path: &Path, stored: &StoredPath, touch: &Touch, now: &Found, zone: Zone) -> Role {
        let is_same = match (&touch.before, now) {
            (Found::Directory(_), Found::Directory(_)) => true,
            (Found::File(_), Found::File(_)) if touch.revealed == Revealed::Kind => true,
            (before, now) => before == now,
        };
        if !is_same || touch.disturbed {
            // Another run that shares the cache may add to it or clear it meanwhile.
            return if zone == Zone::Cache && touch.before == Found::Absent {
                Role::None
            } else {
                Role::Changed
            };
        }
        let Some((mut state, content)) = self.context.state(path, now, touch.revealed) else {
            return Role::Unreadable;
        };
        if let (State::File { modified, .. }, Found::File(stamp)) = (&mut state, now) {
            if Found::at(bytes_of(path)) != *now || touch.content.is_some_and(|early| Some(early) != content)
            {
                return Role::Changed;
            }
            *modified = (self.may_go_by_time(path, stored, touch, stamp)).then_some(stamp.modified);
        }
        Role::Input(state, content)
    }

    /// make and cargo trust a product that is newer than its source. So a file that was only stat-ed
    /// is bound by its time. One that was also read is, if a stat may have been for the time, or if
    /// its time has been set back.
    fn may_go_by_time(&self, path: &Path, stored: &StoredPath, touch: &Touch, stamp: &Stamp) -> bool {
        const SET_BACK: i64 = 20_000_000;
        let is_backdated = touch.was_statted && stamp.changed.saturating_sub(stamp.modified) > SET_BACK;
        let is_wanted =
            touch.time_wanted && !stored.is_installed() && !self.executed.contains(bytes_of(path).as_bytes());
        let is_likely = touch.revealed == Revealed::Stat
            || (stored.anchor == Anchor::Workspace && (is_backdated || is_wanted));
        self.is_timed(stamp) || (is_likely && !self.context.zones.is_timeless(stored))
    }

    /// On FAT a stamp has no id, so any file may be the one.
    fn is_timed(&self, stamp: &Stamp) -> bool {
        self.timed_inodes.contains(&stamp.inode) || (stamp.inode == 0 && !self.timed_inodes.is_empty())
    }

    /// A folder's time, if the run may have gone by it. That takes a file's time to compare it with.
    pub(super) fn time_of_folder(&self, one: &Judged, has_timed_file: bool) -> Option<i64> {
        let Found::Directory(before) = one.touch.before else { return None };
        let is_likely = one.touch.time_wanted
            && has_timed_file
            && one.stored.anchor == Anchor::Workspace
            && !one.stored.is_installed();
        // A time that the run moved itself can never be found again.
        let is_written_into = || {
            let mut written = self.touched.iter().filter(|(_, touch)| touch.write.is_some());
            written.any(|(inner, _)| as_path(inner).parent() == Some(one.path))
        };
        ((is_likely || self.is_timed(&before)) && !is_written_into()).then_some(before.modified)
    }
}

impl Context {
    fn written(&self, path: &Path, touch: &Touch, write: Write, now: &Found, zone: Zone) -> Role {
        let came_and_went = touch.before == Found::Absent && *now == Found::Absent;
        let is_random = write.is_random || touch.folder == Some(OwnFolder::Random);
        if is_random && (*now == Found::Absent || zone == Zone::Temporary) {
            // Another run would leave one just like it.
            let left = now.kind().filter(|_| touch.folder != Some(OwnFolder::Random));
            return left.map_or(Role::None, |kind| Role::Output(State::Exists(kind)));
        }
        let is_built = match zone {
            Zone::Product => touch.seen_by != Actor::Test,
            Zone::Measurement => touch.before == Found::Absent || touch.revealed < Revealed::Read,
            _ => write.by == Actor::Builder && touch.seen_by == Actor::Builder,
        };
        let is_new_each_time = matches!(touch.folder, Some(OwnFolder::Fresh | OwnFolder::Random));
        if (came_and_went && is_built) || (is_new_each_time && *now == Found::Absent) {
            return Role::None;
        }
        let Some((state, content)) = self.state(path, now, Revealed::Read) else {
            return Role::Unreadable;
        };
        if is_new_each_time || is_built || touch.revealed == Revealed::Nothing {
            return Role::Output(state);
        }
        let is_as_before = match (&touch.before, now) {
            (Found::File(_), Found::File(_)) if touch.revealed == Revealed::Kind => true,
            (Found::File(was), Found::File(is)) => {
                was.mode == is.mode && touch.content.is_some() && touch.content == content
            }
            (Found::Directory(was), Found::Directory(is)) => was.mode == is.mode,
            (before, now) => before == now,
        };
        if is_as_before && !touch.disturbed { Role::Input(state, content) } else { Role::Changed }
    }

    /// `None` if it cannot be read.
    pub(super) fn state(
        &self,
        path: &Path,
        found: &Found,
        revealed: Revealed,
    ) -> Option<(State, Option<Content>)> {
        let cache = self.setup.workspace.cache();
        Some(match found {
            Found::Hidden => (State::Denied, None),
            Found::Absent => (State::Absent, None),
            Found::Symlink(target) if revealed > Revealed::Kind => {
                (State::Symlink { target: target.as_bstr().into() }, Some(cache.content_of(target)))
            }
            Found::Directory(stamp) if revealed > Revealed::Kind => {
                (State::Directory { mode: stamp.access() }, None)
            }
            Found::File(stamp) if revealed > Revealed::Kind => match cache.content(path, stamp) {
                Ok(content) => (
                    State::File { content: content.digest, mode: stamp.access(), modified: None },
                    Some(content),
                ),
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
            let (stored, zone) = self.zone(entry.path());
            let (state, _) = self.state(entry.path(), &Found::at(bytes_of(entry.path())), Revealed::Read)?;
            (!zone.keeps_no_output()).then_some(Input { path: stored, state })
        };
        walkdir::WalkDir::new(folder).min_depth(1).into_iter().flatten().filter_map(output).collect()
    }
}
