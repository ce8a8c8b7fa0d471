//! Making `.click`, and opening files in it.
//!
//! A branch can commit anything under `.click`, symlinks included, so nothing there is followed.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

use fs_err as fs;
use tempfile::NamedTempFile;

use super::Store;

pub(super) use crate::model::is_absence;

pub(super) const OBJECTS: &str = "objects";
pub(super) const TEMP: &str = "tmp";
pub(super) const LOCKS: &str = "locks";
const POLICY: &str = "policy.toml";
const GITIGNORE: &str = "*\n!/policy.toml\n";

impl Store {
    /// Makes `.click`, which only its user can enter and in which git sees only the policy.
    pub fn ensure(&self) -> io::Result<()> {
        match fs::symlink_metadata(&self.dir) {
            Ok(found) if found.is_symlink() => return Err(is_a_symlink(&self.dir)),
            Ok(found) if found.is_dir() => {}
            _ => fs::create_dir_all(&self.dir)?,
        }
        #[cfg(unix)]
        make_private(&self.dir);
        for entry in fs::read_dir(&self.dir)? {
            let entry = entry?;
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            if kind.is_symlink() && name != POLICY {
                return Err(is_a_symlink(&entry.path()));
            }
            if kind.is_file() && name == OBJECTS {
                fs::remove_file(entry.path())?;
            }
        }
        let gitignore = self.dir.join(".gitignore");
        if !std::fs::read_to_string(&gitignore).is_ok_and(|text| text.lines().any(|line| line == "*")) {
            replace(&self.dir, &gitignore, GITIGNORE.as_bytes())?;
        }
        Ok(())
    }
}

/// Git makes the folder for the policy with the usual mode, and so did earlier versions. Where the
/// mode cannot be changed, each new object is private all the same.
#[cfg(unix)]
fn make_private(dir: &Path) {
    use std::os::unix::fs::PermissionsExt;
    if let Ok(mode) = std::fs::metadata(dir).map(|found| found.permissions().mode())
        && mode & 0o077 != 0
        && let Err(error) = fs::set_permissions(dir, PermissionsExt::from_mode(mode & !0o077))
    {
        tracing::debug!(%error, "the store was not made private");
    }
}

fn is_a_symlink(path: &Path) -> io::Error {
    io::Error::other(format!("{} is a symlink, which Click does not write through", path.display()))
}

/// Runs `create`, and once more if the folder that it needs had to be made.
fn in_folder<T>(folder: &Path, mut create: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    create().or_else(|error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
            if folder.is_file() {
                fs::remove_file(folder)?;
            }
            fs::create_dir_all(folder)?;
            create()
        }
        _ => Err(error),
    })
}

pub(super) fn naming(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// A private file in the store's own temporary folder, from where a rename is atomic.
pub(super) fn temp_file(dir: &Path) -> io::Result<NamedTempFile> {
    let folder = dir.join(TEMP);
    in_folder(&folder, || tempfile::Builder::new().prefix("").rand_bytes(12).tempfile_in(&folder))
        .map_err(naming(&folder))
}

pub(super) fn put_in_place(file: NamedTempFile, path: &Path) -> io::Result<()> {
    let mut temp = file.into_temp_path();
    in_folder(path.parent().unwrap_or(path), || {
        std::fs::rename(&temp, path).or_else(|error| {
            if !remove_unless_file(path)? {
                return Err(error);
            }
            std::fs::rename(&temp, path)
        })
    })
    .map_err(naming(path))?;
    temp.disable_cleanup(true);
    Ok(())
}

pub(super) fn replace(dir: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = temp_file(dir)?;
    file.as_file_mut().write_all(bytes).map_err(naming(path))?;
    put_in_place(file, path)
}

/// Opens a file for reading and writing, and makes it if need be.
pub(super) fn open_or_create(path: &Path) -> io::Result<File> {
    remove_unless_file(path)?;
    let open = || File::options().read(true).write(true).create(true).truncate(false).open(path);
    in_folder(path.parent().unwrap_or(path), open).map_err(naming(path))
}

/// Clears away a folder or symlink that stands where a file belongs, and says whether there was one.
pub(super) fn remove_unless_file(path: &Path) -> io::Result<bool> {
    match std::fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).map(|()| true),
        Ok(found) if !found.is_file() => fs::remove_file(path).map(|()| true),
        _ => Ok(false),
    }
}
