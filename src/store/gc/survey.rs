//! What is on disk, and how much room it takes.

use std::{
    collections::HashMap,
    io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{
    model::ObjectId,
    store::{Store, folder, masks::MASKS, refs, usage},
};

#[derive(Default)]
pub struct Survey {
    /// With the room that each takes, its masks included.
    pub objects: HashMap<ObjectId, u64>,
    masks: Vec<(ObjectId, u64)>,
    /// The stat cache and the files of `cache/`.
    pub rebuildable: Vec<Rebuildable>,
    /// What a collection packs or clears: refs, temporary files and the folders of objects.
    overhead_bytes: u64,
    /// What no collection removes, such as the policy.
    pub fixed_bytes: u64,
}

pub struct Rebuildable {
    pub path: PathBuf,
    pub bytes: u64,
    pub modified: SystemTime,
}

impl Survey {
    pub fn of(store: &Store) -> io::Result<Self> {
        let mut survey = Self::default();
        for entry in walkdir::WalkDir::new(&store.dir).follow_root_links(false) {
            match entry.and_then(|entry| Ok((entry.metadata()?, entry))) {
                Ok((found, entry)) => survey.add(&store.dir, entry.path(), &found),
                Err(error) if error.io_error().is_some_and(folder::is_absence) => {}
                Err(error) => return Err(io::Error::other(error.to_string())),
            }
        }
        for (id, bytes) in std::mem::take(&mut survey.masks) {
            *survey.objects.get_mut(&id).unwrap_or(&mut survey.overhead_bytes) += bytes;
        }
        Ok(survey)
    }

    fn add(&mut self, dir: &Path, path: &Path, found: &walkdir::Metadata) {
        let bytes = usage::on_disk(found.len());
        let relative = path.strip_prefix(dir).unwrap_or(path);
        let names: Vec<_> = relative.iter().map(|name| name.to_str().unwrap_or_default()).collect();
        match names[..] {
            [folder::OBJECTS, fan, rest]
                if fan.len() == 2
                    && let Ok(id) = format!("{fan}{rest}").parse() =>
            {
                self.objects.insert(id, bytes);
            }
            [MASKS, name] if let Ok(id) = name.parse() => self.masks.push((id, bytes)),
            ["index"] | ["cache", _, ..] if !found.is_dir() => {
                let modified = found.modified().unwrap_or(SystemTime::UNIX_EPOCH);
                self.rebuildable.push(Rebuildable { path: path.to_owned(), bytes, modified });
            }
            [folder::OBJECTS, _] | ["refs" | folder::TEMP, _, ..] | [refs::PACKED] => {
                self.overhead_bytes += bytes
            }
            _ => self.fixed_bytes += bytes,
        }
    }

    pub fn total_bytes(&self) -> u64 {
        let rebuildable: u64 = self.rebuildable.iter().map(|file| file.bytes).sum();
        self.objects.values().sum::<u64>() + rebuildable + self.overhead_bytes + self.fixed_bytes
    }
}
