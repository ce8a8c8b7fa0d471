//! From receipts and the present facts to a reuse or a run.

use std::{cmp::Reverse, collections::BTreeSet, sync::Arc, time::Duration};

use bstr::{BStr, ByteSlice};

use super::{Differences, Evidence, OutputNeed, Present, Stdin};
use crate::model::{Cause, Detail, Reason, Receipt, StdinUse, StoredPath, Time, Variable};

#[derive(Debug)]
pub enum Action<'a> {
    Reuse(&'a Evidence, Cause),
    Run(Cause),
}

#[derive(Debug)]
pub struct Ruling<'a> {
    pub action: Action<'a>,
    /// Whether earlier runs on these inputs passed, so that a new run can be seen to disagree.
    pub verdicts: BTreeSet<bool>,
}

/// Decides a command, given the receipts of its check in any order.
pub fn decide<'a>(candidates: &'a [Evidence], present: &Present) -> Ruling<'a> {
    let mut newest_first: Vec<_> = candidates.iter().collect();
    newest_first.sort_by_key(|evidence| Reverse(evidence.receipt.started));

    let mut matching: Vec<(&Evidence, Cause)> = Vec::new();
    let mut misses = Vec::new();
    let mut usable = None;
    for evidence in newest_first {
        // Once there is an answer, only a receipt that could contradict it is worth comparing.
        if usable.is_some_and(|at: usize| passed(matching[at].0) == passed(evidence)) {
            continue;
        }
        match same_setting(evidence, present).and_then(|()| same_inputs(evidence, present)) {
            Err(cause) => misses.push((evidence, cause)),
            Ok(route) => {
                match fit_for_reuse(evidence, present) {
                    Ok(()) => usable = usable.or(Some(matching.len())),
                    Err(cause) => misses.push((evidence, cause)),
                }
                matching.push((evidence, route));
            }
        }
    }

    let witnesses = || matching.iter().map(|(evidence, _)| *evidence).filter(|e| is_witness(e, present));
    let verdicts = witnesses().filter(|evidence| is_conclusive(evidence)).map(passed).collect();
    let action = match usable.map(|at| &matching[at]) {
        Some((chosen, route)) => match witnesses().find(|other| contradicts(other, chosen)) {
            Some(other) => Action::Run(disagreement(chosen, other)),
            None => Action::Reuse(chosen, route.clone()),
        },
        None => Action::Run(nearest(misses, present)),
    };
    Ruling { action, verdicts }
}

/// Whether a check counts as done for the present workspace: the newest run that speaks for it
/// passed. A run that cannot be reused speaks for the very tree that it ran on. The environment
/// and the program are taken to be that run's own.
pub fn has_passed(candidates: &[Evidence], present: &Present) -> Result<(), Cause> {
    let counts = |evidence: &&Evidence| {
        present.trusted.contains(&evidence.signer) && !(passed(evidence) && has_held_tests(evidence))
    };
    let mut trusted: Vec<_> = candidates.iter().filter(counts).collect();
    trusted.sort_by_key(|evidence| Reverse(evidence.receipt.started));
    let mut misses = Vec::new();
    for evidence in trusted {
        let receipt = &evidence.receipt;
        let ran_here = receipt.tree_before == present.tree && receipt.tree_after == present.tree;
        let speaks = same_inputs(evidence, present).and_then(|_| match &receipt.obstacle {
            Some(cut_short) if cut_short.reason == Reason::Interrupted => Err(cut_short.clone()),
            _ if ran_here || !passed(evidence) => Ok(()),
            _ => fit_for_reuse(evidence, present),
        });
        match speaks {
            Ok(()) if passed(evidence) => return Ok(()),
            Ok(()) => return Err(Reason::NoReceipt.because("it failed on these inputs")),
            Err(cause) => misses.push((evidence, cause)),
        }
    }
    Err(nearest(misses, present))
}

fn passed(evidence: &Evidence) -> bool {
    evidence.receipt.exit.passed()
}

