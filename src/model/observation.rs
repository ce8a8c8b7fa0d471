//! What a group's processes read, listed, found absent and left behind.

use std::fmt;

use bstr::BString;

use super::{Anchor, Digest, StoredPath};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observation {
    /// Sorted by path. No path passes through a symlink: each hop is an input of its own.
    pub inputs: Vec<Input>,
    pub listings: Vec<Listing>,
    /// What the run left behind, as it was at the end.
    pub outputs: Vec<Input>,
    /// The programs that the run looked for on `PATH`; `None` if `PATH` counts by its text.
    pub lookups: Option<Vec<Lookup>>,
    /// Addresses that the run contacted and did not itself bind.
    pub services: Vec<String>,
    /// Anchors that must be where they were, because an input names their location.
    pub pins: Vec<Pin>,
    /// Python sources among `inputs` of which only a part was used.
    pub code: Vec<CodeUse>,
    /// Why every source counts whole, where function level was tried.
    pub code_gap: Option<String>,
    /// Why some accesses may be missing.
    pub gap: Option<String>,
    /// What must be so besides the state of files.
    pub conditions: Vec<Condition>,
}

impl Observation {
    /// The `code_gap` of an interpreter that has no `sys.monitoring`.
    pub const OLD_PYTHON: &str = "function level needs Python 3.12 or later";
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Condition {
    /// The run used a socket, which a sandbox can forbid.
    Sockets,
    /// The run bound a socket, or tried to.
    Bind {
        /// As in `127.0.0.1:8080`.
        address: String,
        is_datagram: bool,
        /// The socket had `SO_REUSEADDR`.
        reuses_address: bool,
        was_free: bool,
    },
    /// The run was seen from inside Python and Node.js, and not by the kernel. It is always met.
    RuntimeObserver,
}

/// Says what is the case when the condition does not hold.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sockets => f.write_str("sockets (they are blocked here)"),
            Self::Bind { address, was_free: true, .. } => write!(f, "{address} (it is taken now)"),
            Self::Bind { address, was_free: false, .. } => write!(f, "{address} (it is free now)"),
            Self::RuntimeObserver => f.write_str("the runtime observer"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub path: StoredPath,
    pub state: State,
}

/// What must be at a path, without following a symlink there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum State {
    Absent,
    /// Only its kind matters.
    Exists(EntryKind),
    Directory {
        /// The permission bits, and above the lowest 16 who owns it.
        mode: u32,
    },
    File {
        content: Digest,
        mode: u32,
        /// Nanoseconds since the epoch, where the run may have gone by it.
        modified: Option<i64>,
    },
    Symlink {
        target: BString,
    },
    /// The user may not read it, or not search a folder above it.
    Denied,
    /// A folder's modification time, beside its other input.
    Modified(i64),
    /// A hash of the extended attributes, beside the path's other input.
    Attributes(Digest),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EntryKind {
    File,
    Directory,
    Symlink,
    /// A socket, pipe or device.
    Special,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    pub name: BString,
    pub kind: EntryKind,
}

/// A folder's entries, less `.click`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Listing {
    pub path: StoredPath,
    /// Sorted; only those that pass the filter.
    pub entries: Vec<Entry>,
    /// Present where only a runner's own discovery listed the folder.
    pub filter: Option<Filter>,
    /// Names that the run itself created, which count neither way.
    pub created: Vec<BString>,
}

/// The names that a runner's discovery could care about. A pattern is a glob for one name; a glob
/// in `names` that ends in `/` matches no regular file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Filter {
    pub names: Vec<BString>,
    /// A subfolder counts too if a name anywhere below it matches one of these.
    pub below: Vec<BString>,
    /// Subfolders that discovery never enters.
    pub pruned: Vec<BString>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lookup {
    pub name: BString,
    /// The first program of that name on `PATH`, with symlinks in its folder resolved.
    pub found: Option<StoredPath>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pin {
    pub anchor: Anchor,
    /// The hash of the anchor's location.
    pub location: Digest,
    /// The input that ties the run to it.
    pub by: StoredPath,
}

/// The part of a Python source that a process depended on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CodeUse {
    pub path: StoredPath,
    /// The interpreter that loaded it, which must also judge its next version.
    pub interpreter: StoredPath,
    /// The hash of everything outside function bodies.
    pub outline: Digest,
    /// The hash of each warning that compiling it gave.
    pub warnings: Vec<Digest>,
    /// The functions that were run or inspected.
    pub used: Vec<Function>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    /// The qualified name, made unique within its file.
    pub name: String,
    pub body: Digest,
}
