//! Ids that are hashes of a stored form, and are worked out without storing anything.

use bstr::BStr;

use super::{
    convert::Save,
    record::{encoded, newest_version},
    v1,
};
use crate::model::{Check, CheckId, Kind, ObjectId, Tree, TreeEntryKind};

impl Check {
    pub fn id(&self) -> CheckId {
        CheckId(blake3::derive_key("click check v1", &encoded(Vec::new(), &v1::Check::save(self))))
    }
}

impl Tree {
    /// The id of the tree with these entries, without copying their names.
    pub fn id_of(entries: Vec<(&BStr, TreeEntryKind)>) -> ObjectId {
        let mut header = Vec::with_capacity(entries.len() * 64);
        header.extend([Kind::Tree as u8, newest_version(Kind::Tree)]);
        let entries: Vec<_> =
            entries.into_iter().map(|(name, kind)| (name, v1::TreeEntryKind::save(&kind))).collect();
        blake3::hash(&encoded(header, &entries)).into()
    }
}
