//! The project map: each file's symbols and imports, from tree-sitter.
//!
//! What is parsed is kept under `.click/cache/` by content hash, so only changed files are parsed
//! again. The map is read from syntax alone: it does not see symbols that macros make, nor imports
//! whose names are computed.

mod affected;
mod cache;
pub mod definitions;
mod graph;
mod imports;
mod language;
mod outline;
mod paths;
mod preprocessor;
mod roles;
pub mod script;
mod symbols;

pub use affected::{Affected, affected_tests};
pub use cache::Cache;
pub use graph::Graph;
pub use language::Language;
pub use outline::{NoOutline, outline};
pub use roles::is_configuration;

/// Larger files are generated or data, and would take seconds to parse.
pub const MAX_SOURCE_BYTES: u64 = 4 << 20;
