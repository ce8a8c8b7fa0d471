//! Answering a request from one receipt, and showing what that recorded.

use std::io::{self, Write};

use bstr::ByteSlice;

use super::{
    Shard,
    console::ReuseLine,
    entries::{request_of, reused_entry, tests_in_summary},
    payoff::{Payoff, signed},
    session::Session,
    subject::Subject,
    view::View,
};
use crate::{
    model::{Cause, Exit, Reason, Request, Stream, TestCounts, bytes_of},
    reuse::Evidence,
    store::ReadError,
    workspace::replace_path,
};

/// Nothing has been printed if this fails.
pub fn reuse(
    session: &Session,
    subject: &Subject,
    view: &View,
    evidence: &Evidence,
    route: Cause,
    shard: Option<Shard>,
) -> Result<Request, ReadError> {
    let (console, receipt) = (session.console, &evidence.receipt);
    let mut request =
        request_of(subject, view, receipt.exit, vec![reused_entry(&subject.whole, evidence, route)]);
    // A shard would have run only its share.
    request.saved_ms = signed(receipt.bare_ms / shard.map_or(1, |shard| shard.parts().1 as u64));
    let mut tests = None;
    Payoff::update(&session.store, &request.check, |payoff| {
        payoff.note_reuse(session.net_saving(&request), receipt.bare_ms);
        tests = tests_in_summary(&receipt.summary).filter(|_| payoff.has_paused());
    });
    if let Some(suite) = receipt.tests() {
        tests = Some(suite.tests);
        request.groups[0].files.clone_from(&suite.files);
    }
    request.tests = tests.map(|reused| TestCounts { reused, ..TestCounts::default() });
    request.groups[0].tests = tests.unwrap_or(0);
    let mut line = Some(ReuseLine::of(evidence));
    if fits_one_line(session, evidence) {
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

pub fn unavailable(error: &ReadError) -> Cause {
    match error {
        ReadError::Missing(_) => Reason::OutputUnavailable.because(error),
        _ => Reason::ReceiptDamaged.because(error),
    }
}

/// Whether one line may stand in for a receipt's output.
fn fits_one_line(session: &Session, evidence: &Evidence) -> bool {
    /// Longer output is not worth holding in memory to look at.
    const LONGEST: u64 = 1 << 20;
    let (console, output) = (session.console, evidence.receipt.output);
    let whole = || {
        let mut streams = [Vec::new(), Vec::new()];
        let keep = |stream, bytes: &[u8]| streams[stream as usize].write_all(bytes);
        (output.bytes <= LONGEST).then(|| session.store.read_output(output.id, keep))?.ok()?.ok()?;
        Some(streams.concat())
    };
    let is_missing = || matches!(session.store.open_verified(output.id), Err(ReadError::Missing(_)));
    evidence.receipt.exit.passed()
        && (console.spares(whole) || (console.spares_missing_output() && is_missing()))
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
            #[cfg(unix)]
            if let Some(death) = super::process::file_size::death_by(&error) {
                return death;
            }
            if exit.passed() { Exit::Code(1) } else { exit }
        }
        _ => exit,
    }
}
