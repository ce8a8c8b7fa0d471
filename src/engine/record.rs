//! From a finished run to its signed receipt.

use std::collections::HashSet;

use anyhow::anyhow;

use super::{
    process::{self, Ended},
    scanner::Scanner,
    seal::{InParts, seal},
    session::Session,
    subject::{Group, Subject},
    tests::{Process, Tally, Told, publish},
    unseen::Unseen,
};
use crate::{
    model::{
        Cause, Detail, Exit, Exposure, ObjectId, Observation, OutputInfo, Reason, Receipt, Signed, StdinUse,
        Suite,
    },
    reuse::Stdin,
    runners::{self, Purpose, RunnerReport},
    store::{Reach, Record},
    workspace::{
        Snapshot, noise_in_use,
        secrets::{Secrets, dotenv_files_around, is_dotenv},
    },
};

/// One real run, with all that its receipt needs.
pub struct FinishedRun {
    pub group: Group,
    pub ended: Ended,
    pub scanner: Scanner,
    pub report: RunnerReport,
    pub told: Told,
    pub bare_ms: u64,
}

pub struct Recorded {
    pub id: ObjectId,
    /// Nothing but its inputs can explain its verdict.
    pub is_conclusive: bool,
    pub tally: Tally,
    pub summary: String,
}

pub fn record(
    session: &Session,
    subject: &Subject,
    run: FinishedRun,
    before: &Snapshot,
    after: &Snapshot,
) -> anyhow::Result<Recorded> {
    let FinishedRun { group, mut ended, scanner, report, told, bare_ms } = run;
    let key = session.key.as_ref().map_err(|why| anyhow!("{why}"))?;
    let is_complete = ended.findings.as_ref().is_some_and(|findings| findings.observation.gap.is_none());
    let stdin = stdin_use(subject, &ended, is_complete);
    let mut obstacle = obstacle(session, &ended, stdin)
        .or(report.always_runs.as_ref().map(|why| Reason::AlwaysRun.because(why)));
    let mut processes = told.processes;
    // What spoils the run as a whole, and can have reached a runner, spoils its tests' results too.
    let outlived = ended
        .findings
        .as_ref()
        .and_then(|it| it.outlived.as_ref())
        .map(|it| Reason::ObservationIncomplete.because(it));
    let spoils_tests = |cause: &Cause| matches!(cause.reason, Reason::Interrupted | Reason::ReadsStdin);
    let spoiler = obstacle.clone().filter(spoils_tests).or(outlived);
    processes.iter_mut().for_each(|process| process.obstacle = process.obstacle.take().or(spoiler.clone()));
    let mut tally = Tally::default();
    processes.iter_mut().for_each(|process| tally.absorb(std::mem::take(&mut process.tally)));
    let is_share = match tally.narrowed {
        Some(_) => Some(Reason::NoReceipt.because("the last run was narrowed")),
        None => (tally.counts.skipped > 0).then(|| Reason::OtherShard.because("it ran only its own share")),
    };
    obstacle = obstacle.or(told.obstacle).or(is_share);
    let inputs = ended.findings.as_ref().map_or(&[][..], |findings| &findings.observation.inputs);
    let doubt = scanner.result_caches.doubt(inputs).filter(|_| ended.exit.passed() && tally.open.is_none());
    obstacle = obstacle.or(doubt.map(|why| Reason::AlwaysRun.because(why)));
    let mut watched = Vec::new();
    if !is_complete {
        let unseen = Unseen::of(session, subject, &ended, &report, after);
        let changed = after.first_touched_since(before).map(|path| path.to_string()).or(unseen.changed);
        obstacle = obstacle.or(changed.map(|path| Reason::ChangedDuringRun.because(path)));
        watched = unseen.watched;
    }
    let spared = processes.iter_mut().filter_map(|process| process.spared.take());
    let parts = ended.findings.take().map(|findings| findings.observation).into_iter().chain(spared);
    let observations: Vec<_> = parts.map(|part| Signed::new(part, key)).collect();
    let bodies: Vec<_> = observations.iter().map(|part| &part.body).collect();
    let noise = noise_in_use(session.workspace.places(), &group.check.argv, is_complete.then_some(&bodies));
    let is_conclusive = obstacle.is_none() && observations.iter().all(|part| part.body.services.is_empty());

    let summary = subject.adapter.summary(&scanner.tail());
    let mut secrets = scanner.secrets;
    secrets.add_arguments(&group.check);
    add_dotenv_files(&mut secrets, session, &observations, (!is_complete).then_some(after));
    let summary = summary.filter(|summary| !secrets.occur_in(summary.as_bytes(), Reach::Output));
    let output = scanner.writer.map_err(|why| anyhow!("{why}"))?;
    let writer = session.store.writer()?;
    after.store(&writer)?;
    let mut receipt = Receipt {
        check: group.check.clone(),
        files: group.files.clone(),
        root: session.workspace.places().stored_root(),
        started: ended.started,
        duration_ms: ended.duration_ms,
        bare_ms,
        agent: session.asker.agent.clone(),
        sandbox: session.sandbox.clone(),
        tree_before: before.tree,
        tree_after: after.tree,
        head: session.head.clone(),
        environment: writer.put(&session.variables.snapshot_with(&noise))?,
        executable: subject.executable.clone(),
        policy: group.rule.policy,
        observations: observations.iter().map(|part| writer.put(part)).collect::<Result<_, _>>()?,
        watched,
        stdin,
        exit: ended.exit,
        output: OutputInfo {
            id: writer.put_output(output)?,
            bytes: scanner.bytes,
            merged: ended.merged,
            terminal: ended.terminal,
        },
        summary: summary.unwrap_or_default(),
        exposure: Exposure::None,
        obstacle,
        results: None,
        suite: None,
    };
    if !tally.is_empty() || processes.iter().any(|process| runners::is_step(process.check.program())) {
        let publish = |process: &Process| publish(session, &writer, process, &receipt, &secrets);
        receipt.suite = Some(Suite {
            processes: processes.iter().map(publish).collect::<Result<_, _>>()?,
            files: tally.files(),
            tests: tally.counts.ran + tally.counts.reused,
            oldest: tally.oldest,
        });
    }
    let found: HashSet<_> = observations.iter().flat_map(|part| secrets.found_in(&part.encode())).collect();
    let in_parts = InParts { are_exposed: found.iter().any(|found| found.reach == Reach::Paths), found };
    let summary = receipt.summary.clone();
    Ok(Recorded { id: seal(session, &writer, &secrets, receipt, in_parts)?, is_conclusive, tally, summary })
}

