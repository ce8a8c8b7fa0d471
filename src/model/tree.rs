//! The workspace's files as a Merkle tree, one object per folder.

use bstr::{BStr, BString};
use serde::{Deserialize, Serialize};

use super::{Digest, Kind, ObjectId, Record, record::encoded};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tree {
    /// Sorted by name, bytewise. A folder with no file below it is left out.
    pub entries: Vec<TreeEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TreeEntry {
    pub name: BString,
    pub kind: TreeEntryKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TreeEntryKind {
    File(Digest),
    Executable(Digest),
    /// The hash of the link's target.
    Symlink(Digest),
    /// A folder or a submodule.
    Tree(ObjectId),
}

impl Tree {
    /// The id of the tree with these entries, without copying their names.
    pub fn id_of(entries: Vec<(&BStr, TreeEntryKind)>) -> ObjectId {
        blake3::hash(&encoded::<Self>(&entries, entries.len() * 64)).into()
    }
}

impl Record for Tree {
    const KIND: Kind = Kind::Tree;
}
