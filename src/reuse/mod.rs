//! The pure decision and the owner's policy. Nothing here does I/O.

mod decision;
mod duration;
mod facts;
mod policy;

pub use decision::{Outcome, Ruling, decide, has_passed};
pub use duration::parse_duration;
pub use facts::{Differences, Disk, Evidence, Lifetimes, OutputNeed, Present, Stdin};
pub use policy::{POLICY_PATH, Policy, Rule, STARTER_POLICY, Spellings};
