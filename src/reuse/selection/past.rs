//! One earlier process's results, held against the present.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Origin};
use crate::{
    model::{Cause, Dependency, Detail, ObjectId, Outcome, Reason, Receipt, Results, StoredPath, TestResult},
    reuse::Rule,
};

/// How one dependency stands now.
#[derive(Clone, Debug)]
pub enum Change {
    None,
    Broken(Cause),
    /// Its source was edited, somewhere else.
    Beside(StoredPath),
    /// These members of its scope were changed, added or removed.
    Members(StoredPath, Vec<String>),
}

pub struct Past {
    pub id: ObjectId,
    pub receipt: Receipt,
    pub results: Results,
    /// The process ran a small part of its suite.
    pub is_part: bool,
    graph: Graph,
    /// By unit, as are the next two.
    broken: Vec<Option<Arc<Cause>>>,
    /// The edited source that it holds in spite of.
    edited: Vec<Option<Arc<Cause>>>,
    services: Vec<(String, Vec<Option<Origin>>)>,
}

/// The key of a member that reaches whoever has its scope.
const ANY_USE: &str = "*";

impl Past {
    /// `changes` go with the dependencies of `results`, which must be consistent.
    pub fn new(id: ObjectId, receipt: Receipt, results: Results, is_part: bool, changes: &[Change]) -> Self {
        let graph = Graph::of(&results);
        let mut broken = causes(&graph, changes, |change| match change {
            Change::Broken(cause) => Some(cause.clone()),
            _ => None,
        });
        let edited = causes(&graph, changes, |change| match change {
            Change::Beside(path) | Change::Members(path, _) => {
                Some(Reason::CodeUnchanged.about(Detail::path(path)))
            }
            _ => None,
        });
        for (scope, change) in (0..).zip(changes) {
            if let Change::Members(path, members) = change {
                break_by_mention(&mut broken, &graph, &results, scope, path, members);
            }
        }
        let service = |(number, dependency): (u32, &Dependency)| match dependency {
            Dependency::Service(address) => Some((address.clone(), graph.spread([number]))),
            _ => None,
        };
        let services = (0..).zip(&results.dependencies).filter_map(service).collect();
        Self { id, receipt, results, is_part, graph, broken, edited, services }
    }

    /// Whether a test's inputs are the same. If so, gives the route where there is more to say than that.
    pub(super) fn same_inputs(
        &self,
        test: &TestResult,
        rule: &Rule,
        function_level: bool,
    ) -> Result<Option<Arc<Cause>>, Arc<Cause>> {
        let unit = test.unit as usize;
        if let Some(cause) = &self.broken[unit] {
            return Err(cause.clone());
        }
        let is_excused = |address: &str| test.outcome != Outcome::Failed && rule.declares(address);
        let mut used = self.services.iter().filter(|(_, users)| users[unit].is_some());
        if let Some((address, _)) = used.find(|(address, _)| !is_excused(address)) {
            return Err(Arc::new(Reason::ExternalService.about(Detail::Address(address.clone()))));
        }
        match &self.edited[unit] {
            // A failure's report shows lines and their numbers.
            Some(route)
                if !function_level
                    || rule.function_level == Some(false)
                    || test.outcome == Outcome::Failed =>
            {
                Err(Arc::new(Reason::InputChanged.about(route.detail.clone())))
            }
            route => Ok(route.clone()),
        }
    }

    /// By unit, whether it has a dependency of which `is_sought` is true.
    pub fn dependents(&self, is_sought: impl Fn(&Dependency) -> bool) -> Vec<bool> {
        let sought = (0..).zip(&self.results.dependencies).filter(|(_, dependency)| is_sought(dependency));
        self.graph.spread(sought.map(|(number, _)| number)).iter().map(Option::is_some).collect()
    }
}

/// By unit, the cause that the first of its dependencies gives. An edit comes before its consequences.
fn causes(
    graph: &Graph,
    changes: &[Change],
    cause_of: impl Fn(&Change) -> Option<Cause>,
) -> Vec<Option<Arc<Cause>>> {
    let found: FxHashMap<u32, _> = (0..)
        .zip(changes)
        .filter_map(|(number, change)| Some((number, Arc::new(cause_of(change)?))))
        .collect();
    let mut order: Vec<_> = found.keys().copied().collect();
    order.sort_by_key(|number| (matches!(found[number].detail, Detail::Text(_)), *number));
    graph.spread(order).iter().map(|origin| origin.map(|origin| found[&origin.dependency].clone())).collect()
}

/// A changed member reaches the units that have both its scope and a mention of it.
fn break_by_mention(
    broken: &mut [Option<Arc<Cause>>],
    graph: &Graph,
    results: &Results,
    scope: u32,
    path: &StoredPath,
    members: &[String],
) {
    let by_key: FxHashMap<_, _> = members.iter().rev().map(|member| (key_of(member), member)).collect();
    let numbered = || (0..).zip(&results.dependencies);
    let place = path.to_string();
    let named = |mention: &str| match mention.split_once('@') {
        Some((name, only_in)) => by_key.get(name).filter(|_| only_in == place),
        None => by_key.get(mention),
    };
    let by_name =
        numbered().filter(|(_, it)| matches!(it, Dependency::Mention(name) if named(name).is_some()));
    let by_reflection = numbered().filter(
        |(_, it)| matches!(it, Dependency::MentionOfAll(of) if of.as_ref().is_none_or(|of| of == path)),
    );
    let by_any_use = by_key.contains_key(ANY_USE).then_some(scope);
    let mentions = graph.spread(by_name.chain(by_reflection).map(|(number, _)| number).chain(by_any_use));
    let has_scope = graph.spread([scope]);

    let mut known = FxHashMap::default();
    let test_units: FxHashSet<_> = results.tests.iter().map(|test| test.unit as usize).collect();
    for unit in test_units.into_iter().filter(|&unit| has_scope[unit].is_some()) {
        let (None, Some(origin)) = (&broken[unit], mentions[unit]) else { continue };
        let cause = known.entry((origin.dependency, origin.holder)).or_insert_with(|| {
            let member = match &results.dependencies[origin.dependency as usize] {
                Dependency::Mention(name) => by_key[key_of(name)],
                Dependency::MentionOfAll(_) => &members[0],
                _ => by_key[ANY_USE],
            };
            let through = function_of(results, origin.holder).filter(|_| origin.dependency != scope);
            let detail = Detail::Definition { path: path.clone(), name: spoken(member), through };
            Arc::new(Reason::InputChanged.about(detail))
        });
        broken[unit] = Some(cause.clone());
    }
}

/// A member is `key` or `key@owner`.
fn key_of(member: &str) -> &str {
    member.split_once('@').map_or(member, |(key, _)| key)
}

fn spoken(member: &str) -> String {
    match member.split_once('@') {
        Some((ANY_USE, owner)) => owner.to_owned(),
        Some((key, owner)) => format!("{owner}.{key}"),
        None if member == ANY_USE => "what importing it does".to_owned(),
        None => member.to_owned(),
    }
}

fn function_of(results: &Results, unit: u32) -> Option<String> {
    results.units[unit as usize].dependencies.iter().find_map(|&at| {
        match &results.dependencies[at as usize] {
            Dependency::Function { function, .. } => Some(function.name.clone()),
            _ => None,
        }
    })
}
