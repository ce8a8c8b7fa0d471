//! The store: objects, refs, the log, `gc`, `fsck`, and what faults do to them.

mod basics;
mod damage;
mod faults;
pub mod samples;
mod scene;
mod upkeep;
