//! The store: objects, refs, the log, `gc`, `fsck`, and what faults do to them.

mod basics;
mod damage;
mod decoders;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod faults;
mod format;
pub mod reader;
mod results;
pub mod samples;
mod scene;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod tracer;
mod upkeep;
pub mod vectors;
