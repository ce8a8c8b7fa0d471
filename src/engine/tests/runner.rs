//! One runner's process, from its collection until it tells what ran.

use std::{
    collections::BTreeSet,
    ffi::OsString,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, anyhow, ensure};
use bstr::{BString, ByteSlice};
use rustc_hash::FxHashMap;

use super::{
    claim::Claim,
    history::{History, Key, reports_of},
    narrowing::{Narrowing, Unreached},
    plan::{Tests, demand_all, plan},
    present::{Collected, Present, members_of},
    protocol::{Answer, Choose, Reach, Recall, Record, Report},
    reach::reach,
    sources::Sources,
};
use crate::{
    engine::{Shard, check_of, replay::unavailable, session::Session, subject::Subject},
    model::{
        Cause, Dependency, Digest, Executable, ObjectId, Outcome, Reason, Results, TestResult, Time, bytes_of,
    },
    observe::Question,
    reuse::selection::{Plan, Selection, Source, Wanted},
    runners::{self, SourceReader},
    workspace::{Variables, replace_path},
};

/// A result with its test's position. Its `after` holds positions too, and its report is still apart.
pub(super) type Positioned = (u32, TestResult, Report);

/// What the request wants of every runner.
pub struct Wishes {
    /// Why the command is not answered from one receipt.
    pub cause: Cause,
    /// Every test is to run, for that cause.
    pub runs_all: bool,
    pub shard: Option<Shard>,
    pub narrowing: Option<Narrowing>,
}

pub struct Runner<'a> {
    pub session: &'a Session<'a>,
    subject: &'a Subject,
    pub key: Key,
    pub interpreter: Executable,
    pub sources: Arc<Sources<'a>>,
    pub started: Time,
    history: History,
    /// How many tests its last run of the whole suite had.
    pub suite_size: usize,
    pub chosen: Option<Chosen<'a>>,
    /// Why nothing that it records may be reused.
    pub obstacle: Option<Cause>,
}

pub struct Chosen<'a> {
    pub tests: Tests,
    pub present: Present<'a>,
    pub selection: Selection,
    /// By record, for those that have any.
    reports: Vec<Vec<String>>,
    /// The results that would have been handed back, had the request not wanted every test run.
    pub claims: Vec<(usize, Claim)>,
    /// See [`Choose::open`].
    pub open: Option<String>,
    /// See [`Choose::is_unordered`]. An open list is so too.
    pub is_unordered: bool,
    pub unreached: Option<Unreached>,
}

impl<'a> Runner<'a> {
    pub fn new(
        session: &'a Session<'a>,
        subject: &'a Subject,
        recall: &Recall,
        folder: &Path,
        tree: ObjectId,
    ) -> anyhow::Result<Self> {
        let reader = runners::source_reader(&recall.runner).unwrap_or(&SourceReader::NONE);
        let interpreter = session.workspace.executable(&recall.interpreter)?;
        let words = [&recall.runner].into_iter().chain(&recall.packages).chain(&recall.setting);
        let words: Vec<OsString> = words.map(Into::into).collect();
        let key = Key::new(check_of(session.workspace.root(), folder, &words));
        let history = History::of(session, &key, &interpreter, tree);
        let program = dunce::canonicalize(&recall.interpreter)?;
        Ok(Self {
            sources: Arc::new(Sources::new(session, reader, &program, interpreter.content)),
            suite_size: history.suite_size(),
            started: Time::now(),
            chosen: None,
            obstacle: None,
            session,
            subject,
            key,
            interpreter,
            history,
        })
    }

    pub fn recalled_facts(&self, recall: &Recall) -> Vec<String> {
        let is_wanted = |test: &TestResult| {
            recall.tests.as_ref().is_none_or(|ids| test.id.to_str().is_ok_and(|id| ids.contains(id)))
        };
        let dependencies = self.history.loaded().flat_map(|results| dependencies_of(results, is_wanted));
        let names = dependencies
            .filter_map(|it| if let Dependency::Fact { name, .. } = it { Some(name) } else { None });
        names.collect::<BTreeSet<_>>().into_iter().cloned().collect()
    }

