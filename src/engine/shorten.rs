//! Cutting a failure down to what an agent's host keeps, which would otherwise drop the summary.
//!
//! The start goes out at once. The rest waits in a temporary file until the verdict is known.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, Write},
};

use bstr::ByteSlice;

use crate::model::Stream;

type Emit<'a> = &'a mut dyn FnMut(Stream, &[u8]) -> io::Result<()>;

/// How test runners and compilers start to tell of a failure.
const FAILURE_MARKS: &[&str] = &[
    "= FAILURES =",
    "= ERRORS =",
    "FAIL: ",
    "ERROR: ",
    " FAIL ",
    "● ",
    "failures:",
    "error[",
    "error:",
    ": error ",
    "[ERROR]",
    "Traceback (",
];

pub struct Shortener {
    budget: usize,
    sent: usize,
    /// Frames of a stream's byte, a length and the bytes.
    held: Option<File>,
    held_bytes: usize,
    /// Nothing can be held, so all goes out.
    is_open: bool,
}

impl Shortener {
    pub fn new(budget: usize) -> Self {
        Self { budget, sent: 0, held: None, held_bytes: 0, is_open: false }
    }

    pub fn write(&mut self, stream: Stream, mut bytes: &[u8], emit: Emit) -> io::Result<()> {
        if self.held.is_none() && !self.is_open {
            let room = (self.budget / 5).saturating_sub(self.sent);
            let now = if bytes.len() <= room {
                bytes.len()
            } else {
                bytes[..room].rfind_byte(b'\n').map_or(0, |end| end + 1)
            };
            emit(stream, &bytes[..now])?;
            self.sent += now;
            bytes = &bytes[now..];
            if bytes.is_empty() {
                return Ok(());
            }
            self.held = tempfile::tempfile().ok();
        }
        let frame = [&[stream as u8], &(bytes.len() as u32).to_le_bytes()[..], bytes].concat();
        if self.held.as_mut().is_some_and(|held| held.write_all(&frame).is_ok()) {
            self.held_bytes += bytes.len();
            return Ok(());
        }
        self.is_open = true;
        self.release(emit)?;
        emit(stream, bytes)
    }

    /// Cuts only if there is a command that shows the whole.
    pub fn finish(mut self, whole: Option<String>, emit: Emit) -> io::Result<()> {
        let Some(whole) = whole.filter(|_| self.held.is_some() && self.sent + self.held_bytes > self.budget)
        else {
            return self.release(emit);
        };
        let mut text = tempfile::tempfile()?;
        self.release(&mut |_, bytes| text.write_all(bytes))?;
        text.rewind()?;
        let room = self.budget - self.sent;
        emit(Stream::Stdout, &excerpt(BufReader::new(text), room * 3 / 5, room * 2 / 5, &whole)?)
    }

    fn release(&mut self, emit: Emit) -> io::Result<()> {
        let Some(mut held) = self.held.take() else { return Ok(()) };
        held.rewind()?;
        let (mut frames, mut header) = (BufReader::new(held), [0; 5]);
        while frames.read_exact(&mut header).is_ok() {
            let [stream, length @ ..] = header;
            let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
            if frames.read_exact(&mut bytes).is_err() {
                break;
            }
            emit(if stream == Stream::Stdout as u8 { Stream::Stdout } else { Stream::Stderr }, &bytes)?;
        }
        Ok(())
    }
}

/// Whole lines from the first failure on, and the last lines, with a note wherever some are left out.
fn excerpt(
    mut text: impl BufRead + Seek,
    first_room: usize,
    last_room: usize,
    whole: &str,
) -> io::Result<Vec<u8>> {
    /// A longer line is taken in pieces.
    const LINE: u64 = 1_000;
    let mut each_line = |visit: &mut dyn FnMut(usize, &[u8])| -> io::Result<()> {
        text.rewind()?;
        let (mut line, mut number) = (Vec::new(), 0);
        while text.by_ref().take(LINE).read_until(b'\n', &mut line)? > 0 {
            visit(number, &line);
            number += 1;
            line.clear();
        }
        Ok(())
    };
    let (mut failure, mut last, mut last_size) = (None, VecDeque::new(), 0);
    each_line(&mut |number, line| {
        if failure.is_none() && FAILURE_MARKS.iter().any(|mark| line.contains_str(mark)) {
            failure = Some(number);
        }
        last_size += line.len();
        last.push_back((number, line.to_vec()));
        while last_size > last_room {
            last_size -= last.pop_front().map_or(0, |(_, line)| line.len());
        }
    })?;
    let last_start = last.front().map_or(0, |(number, _)| *number);
    // The first failure may have begun in the part that has gone out.
    let start = failure.filter(|&number| number < last_start).unwrap_or(0);
    let (mut first, mut first_size) = (Vec::new(), 0);
    each_line(&mut |number, line| {
        if (start..last_start).contains(&number) {
            first_size += line.len();
            first.extend((first_size <= first_room).then(|| (number, line.to_vec())));
        }
    })?;
    let (mut kept, mut next) = (Vec::new(), 0);
    for (number, line) in first.into_iter().chain(last) {
        if number > next {
            kept.extend(format!("\nclick: {} lines cut; `{whole}` has them all\n\n", number - next).bytes());
        }
        kept.extend(line);
        next = number + 1;
    }
    Ok(kept)
}

#[cfg(test)]
mod tests;
