//! Choosing the receipts that may leave the machine, and gathering what they need.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
    io::Write,
    path::Path,
};

use anyhow::{Context, ensure};
use globset::GlobMatcher;

use super::{
    bundle::{self, MAX_RECORD_BYTES, MaskedCopies, Totals},
    outputs::{Copies, Sendable},
};
use crate::{
    model::{Exposure, Kind, ObjectId, Receipt, Signed, Time},
    store::{Link, Reach, Store, Verified},
    workspace::secrets::Secrets,
};

/// Which receipts the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub since: Option<Time>,
    /// The command line must match one of these, if there are any.
    pub checks: Vec<GlobMatcher>,
    pub with_output: bool,
}

impl Selection {
    pub(super) fn admits(&self, receipt: &Receipt) -> bool {
        // Both as it is shown and without the quotes, since people type either.
        let lines = [receipt.check.to_string(), receipt.check.words().join(" ")];
        let named = |glob: &GlobMatcher| lines.iter().any(|line| glob.is_match(line));
        self.since.is_none_or(|since| receipt.started >= since)
            && (self.checks.is_empty() || self.checks.iter().any(named))
    }
}

/// A bundle that is ready to be written.
pub struct Export<'a> {
    store: &'a Store,
    secrets: Secrets,
    copies: Copies,
    masked: MaskedCopies,
    /// With the length of each when compressed.
    objects: BTreeMap<ObjectId, u64>,
    totals: Totals,
    pub receipts: Vec<ObjectId>,
    pub withheld: Withheld,
}

/// How many of the selected receipts do not go whole, by cause.
#[derive(Clone, Copy, Debug, Default)]
pub struct Withheld {
    /// Receipts that stay behind because they hold a secret's value.
    pub secret_receipts: usize,
    /// Receipts that go with a copy of their output in which secrets are masked.
    pub masked_outputs: usize,
    /// Receipts that go without their output because its secrets are not known.
    pub unsearched_outputs: usize,
    /// Receipts that stay behind because they, or a later failure of their check, cannot be sent whole.
    pub incomplete: usize,
    /// Receipts for which there was no room.
    pub crowded_out: usize,
}

/// Objects with their compressed and expanded lengths.
type Parts = BTreeMap<ObjectId, (u64, u64)>;

/// Why an object cannot be sent.
enum WhyWithheld {
    Incomplete,
    Secret,
}

impl<'a> Export<'a> {
    /// `root` is the workspace of the store.
    pub fn new(root: &Path, store: &'a Store, selection: &Selection) -> anyhow::Result<Self> {
        let admits = |_, receipt: &Signed<Receipt>| selection.admits(&receipt.body);
        let export = Self::within(root, store, admits, selection.with_output, u64::MAX)?;
        let hint = "the bundle could not be imported; narrow it with --since or --check";
        export.totals.check_limits().context(hint)?;
        Ok(export)
    }

