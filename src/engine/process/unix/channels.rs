//! The pipes or terminals that carry a command's output, and the thread that empties them.

use std::{
    io,
    os::fd::{AsFd, OwnedFd},
    process::{Command, Stdio},
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rustix::{
    event::{PollFd, PollFlags, poll},
    fs::{Mode, OFlags},
    io::{Errno, FdFlags},
    pty, termios,
};

use super::{descriptors::own_descriptor, signals};
use crate::{
    engine::process::{Layout, Sink},
    model::Stream,
    observe::BeforeStderr,
};

/// How long output may stay open after the command has ended, where no observer tells who holds it.
const GRACE: Duration = Duration::from_millis(250);
/// The most that a pipe can be made to hold.
const PIPE_LIMIT: usize = 1 << 20;

pub struct Pump<S> {
    state: Arc<Mutex<State<S>>>,
    /// Dropping the pipe's end stops the thread.
    thread: Option<(JoinHandle<()>, io::PipeWriter)>,
}

struct State<S> {
    sink: Option<S>,
    /// Stdout and stderr, until each ends.
    channels: [Option<Arc<OwnedFd>>; 2],
    buffers: [Vec<u8>; 2],
    error: Option<io::Error>,
}

pub struct Pumped<S> {
    pub sink: S,
    pub error: Option<io::Error>,
    pub outlived: bool,
}

impl<S: Sink> Pump<S> {
    pub fn new(sink: S) -> Self {
        let state = State { sink: Some(sink), channels: [None, None], buffers: <_>::default(), error: None };
        Self { state: Arc::new(Mutex::new(state)), thread: None }
    }

    pub fn drainer(&self) -> BeforeStderr {
        let state = self.state.clone();
        Box::new(move || state.lock().drain())
    }

    /// Gives the command its stdout and stderr, and starts to read them.
    pub fn connect(mut self, command: &mut Command, layout: Layout, merged: bool) -> io::Result<Self> {
        let (out, child_out) = channel(Stream::Stdout, layout)?;
        let (err, child_err) = match merged {
            true => (None, child_out.try_clone()?),
            false => channel(Stream::Stderr, layout).map(|(ours, theirs)| (Some(ours), theirs))?,
        };
        command.stdout(child_out).stderr(child_err);
        self.state.lock().channels = [Some(out), err];
        let ((stopped, stop), state) = (io::pipe()?, self.state.clone());
        let thread = thread::Builder::new().spawn(move || {
            loop {
                let open: Vec<_> = state.lock().channels.iter().flatten().cloned().collect();
                let watched = open.iter().map(|channel| channel.as_fd()).chain([stopped.as_fd()]);
                let mut watched: Vec<_> =
                    watched.map(|one| PollFd::from_borrowed_fd(one, PollFlags::IN)).collect();
                if open.is_empty()
                    || (poll(&mut watched, None).is_ok() && !watched[open.len()].revents().is_empty())
                {
                    return;
                }
                state.lock().drain();
            }
        })?;
        self.thread = Some((thread, stop));
        Ok(self)
    }

    /// Call it once the command has ended. What a daemon still writes goes on through `cat`.
    pub fn finish(self, with_grace: bool) -> io::Result<Pumped<S>> {
        if let Some((thread, stop)) = self.thread {
            let start = Instant::now();
            while with_grace && !thread.is_finished() && start.elapsed() < GRACE {
                thread::sleep(Duration::from_micros(200));
            }
            drop(stop);
            let _ = thread.join();
        }
        let mut state = self.state.lock();
        // The second turn finds the end of a channel whose last bytes the first one took.
        (0..2).for_each(|_| state.drain());
        let open = [Stream::Stdout, Stream::Stderr].into_iter().zip(std::mem::take(&mut state.channels));
        let open: Vec<_> = open.filter_map(|(stream, channel)| Some((stream, channel?))).collect();
        for (stream, channel) in &open {
            let _ = relay(*stream, channel);
        }
        let sink = state.sink.take().ok_or_else(|| io::Error::other("the output was taken twice"))?;
        Ok(Pumped { sink, error: state.error.take(), outlived: !open.is_empty() })
    }
}

impl<S: Sink> State<S> {
    /// Hands on all that waits. Each write to stderr is preceded by a drain, so stderr's bytes are
    /// older than any of stdout's that were waiting with them.
    fn drain(&mut self) {
        self.fill(Stream::Stdout);
        self.fill(Stream::Stderr);
        for stream in [Stream::Stderr, Stream::Stdout] {
            let buffer = &mut self.buffers[stream as usize];
            if let (Some(sink), false) = (&mut self.sink, buffer.is_empty())
                && let Err(error) = sink.write(stream, buffer)
            {
                self.channels[stream as usize] = None;
                self.error.get_or_insert(error);
            }
            buffer.clear();
        }
    }

    fn fill(&mut self, stream: Stream) {
        let (channel, buffer) = (&mut self.channels[stream as usize], &mut self.buffers[stream as usize]);
        while let Some(open) = channel.as_ref().filter(|_| buffer.len() < PIPE_LIMIT) {
            buffer.reserve(64 << 10);
            match rustix::io::read(open, rustix::buffer::spare_capacity(buffer)) {
                Err(Errno::AGAIN) => return,
                Ok(1..) | Err(Errno::INTR) => {}
                // A terminal whose other side has closed reports an error.
                Ok(0) | Err(_) => *channel = None,
            }
        }
    }
}

/// Click's end, which never blocks, and the command's.
fn channel(stream: Stream, layout: Layout) -> io::Result<(Arc<OwnedFd>, OwnedFd)> {
    let pipe = || io::pipe().map(|(ours, theirs)| (Arc::new(ours.into()), theirs.into()));
    let (ours, theirs) =
        if layout.terminals[stream as usize] { terminal(stream).or_else(|_| pipe()) } else { pipe() }?;
    rustix::fs::fcntl_setfl(&ours, OFlags::NONBLOCK)?;
    Ok((ours, theirs))
}

/// A terminal for output only, so that the command keeps its colours. It still reads from, and is
/// controlled by, the real one.
fn terminal(stream: Stream) -> io::Result<(Arc<OwnedFd>, OwnedFd)> {
    let ours = Arc::new(pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY)?);
    rustix::io::fcntl_setfd(&ours, FdFlags::CLOEXEC)?;
    pty::grantpt(&ours)?;
    pty::unlockpt(&ours)?;
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    let theirs = rustix::fs::open(pty::ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
    let mut settings = termios::tcgetattr(own_descriptor(stream))?;
    // The real terminal will turn newlines into line ends; doing it twice would spoil the record.
    settings.output_modes.remove(termios::OutputModes::OPOST);
    termios::tcsetattr(&theirs, termios::OptionalActions::Now, &settings)?;
    signals::follow_size(own_descriptor(stream), &ours);
    Ok((ours, theirs))
}

fn relay(stream: Stream, channel: &OwnedFd) -> io::Result<()> {
    rustix::fs::fcntl_setfl(channel, OFlags::empty())?;
    let mut cat = Command::new("cat");
    cat.stdin(channel.try_clone()?)
        .stdout(own_descriptor(stream).try_clone_to_owned()?)
        .stderr(Stdio::null());
    cat.current_dir("/").spawn().map(drop)
}
