//! Comparing the workspace before and after a call whose writes could not be read beforehand.

use std::{
    collections::BTreeMap,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use anyhow::Context;

use super::{
    boundary::{Boundary, is_allowed},
    ledger::Ledger,
    paths,
    protected::{Protected, contents},
    state::{Baseline, Breach, OpenCall},
    tell_both, tell_user, text,
};
use crate::{
    model::{
        Digest, Time,
        contract::ContractStep,
        hook::{Call, Event, Moment, Tool, Verdict},
    },
    store::Store,
    workspace::{Snapshot, Workspace, changed_paths},
};

/// A call that has not ended by then was refused or interrupted.
const ABANDONED_AFTER: Duration = Duration::from_hours(24);
const MAX_LOGGED_PATHS: usize = 1_000;
/// Larger ignored files are not read on every call.
const MAX_IGNORED_BYTES: u64 = 1 << 20;

struct Present<'a> {
    ledger: &'a Ledger<'a>,
    boundary: Boundary,
    protected: Protected,
    snapshot: Snapshot,
    settings: BTreeMap<String, Digest>,
}

impl<'a> Present<'a> {
    fn take(ledger: &'a Ledger<'a>) -> anyhow::Result<Self> {
        let workspace = Workspace::open(ledger.root)?;
        let snapshot = workspace.snapshot().context("cannot read the workspace")?;
        let _ = Store::open(ledger.root).ensure().and_then(|()| workspace.cache().save());
        let protected = ledger.protected();
        let settings =
            protected.digests().map(|(file, digest)| (paths::name(ledger.root, file), digest)).collect();
        Ok(Self { ledger, boundary: ledger.boundary()?, protected, snapshot, settings })
    }

    /// Ignored files are mostly what checks leave behind, so only `.env` files and those that are
    /// denied by name count.
    fn watched_ignored_files(&self) -> impl Iterator<Item = String> {
        let is_small_file =
            |file: &Path| file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_IGNORED_BYTES);
        let names = self.snapshot.ignored().iter().map(|file| (file, paths::name(self.ledger.root, file)));
        names
            .filter(move |(file, name)| {
                (is_env_file(name) || self.boundary.denies(name)) && is_small_file(file)
            })
            .map(|(_, name)| name)
    }

    fn digest(&self, name: &str) -> Digest {
        self.settings
            .get(name)
            .copied()
            .unwrap_or_else(|| Digest::of(&contents(&self.ledger.root.join(name))))
    }

    fn keep(&self) -> anyhow::Result<Baseline> {
        self.snapshot.store(&self.ledger.baselines().writer()?)?;
        let names = self.settings.keys().cloned().chain(self.watched_ignored_files());
        let others = names.map(|name| (name.clone(), self.digest(&name))).collect();
        Ok(Baseline { time: Time::now(), tree: self.snapshot.tree, others })
    }

    /// What has changed since `before`, outside the boundary.
    fn strays(&self, before: &Baseline) -> anyhow::Result<Vec<String>> {
        let root = self.ledger.root;
        let changed = changed_paths(&self.ledger.baselines(), before.tree, &self.snapshot)
            .context("the record of the workspace before a call is lost")?;
        let mut names: Vec<_> = changed.iter().map(ToString::to_string).collect();
        names.retain(|name| !self.protected.is_host_file(&root.join(name)));
        // New ignore rules move files into the tree and out of it, untouched.
        if names.iter().any(|name| name.ends_with(".gitignore")) {
            names.retain(|name| name.ends_with(".gitignore") || !is_older(&root.join(name), before.time));
        }
        names.extend(
            before.others.iter().filter(|(name, was)| self.digest(name) != **was).map(|it| it.0.clone()),
        );
        names.retain(|name| !is_allowed(name, root, &self.boundary, &self.protected));
        names.sort();
        names.dedup();
        Ok(names)
    }
}

/// These are written by hand, and git cannot bring them back.
fn is_env_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name == ".envrc" || name.starts_with(".env.") || name.ends_with(".env")
}

fn is_older(file: &Path, time: Time) -> bool {
    let modified = file.symlink_metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|modified| modified < UNIX_EPOCH + Duration::from_millis(time.0))
}

