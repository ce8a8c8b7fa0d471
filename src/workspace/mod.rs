//! The repository, its tree and the present facts.

mod root;

pub use root::{find_root, require_root};
