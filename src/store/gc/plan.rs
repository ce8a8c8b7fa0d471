//! Deciding what stays. Nothing here writes.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    path::PathBuf,
    time::{Duration, SystemTime},
};

use super::{Collected, Limits, Survey, history::History, marks::Marks};
use crate::{
    model::{CheckId, CheckNotes, Kind, ObjectId, Receipt, Signed, Time},
    store::{
        Link, ReadError, Store,
        receipts::{self, ReceiptRef},
        refs::{self, Listing},
        usage::BLOCK,
    },
};

pub struct Plan<'a> {
    pub marks: Marks<'a>,
    /// Each with the target that it had; one that has changed since then stays.
    pub dropped_refs: HashMap<String, ObjectId>,
    /// With only the entries that stay.
    pub history: History,
    pub garbage: Vec<ObjectId>,
    pub stale_files: Vec<PathBuf>,
    pub forecast: Collected,
}

/// Something that asks for room, as of when it was last made or used.
struct Claimant {
    time: Time,
    link: Link,
    trusted: bool,
}

/// A receipt that has refs.
struct Published {
    names: Vec<String>,
    check: CheckId,
    /// As in a ref's name.
    signer: String,
    started: Time,
    passed: bool,
}

impl<'a> Plan<'a> {
    pub fn new(store: &'a Store, limits: Limits) -> anyhow::Result<Self> {
        // Objects are listed before refs, so whatever is written meanwhile is not taken for garbage.
        let survey = Survey::of(store)?;
        let bytes_before = survey.total_bytes();
        let listing = store.refs.list("refs/");
        let history = History::read(store, &survey.objects)?;
        let (stale_files, kept_bytes) = sort_rebuildable(&survey, limits);
        let folders_and_log_refs = 6 * BLOCK;
        let mut plan = Self {
            marks: Marks::new(store, survey.objects, survey.fixed_bytes + kept_bytes + folders_and_log_refs),
            dropped_refs: HashMap::new(),
            history,
            garbage: Vec::new(),
            stale_files,
            forecast: Collected { bytes_before, ..Collected::default() },
        };

        let (mut claimants, published) = plan.read_refs(store, &listing, limits)?;
        for entry in &plan.history.entries {
            let link = Link::required(entry.id, Kind::LogEntry);
            let links = std::iter::once(link).chain(entry.links.iter().copied());
            claimants.extend(links.map(|link| Claimant { time: entry.time, link, trusted: true }));
        }
        plan.share_out(claimants, limits)?;
        plan.drop_refs(&listing, &published);

        let is_garbage = |&id: &ObjectId| {
            !plan.marks.has(id)
                && !matches!(store.objects.peek(id), Err(ReadError::Future(_) | ReadError::Unreadable(..)))
        };
        plan.garbage = plan.marks.sizes.keys().copied().filter(is_garbage).collect();
        plan.garbage.sort();
        plan.forecast.objects = plan.garbage.len();
        plan.forecast.bytes_after = plan.marks.used_bytes.min(bytes_before);
        Ok(plan)
    }

    /// Keeps what is pinned, drops refs that are surplus or wrong, and returns the rest.
    fn read_refs(
        &mut self,
        store: &Store,
        listing: &Listing,
        limits: Limits,
    ) -> Result<(Vec<Claimant>, HashMap<ObjectId, Published>), ReadError> {
        let mut claimants = Vec::new();
        let mut receipt_refs = HashMap::<_, Vec<_>>::new();
        let surplus: HashSet<_> = receipts::surplus(listing).into_iter().collect();
        for (name, &refs::Listed { target, .. }) in &listing.sound {
            if name.starts_with(refs::LOG) || name.starts_with(refs::MASKED) {
                continue;
            } else if receipts::names_a_receipt(name) && !surplus.contains(name.as_str()) {
                receipt_refs.entry(target).or_default().push(name.clone());
            } else if name.starts_with(refs::NOTES)
                && let Ok(notes) = store.objects.get::<CheckNotes>(target)
            {
                let time = notes.updated.unwrap_or_else(Time::now);
                claimants.push(Claimant {
                    time,
                    link: Link::required(target, Kind::CheckNotes),
                    trusted: true,
                });
            } else if surplus.contains(name.as_str()) || !self.marks.keep(target)? {
                self.dropped_refs.insert(name.clone(), target);
            }
        }

        let mut published = HashMap::new();
        for (id, names) in receipt_refs {
            let receipt = match store.objects.get::<Signed<Receipt>>(id) {
                Ok(receipt) => receipt,
                Err(ReadError::Future(_)) => {
                    self.marks.keep(id)?;
                    continue;
                }
                Err(error @ ReadError::Unreadable(..)) => return Err(error),
                Err(_) => {
                    published.extend(Published::lost(id, &names).map(|lost| (id, lost)));
                    self.dropped_refs.extend(names.into_iter().map(|name| (name, id)));
                    continue;
                }
            };
            let right = receipts::ref_names(id, &receipt);
            let (names, wrong): (Vec<_>, _) = names.into_iter().partition(|name| right.contains(name));
            self.dropped_refs.extend(wrong.into_iter().map(|name| (name, id)));
            let Signed { body, signer, .. } = receipt;
            let (link, trusted) = (Link::required(id, Kind::Receipt), limits.trusted.contains(&signer));
            claimants.push(Claimant { time: body.started, link, trusted });
            let (check, signer) = (body.check.id(), receipts::signer_part(signer));
            published.insert(
                id,
                Published { names, check, signer, started: body.started, passed: body.exit.passed() },
            );
        }
        Ok((claimants, published))
    }

