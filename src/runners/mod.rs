//! Which commands are checks, and what Click knows about the tool behind each.
//!
//! Recognition decides only what is intercepted and which caches are excused. A wrong guess costs
//! a reuse or records a run needlessly; whether a receipt holds is for the observer to prove.

mod adapter;
mod combined;
mod command;
mod invocation;
mod options;
mod profile;
pub mod python;
mod reach;
mod recognise;
mod routine;
pub mod suite;
mod tools;

pub use adapter::{Adapter, Helpers, Launch, Purpose};
pub use command::{spellings, usual_pattern};
pub use invocation::Invocation;
pub use options::listed;
pub use recognise::{PROGRAMS, Recognition, recognise};
pub use routine::is_routine;
pub use tools::{GoVerdicts, generic};
