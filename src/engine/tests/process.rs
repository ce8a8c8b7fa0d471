//! One runner's finished process: the results of the tests that ran and of those that it was handed.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::Context;
use bstr::ByteSlice;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    present::source_of,
    protocol::{FunctionLevel, Ran, Record, entry},
    runner::{Chosen, Positioned, Runner},
    tables::{Carried, Tables},
    tally::Tally,
    units::Witnessed,
};
use crate::{
    model::{
        Cause, Check, Dependency, Environment, Executable, Observation, Outcome, Reason, Results, TestResult,
        Time,
    },
    observe::{Followed, Question, key_of},
    runners,
};

pub struct Process {
    pub check: Check,
    pub interpreter: Executable,
    pub started: Time,
    pub duration_ms: u64,
    pub environment: Environment,
    pub results: Results,
    pub reports: Vec<String>,
    pub obstacle: Option<Cause>,
    /// What the tests that it was handed would have read and written, had they run.
    pub spared: Option<Observation>,
    pub tally: Tally,
}

impl Process {
    pub(super) fn of(runner: &Runner, record: &Record, question: &Question) -> anyhow::Result<Self> {
        let chosen = runner.chosen.as_ref().context("no tests were chosen")?;
        let variables = &chosen.present.collected.as_ref().context("the runner has not collected")?.variables;
        let is_step = runners::is_step(runner.key.runner());
        let mut tables = Tables::default();
        let mut tests = handed(chosen, record, &mut tables)?;
        let carried = tables.dependency_count();

        let shares = question.shares(&followed(record, chosen, runner.session.workspace.root()));
        let places = runner.session.workspace.places();
        let spelled_variables = runners::spelled_variables(runner.key.runner());
        let witnessed = Witnessed {
            record,
            shares: &shares,
            sources: &runner.sources,
            variables,
            places,
            spelled_variables,
        };
        let fresh = witnessed.add_to(&mut tables)?;
        let outcomes = record.tests.iter().map(|test| (test.position as usize, test.outcome.into()));
        for test in &record.tests {
            entry(&chosen.tests.list, test.position)?;
        }
        let flaky: FxHashSet<_> = chosen.selection.flaky(outcomes).into_iter().collect();
        for test in &record.tests {
            let mut result = result_of(chosen, test, runner.started, fresh.first + test.unit);
            result.is_flaky = flaky.contains(&(test.position as usize));
            if !chosen.is_unordered {
                result.leaves_state |= fresh.leave_files.contains(&test.unit);
                result.shares_state |= result.leaves_state || fresh.write_files.contains(&test.unit);
            } else if fresh.tied.contains(&test.unit) && result.outcome != Outcome::Failed {
                // Without an order, neither can be made to run in front of the other.
                let cause = Reason::SharedState.because("it shares a file with another, and one writes it");
                result.unit = tables.barred(result.unit, cause);
            }
            if record.lacks_children && fresh.start_programs.contains(&test.unit) {
                result.unit = tables.barred(result.unit, Reason::AlwaysRun.because("it starts a program"));
            }
            // The script's next command may take it from there.
            if is_step && fresh.write_caches.contains(&test.unit) {
                result.unit = tables.barred(result.unit, Reason::AlwaysRun.because("it writes into a cache"));
            }
            if let Some(why) = &test.never {
                result.unit = tables.barred(result.unit, Reason::AlwaysRun.because(why));
            }
            tests.push((test.position, result, test.report.clone()));
        }
        tests.sort_by_key(|(position, ..)| *position);
        let mut tally = Tally::of(chosen, record, &tests);
        if is_step {
            tally = tally.of_step(runner.key.runner());
        }
        let (tests, reports) = in_places(tests);

        let (dependencies, units) = tables.finish();
        let code_gap = if let FunctionLevel::Off(why) = &record.functions { Some(why.clone()) } else { None };
        Ok(Self {
            check: runner.key.check(tests.len() * 2 < runner.suite_size),
            interpreter: runner.interpreter.clone(),
            started: runner.started,
            duration_ms: Time::now().since(runner.started).as_millis() as u64,
            environment: variables.snapshot(),
            obstacle: runner.obstacle.clone(),
            spared: (carried > 0).then(|| as_observation(&dependencies[..carried])),
            results: Results {
                interpreter: Some(runner.interpreter.path.clone()),
                files: chosen.tests.files.clone(),
                code_gap,
                dependencies,
                units,
                tests,
            },
            reports,
            tally,
        })
    }
}

