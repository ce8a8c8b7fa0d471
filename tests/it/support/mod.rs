//! What the tests share.

pub mod host;
pub mod repo;
pub mod toolbox;

pub use repo::{Answer, Done, Repo};
