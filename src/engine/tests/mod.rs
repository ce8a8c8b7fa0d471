//! Reusing single tests from inside their runner.
//!
//! The command runs once, as typed. A helper in each runner that it starts lets the runner collect,
//! asks which tests hold, hands their results to the runner's own reporting, and at the end tells what
//! the others depended on. The runner prints the report and sets the status.

mod claim;
mod conversation;
mod forecast;
mod history;
mod narrowing;
mod plan;
mod present;
mod process;
mod protocol;
mod publish;
mod reach;
mod runner;
mod sources;
mod tables;
mod tally;
mod units;

pub use claim::Claim;
pub use conversation::{Conversation, Told};
pub use forecast::forecast;
pub use narrowing::Narrowing;
pub use process::Process;
pub use publish::publish;
pub use runner::Wishes;
pub use tally::Tally;

/// What a test's report says went wrong. A helper tells that in the report's `message`.
pub fn message_of(report: &[u8]) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Report {
        message: String,
    }
    serde_json::from_slice::<Report>(report).ok().map(|report| report.message)
}
