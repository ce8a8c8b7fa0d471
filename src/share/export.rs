//! Choosing the receipts that may leave the machine, and gathering what they need.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashSet},
    io::Write,
    path::Path,
};

use anyhow::{Context, ensure};
use globset::GlobMatcher;

use super::bundle::{self, MAX_RECORD_BYTES, Totals};
use crate::{
    model::{Exposure, Kind, ObjectId, Receipt, Signed, Time},
    store::{Link, Store},
};

/// Which receipts the user asked for.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub since: Option<Time>,
    /// The command line must match one of these, if there are any.
    pub checks: Vec<GlobMatcher>,
    pub without_output: bool,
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
    /// Receipts that go without their output because it holds one.
    pub secret_outputs: usize,
    /// Receipts that stay behind because they, or a later failure of their check, cannot be sent whole.
    pub incomplete: usize,
    /// Receipts for which there was no room.
    pub crowded_out: usize,
}

/// Objects with their compressed and expanded lengths.
type Parts = BTreeMap<ObjectId, (u64, u64)>;

impl<'a> Export<'a> {
    pub fn new(store: &'a Store, selection: &Selection) -> anyhow::Result<Self> {
        let admits = |_, receipt: &Signed<Receipt>| selection.admits(&receipt.body);
        let export = Self::within(store, admits, selection.without_output, u64::MAX);
        let hint = "the bundle could not be imported; narrow it with --since, --check or --no-output";
        export.totals.check_limits().context(hint)?;
        Ok(export)
    }

    /// Takes the newest receipts that fit in `max_bytes`.
    pub(super) fn within(
        store: &'a Store,
        admits: impl Fn(ObjectId, &Signed<Receipt>) -> bool,
        without_output: bool,
        max_bytes: u64,
    ) -> Self {
        let published = store.published();
        let read = |&id| Some((id, store.get::<Signed<Receipt>>(id).ok()?));
        let mut receipts: Vec<_> = published.iter().filter_map(read).collect();
        receipts.sort_by_key(|(_, receipt)| Reverse(receipt.body.started));
        // Two runs can print the same bytes, and only one of them know that they are a secret.
        let bodies = receipts.iter().map(|(_, receipt)| &receipt.body);
        let exposed = bodies.filter(|body| body.exposure != Exposure::None && body.output.bytes > 0);
        let secret: HashSet<_> = exposed.map(|body| body.output.id).collect();

        let mut export = Self {
            store,
            objects: BTreeMap::new(),
            totals: Totals::default(),
            receipts: Vec::new(),
            withheld: Withheld { incomplete: published.len() - receipts.len(), ..Withheld::default() },
        };
        // Without a failure, the older passes that it contradicts would hold again elsewhere.
        let mut contradicted = HashSet::new();
        for (id, Signed { body, signer, .. }) in receipts.iter().filter(|(id, receipt)| admits(*id, receipt))
        {
            let series = (body.check.id(), signer);
            let is_secret = secret.contains(&body.output.id);
            let left_behind = if body.exposure == Exposure::Receipt {
                &mut export.withheld.secret_receipts
            } else {
                match export
                    .parts(Link::required(*id, Kind::Receipt))
                    .filter(|_| !contradicted.contains(&series))
                {
                    None => &mut export.withheld.incomplete,
                    Some(parts) if !export.add(&parts, max_bytes) => &mut export.withheld.crowded_out,
                    Some(_) => {
                        export.receipts.push(*id);
                        export.withheld.secret_outputs += usize::from(is_secret && !without_output);
                        if !is_secret && !without_output {
                            let output = export.parts(Link::required(body.output.id, Kind::Output));
                            export.add(&output.unwrap_or_default(), max_bytes);
                        }
                        continue;
                    }
                }
            };
            *left_behind += 1;
            contradicted.extend((!body.exit.passed()).then_some(series));
        }
        export
    }

    /// What the bundle lacks of an object and all that it leads to, outputs aside. `None` unless
    /// each required part would pass an import.
    fn parts(&self, root: Link) -> Option<Parts> {
        let mut parts = Parts::new();
        let mut pending = vec![root];
        let mut optional = Vec::new();
        while let Some(link) = pending.pop() {
            if self.objects.contains_key(&link.id) || parts.contains_key(&link.id) {
                continue;
            }
            let (object, file) = self.store.open_verified(link.id).ok()?;
            let fits = object.kind == Kind::Output || object.length <= MAX_RECORD_BYTES;
            object.audit().ok().filter(|()| fits && object.kind == link.kind)?;
            parts.insert(link.id, (file.metadata().ok()?.len(), object.length));
            for next in object.links().ok()?.into_iter().filter(|next| next.kind != Kind::Output) {
                if next.required { &mut pending } else { &mut optional }.push(next);
            }
        }
        for link in optional {
            if !parts.contains_key(&link.id) {
                parts.extend(self.parts(link).unwrap_or_default());
            }
        }
        Some(parts)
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
        let open = |(&id, &length)| Ok((id, length, self.store.open_verified(id)?.1));
        bundle::write(out, self.totals, self.objects.iter().map(open))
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
