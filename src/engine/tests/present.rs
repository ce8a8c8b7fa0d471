//! Holding the dependencies of earlier results against the present.

use std::{path::Path, sync::Arc};

use bstr::BString;
use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::sources::{Sources, content_of};
use crate::{
    engine::session::Session,
    lang::definitions::Definitions,
    model::{
        Dependency, Detail, Digest, Environment, Input, Member, Reason, Receipt, Results, StoredPath,
        Variable,
    },
    reuse::{Rule, changed_variables, points_elsewhere, selection::Change},
    workspace::{Comparer, Variables},
};

/// What only the runner knows, once it has collected.
pub struct Collected {
    pub variables: Variables,
    pub facts: FxHashMap<String, Digest>,
    /// For each way in which the source is compiled, its members sorted by name.
    pub scopes: FxHashMap<StoredPath, Vec<Vec<Member>>>,
}

impl Collected {
    /// What has become of an earlier scope.
    fn scope(&self, path: &StoredPath, then: &[Member]) -> Option<&Vec<Member>> {
        let variant = |members: &[Member]| members.first().filter(|it| it.name.is_empty()).map(|it| it.value);
        self.scopes.get(path)?.iter().find(|now| variant(now) == variant(then))
    }
}

pub struct Present<'a> {
    session: &'a Session<'a>,
    rule: &'a Rule,
    sources: Arc<Sources<'a>>,
    comparer: Comparer<'a>,
    /// `None` in a forecast, which takes variables and facts to be the same.
    pub collected: Option<Collected>,
    /// Each source as it was when it was first compared.
    files: Mutex<FxHashMap<StoredPath, Option<Input>>>,
}

impl<'a> Present<'a> {
    pub fn new(
        session: &'a Session<'a>,
        rule: &'a Rule,
        sources: Arc<Sources<'a>>,
        collected: Option<Collected>,
    ) -> Self {
        let comparer = Comparer::new(&session.workspace);
        Self { session, rule, sources, comparer, collected, files: <_>::default() }
    }

    pub fn changes(&self, receipt: &Receipt, results: &Results) -> Vec<Change> {
        let salt =
            self.session.store.get::<Environment>(receipt.environment).map(|it| it.salt).unwrap_or_default();
        let origin = self.comparer.origin(&receipt.root);
        let sources = results.dependencies.iter().filter_map(source_of);
        let edited: FxHashMap<_, _> =
            sources.filter_map(|then| Some((&then.path, self.edited(then)??))).collect();
        self.sources.describe(edited.values());
        let change = |dependency| match (self.change(dependency, origin.as_deref(), &salt), &results.code_gap)
        {
            (Change::Broken(cause), Some(gap))
                if self.session.is_explaining && cause.reason == Reason::InputChanged =>
            {
                let detail = cause.detail.remarking(format_args!("whole files count: {gap}"));
                Change::Broken(cause.reason.about(detail))
            }
            (change, _) => change,
        };
        results.dependencies.par_iter().with_min_len(64).map(change).collect()
    }

    /// A dependency that holds, put in terms of the present so that equal ones are kept once.
    pub fn renewed(&self, dependency: &Dependency) -> Dependency {
        let now = |then: &Input| self.edited(then).flatten().unwrap_or_else(|| then.clone());
        let Some(collected @ Collected { variables, .. }) = &self.collected else {
            return dependency.clone();
        };
        match dependency {
            Dependency::Outline { file, outline, warnings } => {
                Dependency::Outline { file: now(file), outline: *outline, warnings: warnings.clone() }
            }
            Dependency::Function { file, function } => {
                Dependency::Function { file: now(file), function: function.clone() }
            }
            Dependency::Scope { file, members } => Dependency::Scope {
                file: now(file),
                members: collected.scope(&file.path, members).unwrap_or(members).clone(),
            },
            Dependency::Variable(Variable { name, .. }) => variable(variables, name),
            Dependency::Environment { strict, .. } => environment(variables, *strict),
            other => other.clone(),
        }
    }

    /// The path at which a dependency that held has been changed since.
    pub fn changed_meanwhile(&self, dependency: &Dependency) -> Option<StoredPath> {
        let comparer = Comparer::new(&self.session.workspace);
        match dependency {
            Dependency::Path(input) | Dependency::Output(input) => comparer.input_change(input, None),
            Dependency::Listing(listing) => comparer.listing_change(listing),
            other => {
                let path = &source_of(other)?.path;
                let then = self.files.lock().get(path).cloned()?;
                (self.sources.present(path) != then).then(|| path.clone())
            }
        }
    }

    /// `None` if the source is as it was, and `Some(None)` if it is no longer a file that can be read.
    fn edited(&self, then: &Input) -> Option<Option<Input>> {
        let mut files = self.files.lock();
        if !files.contains_key(&then.path) {
            files.insert(then.path.clone(), self.sources.present(&then.path));
        }
        let now = &files[&then.path];
        (now.as_ref().and_then(content_of) != content_of(then)).then(|| now.clone())
    }

