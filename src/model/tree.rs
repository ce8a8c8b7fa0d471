//! The workspace's files as a Merkle tree, one object per folder.

use bstr::BString;

use super::{Digest, ObjectId};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tree {
    /// Sorted by name, bytewise. A folder with no file below it is left out.
    pub entries: Vec<TreeEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    pub name: BString,
    pub kind: TreeEntryKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TreeEntryKind {
    File(Digest),
    Executable(Digest),
    /// The hash of the link's target.
    Symlink(Digest),
    /// A folder or a submodule.
    Tree(ObjectId),
}