    /// Takes the newest receipts that fit in `max_bytes`.
    pub(super) fn within(
        root: &Path,
        store: &'a Store,
        admits: impl Fn(ObjectId, &Signed<Receipt>) -> bool,
        with_output: bool,
        max_bytes: u64,
    ) -> anyhow::Result<Self> {
        let published = store.published();
        let read = |&id| Some((id, store.get::<Signed<Receipt>>(id).ok()?));
        let mut receipts: Vec<_> = published.iter().filter_map(read).collect();
        receipts.sort_by_key(|(_, receipt)| Reverse(receipt.body.started));
        let mut secrets = Secrets::known(root, store);
        receipts.iter().for_each(|(_, receipt)| secrets.add_arguments(&receipt.body.check));
        // Two runs can print the same bytes, and only one of them know that they hold a secret.
        let exposed = receipts.iter().filter(|(_, receipt)| receipt.body.exposure != Exposure::None);
        let unmaskable: HashSet<_> = exposed
            .filter(|(id, _)| !store.was_searched(*id))
            .map(|(_, receipt)| receipt.body.output.id)
            .collect();

        let mut export = Self {
            store,
            secrets,
            copies: Copies::new()?,
            masked: MaskedCopies::new(),
            objects: BTreeMap::new(),
            totals: Totals::default(),
            receipts: Vec::new(),
            withheld: Withheld { incomplete: published.len() - receipts.len(), ..Withheld::default() },
        };
        let wanted = with_processes(&receipts, admits);
        // Without a failure, the older passes that it contradicts would hold again elsewhere.
        let mut contradicted = HashSet::new();
        for (id, Signed { body, signer, .. }) in receipts.iter().filter(|(id, _)| wanted.contains(id)) {
            let series = (body.check.id(), signer);
            let parts = match () {
                () if body.exposure == Exposure::Receipt || export.secrets.may_be_in_receipt(body) => {
                    Err(WhyWithheld::Secret)
                }
                () if contradicted.contains(&series) => Err(WhyWithheld::Incomplete),
                () => export.parts(Link::required(*id, Kind::Receipt)),
            };
            let left_behind = match parts {
                Err(WhyWithheld::Secret) => &mut export.withheld.secret_receipts,
                Err(WhyWithheld::Incomplete) => &mut export.withheld.incomplete,
                Ok(parts) if !export.add(&parts, max_bytes) => &mut export.withheld.crowded_out,
                Ok(_) => {
                    export.receipts.push(*id);
                    let output = body.output.id;
                    // That a check printed nothing gives nothing away.
                    if body.output.bytes == 0 {
                        export.add_output(output, true, max_bytes)?;
                    } else if with_output {
                        let is_searched = store.was_searched(*id) && !unmaskable.contains(&output);
                        export.add_output(output, is_searched, max_bytes)?;
                    }
                    continue;
                }
            };
            *left_behind += 1;
            contradicted.extend((!body.exit.passed()).then_some(series));
        }
        Ok(export)
    }

    fn add_output(&mut self, output: ObjectId, is_searched: bool, max_bytes: u64) -> anyhow::Result<()> {
        let sendable = match self.masked.get(&output) {
            Some(&copy) => Sendable::Masked(copy),
            None if self.objects.contains_key(&output) => Sendable::Exact,
            None if is_searched => self.copies.sendable(self.store, output, &self.secrets)?,
            None => self.copies.imported(self.store, output, &self.secrets)?,
        };
        match sendable {
            Sendable::Exact => {
                self.add(&self.parts(Link::required(output, Kind::Output)).unwrap_or_default(), max_bytes);
            }
            Sendable::Masked(copy) => {
                let (file, expanded) = self.copies.open(copy)?;
                let parts = Parts::from([(copy, (file.metadata()?.len(), expanded))]);
                if self.objects.contains_key(&copy) || self.add(&parts, max_bytes) {
                    self.masked.insert(output, copy);
                    self.withheld.masked_outputs += 1;
                }
            }
            Sendable::Nothing => {
                self.withheld.unsearched_outputs += usize::from(self.store.open_verified(output).is_ok());
            }
        }
        Ok(())
    }

    /// What the bundle lacks of an object and all that it leads to, outputs and other receipts aside.
    /// Each required part must be free of secrets, and such as would pass an import.
    fn parts(&self, root: Link) -> Result<Parts, WhyWithheld> {
        let mut parts = Parts::new();
        let mut pending = vec![root];
        let mut optional = Vec::new();
        while let Some(link) = pending.pop() {
            if self.objects.contains_key(&link.id) || parts.contains_key(&link.id) {
                continue;
            }
            let (object, stored, links) = self.sound_part(link).ok_or(WhyWithheld::Incomplete)?;
            if self.holds_secret(&object) {
                return Err(WhyWithheld::Secret);
            }
            parts.insert(link.id, (stored, object.length));
            for next in links.into_iter().filter(|next| !matches!(next.kind, Kind::Output | Kind::Receipt)) {
                if next.required { &mut pending } else { &mut optional }.push(next);
            }
        }
        for link in optional {
            if !parts.contains_key(&link.id) {
                parts.extend(self.parts(link).unwrap_or_default());
            }
        }
        Ok(parts)
    }

