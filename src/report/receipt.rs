//! A receipt with its observations and results, in words for `show` and the dashboard.

use std::collections::HashSet;

use bstr::BString;

use super::{
    dependencies::{self, Row},
    text::{self, command_line, count, some_of},
};
use crate::{
    model::{
        Anchor, Condition, Dependency, ObjectId, Observation, Outcome, PublicKey, Receipt, Results, Signed,
        StoredPath, TestResult, human_duration,
    },
    store::{ReadError, Store},
};

/// A receipt's observations and results, taken together.
pub struct Observed {
    observations: Vec<Observation>,
    results: Option<Results>,
}

impl Observed {
    pub fn load(store: &Store, receipt: &Receipt) -> Result<Self, ReadError> {
        let load = |id: &ObjectId| store.get::<Signed<Observation>>(*id).map(|signed| signed.body);
        Ok(Self {
            observations: receipt.observations.iter().map(load).collect::<Result<_, _>>()?,
            results: receipt.results.map(|id| store.get(id)).transpose()?,
        })
    }

    pub fn paths(&self) -> impl Iterator<Item = &StoredPath> {
        let dependencies = self.results.iter().flat_map(|results| &results.dependencies);
        let of_tests = dependencies.filter_map(|dependency| match dependency {
            Dependency::Path(file)
            | Dependency::Outline { file, .. }
            | Dependency::Function { file, .. }
            | Dependency::Scope { file, .. } => Some(file),
            _ => None,
        });
        self.observations.iter().flat_map(|part| &part.inputs).chain(of_tests).map(|input| &input.path)
    }

    pub fn dependencies(&self) -> Vec<Row<'_>> {
        dependencies::rows(&self.observations, self.results.as_ref())
    }

    pub fn tests(&self) -> &[TestResult] {
        self.results.as_ref().map_or(&[], |results| &results.tests)
    }

    pub fn failed_tests(&self) -> impl Iterator<Item = &BString> {
        self.tests().iter().filter(|test| test.outcome == Outcome::Failed).map(|test| &test.id)
    }

    /// As in "12 tests in 3 files: 11 passed, 1 failed".
    fn outcomes(&self) -> Option<String> {
        let Results { tests, files, .. } = self.results.as_ref()?;
        let outcomes =
            [(Outcome::Passed, "passed"), (Outcome::Failed, "failed"), (Outcome::Skipped, "skipped")];
        let numbers = outcomes
            .map(|(outcome, word)| (tests.iter().filter(|test| test.outcome == outcome).count(), word));
        Some(match tests.len() {
            0 => "no tests".to_owned(),
            all => format!("{}: {}", text::tests_in_files(all, files.len()), text::tally(numbers)),
        })
    }

    fn observer(&self) -> &'static str {
        let signature = Condition::RuntimeObserver;
        let is_runtime = self.observations.iter().any(|part| part.conditions.contains(&signature))
            || self
                .results
                .as_ref()
                .is_some_and(|it| it.dependencies.contains(&Dependency::Condition(signature)));
        match is_runtime {
            true => "the runtime observer",
            false if self.observations.is_empty() && self.results.is_none() => "",
            false => "seccomp",
        }
    }

    fn summary(&self) -> String {
        if self.observations.is_empty() && self.results.is_none() {
            return "not observed, so any change in the workspace counts".to_owned();
        }
        let paths: HashSet<_> = self.paths().collect();
        let inside = paths.iter().filter(|path| path.anchor == Anchor::Workspace).count();
        let summary = format!("{}, {inside} in the workspace", count(paths.len(), "path"));
        match self.observations.iter().find_map(|part| part.gap.as_ref()) {
            Some(gap) => format!("{summary}; incomplete: {gap}"),
            None => summary,
        }
    }
}

/// A receipt's header, as names and values. The values are outside text.
pub fn facts(
    signed: &Signed<Receipt>,
    observed: &Result<Observed, ReadError>,
    trusted: &[PublicKey],
) -> Vec<(&'static str, String)> {
    let receipt = &signed.body;
    let standing = match (signed.is_authentic(), trusted.contains(&signed.signer)) {
        (true, true) => "trusted",
        (true, false) => "not trusted",
        (false, _) => "the signature is not valid",
    };
    let commit = receipt.head.as_ref().map(|head| format!(", on commit {head:.10}")).unwrap_or_default();
    let suite = receipt.suite.as_ref();
    let tests = observed.as_ref().ok().and_then(Observed::outcomes);
    let tests =
        tests.or(receipt.tests().map(|suite| text::tests_in_files(suite.tests as usize, suite.files.len())));
    let processes = suite.iter().flat_map(|suite| &suite.processes).map(ObjectId::short);
    let mut facts = vec![
        (if receipt.results.is_some() { "Runner" } else { "Command" }, command_line(&receipt.check)),
        ("Files", some_of(&receipt.files, usize::MAX)),
        ("Agent", receipt.agent.clone()),
        ("Date", text::date(receipt.started)),
        ("Result", format!("{} in {}", text::outcome(receipt.exit), human_duration(receipt.duration_ms))),
        ("Summary", receipt.summary.clone()),
        ("Tests", tests.unwrap_or_default()),
        ("Runners", some_of(processes, usize::MAX)),
        ("Program", format!("{} ({})", receipt.executable.path, receipt.check.platform)),
        ("Tree", format!("{}{commit}", receipt.tree_after.short())),
        ("Inputs", observed.as_ref().map_or_else(ToString::to_string, Observed::summary)),
        ("Seen by", observed.as_ref().map(Observed::observer).unwrap_or_default().into()),
        ("Signer", format!("{} ({standing})", signed.signer)),
        ("Reuse", receipt.obstacle.as_ref().map(|cause| format!("never ({cause})")).unwrap_or_default()),
    ];
    facts.retain(|(_, value)| !value.is_empty());
    facts
}
