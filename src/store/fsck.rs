//! Verifying the whole store, and healing it.

use std::collections::{BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use super::{
    Limits, Link, ReadError, Store, folder,
    gc::{LONG_WAIT, Survey},
    lock::Lock,
    receipts,
    refs::{LOG, Listing, PACKED},
    writer::WRITERS,
};
use crate::model::{Kind, ObjectId, Receipt, Signed};

#[derive(Debug, Default)]
pub struct Findings {
    /// Each is a sentence. What a killed process leaves behind is not among them.
    pub problems: BTreeSet<String>,
    pub objects: usize,
    pub receipts: usize,
    pub log_entries: usize,
    /// Objects of a newer version, which are neither checked nor changed.
    pub future_objects: usize,
    /// Receipts that came without their output, or have lost it.
    pub without_output: usize,
    /// Sound entries that the log does not reach: cut off by damage, or left by a killed process.
    pub detached_entries: usize,
    damaged: Vec<ObjectId>,
}

type Audits = HashMap<ObjectId, Result<(Kind, Vec<Link>), ReadError>>;

impl Store {
    /// Checks every object's hash, encoding and signature, every ref, and the log.
    pub fn verify(&self) -> anyhow::Result<Findings> {
        let _still = self.hold_still();
        // Refs are listed before objects, which writers add first.
        let listing = self.refs.list("refs/");
        let ids: Vec<_> = Survey::of(self)?.objects.into_keys().collect();
        let audit = |id| {
            self.objects
                .read(id)
                .and_then(|object| Ok((object.audit().map(|()| object.kind)?, object.links()?)))
        };
        let audits: Audits = ids.into_par_iter().map(|id| (id, audit(id))).collect();

        let mut findings = Findings { objects: audits.len(), ..Findings::default() };
        for (&id, audit) in &audits {
            match audit {
                Ok(_) | Err(ReadError::Missing(_)) => {}
                Err(ReadError::Future(_)) => findings.future_objects += 1,
                Err(error) => {
                    findings.problems.insert(error.to_string());
                    findings.damaged.extend(matches!(error, ReadError::Damaged(..)).then_some(id));
                }
            }
        }
        self.verify_refs(&listing, &audits, &mut findings)?;
        for item in self.log() {
            match item {
                Ok(_) => findings.log_entries += 1,
                Err(ReadError::Future(_) | ReadError::DamagedRef(_)) => {}
                Err(error) => {
                    let position = findings.log_entries + 1;
                    findings.problems.insert(format!("the log breaks off at record {position}: {error}"));
                }
            }
        }
        let entries = audits.values().filter(|audit| matches!(audit, Ok((Kind::LogEntry, _))));
        findings.detached_entries = entries.count().saturating_sub(findings.log_entries);
        Ok(findings)
    }

    fn verify_refs(&self, listing: &Listing, audits: &Audits, findings: &mut Findings) -> anyhow::Result<()> {
        let packed = self.refs.salvage_packed()?.map(|_| PACKED.to_owned());
        let unreadable = listing.damaged.iter().cloned().chain(packed);
        findings.problems.extend(unreadable.map(|name| ReadError::DamagedRef(name).to_string()));

        let mut followed = HashSet::new();
        let mut receipts = HashSet::new();
        for (name, listed) in listing.sound.iter().filter(|(name, _)| *name != LOG) {
            let id = listed.target;
            let (kind, links) = match audits.get(&id) {
                Some(Ok(sound)) => sound,
                Some(Err(_)) => continue,
                None => {
                    findings.problems.insert(format!("{name} names object {id:?}, which is missing"));
                    continue;
                }
            };
            if receipts::names_a_receipt(name) {
                match self.objects.get::<Signed<Receipt>>(id) {
                    Ok(receipt) if receipts::ref_names(id, &receipt).contains(name) => {
                        let lacks_output = !audits.contains_key(&receipt.body.output.id);
                        findings.without_output += usize::from(receipts.insert(id) && lacks_output);
                    }
                    _ => drop(findings.problems.insert(format!("{name} names the wrong object, {id:?}"))),
                }
            }
            let mut pending = links.clone();
            while let Some(link) = pending.pop() {
                match audits.get(&link.id) {
                    _ if !link.required => {}
                    Some(Ok((_, links))) if followed.insert(link.id) => pending.extend(links),
                    Some(_) => {}
                    None => {
                        let (whole, part) = (name_of(*kind), name_of(link.kind));
                        findings
                            .problems
                            .insert(format!("{whole} {id:?} needs {part} {:?}, which is missing", link.id));
                    }
                }
            }
        }
        findings.receipts = receipts.len();
        Ok(())
    }

    /// Removes what is damaged, with the receipts that needed it, and rejoins the log.
    pub fn repair(&self, findings: &Findings) -> anyhow::Result<()> {
        self.ensure()?;
        let alone = Lock::exclusive(&self.dir, WRITERS, LONG_WAIT)?;
        for &id in &findings.damaged {
            // A run may have replaced it since it was found.
            if let Err(ReadError::Damaged(..)) = self.objects.read(id).and_then(|object| object.audit())
                && !folder::remove_unless_file(&self.objects.path(id))?
            {
                fs_err::remove_file(self.objects.path(id))?;
            }
        }
        drop(alone);
        self.collect(Limits::default()).map(drop)
    }
}

fn name_of(kind: Kind) -> String {
    format!("{kind:?}").to_lowercase()
}