fn has_held_tests(evidence: &Evidence) -> bool {
    evidence.receipt.suite.as_ref().is_some_and(|suite| suite.oldest.is_some())
}

/// The miss that tells most: the newest of those that differ in the fewest inputs and nothing else.
fn nearest(misses: Vec<(&Evidence, Cause)>, present: &Present) -> Cause {
    let distance = |(evidence, cause): &(&Evidence, Cause)| match cause.reason {
        Reason::UntrustedSigner => (2, 0),
        Reason::EnvironmentChanged | Reason::ExecutableChanged => (1, 0),
        _ => {
            let changed: usize = differences(evidence, present).iter().map(|part| part.inputs.len()).sum();
            (0, changed.max(1))
        }
    };
    misses.into_iter().min_by_key(distance).map_or(Reason::NoReceipt.into(), |(_, cause)| cause)
}

fn differences(evidence: &Evidence, present: &Present) -> Vec<Arc<Differences>> {
    let parts = evidence.receipt.observations.iter().zip(&evidence.observations);
    parts.map(|(id, part)| present.disk.differences(*id, part, &evidence.receipt.root)).collect()
}

/// Whether a run's verdict says anything about a run now.
fn is_witness(evidence: &Evidence, present: &Present) -> bool {
    let receipt = &evidence.receipt;
    let cut_short = |cause: &Cause| matches!(cause.reason, Reason::Interrupted | Reason::ReadsStdin);
    let remembered_for = present.rule.max_age.unwrap_or(present.lifetimes.pass);
    !receipt.obstacle.as_ref().is_some_and(cut_short)
        && present.now.since(receipt.started) <= remembered_for
        && (passed(evidence) || receipt.sandbox == present.sandbox)
}

/// Whether nothing but the recorded inputs can explain a run's verdict.
fn is_conclusive(evidence: &Evidence) -> bool {
    evidence.receipt.obstacle.is_none() && evidence.services().next().is_none()
}

fn contradicts(other: &Evidence, chosen: &Evidence) -> bool {
    let newer = other.receipt.started >= chosen.receipt.started;
    let alike = is_conclusive(other) && other.receipt.sandbox == chosen.receipt.sandbox;
    passed(other) != passed(chosen) && (newer || alike)
}

fn disagreement(chosen: &Evidence, other: &Evidence) -> Cause {
    let (pass, failure) = if passed(chosen) { (chosen, other) } else { (other, chosen) };
    Reason::Flaky.because(format_args!("passed in {} and failed in {}", pass.id.short(), failure.id.short()))
}

/// The signer, the program, the environment and the surroundings.
fn same_setting(evidence: &Evidence, present: &Present) -> Result<(), Cause> {
    if !present.trusted.contains(&evidence.signer) {
        return Err(Reason::UntrustedSigner.because(evidence.signer));
    }
    if evidence.receipt.executable != *present.executable {
        return Err(Reason::ExecutableChanged.about(Detail::path(&present.executable.path)));
    }
    let variables = present.disk.variables(evidence.receipt.environment, &evidence.environment);
    let mut changed = changed_variables(&evidence.environment.variables, &variables);
    changed.retain(|name| !present.rule.ignores_variable(name));
    if changed.contains(b"PATH".as_bstr()) && path_counts_by_lookups(evidence) {
        changed.remove(b"PATH".as_bstr());
        let lookups = evidence.observations.iter().flat_map(|part| part.lookups.iter().flatten());
        if let Some(moved) = { lookups }.find(|lookup| present.disk.lookup(&lookup.name) != lookup.found) {
            return Err(Reason::ExecutableChanged.because(format_args!("{} (on PATH)", moved.name)));
        }
    }
    if !changed.is_empty() {
        return Err(Reason::EnvironmentChanged
            .about(Detail::Variables(changed.into_iter().map(Into::into).collect())));
    }
    same_confinement(evidence, present)
}

