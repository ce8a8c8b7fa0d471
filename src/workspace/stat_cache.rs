//! File hashes, remembered by their stamps in `.click/index`.
//!
//! The file is a header, the sorted keys, and one fixed-size row for each key. It is only ever
//! replaced whole, and may be deleted at any time.

use std::{
    fs::File,
    hash::BuildHasher,
    io::{self, BufWriter, Read, Write},
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Stamp, mentions::Mentions};
use crate::model::{Digest, Places, bytes_of};

const HEADER: usize = 32;
const KEY: usize = 8;
const ROW: usize = 48;
/// Files up to this size are also searched for the workspace's and the home's paths.
const SEARCHED_SIZE: u64 = 4 << 20;
/// Rows that a request did not use are dropped once there are this many of them.
const UNUSED_LIMIT: usize = 300_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Content {
    pub digest: Digest,
    /// The bytes hold the workspace's own path, so a copy elsewhere would still point here.
    pub names_workspace: bool,
    pub names_home: bool,
}

pub struct StatCache {
    path: PathBuf,
    header: [u8; HEADER],
    map: Option<Mapped>,
    used: Vec<AtomicBool>,
    fresh: Mutex<FxHashMap<u64, Fresh>>,
    mentions: Mentions,
}

/// A folder gives the upper half of its files' keys, so that their rows lie side by side. Two paths
/// with one key only miss, since a row is sealed with its file's stamp.
#[derive(Clone, Copy)]
pub(super) struct FolderRows {
    key: u64,
    start: usize,
    end: usize,
}

impl FolderRows {
    fn key_of(self, name: &[u8]) -> u64 {
        self.key | (FxBuildHasher.hash_one(name) & u64::from(u32::MAX))
    }
}

struct Fresh {
    stamp: Stamp,
    content: Content,
    read_at: i64,
}

impl StatCache {
    pub(super) fn open(places: &Places) -> Self {
        let mut hasher = blake3::Hasher::new_derive_key("click stat cache v2");
        let header: [u8; HEADER] = hasher
            .update(bytes_of(&places.workspace))
            .update(&[0])
            .update(places.home.as_ref().map(bytes_of).unwrap_or_default())
            .finalize()
            .into();
        let path = places.workspace.join(".click").join("index");
        let map = map_file(&path)
            .filter(|map| map.starts_with(&header) && (map.len() - HEADER).is_multiple_of(KEY + ROW));
        let rows = map.as_ref().map_or(0, |map| (map.len() - HEADER) / (KEY + ROW));
        Self {
            path,
            header,
            map,
            used: (0..rows).map(|_| AtomicBool::new(false)).collect(),
            fresh: Mutex::default(),
            mentions: Mentions::of(places),
        }
    }

    /// The content of the regular file at `path`, whose stamp the caller has just taken.
    pub fn content(&self, path: &Path, stamp: &Stamp) -> io::Result<Content> {
        let (stamp, bytes) = (&stamp.completed(path, false), bytes_of(path));
        let separator = memchr::memrchr2(b'/', std::path::MAIN_SEPARATOR as u8, bytes);
        let (folder, name) = separator.map_or((&[][..], &**bytes), |at| (&bytes[..at], &bytes[at + 1..]));
        let folder = self.folder(folder);
        if let Some(content) = self.known(folder, name, stamp) {
            return Ok(content);
        }
        let read_at = Stamp::now();
        let mut file = open_without_waiting(path)?;
        let stamp_will_tell =
            stamp.has_change_time() && !stamp.is_racy_at(read_at) && !has_writer(path, &file);
        let content = self.read(&mut file, stamp.size)?;
        if stamp_will_tell && Stamp::of_open(&file)? == *stamp {
            self.fresh.lock().insert(folder.key_of(name), Fresh { stamp: *stamp, content, read_at });
        }
        Ok(content)
    }

    /// The rows of the files in one folder.
    pub(super) fn folder(&self, path: &[u8]) -> FolderRows {
        let (key, keys) = (FxBuildHasher.hash_one(path) << 32, self.tables().0);
        let start = keys.partition_point(|one| u64::from_le_bytes(*one) < key);
        let count = keys[start..].partition_point(|one| u64::from_le_bytes(*one) >> 32 == key >> 32);
        FolderRows { key, start, end: start + count }
    }

    /// As [`Self::content`], if that needs no reading. It spares a walk from spelling each path out.
    pub(super) fn known(&self, folder: FolderRows, name: &[u8], stamp: &Stamp) -> Option<Content> {
        let (key, (keys, rows)) = (folder.key_of(name), self.tables());
        let found = keys[folder.start..folder.end].binary_search_by_key(&key, |one| u64::from_le_bytes(*one));
        if let Ok(at) = found.map(|at| folder.start + at)
            && let Some(content) = decode_row(&rows[at], stamp)
        {
            self.used[at].store(true, Relaxed);
            return Some(content);
        }
        self.fresh.lock().get(&key).filter(|fresh| fresh.stamp == *stamp).map(|fresh| fresh.content)
    }

    /// What a file or a symlink with these bytes holds.
    pub fn content_of(&self, bytes: &[u8]) -> Content {
        let (names_workspace, names_home) = self.mentions.search(bytes);
        Content { digest: Digest::of(bytes), names_workspace, names_home }
    }

    fn read(&self, file: &mut File, size: u64) -> io::Result<Content> {
        let mut start = Vec::with_capacity(size.min(SEARCHED_SIZE) as usize + 1);
        file.take(SEARCHED_SIZE).read_to_end(&mut start)?;
        let mut content = self.content_of(&start);
        if start.len() as u64 == SEARCHED_SIZE {
            content.digest = blake3::Hasher::new().update(&start).update_reader(file)?.finalize().into();
        }
        Ok(content)
    }

