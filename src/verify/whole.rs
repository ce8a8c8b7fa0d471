//! Answering a request with one receipt or one run of the command as it was typed.

use std::io;

use super::{
    console::{ReuseLine, Screen},
    helpers::scratch_folder,
    process::{self, Job, Sink},
    record::{Run, record},
    replay::{after_showing, recorded_output},
    scanner::Scanner,
    session::{Session, observer_off},
    subject::{Group, Subject},
    view::{Judgement, View},
};
use crate::{
    model::{Cause, Exit, GroupDecision, GroupEntry, Reason, Request, Stream},
    observe::{self, bytecode},
    reuse::Evidence,
    runner::{Launch, python::RunnerReport},
    store::ReadError,
};

/// A request with one group and nothing saved.
pub fn request_of(subject: &Subject, view: &View, exit: Exit, groups: Vec<GroupEntry>) -> Request {
    Request {
        check: subject.whole.check.clone(),
        tree: view.snapshot.tree,
        exit,
        duration_ms: 0,
        saved_ms: 0,
        parallel_ms: 0,
        overhead_ms: 0,
        saved_bytes: 0,
        split: false,
        groups,
        confirmations: 0,
    }
}

pub fn reused_entry(group: &Group, evidence: &Evidence, route: Cause) -> GroupEntry {
    GroupEntry {
        files: group.files.clone(),
        decision: GroupDecision::Reused,
        cause: route,
        receipt: Some(evidence.id),
        exit: Some(evidence.receipt.exit),
        duration_ms: evidence.receipt.duration_ms,
        flaky: false,
    }
}

/// Nothing has been printed if this fails.
pub fn reuse(
    session: &Session,
    subject: &Subject,
    view: &View,
    evidence: &Evidence,
    route: Cause,
) -> Result<Request, ReadError> {
    let (console, receipt) = (session.console, &evidence.receipt);
    let mut request =
        request_of(subject, view, receipt.exit, vec![reused_entry(&subject.whole, evidence, route)]);
    request.saved_ms = receipt.duration_ms;
    let mut line = Some(ReuseLine::of(evidence));
    if receipt.exit.passed() && console.is_brief {
        request.saved_bytes = receipt.output.bytes;
        line.inspect(|line| console.announce(line, true));
        return Ok(request);
    }
    let mut announce = || line.take().inspect(|line| console.announce(line, false));
    let mut screen = console.screen();
    let shown = recorded_output(session, evidence, |stream, bytes| {
        announce();
        screen.write(stream, bytes)
    })?;
    announce();
    let shown =
        shown.and(screen.finish(receipt.exit.passed(), Some(format!("click show {}", evidence.id.short()))));
    request.exit = after_showing(session, receipt.exit, shown);
    Ok(request)
}

struct Live {
    screen: Screen,
    scanner: Scanner,
}

impl Sink for Live {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.scanner.write(stream, bytes);
        self.screen.write(stream, bytes)
    }
}

fn is_python(launch: &Launch) -> bool {
    launch.env.iter().any(|(name, _)| name == "CLICK_PYTHON_RUNNER")
}

/// A group's command as its adapter wants it started, and whether it is to be observed.
pub fn job_for(session: &Session, subject: &Subject, group: &Group, view: &View, unobserved: bool) -> Job {
    let mut launch = Launch { argv: group.argv.clone(), env: Vec::new() };
    if let Err(error) = subject.adapter.prepare(&mut launch, &session.store) {
        tracing::debug!(%error, "the command runs without its helpers");
    }
    if unobserved {
        bytecode::remove_stale(view.snapshot.ignored().iter());
    }
    if !unobserved && is_python(&launch) && session.uses_function_level(&group.rule) {
        launch.env.push(("CLICK_PYTHON_FUNCTIONS".into(), "1".into()));
    }
    let observe = (!unobserved).then(|| (session.workspace.clone(), subject.adapter.rules()));
    Job { launch, folder: subject.folder.clone(), observe, layout: session.console.layout, with_stdin: true }
}

pub fn execute(session: &Session, subject: &Subject, view: &View, judgement: Judgement) -> Request {
    let (group, console, cause) = (&subject.whole, session.console, judgement.cause);
    if !matches!(cause.reason, Reason::NoReceipt | Reason::Forced) {
        console.say(format_args!("running ({cause})"));
    }
    let mut notes = session.store.notes(group.check.id());
    notes.unobserved.iter().for_each(|why| console.say(format_args!("not observed: {why}")));
    let mut job = job_for(
        session,
        subject,
        group,
        view,
        observer_off(&session.settings).is_some() || notes.unobserved.is_some() || observe::probe().is_err(),
    );
    let scratch = scratch_folder(&session.store).ok();
    let report = scratch.as_ref().map(|scratch| scratch.path().join("report"));
    if is_python(&job.launch) {
        job.launch.env.extend(report.clone().map(|report| (RunnerReport::VARIABLE.into(), report.into())));
    }

    let sink =
        Live { screen: console.screen(), scanner: Scanner::new(&session.store, session.secrets().clone()) };
    let (mut ended, Live { screen, scanner }) =
        match process::start(job, sink).and_then(process::Running::finish) {
            Ok(finished) => finished,
            Err(error) => {
                let exit = process::could_not_start(&group.argv, &error);
                return request_of(subject, view, exit, vec![ran_entry(group, cause, exit, 0)]);
            }
        };
    let (exit, lost_output) = (ended.exit, ended.output_error.take());
    let mut entry = ran_entry(group, cause, exit, ended.duration_ms);
    let hindrance =
        ended.findings.as_ref().and_then(|findings| findings.hindrance.clone()).filter(|_| !exit.passed());
    if lost_output.is_none() {
        let report =
            RunnerReport::parse(&report.and_then(|file| std::fs::read(file).ok()).unwrap_or_default());
        let run = Run { group: group.clone(), ended, scanner, report };
        match session
            .workspace
            .snapshot()
            .and_then(|after| record(session, subject, run, &view.snapshot, &after))
        {
            Ok(recorded) => {
                entry.receipt = Some(recorded.id);
                entry.flaky |= recorded.is_conclusive && judgement.verdicts.contains(&!exit.passed());
            }
            Err(error) => session.warn(format_args!("not recorded: {error:#}")),
        }
    }
    let shown = screen.finish(exit.passed(), entry.receipt.map(|id| format!("click show {}", id.short())));
    if let Some(hindrance) = hindrance {
        let why = format!("the check tried {hindrance}, which does not work under the observer");
        console.say(format_args!("{why}; it will run unobserved from now on"));
        notes.unobserved = Some(why);
        session.save_notes(&group.check, notes);
    }
    let exit = after_showing(session, exit, lost_output.map_or(shown, Err));
    Request { duration_ms: entry.duration_ms, ..request_of(subject, view, exit, vec![entry]) }
}

pub fn ran_entry(group: &Group, cause: Cause, exit: Exit, duration_ms: u64) -> GroupEntry {
    GroupEntry {
        files: group.files.clone(),
        decision: GroupDecision::Ran,
        flaky: cause.reason == Reason::Flaky,
        cause,
        receipt: None,
        exit: Some(exit),
        duration_ms,
    }
}
