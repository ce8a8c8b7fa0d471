//! The workspace at one moment: loads a group's receipts, and gives the decision its facts.

use std::{
    collections::BTreeSet,
    hash::Hash,
    sync::{Arc, OnceLock},
};

use bstr::BString;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{
    session::Session,
    subject::{Group, Subject},
};
use crate::{
    model::{
        Cause, Check, Digest, Environment, Executable, ObjectId, Observation, Reason, Receipt, Signed,
        StoredPath, Time, Variable,
    },
    reuse::{self, Action, Differences, Disk, Evidence, OutputNeed, Present, Rule},
    runners::Purpose,
    store::{Candidates, ReadError},
    workspace::{Comparer, Snapshot, changed_paths, watched_stats},
};

pub struct View<'a> {
    session: &'a Session<'a>,
    pub snapshot: Snapshot,
    comparer: Comparer<'a>,
    environments: Memo<ObjectId, Result<Arc<Environment>, String>>,
    observations: Memo<ObjectId, Result<Arc<Observation>, String>>,
    variables: Memo<ObjectId, Arc<Vec<Variable>>>,
    differences: Memo<(ObjectId, StoredPath), Arc<Differences>>,
    watched: Memo<StoredPath, Digest>,
}

pub struct Judgement {
    /// The receipt that answers, if one does.
    pub reuse: Option<Evidence>,
    pub cause: Cause,
    /// Whether earlier runs on these inputs passed.
    pub verdicts: BTreeSet<bool>,
    /// Whether the newest trusted run failed, whatever its inputs were.
    pub last_failed: bool,
    /// The runners' processes of the newest trusted run that had any.
    pub processes: Vec<ObjectId>,
    /// No trusted receipt needs the tree to be judged.
    pub is_all_observed: bool,
    /// Every receipt that was considered.
    pub considered: Vec<ObjectId>,
}

struct Loaded {
    evidence: Vec<Evidence>,
    /// What could not be read, with the start of its run if that is known.
    damage: Vec<(Option<Time>, String)>,
    ids: Vec<ObjectId>,
}

impl<'a> View<'a> {
    pub fn new(session: &'a Session<'a>, snapshot: Snapshot) -> Self {
        Self {
            session,
            snapshot,
            comparer: Comparer::new(&session.workspace),
            environments: Memo::default(),
            observations: Memo::default(),
            variables: Memo::default(),
            differences: Memo::default(),
            watched: Memo::default(),
        }
    }

    /// A view of the workspace as it is now, or this one's tree if that cannot be read any more.
    pub fn renewed(self) -> Self {
        Self::new(self.session, self.session.workspace.snapshot().unwrap_or(self.snapshot))
    }

    pub fn judge(&self, subject: &Subject, group: &Group, output: OutputNeed) -> Judgement {
        let Loaded { evidence, damage, ids } = self.evidence(&group.check);
        let is_test = subject.adapter.purpose() == Purpose::Test;
        let ruling = reuse::decide(
            &evidence,
            &Present { is_test, output, ..self.present(&group.rule, &subject.executable) },
        );
        // What cannot be read could be a later run that contradicts the answer.
        let damage_since =
            |time: Time| damage.iter().find(|(started, _)| started.is_none_or(|started| started >= time));
        let (reuse, cause) = match ruling.action {
            Action::Reuse(evidence, route) => match damage_since(evidence.receipt.started) {
                Some((_, damage)) => (None, Reason::ReceiptDamaged.because(damage)),
                None => (Some(evidence.clone()), route),
            },
            Action::Run(cause) => {
                let newest =
                    evidence.iter().map(|evidence| evidence.receipt.started).max().unwrap_or(Time(0));
                (
                    None,
                    damage_since(newest).map_or(cause, |(_, damage)| Reason::ReceiptDamaged.because(damage)),
                )
            }
        };
        let trusted = evidence.iter().filter(|evidence| self.session.trusted.contains(&evidence.signer));
        let with_suite = trusted.clone().filter_map(|it| Some((it.receipt.started, it.receipt.tests()?)));
        let processes =
            with_suite.max_by_key(|(started, _)| *started).map(|(_, suite)| suite.processes.clone());
        let is_all_observed = trusted.clone().all(|evidence| evidence.gap().is_none());
        let last_failed = trusted
            .max_by_key(|evidence| evidence.receipt.started)
            .is_some_and(|last| !last.receipt.exit.passed());
        Judgement {
            reuse,
            cause,
            last_failed,
            is_all_observed,
            processes: processes.unwrap_or_default(),
            verdicts: ruling.verdicts,
            considered: ids,
        }
    }

