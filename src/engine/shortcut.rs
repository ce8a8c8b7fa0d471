//! Answering in a large workspace without looking at all of it.
//!
//! An observed result rests on its own inputs alone. The tree would only tell `exact-state` from
//! `inputs-unchanged` and find older receipts, so any request that is not plainly a reuse takes the long way.

use super::{Options, replay, request, session::Session, subject::Subject, view::View};
use crate::{model::Exit, workspace::Snapshot};

/// Below this many files the whole tree takes a few milliseconds.
const LARGE: u32 = 5_000;

pub fn answer(session: &Session, subject: &Subject, options: &Options) -> Option<Exit> {
    if session.workspace.tracked_count()? < LARGE || request::demand(session, subject, options).is_some() {
        return None;
    }
    let view = View::new(session, Snapshot::unseen());
    let judgement = view.judge(subject, &subject.whole, session.console.need());
    // Without the tree, a run that was not wholly observed could contradict the answer unnoticed.
    let evidence = judgement.reuse.filter(|_| judgement.is_all_observed)?;
    let request = replay::reuse(session, subject, &view, &evidence, judgement.cause, options.shard).ok()?;
    let exit = request.exit;
    session.log(request);
    Some(exit)
}
