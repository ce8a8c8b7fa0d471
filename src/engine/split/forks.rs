//! Click's side of a runner that is started once and forks for each step; `forks.py` is the other.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
        mpsc,
    },
    time::Instant,
};

use bstr::ByteSlice;
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{
    launcher::{Finished, OUTPUT_LIMIT},
    queue::Overhead,
};
use crate::{
    engine::{
        helpers::scratch_folder,
        process::{self, Ended, Job, Running},
    },
    model::{Exit, Time, bytes_of},
    runners::suite::{Output, Step},
    store::Store,
};

/// The number under which the parent's own news comes.
const PARENT: u32 = 0;

enum News {
    Ready,
    Collected,
    /// A fixture that the whole suite would have shared took this many milliseconds.
    Shared(u64),
    Ended(i32),
}

/// `None` once the parent has gone.
type Listeners = Arc<Mutex<Option<BTreeMap<u32, mpsc::Sender<News>>>>>;

pub struct Server {
    /// Closing it ends the parent.
    steps: Mutex<Option<File>>,
    running: Option<Running<Output>>,
    listeners: Listeners,
    last_number: AtomicU32,
    folder: tempfile::TempDir,
}

fn gone() -> io::Error {
    io::Error::other("the runner's parent process has ended")
}

impl Server {
    /// It fails if the runner cannot start, or has made something that its children would share.
    pub fn start(mut job: Job, store: &Store) -> io::Result<Self> {
        let folder = scratch_folder(store)?;
        let (steps, news) = (pipe_at(&folder.path().join("steps"))?, pipe_at(&folder.path().join("news"))?);
        job.launch.env.push(("CLICK_PYTHON_CHANNELS".into(), folder.path().into()));
        let server = Self {
            steps: Mutex::new(Some(steps)),
            running: Some(process::start(job, Output::default())?),
            listeners: Arc::new(Mutex::new(Some(BTreeMap::new()))),
            last_number: AtomicU32::new(PARENT),
            folder,
        };
        let (ready, pid, listeners) =
            (server.listen(PARENT)?, server.observer()?.pid(), server.listeners.clone());
        std::thread::Builder::new().spawn(move || {
            pass_on(news, pid, &listeners);
            *listeners.lock() = None;
        })?;
        ready.recv().map_err(|_| gone())?;
        if server.observer()?.is_forkable() {
            Ok(server)
        } else {
            Err(io::Error::other("the parent has written a file or bound a port"))
        }
    }

    fn observer(&self) -> io::Result<&crate::observe::Session> {
        self.running
            .as_ref()
            .and_then(Running::observer)
            .ok_or_else(|| io::Error::other("there is no observer"))
    }

    fn listen(&self, number: u32) -> io::Result<mpsc::Receiver<News>> {
        let (sender, receiver) = mpsc::channel();
        self.listeners.lock().as_mut().ok_or_else(gone)?.insert(number, sender);
        Ok(receiver)
    }

    pub fn run(&self, step: &Step) -> io::Result<Finished> {
        let number = self.last_number.fetch_add(1, Relaxed) + 1;
        let mut request = number.to_string().into_bytes();
        for (name, value) in &step.env {
            request.extend([b"\0", &**bytes_of(name), b"=", bytes_of(value)].concat());
        }
        let (news, started, clock) = (self.listen(number)?, Time::now(), Instant::now());
        let millis = || clock.elapsed().as_millis() as u64;
        self.steps
            .lock()
            .as_mut()
            .ok_or_else(gone)?
            .write_all(format!("{}\n", hex::encode(request)).as_bytes())?;
        let mut overhead = Overhead::default();
        let status = loop {
            match news.recv().map_err(|_| gone())? {
                News::Ended(status) => break status,
                News::Ready | News::Collected => overhead.start_ms = Some(millis()),
                News::Shared(ms) => overhead.shared_ms += ms,
            }
        };
        let ended = Ended {
            exit: if status < 0 { Exit::Signal(-status) } else { Exit::Code(status) },
            started,
            duration_ms: millis(),
            interrupted_by: process::interruption(),
            findings: Some(
                self.observer()?
                    .finish_fork(number)
                    .ok_or_else(|| io::Error::other("a fork went unobserved"))?,
            ),
            merged: false,
            terminal: false,
            had_stdin: false,
            output_error: None,
            output_outlived: false,
        };
        let printed = |ending: &str| {
            let mut bytes = Vec::new();
            File::open(self.folder.path().join(format!("{number}.{ending}")))?
                .take(OUTPUT_LIMIT as u64)
                .read_to_end(&mut bytes)?;
            if bytes.len() < OUTPUT_LIMIT {
                Ok(bytes)
            } else {
                Err(io::Error::other("a group printed more than 64 MiB"))
            }
        };
        Ok(Finished {
            ended,
            output: Output { stdout: printed("out")?, stderr: printed("err")?, ..Output::default() },
            overhead,
        })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.steps.lock().take();
        self.observer().into_iter().for_each(crate::observe::Session::forget_parent);
        if let Some(Ok((_, output))) = self.running.take().map(Running::finish) {
            tracing::debug!(stderr = %output.stderr.as_bstr(), "the runner's parent process has ended");
        }
    }
}

/// Opened for both reading and writing, so that neither side waits for the other to open it.
fn pipe_at(path: &Path) -> io::Result<File> {
    let name = std::ffi::CString::new(bytes_of(path).to_vec())?;
    // SAFETY: the pointer is to a NUL-terminated string that outlives the call.
    if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    File::options().read(true).write(true).open(path)
}

/// Hands each line of news to whoever waits for it, for as long as the parent lives.
fn pass_on(news: File, parent: u32, listeners: &Listeners) {
    let is_alive = || {
        rustix::process::Pid::from_raw(parent as i32)
            .is_some_and(|pid| rustix::process::test_kill_process(pid).is_ok())
    };
    let (mut reader, pause) = (BufReader::new(&news), Timespec { tv_sec: 0, tv_nsec: 10_000_000 });
    loop {
        if reader.buffer().is_empty() && poll(&mut [PollFd::new(&news, PollFlags::IN)], Some(&pause)) != Ok(1)
        {
            if is_alive() {
                continue;
            }
            return;
        }
        let mut line = String::new();
        let _ = reader.read_line(&mut line);
        let (number, news) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["ready"] => (Ok(PARENT), News::Ready),
            ["collected", number] => (number.parse(), News::Collected),
            ["shared", number, ms] => (number.parse(), News::Shared(ms.parse().unwrap_or(0))),
            ["ended", number, status] => (number.parse(), News::Ended(status.parse().unwrap_or(-1))),
            _ => return,
        };
        if let Some(listener) =
            listeners.lock().as_ref().zip(number.ok()).and_then(|(all, number)| all.get(&number))
        {
            let _ = listener.send(news);
        }
    }
}