    /// Whether the newest run that speaks for the present passed, in whatever environment it ran.
    pub fn has_passed(&self, check: &Check, rule: &Rule) -> Result<(), String> {
        let evidence = self.evidence(check).evidence;
        let Some(any) = evidence.first() else { return Err("it has not run whole".into()) };
        reuse::has_passed(&evidence, &self.present(rule, &any.receipt.executable))
            .map_err(|cause| cause.to_string())
    }

    fn evidence(&self, check: &Check) -> Loaded {
        let Candidates { ids, started, damaged } =
            self.session.store.receipts(check.id(), self.snapshot.tree);
        let mut damage: Vec<_> = damaged.into_iter().map(|name| (None, name)).collect();
        let load = |id: &ObjectId| {
            self.load(*id).map_err(|why| damage.extend(why.map(|why| (started.get(id).copied(), why)))).ok()
        };
        // Refs are not signed, so one may name a receipt of some other check.
        let evidence =
            ids.iter().filter_map(load).filter(|evidence| evidence.receipt.check == *check).collect();
        Loaded { evidence, damage, ids }
    }

    fn present<'p>(&'p self, rule: &'p Rule, executable: &'p Executable) -> Present<'p> {
        let session = self.session;
        Present {
            now: Time::now(),
            tree: self.snapshot.tree,
            head: session.head.as_deref(),
            executable,
            sandbox: &session.sandbox,
            stdin: session.stdin,
            trusted: &session.trusted,
            rule,
            lifetimes: session.lifetimes(),
            is_test: true,
            needs_every_test_run: session.needs_every_test_run,
            output: OutputNeed::Any,
            disk: self,
        }
    }

    /// The error describes damage. A receipt of a later format is no damage, and is passed over.
    fn load(&self, id: ObjectId) -> Result<Evidence, Option<String>> {
        let store = &self.session.store;
        let signed: Signed<Receipt> = match store.get(id) {
            Err(ReadError::Future { .. }) => return Err(None),
            signed => signed.map_err(|error| error.to_string())?,
        };
        let is_trusted = self.session.trusted.contains(&signed.signer);
        if is_trusted && !signed.is_authentic() {
            return Err(Some(format!("receipt {} has a false signature", id.short())));
        }
        // The receipt's signature covers these by their ids.
        let receipt = signed.body;
        let environment = self.environments.get(receipt.environment, || {
            store.get(receipt.environment).map(Arc::new).map_err(|error| error.to_string())
        });
        let observation = |&id: &ObjectId| {
            let read = || store.get::<Signed<Observation>>(id).map(|signed| Arc::new(signed.body));
            self.observations.get(id, || read().map_err(|error| error.to_string()))
        };
        let observations: Result<_, _> = receipt.observations.iter().map(observation).collect();
        let damage = |damage: String| Some(damage).filter(|_| is_trusted);
        Ok(Evidence {
            id,
            signer: signed.signer,
            environment: environment.map_err(damage)?,
            observations: observations.map_err(damage)?,
            receipt,
        })
    }
}

impl Disk for View<'_> {
    fn variables(&self, id: ObjectId, snapshot: &Environment) -> Arc<Vec<Variable>> {
        self.variables.get(id, || Arc::new(self.session.variables.like(snapshot)))
    }

    fn differences(&self, id: ObjectId, observation: &Observation, root: &StoredPath) -> Arc<Differences> {
        self.differences.get((id, root.clone()), || Arc::new(self.comparer.differences(observation, root)))
    }

    fn lookup(&self, name: &[u8]) -> Option<StoredPath> {
        self.session.workspace.lookup(name)
    }

    fn watched_stats(&self, path: &StoredPath) -> Digest {
        self.watched
            .get(path.clone(), || watched_stats(self.session.workspace.places(), &self.snapshot, path))
    }

    fn changed_since(&self, tree: ObjectId) -> Option<Vec<BString>> {
        changed_paths(&self.session.store, tree, &self.snapshot).ok()
    }
}

/// Computes each value once.
struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = self.0.lock().entry(key).or_default().clone();
        // Not `get_or_init`: while `compute` waits for rayon, this thread may take up another job
        // that asks for the same key.
        cell.get().cloned().unwrap_or_else(|| {
            let value = compute();
            cell.get_or_init(|| value).clone()
        })
    }
}
