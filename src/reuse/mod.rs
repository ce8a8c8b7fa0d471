//! The pure decision and the owner's policy.

mod duration;

pub use duration::parse_duration;
