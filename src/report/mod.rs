//! The history as people and scripts read it: `log`, `show` and the dashboard.

pub mod dashboard;
mod dependencies;
mod edits;
mod ending;
mod event;
mod filter;
pub mod forecast;
mod json;
mod log;
mod receipt;
mod screen;
mod show;
pub mod text;

pub use filter::{Filter, parse_since};
pub use log::{Layout, print_log};
pub use screen::{Colour, Screen};
pub use show::{Parts, Subject};
