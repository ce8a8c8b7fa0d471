//! Claude Code and Codex CLI: their hook calls, the routing of their commands through
//! `click run`, and the plugin.
//!
//! A payload becomes one [`Event`](crate::model::hook::Event), and one
//! [`Verdict`](crate::model::hook::Verdict) becomes the reply. Hooks run outside the hosts'
//! sandboxes and commands inside, so a hook leaves in the user's home what `click run` needs to
//! know about its caller.

mod caller;
mod conversation;
mod dispatch;
mod edits;
mod intercept;
mod mode_command;
mod notes;
pub mod patch;
pub mod payload;
mod repetition;
mod reply;
pub mod setup;

pub use caller::{asker, asker_in_line};
pub use dispatch::answer;
