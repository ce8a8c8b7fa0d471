//! The internals of the `click` command.
//!
//! Nothing here is a public API: the items are exported for the binary and its tests only, and
//! change without notice. Modules import only from those declared after them; see
//! `docs/architecture.md`.
#![doc(hidden)]

pub mod cli;

pub mod host;

pub mod context;
pub mod guard;

pub mod report;
pub mod share;

pub mod engine;

pub mod runners;

pub mod command;

pub mod lang;
pub mod observe;

pub mod shell;
pub mod workspace;

pub mod settings;
pub mod store;

pub mod reuse;

pub mod model;

#[cfg(test)]
mod test_cases;
