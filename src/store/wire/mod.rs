//! The stored form of every record, as `format/` specifies it.
//!
//! Each version of the format has types of its own, which name no working type but in their
//! conversions. So a change to a working type either leaves the bytes alone or does not compile.
//! A kind is written in its newest version and read in all of them.

mod convert;
mod ids;
mod record;
mod signed;
pub mod v1;
mod v1_cause;
pub mod v2;

pub use convert::Save;
pub(super) use record::{FORMAT, newest_version};
pub use record::{Record, Strictness, Undecodable};
