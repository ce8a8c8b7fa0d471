//! Answering for a whole suite from groups of its test files, each reused or run by itself.
//!
//! Splitting must not change the verdict. Whatever casts doubt on a group's result ends the attempt,
//! and the command is run whole.

mod audit;
mod conflicts;
mod execution;
mod launcher;
mod plan;
mod queue;
mod report;
mod shard;

use std::path::PathBuf;

use bstr::BString;

pub use shard::Shard;

use self::{
    execution::Execution,
    launcher::Launcher,
    plan::{Plan, Settled},
};
use super::{
    Forecast, Options, check_of,
    process::interruption,
    record::FinishedRun,
    session::Session,
    subject::{Group, Subject},
    view::{Judgement, View},
};
use crate::{
    model::{Cause, CheckNotes, Exit, Reason, Receipt, Request, Signed, StoredPath, os_string_of},
    reuse::{OutputNeed, Stdin},
    runners::{
        suite::{Output, Step, Suite},
        suite_of,
    },
};

/// A group's output is parsed, so it must be the real bytes, with the streams apart.
const NEED: OutputNeed = OutputNeed::Apart;

pub struct Splitter<'a> {
    session: &'a Session<'a>,
    subject: &'a Subject,
    options: &'a Options,
    suite: Box<dyn Suite>,
    notes: CheckNotes,
    is_observed: bool,
    /// Why the files that run must share one process, so that only narrowing is of use.
    one_process: Option<String>,
}

pub enum Answer {
    Given(Exit),
    /// No test has run.
    RunWhole,
    Abandoned(Cause, Attempt),
}

/// What is left of a split that gave way to a whole run.
pub struct Attempt {
    pub ran_ms: u64,
    /// The groups' exit status and counts, if they all ended.
    verdict: Option<(i32, String)>,
    /// Failures that may be recorded if the whole run bears them out.
    suspects: Vec<FinishedRun>,
}

/// Why a command is not split.
pub enum Unsplit {
    /// No machine splits it, whatever its store, key and observer. There is no reason if it is no suite.
    Anywhere(Option<String>),
    Here(String),
}

impl Unsplit {
    pub fn why(self) -> Option<String> {
        match self {
            Self::Anywhere(why) => why,
            Self::Here(why) => Some(why),
        }
    }
}

impl<'a> Splitter<'a> {
    pub fn new(
        session: &'a Session<'a>,
        subject: &'a Subject,
        options: &'a Options,
    ) -> Result<Self, Unsplit> {
        let suite = suite_of(&subject.whole.argv, &subject.folder).map_err(Unsplit::Anywhere)?;
        let notes = session.store.notes(subject.whole.check.id());
        let wish = subject.whole.rule.split;
        if wish == Some(false) {
            return Err(Unsplit::Anywhere(Some("the policy says so".into())));
        }
        if let Some(why) = notes.unsplit.clone().or_else(|| session.key.clone().err()) {
            return Err(Unsplit::Here(why));
        }
        let is_observed = session.observes(&notes);
        let one_process = if !session.settings.split {
            Some("splitting is switched off".to_owned())
        } else {
            (!is_observed && wish != Some(true))
                .then(|| "there is no observer, and the policy does not say `split = true`".to_owned())
        };
        Ok(Self { session, subject, options, suite, notes, is_observed, one_process })
    }

    /// Why this request, unlike some other of the same check, must be one run.
    fn must_run_whole(&self, view: &View, whole: &Judgement) -> Option<String> {
        let has_several = || {
            self.subject.whole.rule.split == Some(true)
                || !self.notes.groups.is_empty()
                || view
                    .snapshot
                    .files()
                    .iter()
                    .filter(|(path, _)| self.suite.could_be_test(path))
                    .nth(1)
                    .is_some()
        };
        if self.options.no_split {
            Some("that was asked for".into())
        } else if whole.verdicts.contains(&false) || whole.cause.reason == Reason::Flaky {
            Some("it has failed whole on these inputs".into())
        } else if self.session.stdin == Stdin::Waiting {
            Some("bytes wait on its standard input".into())
        } else if !has_several() {
            Some("it has fewer than two test files".into())
        } else {
            self.one_process.clone().filter(|_| !self.narrows(whole))
        }
    }

