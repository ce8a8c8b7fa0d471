//! Running a plan's stale groups side by side, and making sure that their verdict is the suite's.

use std::{collections::BTreeSet, sync::mpsc, time::Instant};

use bstr::BString;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;

use super::{
    Answer, Attempt, NEED, Splitter, conflicts,
    launcher::Launcher,
    plan::{Plan, Settled, Stale},
    queue::Queue,
    report::GroupResult,
};
use crate::{
    engine::{
        entries::{ran_entry, reused_entry},
        process::{self, interruption},
        record::{FinishedRun, record},
        subject::Group,
        view::{Judgement, View},
    },
    model::{CheckNotes, GroupEntry, Reason},
    observe::Footprint,
};

pub struct Execution<'a> {
    splitter: &'a Splitter<'a>,
    view: &'a View<'a>,
    launcher: Launcher<'a>,
}

/// A group with a result, whether from a run or from a receipt.
struct Done {
    outcome: GroupResult,
    /// The group that was reused, which must still hold at the end.
    reused: Option<Group>,
    /// A run that has no receipt yet.
    unrecorded: Option<FinishedRun>,
    footprint: Footprint,
    earlier_verdicts: BTreeSet<bool>,
    /// Only a whole run can tell whether its failure is the split's fault.
    is_suspect: bool,
}

impl<'a> Execution<'a> {
    pub fn new(splitter: &'a Splitter<'a>, view: &'a View<'a>, launcher: Launcher<'a>) -> Self {
        Self { splitter, view, launcher }
    }

    pub fn run(self, mut plan: Plan, units: &[BString], whole: &Judgement, notes: &mut CheckNotes) -> Answer {
        let Splitter { session, subject, .. } = self.splitter;
        let start = Instant::now();
        // A file with no receipt of its own is stale for the reason that the whole suite is.
        for stale in plan.stale.iter_mut().chain(&mut plan.unreached) {
            if notes.groups.is_empty() && stale.cause.reason == Reason::NoReceipt {
                stale.cause = whole.cause.clone();
            }
        }
        let mut has_work = !plan.stale.is_empty();
        let (mut done, mut trouble) =
            self.settle(std::mem::take(&mut plan.settled), std::mem::take(&mut plan.stale));
        if trouble.is_some() || done.iter().any(|one| one.outcome.report.failed) {
            plan.skip_unreached();
        } else if !plan.unreached.is_empty() {
            let rest;
            (rest, trouble) = self.settle(Vec::new(), std::mem::take(&mut plan.unreached));
            done.extend(rest);
            (has_work, plan.narrowing) = (true, None);
        }
        let view = self.view;
        drop(self.launcher);
        notes.peak_bytes = notes.peak_bytes.max(has_work.then(process::peak_child_memory).flatten());
        let ran_ms = if has_work { start.elapsed().as_millis() as u64 } else { 0 };
        done.sort_by_key(|one| units.iter().position(|unit| one.outcome.entry.files.contains(unit)));

        let after = has_work
            .then(|| session.workspace.snapshot().ok())
            .flatten()
            .map(|after| View::new(session, after));
        let abandoned = |why: String, verdict, suspects| {
            Answer::Abandoned(Reason::SplitUnsafe.because(why), Attempt { ran_ms, verdict, suspects })
        };
        let trouble = trouble
            .or_else(|| conflict(self.splitter, &done, notes))
            .or_else(|| outdated(self.splitter, after.as_ref()?, &done));
        doubt_disturbed(&mut done);
        remember(&done, units, notes);
        if let Some(why) = trouble {
            return abandoned(why, None, Vec::new());
        }
        let after = after.as_ref().map_or(&view.snapshot, |after| &after.snapshot);
        let mut suspects = Vec::new();
        for one in &mut done {
            match one.unrecorded.take() {
                Some(run) if one.is_suspect => suspects.push(run),
                Some(run) => {
                    one.note_receipt(self.splitter, record(session, subject, run, &view.snapshot, after))
                }
                None => {}
            }
        }
        let outputs: Vec<_> = done.iter().map(|one| &one.outcome.output).collect();
        let merged = self.splitter.suite.merge(&outputs, session.elapsed());
        if let Some(suspect) = done.iter().find(|one| one.is_suspect) {
            let why = format!("{} (its failure may come from running apart)", suspect.outcome.entry.files[0]);
            let verdict = plan.skipped.is_empty().then_some((merged.output.exit, merged.summary));
            return abandoned(why, verdict, suspects);
        }
        if has_work && plan.skipped.is_empty() {
            let startup_ms = self.splitter.suite.startup_ms();
            let own_work = |one: &Done| one.outcome.entry.duration_ms.saturating_sub(startup_ms);
            notes.whole_ms =
                Some(notes.launch_ms.unwrap_or(0).max(startup_ms) + done.iter().map(own_work).sum::<u64>());
        }
        let outcomes = done.into_iter().map(|one| one.outcome).collect();
        Answer::Given(self.splitter.report(view, outcomes, plan, merged, ran_ms))
    }