    fn change(&self, dependency: &Dependency, origin: Option<&Path>, salt: &[u8; 32]) -> Change {
        let changed = |path: StoredPath| Reason::InputChanged.about(Detail::path(&path));
        let variables_changed = |mut names: Vec<BString>| {
            names.retain(|name| !self.rule.ignores_variable(name));
            (!names.is_empty()).then(|| Reason::EnvironmentChanged.about(Detail::Variables(names)))
        };
        let variable_change = |name: &BString, then: Option<&Variable>| {
            let now = self.collected.as_ref()?.variables.one(salt, name);
            variables_changed(Vec::from_iter((now.as_ref() != then).then(|| name.clone())))
        };
        let cause = match dependency {
            Dependency::Path(input) => self.comparer.input_change(input, origin).map(changed),
            Dependency::Listing(listing) => self.comparer.listing_change(listing).map(changed),
            Dependency::Output(output) => {
                self.comparer.differs(output).then(|| Reason::OutputChanged.about(Detail::path(&output.path)))
            }
            Dependency::Pin(pin) => self.comparer.has_moved(pin).then(|| points_elsewhere(&pin.by)),
            Dependency::Condition(condition) => {
                (!self.comparer.is_met(condition)).then(|| Reason::InputChanged.because(condition))
            }
            Dependency::Variable(then) => variable_change(&then.name, Some(then)),
            Dependency::NoVariable(name) => variable_change(name, None),
            Dependency::Environment { strict, variables } => self.collected.as_ref().and_then(|collected| {
                let now = collected.variables.counted(salt, *strict);
                variables_changed(changed_variables(variables, &now).into_iter().map(Into::into).collect())
            }),
            Dependency::Fact { name, value } => {
                let differs = self.collected.as_ref().is_some_and(|it| it.facts.get(name) != Some(value));
                differs.then(|| Reason::InputChanged.because(name))
            }
            Dependency::Obstacle(cause) => Some(cause.clone()),
            // The selection weighs these for each test.
            Dependency::Service(_) | Dependency::Mention(_) | Dependency::MentionOfAll(_) => None,
            Dependency::Outline { file, outline, warnings } => {
                return self.source_change(file, |now| match now.outline() != *outline {
                    true if self.sources.is_manifest(&file.path) => {
                        Change::Broken(changed(file.path.clone()))
                    }
                    true => remarked(&file.path, "it changed outside function bodies"),
                    false if now.warns_beyond(warnings) => {
                        remarked(&file.path, "compiling it gives a new warning")
                    }
                    false => Change::Beside(file.path.clone()),
                });
            }
            Dependency::Function { file, function } => {
                let detail = || Detail::Function { path: file.path.clone(), name: function.name.clone() };
                return self.source_change(file, |now| match now.has(function) {
                    true => Change::Beside(file.path.clone()),
                    false => Change::Broken(Reason::InputChanged.about(detail())),
                });
            }
            Dependency::Scope { file, members } => return self.scope_change(file, members),
        };
        cause.map_or(Change::None, Change::Broken)
    }

    fn source_change(&self, then: &Input, judge: impl FnOnce(&Definitions) -> Change) -> Change {
        let Some(now) = self.edited(then) else { return Change::None };
        match now.and_then(|now| self.sources.recall(&now)) {
            None => remarked(&then.path, "it cannot be read"),
            Some(None) => remarked(&then.path, "it does not compile"),
            Some(Some(definitions)) => judge(&definitions),
        }
    }

    fn scope_change(&self, file: &Input, then: &[Member]) -> Change {
        let path = &file.path;
        let Some(collected) = &self.collected else {
            return self.source_change(file, |now| match self.sources.recall(file).flatten() {
                Some(earlier) => Change::Members(path.clone(), now.members_changed_from(&earlier)),
                None => Change::Broken(Reason::InputChanged.about(Detail::path(path))),
            });
        };
        let Some(now) = collected.scope(path, then) else { return remarked(path, "it is no longer loaded") };
        match now == then {
            true => self.edited(file).map_or(Change::None, |_| Change::Beside(path.clone())),
            false => Change::Members(path.clone(), [only_in(now, then), only_in(then, now)].concat()),
        }
    }
}

/// The members that `those` lack or have with another value. Only through a class that they lack
/// altogether can its attributes be reached, so that stands for them.
fn only_in(these: &[Member], those: &[Member]) -> Vec<String> {
    let find =
        |name: &str| those.binary_search_by(|other| other.name.as_str().cmp(name)).ok().map(|at| &those[at]);
    let has_no_owner = |name: &str| match name.split_once('@') {
        None | Some(("*", _)) => false,
        Some((_, owner)) => {
            let member =
                owner.rsplit_once('.').map_or_else(|| owner.into(), |(outer, key)| format!("{key}@{outer}"));
            find(&member).is_none() && these.binary_search_by(|own| own.name.cmp(&member)).is_ok()
        }
    };
    let differs = |member: &&Member| find(&member.name) != Some(member) && !has_no_owner(&member.name);
    these.iter().filter(differs).map(|member| member.name.clone()).collect()
}

fn remarked(path: &StoredPath, how: &str) -> Change {
    Change::Broken(Reason::InputChanged.about(Detail::path(path).remarking(how)))
}

/// The source of which a dependency is a part.
pub fn source_of(dependency: &Dependency) -> Option<&Input> {
    match dependency {
        Dependency::Outline { file, .. }
        | Dependency::Function { file, .. }
        | Dependency::Scope { file, .. } => Some(file),
        _ => None,
    }
}

pub fn variable(variables: &Variables, name: &BString) -> Dependency {
    variables
        .one(variables.salt(), name)
        .map_or_else(|| Dependency::NoVariable(name.clone()), Dependency::Variable)
}

pub fn environment(variables: &Variables, strict: bool) -> Dependency {
    Dependency::Environment { strict, variables: variables.counted(variables.salt(), strict) }
}

pub fn members_of(texts: &super::protocol::Members) -> Vec<Member> {
    texts
        .iter()
        .map(|(name, text)| Member { name: name.clone(), value: Digest::of(text.as_bytes()) })
        .collect()
}
