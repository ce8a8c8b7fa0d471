//! Printing and logging the answer that the groups give together.

use bstr::BString;

use super::{Splitter, plan::Plan};
use crate::{
    engine::{
        console::{ReuseLine, ran_by},
        entries::{ran_entry, request_of},
        replay::after_showing,
        view::{Judgement, View},
    },
    model::{Cause, Exit, GroupDecision, GroupEntry, ObjectId, Request, Stream, text::count},
    reuse::Evidence,
    runners::suite::{Merged, Output, Report},
};

pub struct GroupResult {
    pub entry: GroupEntry,
    /// The receipt that was reused.
    pub evidence: Option<Evidence>,
    pub output: Output,
    pub report: Report,
}

fn reused_and_ran(outcomes: &[GroupResult]) -> (Vec<&GroupResult>, Vec<&GroupResult>) {
    outcomes.iter().partition(|one| one.evidence.is_some())
}

impl Splitter<'_> {
    /// `plan` has only its skipped files left. `ran_ms` is the time in which some group was running.
    pub(super) fn report(
        &self,
        view: &View,
        outcomes: Vec<GroupResult>,
        plan: Plan,
        merged: Merged,
        ran_ms: u64,
    ) -> Exit {
        let console = self.session.console;
        let (reused, ran) = reused_and_ran(&outcomes);
        // A share with no group, or with none that has a test, has not failed.
        let is_empty_share = self.options.shard.is_some() && !outcomes.iter().any(|one| one.report.failed);
        let exit = Exit::Code(if is_empty_share { 0 } else { merged.output.exit });
        let printed = || Some([&merged.output.stdout[..], &merged.output.stderr].concat());
        let is_one_line = ran.is_empty() && !reused.is_empty() && exit.passed() && console.spares(printed);
        let kind = match (self.options.shard, &plan.narrowing) {
            (Some(shard), _) => format!("shard {shard} of a split suite"),
            (None, Some(_)) => "narrowed suite".into(),
            (None, None) => "split suite".into(),
        };

        let mut request = self.request(view, exit, &outcomes, plan.skipped, ran_ms);
        if is_one_line {
            request.saved_bytes = (merged.output.stdout.len() + merged.output.stderr.len()) as u64;
        }
        let id = self.session.log(request);

        plan.narrowing.inspect(|narrowing| console.say(narrowing));
        let evidence = reused.iter().filter_map(|one| one.evidence.as_ref());
        match evidence.max_by_key(|evidence| evidence.receipt.started).filter(|_| ran.is_empty()) {
            Some(newest) => {
                let what = if exit.passed() { "reused pass" } else { "replayed failure" };
                let line = ReuseLine {
                    what: format!("{what} ({kind}, {})", count(reused.len(), "group")),
                    summary: merged.summary,
                    source: format!("{}, receipt {}", ran_by(newest), id.unwrap_or(newest.id).short()),
                };
                console.announce(&line, is_one_line);
            }
            None => console.say(format_args!("{kind}: {}", tally(&reused, &ran))),
        }
        if is_one_line || outcomes.is_empty() { exit } else { self.show(&merged.output, exit, id) }
    }

    fn request(
        &self,
        view: &View,
        exit: Exit,
        outcomes: &[GroupResult],
        skipped: Vec<(Vec<BString>, Cause)>,
        ran_ms: u64,
    ) -> Request {
        let (reused, ran) = reused_and_ran(outcomes);
        // One whole run would have started the runner once, and not once a group.
        let work = |some: &[&GroupResult]| {
            some.iter().map(|one| one.entry.duration_ms.saturating_sub(self.suite.startup_ms())).sum::<u64>()
        };
        let launch_ms = self.notes.launch_ms.filter(|_| ran.is_empty()).unwrap_or(0);
        let skipped = skipped.into_iter().map(|(files, cause)| GroupEntry {
            files,
            decision: GroupDecision::Skipped,
            cause,
            receipt: None,
            exit: None,
            duration_ms: 0,
            tests: 0,
            flaky: false,
        });
        let groups = outcomes.iter().map(|one| one.entry.clone()).chain(skipped).collect();
        Request {
            duration_ms: ran_ms,
            saved_ms: (work(&reused) + launch_ms).try_into().unwrap_or(i64::MAX),
            parallel_ms: work(&ran).saturating_sub(ran_ms),
            split: true,
            ..request_of(self.subject, view, exit, groups)
        }
    }

    fn show(&self, output: &Output, exit: Exit, id: Option<ObjectId>) -> Exit {
        // Whichever stream holds the runner's summary goes last.
        let mut streams = [(Stream::Stderr, &output.stderr), (Stream::Stdout, &output.stdout)];
        if self.suite.reports_on_stderr() {
            streams.reverse();
        }
        let mut screen = self.session.console.screen();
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

/// As in `1 group run (input-changed: a.py), 3 reused`.
fn tally(reused: &[&GroupResult], ran: &[&GroupResult]) -> String {
    let why = ran.first().map(|first| format!(" ({})", first.entry.cause)).unwrap_or_default();
    let replayed = match reused.iter().filter(|one| one.report.failed).count() {
        0 => String::new(),
        failed => format!(" ({} replayed)", count(failed, "failure")),
    };
    format!("{} run{why}, {} reused{replayed}", count(ran.len(), "group"), reused.len())
}
