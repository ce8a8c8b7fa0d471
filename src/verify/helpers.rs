//! Embedded helper files, unpacked into `.click/helpers`.

use std::{io, path::PathBuf};

use crate::{model::Digest, runner::Helpers, settings::write_atomically, store::Store};

impl Helpers for Store {
    fn unpack(&self, files: &[(&str, &str)]) -> io::Result<PathBuf> {
        let everything: String = files.iter().flat_map(|(name, text)| [name, "\0", text, "\0"]).collect();
        let folder = self.dir().join("helpers").join(Digest::of(everything.as_bytes()).short());
        self.ensure()?;
        for (name, text) in files {
            let path = folder.join(name);
            if !std::fs::read(&path).is_ok_and(|found| found == text.as_bytes()) {
                write_atomically(&path, text)?;
            }
        }
        Ok(folder)
    }
}

/// A folder that lasts for one request, and that the observer ignores.
pub fn scratch_folder(store: &Store) -> io::Result<tempfile::TempDir> {
    store.ensure()?;
    let parent = store.dir().join("tmp");
    fs_err::create_dir_all(&parent)?;
    tempfile::Builder::new().prefix("run-").tempdir_in(parent)
}