    /// Gives every group its result. The text says why that could not be done.
    fn settle(&self, settled: Vec<Settled>, mut stale: Vec<Stale>) -> (Vec<Done>, Option<String>) {
        let mut done: Vec<_> = settled.into_iter().map(Done::reused).collect();
        if stale.is_empty() {
            return (done, None);
        }
        if self.splitter.one_process.is_some() && !stale.is_empty() {
            let files = stale.iter().flat_map(|one| one.files.clone()).collect();
            stale = vec![Stale { files, is_bound: true, ..stale.swap_remove(0) }];
        }
        let jobs = self.splitter.jobs();
        let progress = progress_bar(stale.iter().map(|one| one.files.len() as u64).sum(), self.splitter);
        let queue = Queue::new(stale, jobs, self.splitter.suite.startup_ms(), |file| {
            self.splitter.located(file).metadata().map_or(0, |metadata| metadata.len())
        });
        let workers = jobs.min(queue.len());
        let queue = Mutex::new(queue);
        let work = |results: mpsc::Sender<_>| {
            while interruption().is_none() {
                let Some(stale) = queue.lock().next() else { return };
                let result = self.run_group(stale, jobs / workers);
                match result.as_ref().map(|one| &one.outcome.entry) {
                    Ok(entry) => {
                        queue.lock().note_end(entry.files.len(), entry.duration_ms);
                        progress.inc(entry.files.len() as u64);
                    }
                    Err(_) => queue.lock().clear(),
                }
                let _ = results.send(result);
            }
        };
        let results: Vec<_> = std::thread::scope(|scope| {
            let (sender, ended) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, workers) {
                scope.spawn(move || work(sender));
            }
            // Recording must not hold up the next groups.
            self.launcher.record_search();
            ended.into_iter().map(|result| result.map(|one| self.record_pass(one))).collect()
        });
        progress.finish_and_clear();
        let mut trouble = interruption().map(|signal| format!("signal {signal}"));
        for result in results {
            match result {
                Ok(one) => done.push(one),
                Err(why) => trouble = trouble.or(Some(why)),
            }
        }
        (done, trouble)
    }

    fn run_group(&self, stale: Stale, cores: usize) -> Result<Done, String> {
        let step = &self.splitter.step_for(&stale.files, cores);
        let about = |why: &dyn std::fmt::Display| format!("{} ({why})", stale.files[0]);
        let mut finished = self.launcher.run(step, &stale.files).map_err(|error| about(&error))?;
        let (exit, duration_ms) = (finished.ended.exit, finished.ended.duration_ms);
        let report =
            self.splitter.suite.read(&finished.output).ok_or_else(|| {
                about(&format_args!("it ended with status {} and no full report", exit.code()))
            })?;
        let findings = finished.ended.findings.as_mut();
        if let Some(disturbance) = findings.as_ref().and_then(|findings| findings.disturbance.as_ref()) {
            return Err(about(&disturbance.what));
        }
        let group = self.splitter.group(step, &stale.files);
        Ok(Done {
            footprint: findings.map(|findings| std::mem::take(&mut findings.footprint)).unwrap_or_default(),
            reused: None,
            earlier_verdicts: stale.verdicts,
            is_suspect: false,
            outcome: GroupResult {
                entry: ran_entry(&group, stale.cause, exit, duration_ms),
                evidence: None,
                report,
                output: finished.output.clone(),
            },
            unrecorded: Some(self.launcher.recordable(group, finished.ended, &finished.output)),
        })
    }

    /// A pass is recorded at once, so that it survives a host's timeout. A failure waits until no
    /// other group can be to blame, and a run that was not wholly seen until the tree is known.
    fn record_pass(&self, mut done: Done) -> Done {
        let is_seen = |run: &mut FinishedRun| {
            run.ended.findings.as_ref().is_some_and(|findings| findings.observation.gap.is_none())
        };
        if let Some(run) = done.unrecorded.take_if(|run| !done.outcome.report.failed && is_seen(run)) {
            let (splitter, snapshot) = (self.splitter, &self.view.snapshot);
            done.note_receipt(splitter, record(splitter.session, splitter.subject, run, snapshot, snapshot));
        }
        done
    }
}

