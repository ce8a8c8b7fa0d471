//! Taking objects out of a store and putting them into another, still compressed.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fs::File,
    io::Seek,
};

use super::{
    Expansion, ReadError, Store, Verified, Writer,
    receipts::{self, CHECKS, TREES},
    refs::{Listed, Listing},
};
use crate::model::{ObjectId, Receipt, Signed};

/// What publishing a receipt needs to know of it.
pub struct Publication {
    id: ObjectId,
    names: [String; 2],
}

impl Publication {
    pub fn new(id: ObjectId, receipt: &Signed<Receipt>) -> Self {
        Self { id, names: receipts::ref_names(id, receipt) }
    }
}

impl Store {
    /// Every receipt that has a ref, here or in a sibling.
    pub fn published(&self) -> BTreeSet<ObjectId> {
        let listings =
            self.with_its_siblings().flat_map(|store| [CHECKS, TREES].map(|at| store.refs.list(at)));
        listings.flat_map(|listing| listing.sound.into_values()).map(|listed| listed.target).collect()
    }

    /// A verified object, and its compressed file from the start.
    pub fn open_verified(&self, id: ObjectId) -> Result<(Verified, File), ReadError> {
        self.first_sound(|store| {
            let (mut file, _) = store.objects.open(id)?;
            let object = Verified::unpack(id, &file, Expansion::STORE)?;
            file.rewind().map_err(|error| ReadError::from_io(id, error))?;
            Ok((object, file))
        })
    }
}

impl Writer<'_> {
    /// Adds the refs of receipts whose objects are in place, except those that would be surplus at
    /// once. Returns the receipts that had no ref before and have one now.
    pub fn publish_all(&self, publications: &[Publication]) -> anyhow::Result<HashSet<ObjectId>> {
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for Publication { id, names } in publications {
            for name in names {
                folders.entry(name.trim_end_matches(|c| c != '/')).or_default().push((name, *id));
            }
        }
        let (mut known, mut added) = (HashSet::new(), HashSet::new());
        for (folder, wanted) in folders {
            let refs = self.store.refs.lock()?;
            let Listing { sound: present, .. } = self.store.refs.list(folder);
            known.extend(present.values().map(|listed| listed.target));
            let mut merged = Listing { sound: present.clone(), ..Listing::default() };
            merged.sound.extend(
                wanted.iter().map(|&(name, target)| (name.clone(), Listed { target, packed: false })),
            );
            let surplus: HashSet<_> = receipts::surplus(&merged).into_iter().collect();

            // Newest first, so that a kill never leaves a pass without the failure after it.
            let mut edits = Vec::new();
            for (name, listed) in merged.sound.iter().rev() {
                let there = present.get(name).filter(|there| there.target == listed.target);
                match (surplus.contains(name.as_str()), there) {
                    (false, None) => edits.push((name.clone(), Some(listed.target))),
                    (true, Some(Listed { packed: false, .. })) => edits.push((name.clone(), None)),
                    _ => {}
                }
            }
            if edits.iter().any(|(_, target)| target.is_some()) {
                refs.edit(&edits)?;
                self.count_blocks(edits.len() as u64 + 2);
                added.extend(edits.iter().filter_map(|&(_, target)| target));
            }
        }
        Ok(&added - &known)
    }
}
