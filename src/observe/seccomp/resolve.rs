//! Following a path as the kernel will, name by name.

use bstr::ByteSlice;

use super::task::Task;
use crate::observe::inputs::{
    found::{Found, Revealed},
    trace::Trace,
};

/// The kernel's own limit.
const MOST_LINKS: u32 = 40;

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
    pub fn resolve(&mut self, task: Task, path: &[u8], follow: bool) -> Target {
        let (folder, name) = path.rsplit_once_str("/").unwrap_or_default();
        if matches!(name, b"" | b"." | b"..") {
            return self.walk(task, Vec::new(), path, true);
        }
        if let Some(known) = self.resolved.get(folder) {
            return self.walk(task, known.clone(), name, follow);
        }
        match self.walk(task, Vec::new(), folder, true) {
            // What lies behind `/proc` and `/dev/fd` differs between processes.
            Target::Path(real, Found::Directory(_)) if !is_pseudo(folder) && real != b"/" => {
                self.resolved.insert(folder.to_vec(), real.clone());
                self.walk(task, real, name, follow)
            }
            _ => self.walk(task, Vec::new(), path, follow),
        }
    }

    /// Goes from the real folder `at`, which is empty for the root, along `path`.
    fn walk(&mut self, task: Task, mut at: Vec<u8>, path: &[u8], follow: bool) -> Target {
        let (mut rest, mut links, mut last) = (path.to_vec(), 0, None);
        while !rest.is_empty() {
            let end = rest.find_byte(b'/').unwrap_or(rest.len());
            let (name, after) = (&rest[..end], rest.get(end + 1..).unwrap_or_default().to_vec());
            let is_last = end == rest.len();
            let parent = at.len();
            match name {
                b"" | b"." => {}
                b".." => {
                    // The path works only while the folder that it leaves is there.
                    if !at.is_empty() && !is_pseudo(&at) {
                        let found = last.take().unwrap_or_else(|| self.look(&at));
                        self.see(&at, &found, Revealed::Kind, false);
                    }
                    at.truncate(at.rfind_byte(b'/').unwrap_or(0));
                    last = None;
                }
                _ => {
                    at.push(b'/');
                    at.extend_from_slice(name);
                    last = None;
                    let link = if is_pseudo(&at) {
                        match pseudo_link(task, &at).filter(|_| follow || !is_last) {
                            Some((true, open_on)) if is_last => return Target::Descriptor(open_on),
                            link => link.map(|(_, target)| target),
                        }
                    } else {
                        match self.look(&at) {
                            Found::Symlink(target) if follow || !is_last => {
                                self.see(&at, &Found::Symlink(target.clone()), Revealed::Read, false);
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
                        at.truncate(if target.starts_with(b"/") { 0 } else { parent });
                        rest = if is_last { target } else { [&target, b"/".as_slice(), &after].concat() };
                        continue;
                    }
                }
            }
            rest = after;
        }
        if is_pseudo(&at) {
            return Target::Nothing;
        }
        let at = if at.is_empty() { b"/".to_vec() } else { at };
        let found = last.unwrap_or_else(|| self.look(&at));
        Target::Path(at, found)
    }
}

/// The target of a link that leads out of `/proc` or `/dev`, as `task` sees it, and whether
/// the link is a descriptor.
fn pseudo_link(task: Task, path: &[u8]) -> Option<(bool, Vec<u8>)> {
    let names: Vec<_> = path.to_str().ok()?.split('/').skip(1).collect();
    let owner = |name: &str| if name.ends_with("self") { Some(task) } else { name.parse().ok().map(Task) };
    let descriptor = |task: Task, number: i32| Some((true, task.descriptor(number).ok()?));
    match names[..] {
        ["dev", "stdin"] => descriptor(task, 0),
        ["dev", "fd", number] => descriptor(task, number.parse().ok()?),
        ["proc", process, "fd", number] => descriptor(owner(process)?, number.parse().ok()?),
        ["proc", process, link @ ("cwd" | "root" | "exe")] => {
            Some((false, owner(process)?.link(format_args!("{link}")).ok()?))
        }
        _ => None,
    }
}
