//! What a request would do, without running anything.

use std::{
    collections::HashSet,
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Context;
use bstr::BString;

use super::{
    Asker,
    console::Console,
    payoff::Payoff,
    session::{Session, observer_off, why_runtime_observer},
    subject::Subject,
    tests::forecast,
    view::{Judgement, View},
};
use crate::{
    model::{Cause, Check, Exit, LogEvent, ObjectId, Reason, Request, Time, bytes_of, os_string_of},
    reuse::{Evidence, OutputNeed, Stdin},
    runners,
    settings::Home,
    workspace::require_root,
};

/// `click status` looks this far back in the log, and at this many checks.
const ENTRIES_SEARCHED: usize = 5_000;
const CHECKS_LISTED: usize = 50;

pub struct Explained {
    pub check: Check,
    pub groups: Vec<Forecast>,
    /// Things worth knowing, such as why the observer is not used.
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub struct Forecast {
    pub files: Vec<BString>,
    /// Where a runner tells of single tests, their ids.
    pub tests: Vec<BString>,
    pub cause: Cause,
    /// The receipt that would answer, with its status and its time.
    pub reuse: Option<(ObjectId, Exit, Time)>,
}

impl Forecast {
    /// A JavaScript runner's unit is the file, which holds many of what its user calls tests.
    pub fn counts_files(&self) -> bool {
        self.tests.is_empty() || self.tests == self.files
    }

    pub(super) fn new(files: Vec<BString>, cause: Cause, reuse: Option<&Evidence>) -> Self {
        Self {
            files,
            tests: Vec::new(),
            cause,
            reuse: reuse.map(|evidence| (evidence.id, evidence.receipt.exit, evidence.receipt.started)),
        }
    }
}

pub(super) fn with_view<T>(
    root: &Path,
    agent: &str,
    ask: impl FnOnce(&Session, &View) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let (home, console) = (Home::locate(), Console::unattached());
    let asker = Asker { agent: agent.into(), host: None, repeated: false };
    let mut session = Session::open(root, &home, home.settings(), asker, &console)?;
    session.stdin = Stdin::Empty;
    session.is_explaining = true;
    ask(&session, &View::new(&session, session.workspace.snapshot()?))
}

pub(super) fn subject_of(session: &Session, argv: &[OsString], folder: &Path) -> anyhow::Result<Subject> {
    Subject::new(session, argv, folder, runners::recognise(argv, folder))
        .with_context(|| format!("cannot start {:?}", argv[0]))
}

/// A stored check's command and folder in this workspace.
fn located(root: &Path, check: &Check) -> (Vec<OsString>, PathBuf) {
    let argv = check.argv_at(bytes_of(root)).iter().map(|word| os_string_of(word)).collect();
    (argv, root.join(os_string_of(&check.folder)))
}

/// The latest, newest first.
fn requests(session: &Session) -> impl Iterator<Item = Request> {
    let entries = session.store.log().take(ENTRIES_SEARCHED).map_while(Result::ok);
    entries.filter_map(
        |(_, entry)| if let LogEvent::Request(request) = entry.event { Some(request) } else { None },
    )
}

fn explain(session: &Session, subject: &Subject, view: &View) -> Explained {
    let unobserved =
        observer_off(&session.settings).or(session.store.notes(subject.whole.check.id()).unobserved);
    let runtime = || why_runtime_observer().map(|why| format!("the runtime observer is used ({why})"));
    let unobserved = unobserved.map(|why| format!("the observer is not used: {why}"));
    let mut notes = Vec::from_iter(unobserved.or_else(runtime));
    let mut judgement = view.judge(subject, &subject.whole, OutputNeed::Any);
    let payoff = Payoff::load(session, &subject.whole.check);
    let pause = payoff.pause().filter(|_| !payoff.tries_again(&judgement.cause));
    let may_select = subject.may_select(session) && pause.is_none();
    notes.extend(pause);
    let mut groups = None;
    if let Some(cause) = subject.must_run(session, &subject.whole) {
        judgement = Judgement { reuse: None, cause, ..judgement };
    } else if judgement.reuse.is_none() && !judgement.processes.is_empty() {
        // Only the runner can tell what another environment or program would make of its tests.
        let is_same_setting = !matches!(
            judgement.cause.reason,
            Reason::EnvironmentChanged | Reason::ExecutableChanged | Reason::Flaky
        );
        if is_same_setting && may_select {
            groups = forecast(session, subject, view.snapshot.tree, &judgement.processes, &judgement.cause);
        }
        notes.extend(groups.as_ref().map(|_| {
            format!(
                "the runner would start ({}), find any new tests, and make the final choice",
                judgement.cause
            )
        }));
    }
    if judgement.cause.reason == Reason::NoReceipt && groups.is_none() && subject.may_select(session) {
        let other = requests(session).find(|request| request.tests.is_some());
        let other = other.filter(|_| subject.adapter.has_single_tests());
        notes
            .extend(other.map(|it| {
                format!("tests that hold from other commands, such as `{}`, are reused", it.check)
            }));
    }
    let whole = || vec![Forecast::new(Vec::new(), judgement.cause.clone(), judgement.reuse.as_ref())];
    Explained { check: subject.whole.check.clone(), groups: groups.unwrap_or_else(whole), notes }
}

pub fn why(argv: &[OsString]) -> anyhow::Result<Explained> {
    with_view(&require_root()?, "", |session, view| {
        Ok(explain(session, &subject_of(session, argv, &std::env::current_dir()?)?, view))
    })
}

/// The checks that were asked for lately, newest first.
pub fn status() -> anyhow::Result<Vec<Explained>> {
    let root = require_root()?;
    with_view(&root, "", |session, view| {
        let mut seen = HashSet::new();
        let checks = requests(session).map(|request| request.check).filter(|check| seen.insert(check.id()));
        let explained = |check: Check| {
            let (argv, folder) = located(&root, &check);
            match subject_of(session, &argv, &folder) {
                Ok(subject) => explain(session, &subject, view),
                Err(error) => {
                    let cause = Reason::ExecutableChanged.because(format_args!("{error:#}"));
                    Explained {
                        check,
                        groups: vec![Forecast::new(Vec::new(), cause, None)],
                        notes: Vec::new(),
                    }
                }
            }
        };
        Ok(checks.take(CHECKS_LISTED).map(explained).collect())
    })
}

/// Whether a check has passed whole, with no test reused or skipped, for the workspace as it is now:
/// by a receipt whose inputs hold, or by a real run on this very tree. The inner error says why not.
///
/// A hook's environment is not the agent's, so variables and `PATH` are taken as they were.
pub fn holds_whole(root: &Path, check: &Check) -> anyhow::Result<Result<(), String>> {
    with_view(root, "", |session, view| {
        let (policy, (argv, folder)) = (&session.policy, located(root, check));
        let rule = policy.restrict(policy.rule(&argv, &[]), Some(&runners::spellings(&argv, &folder)), &[]);
        Ok(view.has_passed(check, &rule))
    })
}
