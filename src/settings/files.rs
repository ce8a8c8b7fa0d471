//! Reading and replacing the small files of the home.

use std::{
    io::{self, ErrorKind, Read, Write},
    path::Path,
    time::Duration,
};

use tempfile::NamedTempFile;

use crate::model::{Digest, is_absence};

const MAX_BYTES: u64 = 1 << 20;

/// A file's text without its byte-order mark, or `None` if there is no such file.
pub(super) fn read_text(path: &Path) -> io::Result<Option<String>> {
    let decode = |bytes| String::from_utf8(bytes).map_err(|_| invalid(path, "is not UTF-8 text"));
    read_bytes(path)?.map(decode).transpose()
}

/// As [`read_text`], before it is decoded.
pub(super) fn read_bytes(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = match fs_err::File::open(path) {
        Err(error) if is_absence(&error) => return Ok(None),
        opened => opened?,
    };
    let mut bytes = Vec::new();
    if file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        return Err(invalid(path, "is larger than 1 MiB"));
    }
    Ok(Some(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec()))
}

fn invalid(path: &Path, why: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("{} {why}", path.display()))
}

/// Replaces a file in one step, making its folder if need be. Only the user can read it.
pub fn write_atomically(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    put_in_place(staged_beside(path, bytes.as_ref())?, path)
}

/// Changes a file that the user also edits, one writer at a time. A symlink to it, its
/// permissions and its line endings survive. `change` gets the text with plain line feeds.
pub(super) fn rewrite(
    path: &Path,
    change: impl FnOnce(&str) -> anyhow::Result<String>,
) -> anyhow::Result<()> {
    let lock = fs_err::File::create(make_folder_of(path)?.join(".lock"))?;
    lock.file().lock()?;
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let old = read_text(&path)?.unwrap_or_default();
    let mut new = change(&old.replace("\r\n", "\n"))?;
    if old.contains("\r\n") {
        new = new.replace('\n', "\r\n");
    }
    let staged = staged_beside(&path, new.as_bytes())?;
    if let Ok(metadata) = path.metadata() {
        staged.as_file().set_permissions(metadata.permissions())?;
    }
    staged.as_file().sync_all()?;
    Ok(put_in_place(staged, &path)?)
}

/// A private temporary file with these bytes, in the folder of `path`.
pub(super) fn staged_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut staged = NamedTempFile::new_in(make_folder_of(path)?)?;
    staged.write_all(bytes)?;
    Ok(staged)
}

fn put_in_place(staged: NamedTempFile, path: &Path) -> io::Result<()> {
    // Unlike tempfile's, the standard library's rename replaces a file that is open on Windows too.
    let staged = staged.into_temp_path().keep()?;
    std::fs::rename(&staged, path).map_err(|error| {
        let _ = std::fs::remove_file(&staged);
        io::Error::new(error.kind(), format!("cannot replace {}: {error}", path.display()))
    })
}

/// A file name that stands for any bytes.
pub fn hashed_name(key: &[u8]) -> String {
    hex::encode(&Digest::of(key).0[..16])
}

/// Removes the files and folders in `folder` that have not changed for this long.
pub fn remove_idle(folder: &Path, longest: Duration) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let idle = entry.metadata().and_then(|it| it.modified()).ok().and_then(|at| at.elapsed().ok());
        if idle.is_some_and(|idle| idle > longest) {
            let _ = std::fs::remove_file(entry.path()).or_else(|_| std::fs::remove_dir_all(entry.path()));
        }
    }
}

fn make_folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().unwrap_or(path);
    fs_err::create_dir_all(folder)?;
    Ok(folder)
}