fn handed(chosen: &Chosen, record: &Record, tables: &mut Tables) -> anyhow::Result<Vec<Positioned>> {
    let selection = &chosen.selection;
    let mut carried: Vec<_> = selection.records().map(|past| Carried::new(&past.results)).collect();
    let carry = |&position: &u32| {
        let source = selection
            .source(position as usize)
            .context("the helper handed back a result that did not hold")?;
        let (results, then) = (&selection.record(source.record).results, selection.result(source));
        let result = TestResult {
            file: chosen.tests.list[position as usize].file,
            unit: tables.carry(results, then.unit, &mut carried[source.record as usize], &chosen.present),
            after: selection.needed_before(position as usize).to_vec(),
            ..then.clone()
        };
        Ok((position, result, chosen.report(source)))
    };
    record.handed.iter().map(carry).collect()
}

fn result_of(chosen: &Chosen, test: &Ran, ran_at: Time, unit: u32) -> TestResult {
    let wanted = &chosen.tests.list[test.position as usize];
    TestResult {
        id: wanted.id.clone(),
        file: wanted.file,
        outcome: test.outcome.into(),
        microseconds: test.microseconds,
        ran_at,
        unit,
        leaves_state: test.leaves_state,
        shares_state: test.shares_state,
        after: test.after.clone(),
        is_flaky: false,
        report: None,
    }
}

fn followed(record: &Record, chosen: &Chosen, root: &Path) -> Followed {
    let key = |path: &PathBuf| Some(key_of(&dunce::canonicalize(path).ok()?).into_owned());
    let sources: FxHashSet<_> = record.sources.iter().chain(&record.compiled).filter_map(key).collect();
    let test_files = chosen.tests.files.iter().filter_map(|file| key(&root.join(file.to_path_lossy())));
    let tests = test_files.filter(|file| sources.contains(file)).collect();
    Followed { sources, tests, has_own_loader: record.has_own_loader }
}

/// Has the results name each other and their reports by their places in the record.
fn in_places(tests: Vec<Positioned>) -> (Vec<TestResult>, Vec<String>) {
    let places: FxHashMap<_, u32> = tests.iter().map(|(position, ..)| *position).zip(0..).collect();
    let mut reports = Vec::new();
    let placed = |(_, result, report): Positioned| {
        let after: BTreeSet<_> =
            result.after.iter().filter_map(|position| places.get(position)).copied().collect();
        let line = report.map(|report| {
            reports.push(report.replace(['\n', '\r'], " "));
            reports.len() as u32 - 1
        });
        TestResult { after: after.into_iter().collect(), report: line, ..result }
    };
    (tests.into_iter().map(placed).collect(), reports)
}

/// Sources count whole here, and the command's own receipt has the variables.
fn as_observation(dependencies: &[Dependency]) -> Observation {
    let mut observation = Observation::default();
    let mut inputs = FxHashSet::default();
    for dependency in dependencies {
        match dependency {
            Dependency::Path(input) => _ = inputs.insert(input),
            Dependency::Output(output) => observation.outputs.push(output.clone()),
            Dependency::Listing(listing) => observation.listings.push(listing.clone()),
            Dependency::Pin(pin) => observation.pins.push(pin.clone()),
            Dependency::Service(address) => observation.services.push(address.clone()),
            Dependency::Condition(condition) => observation.conditions.push(condition.clone()),
            other => inputs.extend(source_of(other)),
        }
    }
    observation.inputs = inputs.into_iter().cloned().collect();
    observation.inputs.sort_by(|a, b| a.path.cmp(&b.path));
    // What a held test looked for on `PATH` is not kept, so the variable counts by its text.
    let reads_path = |it: &Dependency| match it {
        Dependency::Environment { strict, .. } => *strict,
        Dependency::Variable(variable) => variable.name == "PATH",
        _ => false,
    };
    observation.lookups = (!dependencies.iter().any(reads_path)).then(Vec::new);
    observation
}
