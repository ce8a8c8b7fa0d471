//! The checks on which Click has cost more time than it saved, and why.

use super::{
    embed::line,
    summary::{CheckSummary, Summary, saturated},
    top::Top,
};
use crate::{
    engine,
    model::{Reason, human_duration},
    report::text::{command_line, count},
    store::Store,
    workspace::secrets::Secrets,
};

pub struct Loss {
    pub command: String,
    /// As in "9.4 s over 12 requests".
    pub amount: String,
    pub why: String,
    pub is_paused: bool,
}

pub fn of(summary: &Summary, store: &Store, secrets: &Secrets) -> Top<Loss> {
    Top::of(
        summary.checks.iter().filter(|(_, it)| it.sums.saved_ms < 0),
        5,
        |(check, it)| (-it.sums.saved_ms, &check.argv, &check.folder),
        |(check, it)| Loss {
            command: line(secrets, command_line(check), 200),
            amount: format!(
                "{} over {}",
                human_duration(saturated(it.sums.saved_ms.unsigned_abs())),
                count(it.sums.requests(), "request")
            ),
            why: why(it),
            is_paused: engine::is_recording_paused(store, check),
        },
    )
}

fn why(check: &CheckSummary) -> String {
    let sums = check.sums;
    let usual = check.reasons.iter().max_by_key(|(_, requests)| **requests).map(|(reason, _)| *reason);
    let because = usual.map(|reason| format!(" The usual cause: {}.", reason.words())).unwrap_or_default();
    if sums.reused > 0 && check.saved_by_reuse_ms <= 0 {
        "It is so short that even a reuse takes longer than a run.".to_owned()
    } else if sums.reused + sums.partial == 0 && usual.is_none_or(|reason| reason == Reason::NoReceipt) {
        "Recording slows a run, and nothing has been reused yet.".to_owned()
    } else if sums.reused + sums.partial == 0 {
        format!("Recording slows a run, and it has had to run whole each time.{because}")
    } else if check.tests_ran > 0 {
        let share = check.tests_ran * 100 / (check.tests_ran + check.tests_reused);
        format!(
            "{share}% of its tests ran, and recording those took longer than reusing the rest saved.{because}"
        )
    } else {
        format!("Recording its {} took longer than its reuses saved.{because}", count(sums.ran, "run"))
    }
}
