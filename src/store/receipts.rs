//! Finding the receipts of a check, and making a new one findable.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashMap, HashSet},
};

use super::{
    Link, ReadError, Store, Writer,
    refs::{Listing, PACKED},
};
use crate::model::{CheckId, Kind, ObjectId, PublicKey, Receipt, Signed, Time};

pub(super) const CHECKS: &str = "refs/checks/";
pub(super) const TREES: &str = "refs/trees/";
/// How many receipts one signer keeps in one folder of refs.
pub(super) const KEPT_PER_SIGNER: usize = 12;

#[derive(Debug, Default)]
pub struct Candidates {
    pub ids: Vec<ObjectId>,
    /// When each began, as its ref says; known even of one that cannot be read.
    pub started: HashMap<ObjectId, Time>,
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
            for (started, id) in found {
                if candidates.started.insert(id, started).is_none() {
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

        let (mut unwanted, mut sound) = (BTreeSet::new(), HashSet::new());
        sound.extend(Link::of_receipt(&receipt.body).iter().map(|link| link.id).chain([id]));
        for folder in folders(receipt.body.check.id(), receipt.body.tree_after) {
            let mut listing = self.store.refs.list(&folder);
            if listing.damaged.iter().any(|name| name == PACKED) {
                refs.mend_packed()?;
                listing = self.store.refs.list(&folder);
            }
            unwanted.extend(self.unwanted(&listing, &mut sound));
        }
        let edits: Vec<_> =
            unwanted.into_iter().filter(|name| !names.contains(name)).map(|name| (name, None)).collect();
        if !edits.is_empty() {
            refs.edit(&edits)?;
        }
        Ok(id)
    }

    /// Damaged refs, and surplus ones unless removing them would mean rewriting `packed-refs`.
    fn unwanted(&self, listing: &Listing, sound: &mut HashSet<ObjectId>) -> Vec<String> {
        let mut damaged: Vec<_> = listing.damaged.iter().filter(|&name| name != PACKED).collect();
        for (name, listed) in &listing.sound {
            let link = Link::required(listed.target, Kind::Receipt);
            if ReceiptRef::parse(name, link.id).is_none() || self.is_damaged(link, sound) {
                damaged.push(name);
            }
        }
        // What was lost may have been a failure, so the passes that it contradicted go with it.
        let signer = |name: &str| name.rsplit('-').nth(1).map(str::to_owned);
        let precedes_damage =
            |name: &&String| damaged.iter().any(|lost| name < lost && signer(name) == signer(lost));
        let surplus = surplus(listing).into_iter().filter(|&name| !listing.sound[name].packed);
        let overruled = listing.sound.keys().filter(precedes_damage);
        overruled.chain(damaged.iter().copied()).cloned().chain(surplus.map(str::to_owned)).collect()
    }

    /// Whether a receipt, or a part that a decision reads, is lost or false.
    fn is_damaged(&self, link: Link, sound: &mut HashSet<ObjectId>) -> bool {
        if sound.contains(&link.id) {
            return false;
        }
        let parts = self.store.objects.read(link.id).and_then(|object| match object.kind {
            kind if kind != link.kind => Err(ReadError::WrongKind(link.id, kind)),
            Kind::Receipt => object.audit().and_then(|()| object.links()),
            _ => Ok(Vec::new()),
        });
        let is_read =
            |part: &Link| matches!(part.kind, Kind::Environment | Kind::Observation | Kind::Results);
        let damaged = match parts {
            Ok(parts) => parts.into_iter().filter(is_read).any(|part| self.is_damaged(part, sound)),
            Err(error) => !matches!(error, ReadError::Future(_) | ReadError::Unreadable(..)),
        };
        sound.extend((!damaged).then_some(link.id));
        damaged
    }
}
