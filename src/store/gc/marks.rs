//! The objects that stay, and the room that they take.

use std::collections::{HashMap, HashSet};

use crate::{
    model::{Kind, ObjectId},
    store::{Link, ReadError, Store, usage::BLOCK},
};

/// Each of the first objects is likely to need a folder of its own.
const FOLDERS: usize = 256;
/// A receipt's two lines in `packed-refs`.
const REF_BYTES: u64 = 512;

pub struct Marks<'a> {
    store: &'a Store,
    /// The objects that were there when the collection began; no other is ever deleted.
    pub sizes: HashMap<ObjectId, u64>,
    kept: HashSet<ObjectId>,
    pub used_bytes: u64,
}

/// The objects that keeping one more would add.
#[derive(Default)]
pub struct Closure {
    ids: HashSet<ObjectId>,
    bytes: u64,
    /// A required part is missing or damaged.
    pub broken: bool,
}

impl<'a> Marks<'a> {
    pub fn new(store: &'a Store, sizes: HashMap<ObjectId, u64>, used_bytes: u64) -> Self {
        Self { store, sizes, kept: HashSet::new(), used_bytes }
    }

    pub fn has(&self, id: ObjectId) -> bool {
        self.kept.contains(&id)
    }

    /// Fails only if the system refuses a read, when nothing may be taken for garbage.
    pub fn closure(&self, root: Link) -> Result<Closure, ReadError> {
        let mut receipts = Vec::new();
        let mut closure = self.parts(root, &Closure::default(), &mut receipts)?;
        // A receipt that is kept keeps its refs, so one that has lost a part must not be.
        while let Some(receipt) = receipts.pop() {
            let parts = self.parts(receipt, &closure, &mut receipts)?;
            if !parts.broken {
                closure.bytes += parts.bytes;
                closure.ids.extend(parts.ids);
            }
        }
        Ok(closure)
    }

    /// What `root` adds to `known`, up to the other receipts that it leads to. Those go in `receipts`.
    fn parts(&self, root: Link, known: &Closure, receipts: &mut Vec<Link>) -> Result<Closure, ReadError> {
        let mut closure = Closure::default();
        // Required parts go first, so that one which is also linked as optional counts as required.
        let (mut required, mut optional) = (vec![Link { required: true, ..root }], Vec::new());
        while let Some(link) = required.pop().or_else(|| optional.pop()) {
            if self.has(link.id) || known.ids.contains(&link.id) || closure.ids.contains(&link.id) {
                continue;
            }
            match self.links(link) {
                Ok(links) => {
                    self.include(&mut closure, link);
                    for next in links {
                        let next = Link { required: link.required && next.required, ..next };
                        match next.kind {
                            Kind::Receipt => receipts.push(next),
                            _ if next.required => required.push(next),
                            _ => optional.push(next),
                        }
                    }
                }
                Err(ReadError::Future(_)) => self.include(&mut closure, link),
                Err(error @ ReadError::Unreadable(..)) => return Err(error),
                Err(ReadError::Missing(_))
                    if link.kind == Kind::Output
                        && let Some(id) = self.store.masked_copy(link.id)
                        && self.links(Link { id, ..link }).is_ok() =>
                {
                    optional.push(Link { id, ..link });
                }
                Err(_) => closure.broken |= link.required,
            }
        }
        Ok(closure)
    }

    /// An object without what it leads to.
    pub fn alone(&self, link: Link) -> Closure {
        let mut closure = Closure::default();
        self.include(&mut closure, link);
        closure
    }

    fn links(&self, link: Link) -> Result<Vec<Link>, ReadError> {
        match link.leads_on() {
            true => self.store.objects.read(link.id)?.links(),
            false if self.sizes.contains_key(&link.id) => Ok(Vec::new()),
            false => self.store.objects.open(link.id).map(|_| Vec::new()),
        }
    }

    fn include(&self, closure: &mut Closure, link: Link) {
        let folder = if self.kept.len() + closure.ids.len() < FOLDERS { BLOCK } else { 0 };
        let refs = if link.kind == Kind::Receipt { REF_BYTES } else { 0 };
        closure.bytes += self.sizes.get(&link.id).unwrap_or(&BLOCK) + folder + refs;
        closure.ids.insert(link.id);
    }

    pub fn keep_within(&mut self, closure: Closure, max_bytes: u64) -> bool {
        let fits = closure.ids.is_empty() || self.used_bytes + closure.bytes <= max_bytes;
        if fits {
            self.used_bytes += closure.bytes;
            self.kept.extend(closure.ids);
        }
        fits
    }

    /// Keeps an object of any kind with all that it leads to, and says whether it is whole.
    pub fn keep(&mut self, id: ObjectId) -> Result<bool, ReadError> {
        if self.has(id) {
            return Ok(true);
        }
        let closure = match self.store.objects.peek(id) {
            Ok(kind) => self.closure(Link::required(id, kind))?,
            Err(ReadError::Future(_)) => self.alone(Link::required(id, Kind::Output)),
            Err(error @ ReadError::Unreadable(..)) => return Err(error),
            Err(_) => return Ok(false),
        };
        let whole = !closure.broken;
        self.keep_within(closure, u64::MAX);
        Ok(whole)
    }
}
