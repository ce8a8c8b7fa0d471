//! Choosing how a request is answered: from one receipt, or by one run.

use std::{
    thread,
    time::{Duration, Instant},
};

use super::{
    Options,
    execute::execute,
    replay::{self, unavailable},
    session::Session,
    subject::Subject,
    tests::{Narrowing, Wishes},
    view::{Judgement, View},
};
use crate::{
    model::{Cause, Digest, Exit, Reason, Request},
    store::{Claim, Record},
    workspace::Snapshot,
};

pub fn answer(session: &Session, subject: &Subject, snapshot: Snapshot, options: &Options) -> Exit {
    let logged = |request: Request| {
        let exit = request.exit;
        session.log(request);
        exit
    };
    let mut view = View::new(session, snapshot);
    let judge = |view: &View| view.judge(subject, &subject.whole, session.console.need());
    let mut judgement = judge(&view);
    let demanded = demand(session, subject, options);
    let mut _claim = None;
    if let Some(cause) = demanded.clone() {
        judgement = Judgement { reuse: None, cause, ..judgement };
    } else if judgement.reuse.is_none() {
        let waited;
        (_claim, waited) = take_turn(session, subject, &view, options);
        if waited
            || session.store.receipts(subject.whole.check.id(), view.snapshot.tree).ids
                != judgement.considered
        {
            view = view.renewed();
            judgement = judge(&view);
        }
    }
    if let Some(evidence) = judgement.reuse.take() {
        match replay::reuse(session, subject, &view, &evidence, judgement.cause.clone(), options.shard) {
            Ok(request) => {
                // The process is about to end, and freeing a large tree is a good part of a reuse.
                std::mem::forget(view);
                return logged(request);
            }
            Err(error) => judgement.cause = unavailable(&error),
        }
    }

    let may_select = subject.may_select(session);
    let is_shared_out = may_select && subject.adapter.has_single_tests();
    if let Some(shard) = options.shard.filter(|shard| !shard.is_first() && !is_shared_out) {
        session
            .console
            .say(format_args!("nothing for shard {shard}: this command runs whole, in the first shard"));
        return Exit::Code(0);
    }
    let wishes = Wishes {
        cause: judgement.cause.clone(),
        runs_all: demanded.is_some() || !may_select || judgement.cause.reason == Reason::Flaky,
        shard: options.shard.filter(|_| is_shared_out),
        narrowing: Narrowing::wanted(session, options, &judgement).filter(|_| demanded.is_none()),
    };
    logged(execute(session, subject, &view, judgement, &wishes).0)
}

/// Why the command must really run, whatever the receipts say.
pub fn demand(session: &Session, subject: &Subject, options: &Options) -> Option<Cause> {
    if options.force {
        Some(Reason::Forced.into())
    } else if session.asker.repeated && options.shard.is_none() {
        // A shard that ran whole would answer for the other shards' files.
        Some(Reason::Repeated.into())
    } else {
        subject.must_run(session, &subject.whole)
    }
}

/// Waits, for a bounded time, for another request that is running the same check on the same state.
/// Also says whether there was one.
fn take_turn(session: &Session, subject: &Subject, view: &View, options: &Options) -> (Option<Claim>, bool) {
    /// A request that only reads receipts is done sooner than this, and is not worth a line.
    const BRIEFLY: Duration = Duration::from_millis(150);
    let shard = Digest::of(options.shard.map(|shard| shard.to_string()).unwrap_or_default().as_bytes());
    let state = [
        subject.whole.check.id().0,
        view.snapshot.tree.0,
        session.variables.snapshot().object_id().0,
        shard.0,
    ];
    let (start, mut waited) = (Instant::now(), false);
    loop {
        match session.store.claim(Digest::of(state.as_flattened()), &session.asker.agent) {
            Ok(Err(holder)) if start.elapsed() < session.settings.wait => {
                if start.elapsed() > BRIEFLY {
                    session.warn(format_args!("waiting for {holder}, who is running this check"));
                }
            }
            claim => return (claim.ok().and_then(Result::ok), waited),
        }
        waited = true;
        thread::sleep(Duration::from_millis(10));
    }
}
