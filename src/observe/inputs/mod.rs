//! The rules that turn a run's accesses into inputs and outputs, whatever saw them.

pub mod conclude;
pub mod found;
mod listings;
pub mod names;
pub mod originals;
mod paths;
pub mod segments;
pub mod shares;
pub mod trace;
