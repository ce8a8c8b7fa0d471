//! Why there was not more reuse, and what to do about it.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    embed::line,
    summary::{Amount, Reruns, Summary, saturated},
};
use crate::{
    model::{Reason, human_duration},
    report::text::count,
    workspace::secrets::Secrets,
};

const MOST_CULPRITS: usize = 6;

/// One reason for running again.
pub struct Obstacle {
    pub reason: Reason,
    pub time: String,
    pub culprits: Vec<Culprit>,
    /// How many cheaper culprits are left out.
    pub others: usize,
    /// Text and code in turn.
    pub advice: Vec<&'static str>,
}

/// A file, variable, address or command.
pub struct Culprit {
    pub name: String,
    pub runs: String,
    pub time: String,
    /// Its time, in percent of the costliest culprit's.
    pub share: f64,
}

/// Costliest first.
pub fn obstacles(summary: &Summary, secrets: &Secrets) -> Vec<Obstacle> {
    let mut by_reason = BTreeMap::<Reason, Vec<(&str, Reruns)>>::new();
    for ((reason, name), reruns) in &summary.reruns {
        by_reason.entry(*reason).or_default().push((name, *reruns));
    }
    let total = |culprits: &[(&str, Reruns)]| culprits.iter().map(|(_, reruns)| reruns.ms).sum::<Amount>();
    let mut by_reason: Vec<_> = by_reason.into_iter().collect();
    by_reason.sort_by_cached_key(|(_, culprits)| Reverse(total(culprits)));

    let costliest = summary.reruns.values().map(|reruns| reruns.ms).max().unwrap_or_default().max(1);
    let culprit = |(name, reruns): &(&str, Reruns)| Culprit {
        name: line(secrets, name, 200),
        runs: count(reruns.runs, "run"),
        time: human_duration(saturated(reruns.ms)),
        share: 100.0 * reruns.ms as f64 / costliest as f64,
    };
    let obstacle = |(reason, mut culprits): (Reason, Vec<(&str, Reruns)>)| {
        culprits.sort_by_key(|(name, reruns)| (Reverse(reruns.ms), *name));
        Obstacle {
            reason,
            time: human_duration(saturated(total(&culprits))),
            culprits: culprits.iter().take(MOST_CULPRITS).map(culprit).collect(),
            others: culprits.len().saturating_sub(MOST_CULPRITS),
            advice: advice(reason).split('`').collect(),
        }
    };
    by_reason.into_iter().map(obstacle).collect()
}

fn advice(reason: Reason) -> &'static str {
    use Reason::*;
    match reason {
        InputChanged => {
            "This is expected of the code that you work on. Split up a file that every test reads, and keep \
             timestamps out of generated files. From Python 3.12 on, only the functions that ran count."
        }
        WorkspaceChanged => {
            "Without the observer every change counts. `click doctor` says why it is missing; or list \
             harmless paths under `safe_changes` in `.click/policy.toml`."
        }
        EnvironmentChanged => {
            "Give each variable the same value in every shell. If one cannot affect a result, add it to \
             `ignore` under `[env]` in `.click/policy.toml` and commit that."
        }
        ExecutableChanged => "Pin the tool's version, and let every agent use the same installation.",
        OutputChanged => {
            "Click restores no files. Leave what a check wrote in place, or send its reports to a \
             temporary folder."
        }
        ExternalService => {
            "Start the service inside the test run. If its state cannot affect the result, list it under \
             `services` in `.click/policy.toml` and commit that."
        }
        ObservationIncomplete => {
            "`click show` names what could not be seen. Declare the check's `inputs` or `safe_changes` in \
             `.click/policy.toml`."
        }
        ChangedDuringRun => "Let a check finish before editing, and give parallel agents a worktree each.",
        Expired => "Raise `pass_lifetime` with `click config set`, or the check's `max_age` in the policy.",
        Flaky => "Mend the test: a result that comes and goes is never reused.",
        Forced => "Drop `--force` where a receipt would do.",
        Repeated => {
            "The agent asked twice in a row. `click config set repeat false` reuses the second time too."
        }
        AlwaysRun => "Look for `always_run` in `.click/policy.toml`, and at `click config get reuse`.",
        UntrustedSigner => "If the key is your team's or your CI's, `click trust add KEY`.",
        ReceiptDamaged => "`click fsck` lists the damage. If it comes back, check the disk.",
        Interrupted => "Give the command a longer timeout, so that it finishes once.",
        ReadsStdin => "Pass the data as a file, which Click can compare.",
        OutputUnavailable => "Export receipts `--with-output`, or keep the setting `output` at `brief`.",
        SandboxChanged => "A failure is replayed only under the sandbox that it came from. Use the same one.",
        SplitUnsafe => "Let each test file pass alone, or set `split = false` for the check in the policy.",
        _ => "`click why -- COMMAND` says what stands in the way now.",
    }
}
