//! The store: objects, refs, the log, `gc`, `fsck`, and what faults do to them.

mod basics;
pub mod samples;
mod upkeep;
