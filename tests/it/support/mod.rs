//! What the tests share.

pub mod demo;
pub mod host;
pub mod repo;
pub mod toolbox;

pub use repo::{Answer, Done, Repo};
