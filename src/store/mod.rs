//! The `.click` folder: immutable objects, the refs that name them, and the log.
//!
//! Reading takes no lock and writes nothing. Every change goes through a [`Writer`], which keeps
//! the collector out: an object survives if a ref or the log leads to it by the time that its
//! writer is dropped. Nothing is synced to disk, since every object is verified when it is read and
//! a lost one only costs a run. `format/` specifies the bytes.

mod cache;
mod chunks;
mod folder;
mod fsck;
mod gc;
mod links;
mod lock;
mod log;
mod masks;
mod object;
mod output;
mod receipts;
mod refs;
mod transfer;
mod usage;
pub mod wire;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

pub use fsck::Findings;
pub use gc::{Collected, Limits};
pub use links::Link;
pub use lock::{Claim, Lock};
pub use masks::{Fingerprint, Reach};
pub use object::{Expansion, MAX_COMPRESSED_BYTES, ReadError, Verified};
pub use output::OutputWriter;
pub use receipts::Candidates;
pub use transfer::Publication;
pub use wire::Record;
pub use writer::Writer;

use crate::model::{CheckId, CheckNotes, Kind, ObjectId};
use object::Objects;
use refs::Refs;

pub struct Store {
    dir: PathBuf,
    objects: Objects,
    refs: Refs,
    siblings: Vec<Store>,
}

impl Store {
    /// The store of the workspace at `root`. It need not exist.
    pub fn open(root: &Path) -> Self {
        let dir = root.join(".click");
        Self { objects: Objects::at(&dir), refs: Refs::at(&dir), dir, siblings: Vec::new() }
    }

    /// Also reads, and never writes, the stores of these worktrees.
    pub fn with_siblings(mut self, roots: Vec<PathBuf>) -> Self {
        let stores = roots.iter().map(|root| Self::open(root));
        self.siblings = stores.filter(|store| store.dir != self.dir).collect();
        self
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Reads an object and verifies its hash. A signature is the caller's to check.
    pub fn get<T: Record>(&self, id: ObjectId) -> Result<T, ReadError> {
        self.first_sound(|store| store.objects.get(id))
    }

    /// The default, if there are none or they are damaged.
    pub fn notes(&self, check: CheckId) -> CheckNotes {
        let name = refs::notes_name(check);
        let read = |store: &Store| store.objects.get(store.refs.find(&name).ok()??).ok();
        self.with_its_siblings().find_map(read).unwrap_or_default()
    }

    /// What [`Writer::pin`] last put under this name.
    pub fn pinned(&self, name: &str) -> Option<ObjectId> {
        self.refs.find(&refs::pin_name(name)).ok()?
    }

    /// The one object whose id starts with these hex digits.
    pub fn resolve(&self, prefix: &str) -> anyhow::Result<(ObjectId, Kind)> {
        let prefix = prefix.to_ascii_lowercase();
        ensure!(
            (4..=64).contains(&prefix.len()) && prefix.bytes().all(|byte| byte.is_ascii_hexdigit()),
            "{prefix:?} is not an id: give 4 to 64 hex digits, as `click log` shows them"
        );
        let mut ids: Vec<_> =
            self.with_its_siblings().flat_map(|store| store.objects.starting_with(&prefix)).collect();
        ids.sort();
        ids.dedup();
        match ids[..] {
            [] => bail!("nothing in the store has the id {prefix}"),
            [id] => Ok((id, self.first_sound(|store| store.objects.verify(id))?)),
            _ => bail!("{} ids start with {prefix}: give more digits", ids.len()),
        }
    }

    fn with_its_siblings(&self) -> impl Iterator<Item = &Store> {
        std::iter::once(self).chain(&self.siblings)
    }

    /// Tries this store and then its siblings. Damage is a more telling error than absence.
    fn first_sound<T>(&self, read: impl Fn(&Store) -> Result<T, ReadError>) -> Result<T, ReadError> {
        let mut outcome = read(self);
        for sibling in &self.siblings {
            match (&outcome, outcome.is_err().then(|| read(sibling))) {
                (_, Some(found @ Ok(_))) | (Err(ReadError::Missing(_)), Some(found)) => outcome = found,
                _ => {}
            }
        }
        outcome
    }
}
