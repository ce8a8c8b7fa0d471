//! Running a command once, as it was typed, and recording it.

use std::io;

use super::{
    console::Screen,
    entries::{ran_entry, request_of, tests_in_summary},
    estimate::{Estimate, Measured},
    helpers::scratch_folder,
    job::job_for,
    kept::Kept,
    payoff::{Payoff, signed},
    process::{self, Sink},
    record::{FinishedRun, record},
    replay::after_showing,
    scanner::Scanner,
    session::Session,
    streams::Streams,
    subject::Subject,
    tests::{Claim, Conversation, Tally, Wishes},
    view::{Judgement, View},
};
use crate::{
    model::{Exit, Reason, Request, StdinUse, Stream, TestCounts},
    observe::{Backend, Disturbance},
    reuse::Stdin,
    runners::Orders,
};

struct Live {
    screen: Screen,
    scanner: Scanner,
    printed: [u64; 2],
}

impl Sink for Live {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.scanner.write(stream, bytes);
        self.printed[stream as usize] += bytes.len() as u64;
        self.screen.write(stream, bytes)
    }
}

/// Also gives the results that held and were checked all the same.
pub fn execute(
    session: &Session,
    subject: &Subject,
    view: &View,
    judgement: Judgement,
    wishes: &Wishes,
) -> (Request, Vec<Claim>) {
    let (group, console) = (&subject.whole, session.console);
    let payoff = Payoff::load(session, &group.check);
    // A forced run, an audit and a shard each want the tests for their own sake.
    let wants_tests = judgement.cause.reason == Reason::Forced || wishes.shard.is_some();
    let pause = payoff.pause().filter(|_| !wants_tests && !payoff.tries_again(&judgement.cause));
    // Of a suite, the line at the end says more.
    let has_line =
        !judgement.processes.is_empty() && pause.is_none() && subject.must_run(session, group).is_none();
    if !matches!(judgement.cause.reason, Reason::NoReceipt | Reason::Forced) && !has_line {
        console.say(format_args!("running ({})", judgement.cause));
    }
    let mut notes = session.store.notes(group.check.id());
    notes.unobserved.iter().for_each(|why| console.say(format_args!("not observed: {why}")));
    let mut streams = Streams::mark();
    // A disturbed run is made again, which bytes from a pipe would not allow.
    let observer =
        session.observer(&notes).filter(|_| session.stdin != Stdin::Waiting || streams.can_rewind_stdin());
    let follows_tests = observer.is_some()
        && session.key.is_ok()
        && pause.is_none()
        && subject.must_run(session, group).is_none();
    pause.iter().for_each(|pause| console.say(pause));
    let mut observed = attempt(session, subject, view, &judgement, observer, follows_tests.then_some(wishes));
    if let Some(disturbance) = observed.disturbance.as_ref().filter(|it| it.wants_every_test)
        && streams.rewind(observed.read_stdin, observed.printed)
    {
        console.say(format_args!("running it again with every test ({})", disturbance.what));
        let cause = Reason::SharedState.because(&disturbance.what);
        let wishes = Wishes { cause, runs_all: true, shard: wishes.shard, narrowing: None };
        observed = attempt_again(session, subject, view, &judgement, observer, Some(&wishes), &observed);
    }
    if pause.is_some() {
        observed.count_tests_by_summary();
    }
    Payoff::update(&session.store, &group.check, |payoff| {
        payoff.width = observed.estimate.width.or(payoff.width);
        if pause.is_some() {
            payoff.note_paused_run();
        } else if observed.may_pause && !wishes.runs_all && wishes.shard.is_none() {
            payoff.note_recorded_run(
                session.net_saving(&observed.request),
                observed.estimate,
                &judgement.cause,
            );
        }
    });
    let Some(disturbance) = observed.disturbance.take() else { return (observed.request, observed.claims) };

    let what = disturbance.what;
    if disturbance.recurs {
        notes.unobserved = Some(what.clone());
        session.save_notes(&group.check, notes);
    }
    if !streams.rewind(observed.read_stdin, observed.printed) {
        console
            .say(format_args!("the observer may have disturbed this run ({what}), and its input is used up"));
        return (Request { exit: Exit::Code(CANNOT_TELL), ..observed.request }, Vec::new());
    }
    console.say(format_args!("running it again without the observer, which may have disturbed it ({what})"));
    (attempt_again(session, subject, view, &judgement, None, None, &observed).request, Vec::new())
}

/// The time of the `earlier` attempt counts against the request.
fn attempt_again(
    session: &Session,
    subject: &Subject,
    view: &View,
    judgement: &Judgement,
    observer: Option<Backend>,
    wishes: Option<&Wishes>,
    earlier: &Attempt,
) -> Attempt {
    let renewed = session.workspace.snapshot().map(|snapshot| View::new(session, snapshot));
    let mut again = attempt(session, subject, renewed.as_ref().unwrap_or(view), judgement, observer, wishes);
    again.request.duration_ms += earlier.request.duration_ms;
    again.request.saved_ms -= signed(earlier.request.duration_ms);
    again
}

/// Click's own status, for a run whose verdict cannot be believed and that cannot be made again.
const CANNOT_TELL: i32 = 125;

struct Attempt {
    request: Request,
    claims: Vec<Claim>,
    /// Why it proves nothing. It has not been recorded then.
    disturbance: Option<Disturbance>,
    read_stdin: bool,
    /// The bytes that went to stdout and to stderr.
    printed: [u64; 2],
    /// Single tests were recorded, and a run that records none would be as sound. It is not where the
    /// runner's own cache would answer in their place.
    may_pause: bool,
    estimate: Estimate,
    /// The tool's own.
    summary: String,
}

