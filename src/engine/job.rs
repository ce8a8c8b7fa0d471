//! How a group's command is to be started.

use super::{
    helpers::{self, Unpacked},
    process::Job,
    session::Session,
    subject::{Group, Subject},
    view::View,
};
use crate::{
    observe::{Backend, Setup, bytecode},
    runners::{Launch, Orders, Project},
};

/// A group's command as its adapter wants it started, and whether it is to be observed.
pub fn job_for(
    session: &Session,
    subject: &Subject,
    group: &Group,
    view: &View,
    observer: Option<Backend>,
    orders: Orders,
) -> Job {
    let mut launch = Launch::new(group.argv.clone());
    subject.adapter.prepare(&mut launch);
    let helpers = Unpacked::outside(session.workspace.root(), orders);
    let project =
        Project { root: session.workspace.root(), folder: &subject.folder, snapshot: &view.snapshot };
    if let Err(error) = subject.adapter.load_helper(&mut launch, &helpers, &project) {
        tracing::debug!(%error, "the command runs without its helpers");
    }
    // Only seccomp can hide a file from Python.
    if observer != Some(Backend::Seccomp) {
        bytecode::remove_stale(view.snapshot.ignored().iter());
    }
    let observe = observer.map(|backend| {
        let mut rules = subject.adapter.rules();
        rules.ignored.extend(helpers::globs(session.workspace.places()));
        let (workspace, folder) = (session.workspace.clone(), subject.folder.clone());
        (backend, Setup { workspace, rules, folder, has_helper: helpers.follows_tests() })
    });
    Job { launch, helpers, observe, layout: session.console.layout }
}
