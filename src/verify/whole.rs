//! Answering a request with one receipt or one run of the command as it was typed.

use std::io;

use super::{
    console::{ReuseLine, Screen},
    entries::{ran_entry, request_of, reused_entry},
    helpers::scratch_folder,
    job::{is_python, job_for},
    process::{self, Sink},
    record::{Run, record},
    replay::{after_showing, recorded_output},
    scanner::Scanner,
    session::Session,
    subject::Subject,
    view::{Judgement, View},
};
use crate::{
    model::{Cause, Reason, Request, Stream},
    reuse::Evidence,
    runner::python::RunnerReport,
    store::ReadError,
};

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

pub fn execute(session: &Session, subject: &Subject, view: &View, judgement: Judgement) -> Request {
    let (group, console, cause) = (&subject.whole, session.console, judgement.cause);
    if !matches!(cause.reason, Reason::NoReceipt | Reason::Forced) {
        console.say(format_args!("running ({cause})"));
    }
    let mut notes = session.store.notes(group.check.id());
    notes.unobserved.iter().for_each(|why| console.say(format_args!("not observed: {why}")));
    let mut job = job_for(session, subject, group, view, session.observes(&notes));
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
