//! Printing and logging the answer that the groups give together.

use super::{Splitter, plan::Plan};
use crate::{
    model::{Exit, GroupDecision, GroupEntry, Request, Stream, text::count},
    reuse::Evidence,
    runner::suite::{Merged, Output, Report},
    verify::{
        console::{ReuseLine, ran_by},
        entries::{ran_entry, request_of},
        replay::after_showing,
        view::{Judgement, View},
    },
};

pub struct Outcome {
    pub entry: GroupEntry,
    /// The receipt that was reused.
    pub evidence: Option<Evidence>,
    pub output: Output,
    pub report: Report,
}

pub struct Totals {
    /// The time in which some group was running.
    pub ran_ms: u64,
    pub startup_ms: u64,
    pub confirmations: u32,
}

impl Splitter<'_> {
    /// `plan` has only its skipped files left.
    pub(super) fn report(
        &self,
        view: &View,
        outcomes: Vec<Outcome>,
        plan: Plan,
        merged: Merged,
        totals: Totals,
    ) -> Exit {
        let console = self.session.console;
        let (reused, ran): (Vec<_>, Vec<_>) = outcomes.iter().partition(|one| one.evidence.is_some());
        // A share with no group, or with none that has a test, has not failed.
        let is_empty_share = self.options.shard.is_some() && !outcomes.iter().any(|one| one.report.failed);
        let exit = Exit::Code(if is_empty_share { 0 } else { merged.output.exit });
        let is_one_line = ran.is_empty() && !reused.is_empty() && exit.passed() && console.is_brief;
        // One whole run would have started the runner once, and not once a group.
        let work = |some: &[&Outcome]| {
            some.iter().map(|one| one.entry.duration_ms.saturating_sub(totals.startup_ms)).sum::<u64>()
        };
        let launch_ms = self.notes.launch_ms.filter(|_| ran.is_empty()).unwrap_or(0);
        let skipped = plan.skipped.into_iter().map(|(files, cause)| GroupEntry {
            files,
            decision: GroupDecision::Skipped,
            cause,
            receipt: None,
            exit: None,
            duration_ms: 0,
            flaky: false,
        });
        let id = self.session.log(Request {
            duration_ms: totals.ran_ms,
            saved_ms: work(&reused) + launch_ms,
            parallel_ms: work(&ran).saturating_sub(totals.ran_ms),
            saved_bytes: if is_one_line {
                (merged.output.stdout.len() + merged.output.stderr.len()) as u64
            } else {
                0
            },
            split: true,
            confirmations: totals.confirmations,
            ..request_of(
                self.subject,
                view,
                exit,
                outcomes.iter().map(|one| one.entry.clone()).chain(skipped).collect(),
            )
        });

        let kind = match (self.options.shard, &plan.narrowing) {
            (Some(shard), _) => format!("shard {shard} of a split suite"),
            (None, Some(_)) => "narrowed suite".into(),
            (None, None) => "split suite".into(),
        };
        plan.narrowing.inspect(|narrowing| console.say(narrowing));
        let newest = reused
            .iter()
            .filter_map(|one| one.evidence.as_ref())
            .max_by_key(|evidence| evidence.receipt.started);
        match (ran.first(), newest) {
            (None, Some(newest)) => {
                let what = if exit.passed() { "reused pass" } else { "replayed failure" };
                let source = format!("{}, receipt {}", ran_by(newest), id.unwrap_or(newest.id).short());
                let line = ReuseLine {
                    what: format!("{what} ({kind}, {})", count(reused.len(), "group")),
                    summary: merged.summary,
                    source,
                };
                console.announce(&line, is_one_line);
            }
            (first, _) => {
                let why = first.map(|first| format!(" ({})", first.entry.cause)).unwrap_or_default();
                let replayed = match reused.iter().filter(|one| one.report.failed).count() {
                    0 => String::new(),
                    failed => format!(" ({} replayed)", count(failed, "failure")),
                };
                console.say(format_args!(
                    "{kind}: {} run{why}, {} reused{replayed}",
                    count(ran.len(), "group"),
                    reused.len()
                ));
            }
        }
        if is_one_line || outcomes.is_empty() {
            return exit;
        }
        // Whichever stream holds the runner's summary goes last.
        let mut streams = [(Stream::Stderr, &merged.output.stderr), (Stream::Stdout, &merged.output.stdout)];
        if self.suite.reports_on_stderr() {
            streams.reverse();
        }
        let mut screen = console.screen();
        let shown = streams.iter().try_for_each(|(stream, bytes)| screen.write(*stream, bytes));
        let shown =
            shown.and(screen.finish(exit.passed(), id.map(|id| format!("click show {}", id.short()))));
        after_showing(self.session, exit, shown)
    }

    pub(super) fn report_interruption(&self, view: &View, whole: &Judgement, signal: i32) -> Exit {
        let (exit, ran_ms) = (Exit::Signal(signal), self.session.elapsed().as_millis() as u64);
        let entry = ran_entry(&self.subject.whole, whole.cause.clone(), exit, ran_ms);
        self.session.log(Request {
            duration_ms: ran_ms,
            split: true,
            ..request_of(self.subject, view, exit, vec![entry])
        });
        self.session.console.say("the split suite was interrupted; the groups that had passed are kept");
        exit
    }
}