/// Those that the run read or wrote and, given the workspace of a run not wholly seen, any that it may have.
fn add_dotenv_files(
    secrets: &mut Secrets,
    session: &Session,
    observations: &[Signed<Observation>],
    unseen: Option<&Snapshot>,
) {
    let places = session.workspace.places();
    let touched = observations.iter().flat_map(|part| part.body.inputs.iter().chain(&part.body.outputs));
    let seen = touched.filter(|file| is_dotenv(&file.path.path)).filter_map(|file| places.locate(&file.path));
    let possible = unseen.into_iter().flat_map(|snapshot| dotenv_files_around(places, snapshot));
    seen.chain(possible).for_each(|file| secrets.add_dotenv(&file));
}

/// Unseen, a known tool is taken to leave its stdin alone unless bytes wait there, and any other
/// command to read it unless it is a terminal.
fn stdin_use(subject: &Subject, ended: &Ended, is_complete: bool) -> StdinUse {
    let seen = ended.findings.as_ref().and_then(|findings| findings.stdin);
    let is_known =
        subject.adapter.purpose() == Purpose::Analysis || subject.adapter.name() != runners::generic().name();
    let assumed = match is_complete && seen.is_some() {
        true => StdinUse::Untouched,
        false if is_known || std::io::IsTerminal::is_terminal(&std::io::stdin()) => StdinUse::Duplicated,
        false => StdinUse::Read,
    };
    seen.map_or(assumed, |seen| seen.max(assumed))
}

fn obstacle(session: &Session, ended: &Ended, stdin: StdinUse) -> Option<Cause> {
    /// What `timeout` exits with, a shell whose child died of a signal that ends a run, and a Windows
    /// program after Ctrl-C.
    const CUT_SHORT: [i32; 7] = [124, 129, 130, 137, 141, 143, 0xC000_013A_u32.cast_signed()];
    let findings = ended.findings.as_ref();
    let got_bytes = match (stdin, session.stdin) {
        (StdinUse::Untouched, _) | (_, Stdin::Empty) => false,
        (StdinUse::Duplicated, Stdin::Open) => process::stdin() != Stdin::Open,
        _ => true,
    };
    // Windows tells each process of Ctrl-C on a new thread, which can come after the command's end.
    if let Some(signal) = ended.interrupted_by.or(process::interruption().filter(|_| cfg!(windows))) {
        Some(Reason::Interrupted.because(format_args!("signal {signal}")))
    } else if matches!(ended.exit, Exit::Signal(_)) || CUT_SHORT.contains(&ended.exit.code()) {
        Some(Reason::Interrupted.because(format_args!("exit status {}", ended.exit.code())))
    } else if got_bytes || findings.is_some_and(|findings| findings.read_inherited) {
        Some(Reason::ReadsStdin.into())
    } else if let Some(path) = findings.and_then(|findings| findings.changed_during_run.as_ref()) {
        Some(Reason::ChangedDuringRun.about(Detail::path(path)))
    } else if let Some(disturbance) = findings.and_then(|findings| findings.disturbance.as_ref()) {
        Some(Reason::Interrupted.because(&disturbance.what))
    } else {
        ended
            .output_outlived
            .then(|| Reason::ObservationIncomplete.because("a process kept the output open after the run"))
    }
}
