//! Verifying a bundle from end to end, and only then adding it to a store.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    io::{self, Read},
};

use super::bundle::{Frame, MAX_RECORD_BYTES, Refusal, Spool, Totals};
use crate::{
    model::{Kind, ObjectId, PublicKey, Receipt, Signed},
    store::{Expansion, Link, Publication, ReadError, Store, Verified},
};

/// Bounds the memory that checking a bundle's completeness takes.
const MAX_LINKS: usize = 10_000_000;

/// A bundle in which every hash and signature is right, and every receipt has what it needs.
pub struct Bundle {
    spool: Spool,
    frames: Vec<Frame>,
    publications: Vec<Publication>,
    /// The receipts that come with their exact output.
    with_output: Vec<ObjectId>,
    pub(super) signers: HashMap<ObjectId, PublicKey>,
}

#[derive(Debug, Default)]
pub struct Imported {
    pub new: usize,
    /// Already in the store, or older than those that it keeps of their check.
    pub known: usize,
    /// With how many receipts each has in the bundle.
    pub signers: BTreeMap<PublicKey, usize>,
}

impl Bundle {
    pub fn read(input: impl Read) -> Result<Self, Refusal> {
        let spool = Spool::fill(input)?;
        let frames = spool.frames()?;
        let (mut publications, mut signers) = (Vec::new(), HashMap::new());
        let mut outputs = Vec::new();
        let (mut graph, mut link_count, mut seen) = (HashMap::new(), 0, Totals::default());
        for &frame in &frames {
            let room = spool.totals.expanded_bytes.saturating_sub(seen.expanded_bytes);
            let limits =
                Expansion { record: room.min(MAX_RECORD_BYTES), output: room.min(Expansion::STORE.output) };
            let object = Verified::unpack(frame.id, spool.compressed(frame)?, limits)?;
            seen.add(frame.length, object.length);
            object.audit()?;
            if object.kind == Kind::Receipt {
                let receipt: Signed<Receipt> = object.decode()?;
                publications.push(Publication::new(frame.id, &receipt));
                outputs.push((frame.id, receipt.body.output.id));
                signers.insert(frame.id, receipt.signer);
            }
            let links = object.links()?;
            link_count += links.len();
            if link_count > MAX_LINKS {
                return Err(Refusal::TooLarge(format!("more than {MAX_LINKS} references between objects")));
            }
            graph.insert(frame.id, (object.kind, links));
        }
        if seen != spool.totals {
            return Err(Refusal::Altered("its objects do not expand to what its header says".into()));
        }
        let named: HashSet<_> = outputs.iter().map(|&(_, output)| output).collect();
        if let Some(output) = spool.copies.keys().find(|output| !named.contains(output)) {
            return Err(Refusal::Altered(format!("output {output:?} belongs to no receipt")));
        }
        let receipts = signers.keys().map(|&id| Link::required(id, Kind::Receipt));
        let copies = spool.copies.values().map(|&id| Link::required(id, Kind::Output));
        check_complete(&graph, receipts.chain(copies).collect())?;
        let with_output =
            outputs.into_iter().filter(|(_, output)| graph.contains_key(output)).map(|(id, _)| id).collect();
        Ok(Self { spool, frames, publications, with_output, signers })
    }

    /// Objects go in before refs, so a failure part of the way leaves no receipt without its parts.
    pub fn import(&self, store: &Store) -> anyhow::Result<Imported> {
        let mut imported = Imported::default();
        if !self.frames.is_empty() {
            let writer = store.writer()?;
            for &frame in &self.frames {
                writer.put_compressed(frame.id, self.spool.compressed(frame)?)?;
            }
            for (&output, &copy) in &self.spool.copies {
                // The first stays, since anyone can make a bundle that claims another.
                if store.masked_copy(output).is_none_or(|known| store.open_verified(known).is_err()) {
                    writer.set_masked_copy(output, copy)?;
                }
            }
            // Their sender let these outputs go, so they may be passed on.
            for &receipt in self.with_output.iter().filter(|&&receipt| !store.was_searched(receipt)) {
                writer.put_masks(receipt, &HashSet::new())?;
            }
            imported.new = writer.publish_all(&self.publications)?.len();
        }
        imported.known = self.signers.len() - imported.new;
        self.signers.values().for_each(|&signer| *imported.signers.entry(signer).or_default() += 1);
        Ok(imported)
    }
}

/// The receipts must have all that they need, and the bundle nothing else.
fn check_complete(
    graph: &HashMap<ObjectId, (Kind, Vec<Link>)>,
    mut pending: Vec<Link>,
) -> Result<(), Refusal> {
    let mut reached = HashSet::new();
    while let Some(link) = pending.pop() {
        match graph.get(&link.id) {
            Some(&(kind, _)) if kind != link.kind => return Err(ReadError::WrongKind(link.id, kind).into()),
            Some((_, links)) if reached.insert(link.id) => pending.extend(links),
            None if link.required => return Err(ReadError::Missing(link.id).into()),
            _ => {}
        }
    }
    let stray = graph.keys().find(|&id| !reached.contains(id));
    stray.map_or(Ok(()), |id| Err(Refusal::Altered(format!("object {id:?} belongs to no receipt"))))
}

impl From<ReadError> for Refusal {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Future(_) => Self::Future,
            ReadError::Unreadable(..) => Self::Io(io::Error::other(error)),
            _ => Self::Altered(error.to_string()),
        }
    }
}
