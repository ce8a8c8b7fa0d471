//! Which agents' edits made a request run again.

use bstr::BString;

use super::receipt::Observed;
use crate::{
    model::{
        GroupDecision, GroupEntry, LogEntry, LogEvent, Reason, Receipt, Request, Signed, StoredPath, Time,
    },
    store::Store,
};

/// How many earlier entries of the log are searched.
const HORIZON: usize = 10_000;

pub struct Edited {
    pub path: BString,
    pub agent: String,
    /// Of this agent's last edit of the path.
    pub time: Time,
}

/// The logged edits, newest first, that came after the check was last answered in full and that
/// touched an input of a group which then had to run.
pub fn behind(store: &Store, entry: &LogEntry, request: &Request) -> Vec<Edited> {
    let ran_for_a_change = |group: &&GroupEntry| {
        matches!(group.cause.reason, Reason::InputChanged | Reason::WorkspaceChanged | Reason::OutputChanged)
    };
    let groups: Vec<_> =
        request.groups.iter().filter(ran_for_a_change).map(|group| (group, observed(store, group))).collect();
    if groups.is_empty() {
        return Vec::new();
    }
    let matters = |path: &BString| {
        let stored = StoredPath::in_workspace(path.clone());
        groups.iter().any(|(group, observed)| {
            group.cause.reason == Reason::WorkspaceChanged
                || group.cause.detail.named_paths().contains(&stored)
                || observed.as_ref().is_some_and(|observed| observed.paths().any(|input| *input == stored))
        })
    };

    let before = |entry: &LogEntry| store.get::<LogEntry>(entry.previous?).ok();
    let mut edits = Vec::<Edited>::new();
    for earlier in std::iter::successors(before(entry), before).take(HORIZON) {
        match earlier.event {
            LogEvent::Request(other) if other.check == request.check && skipped_nothing(&other) => break,
            LogEvent::Edit(edit) => {
                for path in edit.paths.into_iter().filter(matters) {
                    if !edits.iter().any(|known| known.path == path && known.agent == earlier.agent) {
                        edits.push(Edited { path, agent: earlier.agent.clone(), time: earlier.time });
                    }
                }
            }
            _ => {}
        }
    }
    edits
}

fn observed(store: &Store, group: &GroupEntry) -> Option<Observed> {
    let receipt = store.get::<Signed<Receipt>>(group.receipt?).ok()?;
    Observed::load(store, &receipt.body).ok()
}

fn skipped_nothing(request: &Request) -> bool {
    request.groups.iter().all(|group| group.decision != GroupDecision::Skipped)
}
