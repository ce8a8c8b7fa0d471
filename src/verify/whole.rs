//! Answering a request with one receipt or one run of the command as it was typed.

use std::{
    io,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use bstr::ByteSlice;

use super::{
    Options,
    console::{ReuseLine, Screen},
    helpers::scratch_folder,
    process::{self, Job, Sink},
    record::{Run, record},
    scanner::Scanner,
    session::Session,
    subject::{Group, Subject},
    view::{Judgement, View},
};
use crate::{
    model::{
        Cause, Digest, Exit, GroupDecision, GroupEntry, Reason, Record, Request, Stream, bytes_of,
        os_string_of,
    },
    observe::bytecode,
    reuse::Evidence,
    runner::Launch,
    store::{Claim, ReadError},
    workspace::{Snapshot, replace_path},
};

pub fn answer(session: &Session, subject: &Subject, snapshot: Snapshot, options: &Options) -> Request {
    let mut view = View::new(session, snapshot);
    let judge = |view: &View| view.judge(subject, &subject.whole, session.console.need());
    let mut judgement = judge(&view);
    let mut claim = None;
    if let Some(cause) = demand(session, subject, options) {
        judgement = Judgement { reuse: None, cause, ..judgement };
    } else if judgement.reuse.is_none() {
        claim = take_turn(session, subject, &view);
        if session.store.receipts(subject.whole.check.id(), view.snapshot.tree).ids != judgement.considered {
            view = view.renewed();
            judgement = judge(&view);
        }
    }
    if let Some(evidence) = judgement.reuse.take() {
        match reuse(session, subject, &view, &evidence, judgement.cause.clone()) {
            Ok(request) => return request,
            Err(error) => judgement.cause = unavailable(&error),
        }
    }
    let request = execute(session, subject, &view, judgement);
    drop(claim);
    request
}

/// Why the command must really run, whatever the receipts say.
pub fn demand(session: &Session, subject: &Subject, options: &Options) -> Option<Cause> {
    if options.force {
        Some(Reason::Forced.into())
    } else if options.auto && session.asker.repeated && session.settings.repeat {
        Some(Reason::Repeated.into())
    } else {
        subject.must_run(session, &subject.whole)
    }
}

pub fn unavailable(error: &ReadError) -> Cause {
    match error {
        ReadError::Missing(_) => Reason::OutputUnavailable.because(error),
        _ => Reason::ReceiptDamaged.because(error),
    }
}

/// Waits, for a bounded time, for another request that is running the same check on the same state.
pub fn take_turn(session: &Session, subject: &Subject, view: &View) -> Option<Claim> {
    let state =
        [subject.whole.check.id().0, view.snapshot.tree.0, session.variables.snapshot().object_id().0];
    let start = Instant::now();
    loop {
        match session.store.claim(Digest::of(state.as_flattened()), &session.asker.agent).ok()? {
            Ok(claim) => return Some(claim),
            Err(_) if start.elapsed() >= session.settings.wait => return None,
            // The holder writes its name a moment after it takes the lock.
            Err(holder) if holder.is_empty() => {}
            Err(holder) => session.warn(format_args!("waiting for {holder}, who is running this check")),
        }
        thread::sleep(Duration::from_millis(20));
    }
}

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

/// A receipt's output, in which another worktree's path has become this one's.
pub fn recorded_output(
    session: &Session,
    evidence: &Evidence,
    mut each: impl FnMut(Stream, &[u8]) -> io::Result<()>,
) -> Result<io::Result<()>, ReadError> {
    /// A path is not looked for across more of a line than this.
    const LONGEST_LINE: usize = 1 << 20;
    let (places, output) = (session.workspace.places(), evidence.receipt.output.id);
    let Some(origin) = places.locate(&evidence.receipt.root).filter(|origin| *origin != places.workspace)
    else {
        return session.store.read_output(output, each);
    };
    let mut emit = |stream, text: &[u8]| {
        each(stream, &replace_path(text, bytes_of(&origin), bytes_of(&places.workspace)))
    };
    let mut pending = [Vec::new(), Vec::new()];
    let shown = session.store.read_output(output, |stream, bytes| {
        let pending = &mut pending[stream as usize];
        pending.extend_from_slice(bytes);
        let lines = pending.rfind_byte(b'\n').map_or(0, |end| end + 1);
        let ready = if pending.len() - lines > LONGEST_LINE { pending.len() } else { lines };
        emit(stream, pending.drain(..ready).as_slice())
    })?;
    Ok(shown
        .and_then(|()| emit(Stream::Stdout, &pending[0]))
        .and_then(|()| emit(Stream::Stderr, &pending[1])))
}

/// A pass whose output was lost is no pass. A reader that left has had all that it wanted.
pub fn after_showing(session: &Session, exit: Exit, shown: io::Result<()>) -> Exit {
    match shown {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            session.warn(format_args!("cannot write the command's output: {error}"));
            if exit.passed() { Exit::Code(1) } else { exit }
        }
        _ => exit,
    }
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

/// A group's command as its adapter wants it started, and whether it is to be observed.
pub fn job_for(session: &Session, subject: &Subject, group: &Group, view: &View, unobserved: bool) -> Job {
    let mut launch = Launch { argv: group.argv.clone(), env: Vec::new() };
    if let Err(error) = subject.adapter.prepare(&mut launch, &session.store) {
        tracing::debug!(%error, "the command runs without its helpers");
    }
    if unobserved {
        bytecode::remove_stale(view.snapshot.ignored().iter());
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
        session.observer_off().is_some() || notes.unobserved.is_some(),
    );
    let scratch = scratch_folder(&session.store).ok();
    let report = scratch.as_ref().map(|scratch| scratch.path().join("places"));
    if job.launch.env.iter().any(|(name, _)| name == "PYTHONPATH") {
        job.launch.env.extend(report.clone().map(|report| ("CLICK_PYTHON_PLACES".into(), report.into())));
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
        let places = report.and_then(|report| std::fs::read(report).ok()).unwrap_or_default();
        let places = places
            .split_str("\0")
            .filter(|path| !path.is_empty())
            .map(|path| PathBuf::from(os_string_of(path)))
            .collect();
        let run = Run { group, ended, scanner, places };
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
        let _ = session.store.writer().and_then(|writer| writer.set_notes(group.check.id(), &notes));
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
