//! Which program a name stands for.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use super::{Stamp, Workspace};
use crate::model::{Executable, StoredPath, os_string_of};

/// The folders on `PATH`, as written.
pub fn path_folders() -> Vec<PathBuf> {
    std::env::var_os("PATH").map_or_else(Vec::new, |path| std::env::split_paths(&path).collect())
}

/// The file that starting `program` in `folder` would run, with its symlinks as they are.
pub fn find_program(program: &OsStr, folder: &Path) -> Option<PathBuf> {
    which::which_in(program, std::env::var_os("PATH"), folder).ok()
}

impl Workspace {
    pub fn executable(&self, program: &Path) -> std::io::Result<Executable> {
        let path = dunce::canonicalize(program)?;
        let stamp = Stamp::of(&fs_err::metadata(&path)?);
        Ok(Executable { content: self.cache.content(&path, &stamp)?.digest, path: self.places.store(&path) })
    }

    /// What a search of `PATH` for `name` finds, as observations record it. A shell takes the first
    /// program; Python takes the first file when it looks for `pyvenv.cfg` or a module there.
    pub fn lookup(&self, name: &[u8]) -> Option<StoredPath> {
        let name = os_string_of(name);
        let files: Vec<_> =
            path_folders().into_iter().filter(|folder| folder.join(&name).is_file()).collect();
        let is_program = |folder: &&PathBuf| which::which(folder.join(&name)).is_ok();
        let folder = files.iter().find(is_program).or(files.first())?;
        Some(self.places.store(&dunce::canonicalize(folder).ok()?.join(name)))
    }
}
