//! The store: objects, refs, the log, `gc`, `fsck`, and what faults do to them.

mod basics;
mod damage;
mod decoders;
mod faults;
mod format;
pub mod reader;
pub mod samples;
mod scene;
mod upkeep;
mod vectors;
