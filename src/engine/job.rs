//! How a group's command is to be started.

use super::{
    helpers::{self, Unpacked},
    process::Job,
    session::Session,
    subject::{Group, Subject},
    view::View,
};
use crate::{
    observe::bytecode,
    runners::{Launch, Orders, Project},
};

/// A group's command as its adapter wants it started, and whether it is to be observed.
pub fn job_for(
    session: &Session,
    subject: &Subject,
    group: &Group,
    view: &View,
    is_observed: bool,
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
    if !is_observed {
        bytecode::remove_stale(view.snapshot.ignored().iter());
    }
    let observe = is_observed.then(|| {
        let mut rules = subject.adapter.rules();
        rules.ignored.extend(helpers::globs(session.workspace.places()));
        (session.workspace.clone(), rules)
    });
    Job { launch, helpers, folder: subject.folder.clone(), observe, layout: session.console.layout }
}
