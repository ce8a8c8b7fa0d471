//! Following a path as the kernel will, name by name.

use bstr::ByteSlice;

use super::{System, Task};
use crate::observe::inputs::{
    found::{Found, Revealed, as_path, key_of, split_root, true_name},
    trace::{Trace, Way},
};

/// The kernel's own limit.
const MOST_LINKS: u32 = 40;

/// The thread that follows a path.
type Caller<'a> = (&'a dyn System, Task);

pub enum Target {
    /// An absolute path with no symlink before its last name, or a path that leads nowhere.
    Path(Vec<u8>, Found),
    /// An open descriptor, reached through `/proc`: what it is open on.
    Descriptor(Vec<u8>),
    /// A pseudo-file, or a loop of links.
    Nothing,
}

pub fn is_pseudo(path: &[u8]) -> bool {
    let within =
        |top: &[u8]| path.strip_prefix(top).is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"));
    within(b"/proc") || within(b"/sys") || (within(b"/dev") && !within(b"/dev/shm"))
}

impl Trace {
    /// Resolves an absolute path, noting each symlink on the way as an input.
    pub fn resolve(&mut self, caller: Caller, path: &[u8], follow: bool) -> Target {
        let (folder, name) = path.rsplit_once_str("/").unwrap_or_default();
        if matches!(name, b"" | b"." | b"..") {
            return self.walk(caller, &mut Way::default(), path, true);
        }
        if let Some(mut known) = self.known_way(folder) {
            return self.walk(caller, &mut known, name, follow);
        }
        let (mut start, from) = self.known_start(folder);
        let mut way = start.clone();
        match self.walk(caller, &mut way, &path[from..=folder.len()], true) {
            // What lies behind `/proc` and `/dev/fd` differs between processes.
            Target::Path(real, Found::Directory(_)) if !is_pseudo(folder) && !real.ends_with(b"/") => {
                way.end = real;
                self.resolved.insert(folder.to_vec(), way.clone());
                self.walk(caller, &mut way, name, follow)
            }
            _ => self.walk(caller, &mut start, &path[from..], follow),
        }
    }

    /// Whoever takes a way again depends on it as the first did.
    fn known_way(&mut self, folder: &[u8]) -> Option<Way> {
        let way = self.resolved.get(folder)?.clone();
        way.passed.iter().for_each(|(path, revealed)| self.segments.see(path, *revealed, false));
        Some(way)
    }

    /// The way to the nearest known folder above this one, and the position of the next name.
    fn known_start(&mut self, folder: &[u8]) -> (Way, usize) {
        let mut ends =
            folder.rfind_iter("/").filter(|&end| folder.get(end + 1).is_some_and(|it| *it != b'/'));
        ends.find_map(|end| Some((self.known_way(&folder[..end])?, end + 1))).unwrap_or_default()
    }

    fn pass(&mut self, way: &mut Way, path: &[u8], found: &Found, revealed: Revealed) {
        self.see(path, found, revealed, false);
        way.passed.push((path.to_vec(), revealed));
    }

    /// Goes on along `path` from the end of `way`, which it uses up.
    fn walk(&mut self, caller: Caller, way: &mut Way, path: &[u8], follow: bool) -> Target {
        let mut at = std::mem::take(&mut way.end);
        let (mut rest, mut links, mut last) = (from_root(&mut at, path).to_vec(), 0, None);
        while !rest.is_empty() {
            let end = rest.find_byte(b'/').unwrap_or(rest.len());
            let (name, after) = (&rest[..end], rest.get(end + 1..).unwrap_or_default().to_vec());
            let is_last = end == rest.len();
            let parent = at.len();
            match name {
                b"" | b"." => {}
                b".." => {
                    // The path works only while the folder that it leaves is there.
                    if at.contains(&b'/') && !is_pseudo(&at) {
                        let found = last.take().unwrap_or_else(|| self.look(&at));
                        self.pass(way, &at, &found, Revealed::Kind);
                    }
                    at.truncate(at.rfind_byte(b'/').unwrap_or(at.len()));
                    last = None;
                }
                _ => {
                    at.push(b'/');
                    at.extend_from_slice(name);
                    last = None;
                    let link = if is_pseudo(&at) {
                        match pseudo_link(caller, &at).filter(|_| follow || !is_last) {
                            Some((true, open_on)) if is_last => return Target::Descriptor(open_on),
                            link => link.map(|(_, target)| target),
                        }
                    } else {
                        match self.look_by_true_name(&mut at, parent) {
                            Found::Symlink(target) if follow || !is_last => {
                                self.pass(way, &at, &Found::Symlink(target.clone()), Revealed::Read);
                                Some(target)
                            }
                            found if is_last || matches!(found, Found::Directory(_)) => {
                                last = Some(found);
                                None
                            }
                            // With a final slash this is a folder to be made, or a file that is none.
                            found if after.iter().all(|&byte| byte == b'/') => {
                                return Target::Path(at, found);
                            }
                            Found::Hidden => return Target::Path(at, Found::Hidden),
                            _ => {
                                let names = after.split_str("/").filter(|name| !matches!(*name, b"" | b"."));
                                return Target::Path(
                                    bstr::join("/", std::iter::once(at.as_slice()).chain(names)),
                                    Found::Absent,
                                );
                            }
                        }
                    };
                    if let Some(target) = link {
                        links += 1;
                        if links > MOST_LINKS {
                            return Target::Nothing;
                        }
                        at.truncate(parent);
                        let target = key_of(as_path(&target));
                        let target = from_root(&mut at, &target);
                        rest = if is_last { target.to_vec() } else { [target, b"/", &after].concat() };
                        continue;
                    }
                }
            }
            rest = after;
        }
        if is_pseudo(&at) {
            return Target::Nothing;
        }
        if !at.contains(&b'/') {
            at.push(b'/');
        }
        let found = last.unwrap_or_else(|| self.look(&at));
        Target::Path(at, found)
    }

    /// Gives all spellings of one file one key. Its folder's has this length.
    fn look_by_true_name(&self, at: &mut Vec<u8>, folder: usize) -> Found {
        let found = self.look(at);
        let may_have_another = !cfg!(target_os = "linux")
            && matches!(found, Found::File(_) | Found::Directory(_))
            && !self.touched.contains_key(at);
        let Some(name) = may_have_another.then(|| true_name(at)).flatten() else { return found };
        at.splice(folder + 1.., name);
        self.look(at)
    }
}

/// Has an absolute path start from its root, and returns the way from there.
fn from_root<'a>(at: &mut Vec<u8>, path: &'a [u8]) -> &'a [u8] {
    let Some((root, rest)) = split_root(path) else { return path };
    root.clone_into(at);
    rest
}

/// The target of a link that leads out of `/proc` or `/dev`, as `task` sees it, and whether
/// the link is a descriptor.
fn pseudo_link((system, task): Caller, path: &[u8]) -> Option<(bool, Vec<u8>)> {
    let names: Vec<_> = path.to_str().ok()?.split('/').skip(1).collect();
    let owner = |name: &str| if name.ends_with("self") { Some(task) } else { name.parse().ok().map(Task) };
    let descriptor = |task: Task, number: i32| Some((true, system.descriptor(task, number)?));
    match names[..] {
        ["dev", "stdin"] => descriptor(task, 0),
        ["dev", "fd", number] => descriptor(task, number.parse().ok()?),
        ["proc", process, "fd", number] => descriptor(owner(process)?, number.parse().ok()?),
        ["proc", process, link @ ("cwd" | "root" | "exe")] => {
            Some((false, system.process_link(owner(process)?, link)?))
        }
        _ => None,
    }
}
