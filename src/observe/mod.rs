//! What a run read and wrote.

mod rules;

pub use rules::{Discovery, Rules};
