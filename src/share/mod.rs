//! Moving receipts between machines, as bundles and through git remotes.
//!
//! Nothing here grants trust. An imported receipt is stored whoever signed it, and meets the same
//! decision as a local one. Only receipts and their parts travel: never the log, and outputs only
//! on request and with their secrets masked.

mod bundle;
mod export;
mod git;
mod import;
mod outputs;
mod remote;

pub use bundle::Refusal;
pub use export::{Export, Selection, Withheld};
pub use import::{Bundle, Imported};
pub use remote::{Pulled, Pushed, Remote};