pub fn begin(ledger: &mut Ledger, event: &Event, call: &Call) -> anyhow::Result<()> {
    let before = Present::take(ledger)?.keep()?;
    let (id, agent) = (call.id.clone(), event.agent_id().to_owned());
    let excused = ledger.state.breached_paths();
    let calls = &mut ledger.state.calls;
    calls.retain(|open| {
        (&open.id, &open.agent) != (&id, &agent) && before.time.since(open.before.time) < ABANDONED_AFTER
    });
    calls.push(OpenCall { id, agent, turn: event.turn.clone(), before, excused });
    Ok(())
}

/// Reports what the call changed outside the boundary, and whether it undid an earlier breach.
pub fn finish(ledger: &mut Ledger, event: &Event, call: &Call) -> anyhow::Result<Verdict> {
    let at = ledger.state.calls.iter().position(|open| open.id == call.id && open.agent == event.agent_id());
    let open = match at {
        // The host reports such a call as ended when it has only begun.
        Some(at) if matches!(call.tool, Tool::Shell { background: true, .. }) => {
            Some(ledger.state.calls[at].clone())
        }
        at => at.map(|at| ledger.state.calls.remove(at)),
    };
    let breached = ledger.state.breached_paths();
    if let Some(OpenCall { before, excused, .. }) = open {
        let mut paths = Present::take(ledger)?.strays(&before)?;
        paths.retain(|path| breached.iter().chain(&excused).all(|known| known != path));
        if !paths.is_empty() {
            let logged = paths.iter().take(MAX_LOGGED_PATHS).cloned().collect();
            ledger.log(ledger.current(), ContractStep::Breached { paths: logged });
            let for_agent = format!("Click's Guarded mode: {}", text::breach(&paths));
            let for_user = format!(
                "Click: {} changed outside the contract during the agent's call. Further changes are denied until \
                 that is undone, or you approve a wider contract or reply `cancel`.",
                text::some_paths(&paths)
            );
            ledger.state.breaches.push(Breach { before, paths });
            return Ok(Verdict::tell_agent(for_agent).and(tell_user(for_user)));
        }
    }
    forgive_undone(ledger)?;
    let is_undone = !breached.is_empty() && ledger.state.breaches.is_empty();
    let undone = || tell_both("Click: the changes outside the contract are undone.".into());
    Ok(is_undone.then(undone).unwrap_or_default())
}

pub fn forgive_undone(ledger: &mut Ledger) -> anyhow::Result<()> {
    if ledger.state.breaches.is_empty() {
        return Ok(());
    }
    let present = Present::take(ledger)?;
    let mut breaches = ledger.state.breaches.clone();
    for breach in &mut breaches {
        let strays = present.strays(&breach.before)?;
        breach.paths.retain(|path| strays.binary_search(path).is_ok());
    }
    breaches.retain(|breach| !breach.paths.is_empty());
    ledger.state.breaches = breaches;
    Ok(())
}

/// Ends the agent's calls whose end the host never reported. The user may have been at work too
/// since they began, so a change is pointed out and blocks nothing.
pub fn abandon_calls(ledger: &mut Ledger, event: &Event) -> anyhow::Result<Verdict> {
    // A prompt can come in the middle of a turn, and an interrupted turn has no Stop.
    let is_over = |open: &OpenCall| matches!(event.moment, Moment::Stop { .. }) || open.turn != event.turn;
    let calls = ledger.state.calls.extract_if(.., |open| open.agent == event.agent_id() && is_over(open));
    let calls: Vec<_> = calls.collect();
    let Some(oldest) = calls.first() else { return Ok(Verdict::default()) };
    let mut paths = Present::take(ledger)?.strays(&oldest.before)?;
    let breached = ledger.state.breached_paths();
    paths.retain(|path| breached.iter().chain(&oldest.excused).all(|known| known != path));
    let notice = || {
        tell_user(format!(
            "Click: {} changed outside the contract while a command of the agent's may still have been running. \
             Click cannot tell who changed it.",
            text::some_paths(&paths)
        ))
    };
    Ok((!paths.is_empty()).then(notice).unwrap_or_default())
}