    pub fn choose(&mut self, choose: Choose, wishes: &Wishes) -> anyhow::Result<Answer> {
        let (session, places) = (self.session, self.session.workspace.places());
        let stored = |path: &Path| places.store(&dunce::canonicalize(path).unwrap_or_else(|_| path.into()));
        let named = |path: &PathBuf| file_name(session, path);
        let list = choose.tests.into_iter().map(|(id, file)| Wanted { id: id.into(), file });
        let tests = Tests { files: choose.files.iter().map(named).collect(), list: list.collect() };
        ensure!(tests.list.iter().all(|test| (test.file as usize) < tests.files.len()), "a test has no file");
        let variables = choose.environment.into_iter().map(|(name, value)| (name.into(), value.into()));
        let fact = |(name, text): (String, Option<String>)| Some((name, Digest::of(text?.as_bytes())));
        let mut scopes = FxHashMap::<_, Vec<_>>::default();
        for (path, members) in choose.scopes.into_iter().chain(choose.variants) {
            scopes.entry(stored(&path)).or_default().push(members_of(&members));
        }
        let collected = Collected {
            variables: Variables::of(
                places,
                session.key.as_ref().map_err(|why| anyhow!("{why}"))?,
                variables,
            ),
            facts: choose.facts.into_iter().filter_map(fact).collect(),
            scopes,
        };
        let present = Present::new(session, &self.subject.whole.rule, self.sources.clone(), Some(collected));
        let history = std::mem::take(&mut self.history);
        let selection = plan(session, self.subject, &present, history, &tests, &wishes.cause);
        let (reports, claims, open) = (Vec::new(), Vec::new(), choose.open);
        let is_unordered = choose.is_unordered || open.is_some();
        let chosen =
            Chosen { tests, present, selection, reports, claims, open, is_unordered, unreached: None };
        let chosen = self.chosen.insert(chosen);

        for (position, why) in choose.always {
            chosen.selection.demand(position as usize, &Arc::new(Reason::AlwaysRun.because(why)));
        }
        if let Some(why) = choose.all {
            demand_all(&mut chosen.selection, Reason::AlwaysRun.because(why));
        }
        if is_unordered {
            chosen.selection.isolate();
            chosen.demand_failures();
        }
        if let (Some(shard), None) = (wishes.shard, &chosen.open) {
            let own = shard.share(&chosen.tests.files);
            let others = (0..chosen.tests.list.len())
                .filter(|&position| !own.contains(chosen.tests.file_of(position)));
            others.for_each(|position| chosen.selection.skip(position));
        }
        if let (Some(narrowing), true) = (wishes.narrowing, choose.may_narrow) {
            chosen.unreached = narrowing.unreached(session, &chosen.tests, &chosen.selection);
            let unreached = chosen.unreached.iter().filter(|_| narrowing == Narrowing::Always);
            unreached.flat_map(|it| &it.positions).for_each(|&position| chosen.selection.skip(position));
        }
        chosen.load_reports(session);
        chosen.selection.settle();
        if wishes.runs_all {
            chosen.claims = chosen.claims();
            demand_all(&mut chosen.selection, wishes.cause.clone());
        }
        // A run of every test that was asked for is the bare command's in this too.
        Ok(chosen.answer(if wishes.runs_all { 1 } else { session.settings.processes() }))
    }

    /// Notes which tests were put off for good. Completes an open list with what the runner has found,
    /// and gives each test that ran its cause.
    pub fn close_list(&mut self, record: &Record, wishes: &Wishes) {
        if let Some(Chosen { selection, unreached: Some(unreached), .. }) = &mut self.chosen {
            let ran: BTreeSet<_> = record.tests.iter().map(|test| test.position as usize).collect();
            unreached.positions.retain(|position| !ran.contains(position));
            unreached.positions.iter().for_each(|&position| selection.skip(position));
        }
        let Some(Chosen { tests, selection, open: Some(_), .. }) = &mut self.chosen else { return };
        let uncached = Arc::new(Reason::AlwaysRun.because("the runner's own cache did not answer"));
        record.tests.iter().for_each(|test| selection.demand(test.position as usize, &uncached));
        let known: BTreeSet<_> = tests.files.iter().cloned().collect();
        let names_cause = matches!(wishes.cause.reason, Reason::InputChanged | Reason::NoReceipt);
        for found in &record.found {
            let file = file_name(self.session, &found.file);
            let cause = if wishes.runs_all || names_cause || known.is_empty() {
                wishes.cause.clone()
            } else if known.contains(&file) {
                Reason::InputChanged.because("what it is built from")
            } else {
                Reason::NoReceipt.because("it has not run before")
            };
            selection.add(if found.is_skipped { Plan::Skip } else { Plan::Run(Arc::new(cause)) });
            tests.list.push(Wanted { id: found.id.as_str().into(), file: tests.files.len() as u32 });
            tests.files.push(file);
        }
    }

    /// Describes the sources that have been imported, while the tests run.
    pub fn describer(&self, imported: Vec<PathBuf>) -> impl FnOnce() + Send + use<'a> {
        let (session, sources) = (self.session, self.sources.clone());
        let is_wanted = session.uses_function_level(&self.subject.whole.rule);
        move || {
            let present = |path: &PathBuf| sources.present(&session.workspace.places().store(path));
            sources.describe(
                imported.iter().filter(|_| is_wanted).filter_map(present).collect::<Vec<_>>().iter(),
            );
        }
    }

    pub fn reach(&mut self, asked: &Reach, question: &Question) -> anyhow::Result<Vec<u32>> {
        let chosen = self.chosen.as_mut().context("no tests were chosen")?;
        let places = self.session.workspace.places();
        reach(
            &mut chosen.selection,
            &chosen.present,
            asked,
            question,
            &self.sources,
            places,
            chosen.is_unordered,
        )
    }

    /// Whether some test is left to an earlier result or to another shard.
    pub fn spares_any(&self) -> bool {
        self.chosen.as_ref().is_some_and(|chosen| {
            chosen.unreached.is_some()
                || chosen.selection.plans().iter().any(|plan| !matches!(plan, Plan::Run(_)))
        })
    }
}

