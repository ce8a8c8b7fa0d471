//! Finding the receipts of a check, and making a new one findable.

use std::{cmp::Reverse, collections::HashMap};

use super::{
    ReadError, Store, Writer,
    refs::{Listing, PACKED},
};
use crate::model::{CheckId, ObjectId, PublicKey, Receipt, Signed, Time};

pub(super) const CHECKS: &str = "refs/checks/";
pub(super) const TREES: &str = "refs/trees/";
/// How many receipts one signer keeps in one folder of refs.
pub(super) const KEPT_PER_SIGNER: usize = 12;

#[derive(Debug, Default)]
pub struct Candidates {
    pub ids: Vec<ObjectId>,
    /// The names of refs that could not be read.
    pub damaged: Vec<String>,
}

/// What the name of a receipt's ref says, so that refs are ordered and pruned without reading
/// objects: `<folder>/<started>-<signer>-<receipt>`, each part 16 hex digits.
pub(super) struct ReceiptRef<'a> {
    pub folder: &'a str,
    pub started: Time,
    pub signer: &'a str,
}

impl<'a> ReceiptRef<'a> {
    /// `None` if the name is malformed or does not go with its target.
    pub fn parse(name: &'a str, target: ObjectId) -> Option<Self> {
        let (folder, leaf) = name.rsplit_once('/')?;
        let (started, rest) = leaf.split_once('-')?;
        let (signer, receipt) = rest.split_once('-')?;
        let started = Time(u64::from_str_radix(started, 16).ok()?);
        (receipt == hex::encode(&target.0[..8])).then_some(Self { folder, started, signer })
    }
}

fn folders(check: CheckId, tree: ObjectId) -> [String; 2] {
    [format!("{TREES}{tree}/{check}/"), format!("{CHECKS}{check}/")]
}

pub(super) fn signer_part(signer: PublicKey) -> String {
    hex::encode(&signer.0[..8])
}

pub(super) fn names_a_receipt(name: &str) -> bool {
    name.starts_with(CHECKS) || name.starts_with(TREES)
}

/// A receipt's ref under its tree, and the one under its check.
pub(super) fn ref_names(id: ObjectId, receipt: &Signed<Receipt>) -> [String; 2] {
    let Signed { body, signer, .. } = receipt;
    let leaf = format!("{:016x}-{}-{}", body.started.0, signer_part(*signer), hex::encode(&id.0[..8]));
    folders(body.check.id(), body.tree_after).map(|folder| folder + &leaf)
}

/// The refs beyond each signer's newest few in each folder.
pub(super) fn surplus(listing: &Listing) -> Vec<&str> {
    let mut counts = HashMap::<_, usize>::new();
    let mut names = Vec::new();
    for (name, listed) in listing.sound.iter().rev() {
        if let Some(parsed) = ReceiptRef::parse(name, listed.target) {
            let count = counts.entry((parsed.folder, parsed.signer)).or_default();
            *count += 1;
            if *count > KEPT_PER_SIGNER {
                names.push(name.as_str());
            }
        }
    }
    names
}

impl Store {
    /// The receipts made on this tree and then the check's recent ones, each newest first.
    pub fn receipts(&self, check: CheckId, tree: ObjectId) -> Candidates {
        let mut candidates = Candidates::default();
        for folder in folders(check, tree) {
            let mut found = Vec::new();
            for (index, store) in self.with_its_siblings().enumerate() {
                let Listing { sound, mut damaged } = store.refs.list(&folder);
                for (name, listed) in sound {
                    match ReceiptRef::parse(&name, listed.target) {
                        Some(parsed) => found.push((parsed.started, listed.target)),
                        None => damaged.push(name),
                    }
                }
                // A sibling's damage could not be healed from here, so it would be reported for ever.
                if index == 0 {
                    candidates.damaged.extend(damaged);
                }
            }
            found.sort_by_key(|&(started, _)| Reverse(started));
            for (_, id) in found {
                if !candidates.ids.contains(&id) {
                    candidates.ids.push(id);
                }
            }
        }
        candidates.damaged.dedup();
        candidates
    }
}

impl Writer<'_> {
    /// Stores a receipt and its refs. What it refers to must have been put first.
    pub fn publish(&self, receipt: &Signed<Receipt>) -> anyhow::Result<ObjectId> {
        let id = self.put(receipt)?;
        let names = ref_names(id, receipt);
        let refs = self.store.refs.lock()?;
        refs.edit(&names.clone().map(|name| (name, Some(id))))?;
        // Two files, and up to three folders for them.
        self.count_blocks(5);

        let mut unwanted = Vec::new();
        for folder in folders(receipt.body.check.id(), receipt.body.tree_after) {
            let mut listing = self.store.refs.list(&folder);
            if listing.damaged.iter().any(|name| name == PACKED) {
                refs.mend_packed()?;
                listing = self.store.refs.list(&folder);
            }
            unwanted.extend(self.unwanted(&listing).filter(|name| !names.contains(name)));
        }
        unwanted.sort();
        unwanted.dedup();
        if !unwanted.is_empty() {
            refs.edit(&unwanted.into_iter().map(|name| (name, None)).collect::<Vec<_>>())?;
        }
        Ok(id)
    }

    /// Damaged refs, and surplus ones unless removing them would mean rewriting `packed-refs`.
    fn unwanted<'a>(&'a self, listing: &'a Listing) -> impl Iterator<Item = String> {
        let is_broken = |name: &str, target| {
            ReceiptRef::parse(name, target).is_none()
                || matches!(
                    self.store.objects.verify(target),
                    Err(ReadError::Missing(_) | ReadError::Damaged(..))
                )
        };
        let broken = listing.sound.iter().filter(move |(name, listed)| is_broken(name, listed.target));
        let surplus = surplus(listing).into_iter().filter(|&name| !listing.sound[name].packed);
        let unreadable = listing.damaged.iter().filter(|&name| name != PACKED);
        broken.map(|(name, _)| name).chain(unreadable).cloned().chain(surplus.map(str::to_owned))
    }
}