impl Done {
    fn reused(Settled { group, evidence, route, output, report }: Settled) -> Self {
        let services = evidence.services().cloned().collect();
        Self {
            outcome: GroupResult {
                entry: reused_entry(&group, &evidence, route),
                evidence: Some(evidence),
                output,
                report,
            },
            reused: Some(group),
            unrecorded: None,
            footprint: Footprint { addresses: services, ..Footprint::default() },
            earlier_verdicts: BTreeSet::new(),
            is_suspect: false,
        }
    }

    fn note_receipt(
        &mut self,
        splitter: &Splitter,
        recorded: anyhow::Result<crate::engine::record::Recorded>,
    ) {
        let entry: &mut GroupEntry = &mut self.outcome.entry;
        match recorded {
            Ok(recorded) => {
                entry.receipt = Some(recorded.id);
                entry.flaky |= recorded.is_conclusive
                    && self.earlier_verdicts.contains(&(self.outcome.output.exit != 0));
            }
            Err(error) => splitter.session.warn(format_args!("not recorded: {error:#}")),
        }
    }
}

fn conflict(splitter: &Splitter, done: &[Done], notes: &mut CheckNotes) -> Option<String> {
    let groups: Vec<_> = done
        .iter()
        .map(|Done { outcome, footprint, .. }| conflicts::GroupAccesses {
            files: &outcome.entry.files,
            footprint,
        })
        .collect();
    let any_ran = done.iter().any(|one| one.reused.is_none());
    let (together, shared) =
        any_ran.then(|| conflicts::find(&groups, splitter.session.workspace.places())).flatten()?;
    together.into_iter().for_each(|files| conflicts::bind(&mut notes.together, files));
    Some(format!("{shared} (groups share it)"))
}

fn doubt_disturbed(done: &mut [Done]) {
    for at in 0..done.len() {
        let disturbs = |other: usize| {
            other != at && conflicts::could_disturb(&done[other].footprint, &done[at].footprint)
        };
        if done[at].outcome.report.failed && (0..done.len()).any(disturbs) {
            done[at].is_suspect = true;
        }
    }
}

/// A reused group whose inputs were changed while the others ran, by them or by someone else.
fn outdated(splitter: &Splitter, after: &View, done: &[Done]) -> Option<String> {
    let judged =
        done.iter().filter_map(|one| Some(after.judge(splitter.subject, one.reused.as_ref()?, NEED)));
    let missed = { judged }
        .find(|judgement| judgement.reuse.is_none() && judgement.cause.reason != Reason::Expired)?;
    Some(format!("{} (it changed while other groups ran)", missed.cause.detail))
}

fn remember(done: &[Done], units: &[BString], notes: &mut CheckNotes) {
    let known: BTreeSet<_> = units.iter().collect();
    let settled: BTreeSet<_> = done.iter().flat_map(|one| &one.outcome.entry.files).collect();
    notes
        .groups
        .iter_mut()
        .for_each(|(files, _)| files.retain(|file| known.contains(file) && !settled.contains(file)));
    notes.groups.retain(|(files, _)| !files.is_empty());
    notes
        .groups
        .extend(done.iter().map(|one| (one.outcome.entry.files.clone(), one.outcome.entry.duration_ms)));
    notes.groups.sort();
}

fn progress_bar(files: u64, splitter: &Splitter) -> ProgressBar {
    let target = if splitter.session.console.layout.terminals[1] {
        ProgressDrawTarget::stderr()
    } else {
        return ProgressBar::hidden();
    };
    let style = ProgressStyle::with_template("click: running {bar:30} {pos}/{len} test files, {elapsed}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::with_draw_target(Some(files), target).with_style(style);
    bar.enable_steady_tick(std::time::Duration::from_millis(250));
    bar
}
