//! The pure decision and the owner's policy. Nothing here does I/O.

mod decision;
mod duration;
mod facts;
mod policy;
pub mod selection;

pub use decision::{Action, Ruling, changed_variables, decide, has_passed, is_block_gone, points_elsewhere};
pub use duration::parse_duration;
pub use facts::{Differences, Disk, Evidence, Lifetimes, OutputNeed, Present, Stdin};
pub use policy::{POLICY_PATH, Policy, Rule, STARTER_POLICY, Spellings};