    pub fn answer(&self, view: &View, whole: &Judgement) -> Answer {
        if self.must_run_whole(view, whole).is_some() {
            return Answer::RunWhole;
        }
        let mut notes = self.notes.clone();
        let answer = self.attempt(view, whole, &mut notes);
        if notes != self.notes {
            self.session.save_notes(&self.subject.whole.check, notes);
        }
        match (answer, interruption()) {
            (Answer::RunWhole | Answer::Abandoned(..), Some(signal)) => {
                Answer::Given(self.report_interruption(view, whole, signal))
            }
            (answer, _) => answer,
        }
    }

    fn attempt(&self, view: &View, whole: &Judgement, notes: &mut CheckNotes) -> Answer {
        let launcher = Launcher::new(self, view);
        let recorded = self.recorded_units(view);
        // Finding the files again would cost much of what the whole of a quick suite does.
        let is_quick = self.is_quick() && !self.narrows(whole);
        if recorded.is_none() && is_quick && !self.would_reuse_most(view) {
            return Answer::RunWhole;
        }
        let units = match recorded.unwrap_or_else(|| launcher.discover(notes)) {
            Ok(units) if units.len() > 1 => units,
            _ => return Answer::RunWhole,
        };
        let mut plan = self.plan(view, &units);
        if self.narrows(whole) {
            self.narrow(view, &units, &mut plan);
        }
        self.options.shard.inspect(|shard| shard.select(&units, &mut plan));
        let spares_nothing = plan.settled.is_empty() && plan.skipped.is_empty() && plan.unreached.is_empty();
        let is_one_group = self.one_process.is_some()
            || plan.stale.first().is_some_and(|stale| stale.files.len() == units.len() && stale.is_bound);
        let is_pointless =
            (spares_nothing && (is_quick || is_one_group)) || (is_quick && plan.stale.len() > self.jobs());
        if (is_pointless || self.is_too_costly(&plan)) && self.options.shard.is_none() {
            return Answer::RunWhole;
        }
        Execution::new(self, view, launcher).run(plan, &units, whole, notes)
    }

    /// Whether the tests take no longer than starting their runner does, or hardly any time at all.
    fn is_quick(&self) -> bool {
        const TRIFLE_MS: u64 = 400;
        let times = self.notes.whole_ms.zip(self.notes.launch_ms);
        self.subject.whole.rule.split != Some(true)
            && self.options.shard.is_none()
            && times.is_some_and(|(whole, launch)| whole < launch + launch.max(TRIFLE_MS))
    }

    /// Whether starting each stale group would cost more than the cores and the reuse gain.
    fn is_too_costly(&self, plan: &Plan) -> bool {
        let stale_ms = plan.stale.iter().filter_map(|stale| stale.took_ms).sum::<u64>();
        self.subject.whole.rule.split != Some(true)
            && plan.stale.len() > self.jobs()
            && plan.skipped.is_empty()
            && self.notes.whole_ms.is_some_and(|whole_ms| stale_ms / self.jobs() as u64 > whole_ms * 3 / 2)
    }

    fn last_units(&self) -> Vec<BString> {
        let is_there = |file: &&BString| self.located(file).exists();
        let mut units: Vec<_> =
            self.notes.groups.iter().flat_map(|(files, _)| files).filter(is_there).cloned().collect();
        units.sort();
        units
    }

    fn would_reuse_most(&self, view: &View) -> bool {
        let plan = self.plan(view, &self.last_units());
        plan.stale.len() <= plan.settled.len().min(self.jobs()) && !plan.settled.is_empty()
    }

    /// What each group would do. The error says why the command would run whole, if it is worth saying.
    pub fn forecast(&self, view: &View, whole: &Judgement) -> Result<Vec<Forecast>, Option<String>> {
        if let Some(why) = self.must_run_whole(view, whole) {
            return Err(Some(why));
        }
        let recorded = self.recorded_units(view);
        let Plan { settled, stale, .. } =
            self.plan(view, &recorded.clone().unwrap_or_else(|| Ok(self.last_units()))?);
        let search = recorded
            .is_none()
            .then(|| view.judge(self.subject, &self.group(&self.suite.discovery(), &[]), NEED).cause);
        let is_unknown =
            stale.is_empty() && search.as_ref().is_none_or(|cause| cause.reason == Reason::NoReceipt);
        if settled.is_empty() && (is_unknown || self.is_quick()) {
            return Err(self.is_quick().then(|| "it is too quick to gain by it".into()));
        }
        let reused =
            settled.into_iter().map(|one| Forecast::new(one.group.files, one.route, Some(&one.evidence)));
        let mut groups: Vec<_> =
            reused.chain(stale.into_iter().map(|one| Forecast::new(one.files, one.cause, None))).collect();
        groups.sort_by(|a, b| a.files.cmp(&b.files));
        groups.extend(
            search.map(|cause| Forecast::new(vec!["(the search for test files)".into()], cause, None)),
        );
        Ok(groups)
    }

