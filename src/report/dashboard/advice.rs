//! Why there was not more reuse, and what to do about it.

use std::{cmp::Reverse, collections::BTreeMap, path::Path};

use indexmap::IndexSet;

use super::{
    embed::{line, path},
    summary::{self, Amount, Kind, Reruns, Summary, saturated},
};
use crate::{
    lang::{self, Language},
    model::{Reason, human_duration},
    report::text::count,
    workspace::secrets::Secrets,
};

const MOST_CULPRITS: usize = 6;
const MOST_ADVICE: usize = 3;

/// One reason for running again.
pub struct Obstacle {
    pub reason: Reason,
    pub time: String,
    pub culprits: Vec<Culprit>,
    /// How many cheaper culprits are left out.
    pub others: usize,
    /// For the costliest culprits. Each is text and code in turn.
    pub advice: Vec<Vec<&'static str>>,
}

/// A function, file, variable, address or command.
pub struct Culprit {
    pub name: String,
    /// The function or other definition in that file.
    pub part: Option<String>,
    /// As in "3 requests, 40 tests".
    pub counts: String,
    pub time: String,
    /// Its time, in percent of the costliest culprit's.
    pub share: f64,
}

type Blamed<'a> = (&'a summary::Culprit, Reruns);

/// Costliest first.
pub fn obstacles(summary: &Summary, secrets: &Secrets) -> Vec<Obstacle> {
    let mut by_reason = BTreeMap::<Reason, Vec<Blamed>>::new();
    for ((reason, culprit), reruns) in &summary.reruns {
        by_reason.entry(*reason).or_default().push((culprit, *reruns));
    }
    let total = |culprits: &[Blamed]| culprits.iter().map(|(_, reruns)| reruns.ms).sum::<Amount>();
    let mut by_reason: Vec<_> = by_reason.into_iter().collect();
    by_reason.sort_by_cached_key(|(_, culprits)| Reverse(total(culprits)));

    let costliest = summary.reruns.values().map(|reruns| reruns.ms).max().unwrap_or_default().max(1);
    let culprit = |(culprit, reruns): &Blamed| Culprit {
        name: match culprit.kind {
            Kind::Other => line(secrets, &culprit.name, 200),
            _ => path(secrets, &culprit.name, 90),
        },
        part: culprit.part.as_ref().map(|part| line(secrets, part, 200)),
        counts: match reruns.tests {
            0 => count(reruns.requests, "request"),
            tests => format!("{}, {}", count(reruns.requests, "request"), count(tests, "test")),
        },
        time: human_duration(saturated(reruns.ms)),
        share: 100.0 * reruns.ms as f64 / costliest as f64,
    };
    let obstacle = |(reason, mut culprits): (Reason, Vec<Blamed>)| {
        culprits.sort_by_key(|(culprit, reruns)| (Reverse(reruns.ms), *culprit));
        let shown = || culprits.iter().take(MOST_CULPRITS);
        let texts: IndexSet<_> = shown().map(|(culprit, _)| advice(reason, culprit)).collect();
        Obstacle {
            reason,
            time: human_duration(saturated(total(&culprits))),
            culprits: shown().map(culprit).collect(),
            others: culprits.len().saturating_sub(MOST_CULPRITS),
            advice: texts.into_iter().take(MOST_ADVICE).map(|text| text.split('`').collect()).collect(),
        }
    };
    by_reason.into_iter().map(obstacle).collect()
}

fn advice_on_input(culprit: &summary::Culprit) -> &'static str {
    match culprit.kind {
        Kind::Function => {
            "A function reruns the tests that enter it, as it must. If far more do than test it, see whether \
             a shared fixture or an import calls it."
        }
        Kind::Definition => {
            "A constant, signature or class reruns the tests that mention it. Keep one that often changes \
             out of the code that all tests run."
        }
        Kind::OutsideFile => {
            "A file outside the workspace changes when a tool is upgraded or writes its settings. Pin the \
             tool, and install it once."
        }
        Kind::File if lang::is_configuration(culprit.name.as_str().into()) => {
            "Configuration and lock files count for every test. Change them in one go."
        }
        Kind::File if Language::of(Path::new(&culprit.name)).is_some_and(|it| it != Language::Markdown) => {
            "A source that counts whole reruns all that loads it, and `click why -- COMMAND` says why it \
             does. Split up one that most tests load."
        }
        Kind::File => {
            "A data file reruns all that reads it. If it is generated, keep times and random ids out of it."
        }
        Kind::Other => "`click why -- COMMAND` names what differs now.",
    }
}

fn advice(reason: Reason, culprit: &summary::Culprit) -> &'static str {
    use Reason::*;
    match reason {
        InputChanged => advice_on_input(culprit),
        SharedState => {
            "These tests ran for the sake of others. Have each test undo what it changes, and build what it \
             needs in a fixture."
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
        AlwaysRun if culprit.name.contains("policy") => "Look for `always_run` in `.click/policy.toml`.",
        AlwaysRun if culprit.name.contains("switched off") => "`click config set reuse true` turns reuse on.",
        AlwaysRun => "An option or a plugin needs a real run. Leave it out of the checks that agents repeat.",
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
