//! Log records of the text that Click kept out of an agent's context.

use bstr::BString;

/// Paths are relative to the workspace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Help {
    ReadRefused {
        path: BString,
        saved_bytes: u64,
    },
    OutlineGiven {
        path: BString,
        file_bytes: u64,
        outline_bytes: u64,
    },
    NewErrors {
        path: BString,
        count: u32,
    },
    /// The agent repeated a refused read, so the bytes counted as saved were sent after all.
    ReadRepeated {
        path: BString,
        bytes: u64,
    },
}