/// A test that finds no network often skips, and where its attempt went unseen, nothing shows that.
fn same_confinement(evidence: &Evidence, present: &Present) -> Result<(), Cause> {
    let then = &evidence.receipt.sandbox;
    if passed(evidence)
        && (is_block_gone(then, present.sandbox) || (evidence.gap().is_some() && then != present.sandbox))
    {
        return Err(Reason::SandboxChanged.because(format_args!("it passed under {then}")));
    }
    if evidence.observations.iter().all(|part| part.conditions.is_empty()) {
        return Ok(());
    }
    let unmet = differences(evidence, present).iter().find_map(|part| part.condition.clone());
    unmet.map_or(Ok(()), |condition| Err(Reason::InputChanged.because(condition)))
}

pub fn is_block_gone(sandbox_then: &str, sandbox_now: &str) -> bool {
    sandbox_then.contains(Receipt::NETWORK_BLOCK) && !sandbox_now.contains(Receipt::NETWORK_BLOCK)
}

fn path_counts_by_lookups(evidence: &Evidence) -> bool {
    evidence.gap().is_none() && evidence.observations.iter().all(|part| part.lookups.is_some())
}

pub fn changed_variables<'a>(then: &'a [Variable], now: &'a [Variable]) -> BTreeSet<&'a BStr> {
    if then == now {
        return BTreeSet::new();
    }
    let only_in = |these: &'a [Variable], those: &'a [Variable]| {
        these.iter().filter(move |variable| !those.contains(variable)).map(|v| v.name.as_bstr())
    };
    only_in(then, now).chain(only_in(now, then)).collect()
}

/// Finds the route by which the receipt's inputs are those of the present.
fn same_inputs(evidence: &Evidence, present: &Present) -> Result<Cause, Cause> {
    let receipt = &evidence.receipt;
    let mut changed = BTreeSet::new();
    let differences = differences(evidence, present);
    for part in &differences {
        if let Some(input) = &part.pinned_by {
            return Err(points_elsewhere(input));
        }
        changed.extend(&part.inputs);
    }
    if !changed.is_empty() {
        return Err(Reason::InputChanged.about(Detail::paths(changed.into_iter().cloned())));
    }
    if let Some(output) = differences.iter().find_map(|part| part.output.as_ref()) {
        return Err(Reason::OutputChanged.about(Detail::path(output)));
    }
    match evidence.gap() {
        None if receipt.tree_after == present.tree => Ok(Reason::ExactState.into()),
        None => Ok(Reason::InputsUnchanged.into()),
        Some(gap) => {
            same_workspace(evidence, present).map_err(|change| match evidence.observations.is_empty() {
                true => Reason::WorkspaceChanged.about(change),
                false => Reason::ObservationIncomplete.because(format_args!("{gap}, and {change} changed")),
            })
        }
    }
}

pub fn points_elsewhere(input: &StoredPath) -> Cause {
    Reason::InputChanged.about(Detail::path(input).remarking("it points at another workspace or home"))
}

/// The routes that need no observation. The error names what changed.
fn same_workspace(evidence: &Evidence, present: &Present) -> Result<Cause, Detail> {
    let receipt = &evidence.receipt;
    let route = if receipt.tree_after == present.tree {
        Reason::ExactState.into()
    } else {
        let changed =
            present.disk.changed_since(receipt.tree_after).ok_or(Detail::Text("the workspace".into()))?;
        let same_policy = receipt.policy.is_some() && receipt.policy == present.rule.policy;
        let unsafe_: Vec<_> =
            changed.iter().filter(|path| !(same_policy && present.rule.is_safe(path))).collect();
        if !unsafe_.is_empty() || changed.is_empty() {
            return Err(Detail::paths(unsafe_.into_iter().cloned().map(StoredPath::in_workspace)));
        }
        Reason::OwnerPolicy.about(Detail::paths(changed.into_iter().map(StoredPath::in_workspace)))
    };
    if receipt.head.as_deref() != present.head {
        return Err(Detail::Text("HEAD".into()));
    }
    match receipt.watched.iter().find(|watched| present.disk.watched_stats(&watched.path) != watched.stats) {
        Some(watched) if watched.path == StoredPath::in_workspace("") => {
            Err(Detail::Text("an ignored file".into()))
        }
        Some(watched) => Err(Detail::path(&watched.path)),
        None => Ok(route),
    }
}

