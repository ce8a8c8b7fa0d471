//! What would become of a command's tests, going by those that its runners last had.

use std::sync::Arc;

use bstr::BString;
use indexmap::{IndexMap, IndexSet};

use super::{
    history::{History, Key, results_of},
    plan::{Tests, plan},
    present::Present,
    sources::Sources,
};
use crate::{
    engine::{Forecast, session::Session, subject::Subject},
    model::{Cause, Exit, ObjectId, Outcome, Receipt, Signed, Time},
    reuse::selection::{Plan, Wanted},
    runners,
};

/// The tests that share a decision and a cause.
#[derive(Default)]
struct Alike {
    files: IndexSet<BString>,
    tests: Vec<BString>,
    /// For those that hold: a receipt, whether any failed, and when the oldest ran.
    reuse: Option<(ObjectId, bool, Time)>,
}

/// `cause` is why the command is not answered from one receipt.
pub fn forecast(
    session: &Session,
    subject: &Subject,
    tree: ObjectId,
    processes: &[ObjectId],
    cause: &Cause,
) -> Option<Vec<Forecast>> {
    let mut groups = IndexMap::<(bool, Arc<Cause>), Alike>::new();
    for &process in processes {
        let receipt = session.store.get::<Signed<Receipt>>(process).ok()?.body;
        let key = Key::of(&receipt)?;
        if runners::is_step(key.runner()) {
            continue;
        }
        let results = results_of(session, &receipt).ok()?;
        let list = results.tests.into_iter().map(|test| Wanted { id: test.id, file: test.file });
        let tests = Tests { files: results.files, list: list.collect() };
        let program = session.workspace.places().locate(&receipt.executable.path)?;
        let interpreter = session.workspace.executable(&program).ok()?;
        let sources =
            Sources::new(session, runners::source_reader(key.runner())?, &program, interpreter.content);
        let present = Present::new(session, &subject.whole.rule, Arc::new(sources), None);
        let selection =
            plan(session, subject, &present, History::of(session, &key, &interpreter, tree), &tests, cause);
        for (position, plan) in selection.plans().iter().enumerate() {
            let (Plan::Hold(_, cause) | Plan::Run(cause)) = plan else { continue };
            let source = selection.source(position);
            let alike = groups.entry((source.is_some(), cause.clone())).or_default();
            alike.files.insert(tests.file_of(position).clone());
            alike.tests.push(tests.list[position].id.clone());
            if let Some(source) = source {
                let result = selection.result(source);
                let (_, has_failure, oldest) =
                    alike.reuse.get_or_insert((selection.record(source.record).id, false, result.ran_at));
                *has_failure |= result.outcome == Outcome::Failed;
                *oldest = result.ran_at.min(*oldest);
            }
        }
    }
    // As in the log, a file with any test that would run counts among those that run.
    let running: IndexSet<_> =
        groups.iter().filter(|((holds, _), _)| !holds).flat_map(|(_, it)| it.files.clone()).collect();
    let forecast = |((holds, cause), alike): ((bool, Arc<Cause>), Alike)| Forecast {
        files: alike.files.into_iter().filter(|file| !holds || !running.contains(file)).collect(),
        tests: alike.tests,
        cause: Cause::clone(&cause),
        reuse: alike.reuse.map(|(id, has_failure, oldest)| (id, Exit::Code(has_failure.into()), oldest)),
    };
    (!groups.is_empty()).then(|| groups.into_iter().map(forecast).collect())
}