    /// Gives room to the newest first. The log ends at its first entry that gets none.
    fn share_out(&mut self, mut claimants: Vec<Claimant>, limits: Limits) -> Result<(), ReadError> {
        claimants.sort_by_key(|claimant| Reverse((claimant.trusted, claimant.time)));
        let (now, max_bytes) = (Time::now(), limits.max_bytes.unwrap_or(u64::MAX));
        let mut seen = HashSet::new();
        let mut entries = self.history.entries.iter();
        let (mut kept_entries, mut cut) = (0, false);
        let too_old = |time| limits.max_age.is_some_and(|age| now.since(time) >= age);
        for Claimant { time, link, .. } in claimants {
            if link.kind == Kind::LogEntry {
                // In the chain's own order, which is not that of time if the clock was ever set back.
                let Some(entry) = entries.next() else { continue };
                let closure = self.marks.alone(Link { id: entry.id, ..link });
                cut = match self.history.opaque {
                    true => !self.marks.keep_within(closure, u64::MAX),
                    false => cut || too_old(time) || !self.marks.keep_within(closure, max_bytes),
                };
                kept_entries += usize::from(!cut);
            } else if !too_old(time) && seen.insert(link.id) {
                let closure = self.marks.closure(link)?;
                if !closure.broken {
                    self.marks.keep_within(closure, max_bytes);
                }
            }
        }
        self.forecast.log_entries = self.history.entries.len() - kept_entries;
        self.history.entries.truncate(kept_entries);
        Ok(())
    }

    fn drop_refs(&mut self, listing: &Listing, published: &HashMap<ObjectId, Published>) {
        // A failure takes its check's older receipts with it, or a pass that it contradicted would
        // hold again.
        let mut horizons = HashMap::new();
        for (_, lost) in published.iter().filter(|&(&id, receipt)| !self.marks.has(id) && !receipt.passed) {
            let horizon = horizons.entry((lost.check, &lost.signer)).or_insert(lost.started);
            *horizon = lost.started.max(*horizon);
        }
        for (&id, receipt) in published {
            let overruled =
                horizons.get(&(receipt.check, &receipt.signer)).is_some_and(|&time| receipt.started <= time);
            if overruled || !self.marks.has(id) {
                self.forecast.receipts += 1;
                self.dropped_refs.extend(receipt.names.iter().map(|name| (name.clone(), id)));
            }
        }
        for (name, listed) in &listing.sound {
            let follows_its_object = name.starts_with(refs::NOTES) || name.starts_with(refs::MASKED);
            if follows_its_object && !self.marks.has(listed.target) {
                self.dropped_refs.insert(name.clone(), listed.target);
            }
        }
    }
}

impl Published {
    /// What its refs say of a receipt that cannot be read, and so may have been a failure.
    fn lost(id: ObjectId, names: &[String]) -> Option<Self> {
        let parsed = names.iter().find_map(|name| ReceiptRef::parse(name, id))?;
        let check = parsed.folder.rsplit('/').next()?.parse().ok()?;
        let signer = parsed.signer.to_owned();
        Some(Self { names: Vec::new(), check, signer, started: parsed.started, passed: false })
    }
}

/// The caches that go, and the size of those that stay. They may take half of the room at most.
fn sort_rebuildable(survey: &Survey, limits: Limits) -> (Vec<PathBuf>, u64) {
    let mut files: Vec<_> = survey.rebuildable.iter().collect();
    files.sort_by_key(|file| Reverse(file.modified));
    let (mut stale, mut kept_bytes) = (Vec::new(), 0);
    for file in files {
        let age = SystemTime::now().duration_since(file.modified).unwrap_or(Duration::ZERO);
        if limits.max_age.is_some_and(|max| age >= max)
            || limits.max_bytes.is_some_and(|max| kept_bytes + file.bytes > max / 2)
        {
            stale.push(file.path.clone());
        } else {
            kept_bytes += file.bytes;
        }
    }
    (stale, kept_bytes)
}