    fn tables(&self) -> (&[[u8; KEY]], &[[u8; ROW]]) {
        let body = self.map.as_ref().map_or(&[][..], |map| &map[HEADER..]);
        let (keys, rows) = body.split_at(self.used.len() * KEY);
        (keys.as_chunks().0, rows.as_chunks().0)
    }

    /// Keeps the new hashes for later requests. `.click` must exist.
    pub fn save(&self) -> io::Result<()> {
        let fresh = self.fresh.lock();
        let Some(folder) = self.path.parent().filter(|_| !fresh.is_empty()) else {
            return Ok(());
        };
        let file = tempfile::Builder::new().prefix("index-").tempfile_in(folder)?;
        // On a network file system the clock that stamps files can lag behind this machine's.
        let lag = (Stamp::now() - Stamp::of_open(file.as_file())?.changed).max(0);
        let settled = fresh.iter().filter(|(_, new)| !new.stamp.is_racy_at(new.read_at - lag));
        let mut table: Vec<_> =
            settled.map(|(key, new)| (*key, encode_row(&new.stamp, &new.content))).collect();

        let (keys, rows) = self.tables();
        let keep_unused = self.used.iter().filter(|used| !used.load(Relaxed)).count() < UNUSED_LIMIT;
        let kept = (0..keys.len()).filter(|&at| keep_unused || self.used[at].load(Relaxed));
        table.extend(kept.map(|at| (u64::from_le_bytes(keys[at]), rows[at])));
        // The sort is stable, so of two rows for one path the fresh one stays.
        table.sort_by_key(|(key, _)| *key);
        table.dedup_by_key(|(key, _)| *key);

        let mut out = BufWriter::with_capacity(1 << 18, file);
        out.write_all(&self.header)?;
        table.iter().try_for_each(|(key, _)| out.write_all(&key.to_le_bytes()))?;
        table.iter().try_for_each(|(_, row)| out.write_all(row))?;
        out.into_inner()?.persist(&self.path)?;
        Ok(())
    }
}

/// A row is the digest, a byte of flags, and 15 bytes of a hash over those and the stamp. So a
/// changed file and a damaged row fail the same comparison.
fn encode_row(stamp: &Stamp, content: &Content) -> [u8; ROW] {
    let mut row = [0; ROW];
    row[..32].copy_from_slice(&content.digest.0);
    row[32] = u8::from(content.names_workspace) | u8::from(content.names_home) << 1;
    let seal = seal(&content.digest, row[32], stamp);
    row[33..].copy_from_slice(&seal);
    row
}

fn decode_row(row: &[u8; ROW], stamp: &Stamp) -> Option<Content> {
    let digest = Digest(*row.first_chunk()?);
    (row[33..] == seal(&digest, row[32], stamp)).then_some(Content {
        digest,
        names_workspace: row[32] & 1 != 0,
        names_home: row[32] & 2 != 0,
    })
}

/// With the digest as the key, the rest fits into one block of the hash.
fn seal(digest: &Digest, flags: u8, stamp: &Stamp) -> [u8; 15] {
    let fields =
        [stamp.device, stamp.inode, stamp.size, stamp.modified as u64, stamp.changed as u64, flags.into()];
    let hash = blake3::keyed_hash(&digest.0, fields.map(u64::to_le_bytes).as_flattened());
    std::array::from_fn(|at| hash.as_bytes()[at])
}

#[cfg(unix)]
type Mapped = memmap2::Mmap;
/// Windows would not let a mapped file be replaced.
#[cfg(windows)]
type Mapped = Vec<u8>;

#[cfg(windows)]
fn map_file(path: &Path) -> Option<Mapped> {
    std::fs::read(path).ok()
}

#[cfg(unix)]
fn map_file(path: &Path) -> Option<Mapped> {
    let file = open_without_waiting(path).ok()?;
    // SAFETY: Click never writes to this file in place: it is replaced by rename, which leaves the
    // mapped inode as it is. Every row is verified before it is believed.
    unsafe { Mapped::map(&file) }.ok()
}

/// Whether some process has the file open for writing. Through a shared mapping it could change the
/// bytes and leave the times alone. The kernel refuses a read lease on such a file.
#[cfg(target_os = "linux")]
fn has_writer(_path: &Path, file: &File) -> bool {
    use std::os::fd::AsRawFd;
    /// From linux/fcntl.h.
    const F_SETSIG: i32 = 10;
    // SAFETY: these requests take a number, and the descriptor is open.
    let request = |request, value: i32| unsafe { libc::fcntl(file.as_raw_fd(), request, value) } == 0;
    // A writer that comes during the lease raises this signal, which does nothing, in place of SIGIO.
    if request(F_SETSIG, libc::SIGURG) && request(libc::F_SETLEASE, libc::F_RDLCK) {
        request(libc::F_SETLEASE, libc::F_UNLCK);
        return false;
    }
    io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock
}

/// Windows need not move the times until a writer closes the file, and refuses this while there is one.
#[cfg(windows)]
fn has_writer(path: &Path, _file: &File) -> bool {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Storage::FileSystem::{FILE_SHARE_DELETE, FILE_SHARE_READ};
    File::options().read(true).share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).open(path).is_err()
}

#[cfg(not(any(target_os = "linux", windows)))]
fn has_writer(_path: &Path, _file: &File) -> bool {
    false
}

/// A pipe put in a file's place must not hang Click.
fn open_without_waiting(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, libc::O_NONBLOCK);
    options.read(true).open(path)
}

#[cfg(all(test, unix))]
mod tests;