    fn holds_secret(&self, object: &Verified) -> bool {
        match object.kind {
            // It has only names and hashes.
            Kind::Environment => false,
            Kind::Results => object.decode().map_or(true, |results| self.secrets.may_be_in_results(&results)),
            _ => self.secrets.occur_in(object.bytes(), Reach::Paths),
        }
    }

    /// An object with its compressed length and its links.
    fn sound_part(&self, link: Link) -> Option<(Verified, u64, Vec<Link>)> {
        let (object, file) = self.store.open_verified(link.id).ok()?;
        let fits = object.kind == Kind::Output || object.length <= MAX_RECORD_BYTES;
        object.audit().ok().filter(|()| fits && object.kind == link.kind)?;
        let links = object.links().ok()?;
        Some((object, file.metadata().ok()?.len(), links))
    }

    fn add(&mut self, parts: &Parts, max_bytes: u64) -> bool {
        let mut totals = self.totals;
        parts.values().for_each(|&(stored, expanded)| totals.add(stored, expanded));
        let fits = max_bytes == u64::MAX || totals.body_bytes() <= max_bytes && totals.check_limits().is_ok();
        if fits {
            self.totals = totals;
            self.objects.extend(parts.iter().map(|(&id, &(stored, _))| (id, stored)));
        }
        fits
    }

    pub fn bytes(&self) -> u64 {
        self.totals.body_bytes()
    }

    pub fn write(&self, out: impl Write) -> anyhow::Result<()> {
        let open = |(&id, &length)| {
            // The store may have the same bytes as a copy, compressed to another length.
            let copy = self.copies.open(id).ok().map(|(file, _)| file);
            let copy = copy.filter(|file| file.metadata().is_ok_and(|found| found.len() == length));
            Ok((id, length, copy.map_or_else(|| self.store.open_verified(id).map(|(_, file)| file), Ok)?))
        };
        bundle::write(out, self.totals, &self.masked, self.objects.iter().map(open))
    }

    /// A file that is already there is replaced only by a whole bundle.
    pub fn write_file(&self, path: &Path) -> anyhow::Result<()> {
        ensure!(!path.is_dir(), "it is a folder");
        if path.exists() && !path.is_file() {
            return self.write(fs_err::OpenOptions::new().write(true).open(path)?);
        }
        let path = dunce::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let create = |path: &Path| std::fs::File::create_new(path);
        let mut staged = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
        self.write(staged.as_file_mut())?;
        staged.as_file().sync_all()?;
        staged.persist(path).map(drop).map_err(|failure| failure.error.into())
    }
}

/// The admitted receipts, those of their runners' processes, and the later failures that could
/// contradict such a process. `receipts` are newest first.
fn with_processes(
    receipts: &[(ObjectId, Signed<Receipt>)],
    admits: impl Fn(ObjectId, &Signed<Receipt>) -> bool,
) -> HashSet<ObjectId> {
    let mut wanted = HashSet::new();
    let mut processes = HashMap::new();
    for (id, Signed { body, signer, .. }) in receipts.iter().filter(|(id, receipt)| admits(*id, receipt)) {
        wanted.insert(*id);
        processes.extend(body.suite.iter().flat_map(|suite| &suite.processes).map(|id| (id, signer)));
    }
    let mut begun = HashSet::new();
    for (id, Signed { body, signer, .. }) in receipts.iter().rev() {
        let series = (&body.check, signer);
        if processes.get(id) == Some(&signer) || !body.exit.passed() && begun.contains(&series) {
            begun.insert(series);
            wanted.insert(*id);
        }
    }
    wanted
}