    /// After a whole run: its time, and whether it agrees with the groups. If not, it wins for good.
    pub fn learn_from_whole(&self, view: View, request: &Request, attempt: Option<Attempt>) {
        let receipt = request.groups.first().and_then(|group| group.receipt);
        let Some(Ok(Signed::<Receipt> { body: whole, .. })) = receipt.map(|id| self.session.store.get(id))
        else {
            return;
        };
        let mut notes = self.session.store.notes(self.subject.whole.check.id());
        if whole.obstacle.as_ref().is_some_and(|cause| cause.reason == Reason::Interrupted)
            || notes.launch_ms.is_none()
        {
            return;
        }
        let view = view.renewed();
        let (verdict, suspects) =
            attempt.map_or((None, Vec::new()), |attempt| (attempt.verdict, attempt.suspects));
        let verdict = verdict.or_else(|| self.recorded_verdict(&view)).filter(|_| whole.obstacle.is_none());
        match verdict {
            Some((exit, summary)) if exit != whole.exit.code() => {
                let why = format!("a whole run ({}) disagreed with its groups ({summary})", whole.summary);
                self.session.console.say(format_args!("{why}; the suite will not be split again"));
                notes.unsplit = Some(why);
            }
            Some(_) => {
                for run in suspects {
                    let _ = super::record::record(
                        self.session,
                        self.subject,
                        run,
                        &view.snapshot,
                        &view.snapshot,
                    );
                }
            }
            None => {}
        }
        // A run that stopped at an error says nothing of how long the suite takes.
        if matches!(whole.exit.code(), 0 | 1) {
            notes.whole_ms = Some(whole.duration_ms);
        }
        self.session.save_notes(&self.subject.whole.check, notes);
    }

    /// What the groups' receipts say of the present, if they say it all.
    fn recorded_verdict(&self, view: &View) -> Option<(i32, String)> {
        let plan = self.plan(view, &self.recorded_units(view)?.ok()?);
        let outputs: Vec<_> = plan.settled.iter().map(|one: &Settled| &one.output).collect();
        let merged = (plan.stale.is_empty() && !outputs.is_empty())
            .then(|| self.suite.merge(&outputs, <_>::default()))?;
        Some((merged.output.exit, merged.summary))
    }

    /// As many as there are cores, and as fit into the free memory.
    fn jobs(&self) -> usize {
        let cores = match self.session.settings.jobs {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            jobs => jobs as usize,
        };
        let fitting =
            queue::free_memory().zip(self.notes.peak_bytes).map(|(free, peak)| (free / peak.max(1)) as usize);
        cores.min(fitting.unwrap_or(cores)).max(1)
    }

    fn located(&self, file: &[u8]) -> PathBuf {
        self.session.workspace.root().join(os_string_of(file)).components().collect()
    }

    fn all_located(&self, files: &[BString]) -> Vec<PathBuf> {
        files.iter().map(|file| self.located(file)).collect()
    }

    /// The suite's units as discovery printed them, from the workspace's root.
    fn units_in(&self, discovered: &Output) -> Result<Vec<BString>, String> {
        let inside = |unit: &PathBuf| {
            let file = StoredPath::below(self.session.workspace.root(), unit)
                .ok_or("a test file lies outside the workspace")?;
            Ok(if file.is_empty() { ".".into() } else { file })
        };
        self.suite.units(discovered)?.iter().map(inside).collect()
    }

    fn group(&self, step: &Step, files: &[BString]) -> Group {
        Group {
            argv: [&step.argv[..], &step.extra_args].concat(),
            check: check_of(
                self.session.workspace.root(),
                &self.subject.folder,
                &[&step.argv[..], &step.label].concat(),
            ),
            files: files.to_vec(),
            rule: self.subject.rule(self.session, files),
        }
    }
}