/// What can rule out a receipt although its inputs are the same.
fn fit_for_reuse(evidence: &Evidence, present: &Present) -> Result<(), Cause> {
    let receipt = &evidence.receipt;
    if let Some(obstacle) = &receipt.obstacle {
        return Err(obstacle.clone());
    }
    if present.needs_every_test_run && has_held_tests(evidence) {
        return Err(Reason::NoReceipt.because("it has not run whole"));
    }
    if present.rule.parts.always_run {
        return Err(Reason::AlwaysRun.because("the policy says so of some test files"));
    }
    let failed_test = !passed(evidence) && present.is_test;
    if let Some(service) = evidence.services().find(|service| failed_test || !present.rule.declares(service))
    {
        return Err(Reason::ExternalService.about(Detail::Address(service.clone())));
    }
    if failed_test && let Some(gap) = evidence.gap() {
        return Err(Reason::ObservationIncomplete.because(format_args!("it failed, and {gap}")));
    }
    if !passed(evidence) && receipt.sandbox != present.sandbox {
        return Err(Reason::SandboxChanged.because(format_args!("it failed under {}", receipt.sandbox)));
    }
    if let (StdinUse::Read, Stdin::Open) | (StdinUse::Read | StdinUse::Duplicated, Stdin::Waiting) =
        (receipt.stdin, present.stdin)
    {
        return Err(Reason::ReadsStdin.into());
    }
    let output = receipt.output;
    let is_other_kind = match present.output {
        OutputNeed::Any => false,
        OutputNeed::Apart => output.merged,
        OutputNeed::Exact { merged, terminal } => output.terminal != terminal || (output.merged && !merged),
    };
    if is_other_kind && output.bytes > 0 {
        return Err(Reason::OutputUnavailable.because("it was recorded through another kind of stream"));
    }
    within_lifetime(evidence, present)
}

fn within_lifetime(evidence: &Evidence, present: &Present) -> Result<(), Cause> {
    let (rule, lifetimes, started) = (present.rule, present.lifetimes, evidence.receipt.started);
    let lifetime = match (passed(evidence), evidence.gap()) {
        (false, _) => rule.failure_max_age.unwrap_or(lifetimes.failure),
        (true, None) => rule.max_age.unwrap_or(lifetimes.pass),
        (true, Some(_)) => rule.max_age.unwrap_or(lifetimes.unobserved),
    };
    let shortest_part = if passed(evidence) { rule.parts.max_age } else { rule.parts.failure_max_age };
    let lifetime = lifetime.min(shortest_part.unwrap_or(lifetime));
    let oldest = evidence.receipt.suite.as_ref().and_then(|suite| suite.oldest);
    let ended = Time(started.0.saturating_add(evidence.receipt.duration_ms));
    is_within(lifetime, started, ended, present.now)?;
    // The tests that were handed to its runners passed when they ran, and age from then.
    let of_passes = rule.max_age.unwrap_or(lifetimes.pass).min(rule.parts.max_age.unwrap_or(Duration::MAX));
    oldest.map_or(Ok(()), |oldest| is_within(of_passes, oldest, oldest, present.now))
}

pub(super) fn is_within(lifetime: Duration, started: Time, ended: Time, now: Time) -> Result<(), Cause> {
    /// Machines that share receipts do not agree on the time exactly.
    const CLOCK_SKEW: Duration = Duration::from_secs(300);
    if started.since(now) > CLOCK_SKEW {
        Err(Reason::Expired.because("its time lies in the future"))
    } else if now.since(ended) >= lifetime {
        Err(Reason::Expired.because(format_args!("it ran {}", started.ago(now))))
    } else {
        Ok(())
    }
}
