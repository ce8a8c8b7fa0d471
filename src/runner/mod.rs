//! One adapter per tool.

mod adapter;
pub mod python;

pub use adapter::{Adapter, Helpers, Launch, Purpose};