impl Attempt {
    fn count_tests_by_summary(&mut self) {
        if let Some(ran) = tests_in_summary(&self.summary) {
            self.request.tests = Some(TestCounts { ran, ..TestCounts::default() });
            self.request.groups.iter_mut().for_each(|group| group.tests = ran);
        }
    }
}

/// Without `wishes`, no helper is asked about single tests.
fn attempt(
    session: &Session,
    subject: &Subject,
    view: &View,
    judgement: &Judgement,
    observer: Option<Backend>,
    wishes: Option<&Wishes>,
) -> Attempt {
    let (group, cause) = (&subject.whole, judgement.cause.clone());
    let scratch = scratch_folder(&session.store).ok();
    let report = scratch.as_ref().map(|scratch| scratch.path().join("report"));
    let kept = scratch.as_ref().and_then(|scratch| Kept::lend(session, scratch.path()));
    let follows_tests = wishes.is_some();
    let follows_functions = follows_tests && session.settings.function_level;
    let job = job_for(
        session,
        subject,
        group,
        view,
        observer,
        Orders {
            follows_tests,
            follows_functions,
            always_runs: group.rule.always_run,
            report: report.clone(),
            kept: kept.as_ref().map(|kept| kept.folder().into()),
        },
    );
    let read_report = job.launch.read_report;

    let mut conversation =
        wishes.map(|wishes| Conversation::new(session, subject, wishes, view.snapshot.tree));
    let scanner = Scanner::new(&session.store, session.secrets().clone());
    let sink = Live { screen: session.console.screen(), scanner, printed: [0; 2] };
    let (mut ended, Live { screen, scanner, printed }) = match std::thread::scope(|scope| {
        process::start(job, sink)?
            .finish(|question| conversation.iter_mut().for_each(|it| it.answer(question, scope)))
    }) {
        Ok(finished) => finished,
        Err(error) => {
            let exit = process::could_not_start(&group.argv, &error);
            let request = request_of(subject, view, exit, vec![ran_entry(group, cause, exit, 0)]);
            return Attempt {
                request,
                claims: Vec::new(),
                disturbance: None,
                read_stdin: false,
                printed: [0; 2],
                may_pause: false,
                estimate: Estimate::default(),
                summary: String::new(),
            };
        }
    };
    kept.into_iter().for_each(Kept::take_back);
    let (exit, lost_output) = (ended.exit, ended.output_error.take());
    let mut entry = ran_entry(group, cause, exit, ended.duration_ms);
    let findings = ended.findings.as_ref();
    // Whoever stopped the run does not want another.
    let disturbance =
        findings.and_then(|it| it.disturbance.clone()).filter(|_| ended.interrupted_by.is_none());
    let may_have_read =
        |usage: Option<StdinUse>| usage.map_or(session.stdin == Stdin::Waiting, |it| it == StdinUse::Read);
    let read_stdin = findings.is_some_and(|it| may_have_read(it.stdin)) && session.stdin != Stdin::Empty;
    let told = conversation.map(Conversation::finish).unwrap_or_default();
    let measured = Measured {
        wall_ms: ended.duration_ms,
        processor_ms: process::child_processor_ms(),
        observer_delay: findings.map(|it| it.delay).unwrap_or_default(),
    };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from) as f64;
    let width = Payoff::load(session, &group.check).width.unwrap_or_else(cores);
    let estimate = told.timeline.estimate(&measured, width);
    let (mut tally, mut summary) = (None, String::new());
    if lost_output.is_none() && disturbance.is_none() {
        let report = read_report(&report.and_then(|file| std::fs::read(file).ok()).unwrap_or_default());
        let run =
            FinishedRun { group: group.clone(), ended, scanner, report, told, bare_ms: estimate.bare_ms };
        match session
            .workspace
            .snapshot()
            .and_then(|after| record(session, subject, run, &view.snapshot, &after))
        {
            Ok(recorded) => {
                entry.receipt = Some(recorded.id);
                summary = recorded.summary;
                entry.flaky |= recorded.is_conclusive && judgement.verdicts.contains(&!exit.passed());
                tally = Some(recorded.tally);
            }
            Err(error) => session.warn(format_args!("not recorded: {error:#}")),
        }
    }
    let shown = screen.finish(exit.passed(), entry.receipt.map(|id| format!("click show {}", id.short())));
    let exit = after_showing(session, exit, lost_output.map_or(shown, Err));
    let saved_ms = signed(estimate.bare_ms) - signed(entry.duration_ms);
    let mut request =
        Request { duration_ms: entry.duration_ms, saved_ms, ..request_of(subject, view, exit, Vec::new()) };
    tally.iter().flat_map(Tally::line).for_each(|line| session.console.say(line));
    let Some(tally) = tally.filter(|tally| !tally.is_empty()) else {
        request.groups.push(entry);
        return Attempt {
            request,
            claims: Vec::new(),
            disturbance,
            read_stdin,
            printed,
            may_pause: false,
            estimate,
            summary,
        };
    };
    request.groups = tally.groups(entry.receipt);
    request.tests = Some(tally.counts);
    request.split = tally.counts.reused + tally.counts.skipped > 0;
    Attempt {
        request,
        claims: tally.claims,
        disturbance,
        read_stdin,
        printed,
        may_pause: tally.open.is_none(),
        estimate,
        summary,
    }
}
