//! Carrying a command's output with a thread for each pipe, where pipes cannot be polled.

use std::{
    io::{self, PipeReader, Read},
    process::{Command, ExitStatus},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel},
    },
    thread,
    time::{Duration, Instant},
};

use super::Sink;
use crate::model::Stream;

/// How long to wait for output, in all, after the command has ended. A daemon can hold it for ever.
const GRACE: Duration = Duration::from_secs(1);

enum Event {
    Output(Stream, Vec<u8>),
    Ended(io::Result<ExitStatus>, Instant),
}

pub struct Piped {
    events: Receiver<Event>,
    /// For each stream, whether the sink has refused it.
    refused: Arc<[AtomicBool; 2]>,
}

pub struct Drained {
    pub status: ExitStatus,
    #[cfg_attr(unix, expect(dead_code, reason = "the tests measure no time"))]
    pub ended: Instant,
    pub error: Option<io::Error>,
    /// A process that outlived the command still holds its output.
    pub outlived: bool,
}

impl Piped {
    /// With `merged`, both streams go through one pipe, which keeps their order.
    pub fn start(mut command: Command, merged: bool) -> io::Result<Self> {
        let (sender, events) = sync_channel(16);
        let piped = Self { events, refused: Arc::default() };
        let out = piped.pipe(Stream::Stdout, sender.clone())?;
        let err = if merged { out.try_clone()? } else { piped.pipe(Stream::Stderr, sender.clone())? };
        let mut child = command.stdout(out).stderr(err).spawn()?;
        thread::Builder::new().spawn(move || _ = sender.send(Event::Ended(child.wait(), Instant::now())))?;
        Ok(piped)
    }

    fn pipe(&self, stream: Stream, sender: SyncSender<Event>) -> io::Result<io::PipeWriter> {
        let ((ours, theirs), refused) = (io::pipe()?, self.refused.clone());
        thread::Builder::new().spawn(move || forward(ours, stream, &sender, &refused[stream as usize]))?;
        Ok(theirs)
    }

    pub fn drain(self, sink: &mut impl Sink) -> io::Result<Drained> {
        let (mut end, mut error, mut grace) = (None, None, GRACE);
        let outlived = loop {
            let (has_ended, asked) = (end.is_some(), Instant::now());
            let event = match has_ended {
                true if grace.is_zero() => break true,
                true => self.events.recv_timeout(grace),
                false => self.events.recv().map_err(RecvTimeoutError::from),
            };
            // The time that a slow sink takes is not counted, or it would lose the last output.
            if has_ended {
                grace = grace.saturating_sub(asked.elapsed());
            }
            match event {
                Ok(Event::Output(stream, _)) if self.refused[stream as usize].load(Relaxed) => {}
                Ok(Event::Output(stream, bytes)) => {
                    if let Err(refusal) = sink.write(stream, &bytes) {
                        self.refused[stream as usize].store(true, Relaxed);
                        error.get_or_insert(refusal);
                    }
                }
                Ok(Event::Ended(status, at)) => end = Some((status?, at)),
                Err(why) => break why == RecvTimeoutError::Timeout,
            }
        };
        let (status, ended) = end.ok_or_else(|| io::Error::other("the command's end was missed"))?;
        Ok(Drained { status, ended, error, outlived })
    }
}

fn forward(mut pipe: PipeReader, stream: Stream, sender: &SyncSender<Event>, refused: &AtomicBool) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(read @ 1..) = pipe.read(&mut buffer)
        && !refused.load(Relaxed)
        && sender.send(Event::Output(stream, buffer[..read].to_vec())).is_ok()
    {}
}

/// Only Windows needs this module, but nothing in it is particular to Windows.
#[cfg(all(test, unix))]
mod tests {
    use std::process::Stdio;

    use super::*;

    #[derive(Default)]
    struct Output {
        stdout: Vec<u8>,
        stderr: Vec<u8>,
    }

    impl Sink for Output {
        fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
            if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr }
                .extend_from_slice(bytes);
            Ok(())
        }
    }

    fn run(script: &str, stdin: impl Into<Stdio>, merged: bool, sink: &mut impl Sink) -> Drained {
        let mut command = Command::new("sh");
        command.args(["-c", script]).stdin(stdin);
        Piped::start(command, merged).unwrap().drain(sink).unwrap()
    }

    #[test]
    fn streams_stay_apart_or_in_order() {
        for (merged, stdout, stderr) in [(false, "13", "2"), (true, "123", "")] {
            let mut output = Output::default();
            let drained = run("printf 1; printf 2 >&2; printf 3; exit 7", Stdio::null(), merged, &mut output);
            assert_eq!((&*output.stdout, &*output.stderr), (stdout.as_bytes(), stderr.as_bytes()));
            assert_eq!(drained.status.code(), Some(7));
            assert!(drained.error.is_none() && !drained.outlived);
        }
    }

    #[test]
    fn long_output_arrives_whole() {
        let mut output = Output::default();
        run("head -c 5000000 /dev/zero", Stdio::null(), false, &mut output);
        assert_eq!(output.stdout.len(), 5_000_000);
    }

    #[test]
    fn a_daemon_that_holds_the_output_is_not_waited_for() {
        let (stdin, _keeps_daemon_alive) = io::pipe().unwrap();
        let mut output = Output::default();
        let drained = run("exec 3<&0; cat <&3 & printf done", stdin, false, &mut output);
        assert!(drained.outlived && drained.status.success());
        assert_eq!(output.stdout, b"done");
    }

    #[test]
    fn a_refused_stream_is_closed() {
        struct Closed;
        impl Sink for Closed {
            fn write(&mut self, _: Stream, _: &[u8]) -> io::Result<()> {
                Err(io::ErrorKind::BrokenPipe.into())
            }
        }
        let drained = run("exec yes", Stdio::null(), false, &mut Closed);
        assert_eq!(drained.error.unwrap().kind(), io::ErrorKind::BrokenPipe);
        assert!(!drained.status.success());
    }
}