/// All that some of a record's tests depend on.
fn dependencies_of(
    results: &Results,
    is_wanted: impl Fn(&TestResult) -> bool,
) -> impl Iterator<Item = &Dependency> {
    let mut is_needed = vec![false; results.dependencies.len()];
    let mut is_visited = vec![false; results.units.len()];
    let mut waiting: Vec<_> =
        results.tests.iter().filter(|test| is_wanted(test)).map(|test| test.unit).collect();
    while let Some(unit) = waiting.pop() {
        if !std::mem::replace(&mut is_visited[unit as usize], true) {
            let unit = &results.units[unit as usize];
            unit.dependencies.iter().for_each(|&at| is_needed[at as usize] = true);
            waiting.extend(&unit.needs);
        }
    }
    results
        .dependencies
        .iter()
        .zip(is_needed)
        .filter_map(|(dependency, is_needed)| is_needed.then_some(dependency))
}

/// From the workspace's root, where it lies there.
fn file_name(session: &Session, path: &Path) -> BString {
    let stored = session.workspace.places().store(&dunce::canonicalize(path).unwrap_or_else(|_| path.into()));
    match stored.workspace_path() {
        Some(root) if root.is_empty() => ".".into(),
        Some(below) => below.into(),
        None => stored.to_string().into(),
    }
}

impl Chosen<'_> {
    /// Without an order, nothing tells whether another test had a part in a failure.
    fn demand_failures(&mut self) {
        let cause = Arc::new(Reason::AlwaysRun.because("it failed last time"));
        let has_failed = |position: &usize| self.selection.last_outcome(*position) == Some(Outcome::Failed);
        for position in (0..self.tests.list.len()).filter(has_failed).collect::<Vec<_>>() {
            self.selection.run(position, &cause);
        }
    }

    /// A test whose report is lost must run.
    fn load_reports(&mut self, session: &Session) {
        let places = session.workspace.places();
        let mut losses = Vec::new();
        for past in self.selection.records() {
            let is_needed = past.results.tests.iter().any(|test| test.report.is_some());
            let loaded = if is_needed { reports_of(session, &past.receipt) } else { Ok(Vec::new()) };
            losses
                .push(Arc::new(loaded.as_ref().err().map_or(Reason::OutputUnavailable.into(), unavailable)));
            let mut reports = loaded.unwrap_or_default();
            if let Some(origin) =
                places.locate(&past.receipt.root).filter(|origin| *origin != places.workspace)
            {
                for report in &mut reports {
                    let moved =
                        replace_path(report.as_bytes(), bytes_of(&origin), bytes_of(&places.workspace));
                    *report = moved.to_str_lossy().into_owned();
                }
            }
            self.reports.push(reports);
        }
        let is_lost = |(_, source): &(usize, Source)| {
            self.selection.result(*source).report.is_some() && self.report(*source).is_none()
        };
        for (position, source) in self.selection.held().filter(is_lost).collect::<Vec<_>>() {
            self.selection.demand(position, &losses[source.record as usize]);
        }
    }

    pub fn report(&self, source: Source) -> Report {
        self.reports[source.record as usize].get(self.selection.result(source).report? as usize).cloned()
    }

    fn claims(&self) -> Vec<(usize, Claim)> {
        let claim = |(position, plan): (usize, &Plan)| {
            let Plan::Hold(source, route) = plan else { return None };
            let result = self.selection.result(*source);
            Some((
                position,
                Claim { id: result.id.clone(), route: route.clone(), claimed: result.outcome, real: None },
            ))
        };
        self.selection.plans().iter().enumerate().filter_map(claim).collect()
    }

    fn answer(&self, jobs: usize) -> Answer {
        let selection = &self.selection;
        let held = |(position, source): (usize, Source)| {
            let result = selection.result(source);
            (position as u32, result.outcome.into(), result.microseconds, self.report(source))
        };
        let before = |(position, source): (usize, Source)| {
            (position as u32, selection.result(source).outcome.into(), self.report(source))
        };
        let skipped = (0..).zip(selection.plans()).filter(|(_, plan)| matches!(plan, Plan::Skip));
        let runs = |position: &usize| matches!(selection.plans()[*position], Plan::Run(_));
        Answer::Chosen {
            held: selection.held().map(held).collect(),
            skip: skipped.map(|(position, _)| position).collect(),
            last: self.unreached.iter().flat_map(|it| it.positions.clone()).filter(runs).collect(),
            changed: selection.changed().collect(),
            expected: if jobs > 1 && !self.is_unordered { selection.expectations() } else { Vec::new() },
            jobs,
            before: selection.setbacks().into_iter().map(before).collect(),
        }
    }
}
