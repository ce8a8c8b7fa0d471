//! The runtime observer, for systems without seccomp.
//!
//! A *probe* inside each Python and Node.js process of the run appends what the process is about to do to a
//! [log](log), and a thread of Click's hands that to the same rules as seccomp's calls. A probe waits for Click
//! only before it changes something or starts a program.
//!
//! What a probe cannot follow is a gap: another kind of program, an interpreter that does not announce itself,
//! and native code that can open files. It does not see the system's own libraries and their files, or reads
//! from an inherited descriptor.

mod bell;
mod events;
mod folders;
mod invocation;
mod lateness;
mod log;
mod native;
mod probes;
mod processes;
mod programs;
mod sockets;
mod starts;
mod supervisor;

use std::{
    io,
    path::Path,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
        mpsc,
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use self::{bell::Bell, log::Log, supervisor::Supervisor};
use super::{Findings, Question, Setup};

/// How long a helper process, such as a bundler's service, may take to follow its parent out.
const GRACE: Duration = Duration::from_millis(250);

/// One command under the runtime observer.
pub struct Watch {
    supervisor: Arc<Mutex<Supervisor>>,
    /// `None` says that the command has ended.
    questions: (mpsc::Sender<Option<Question>>, mpsc::Receiver<Option<Question>>),
    is_over: Arc<AtomicBool>,
    bell: Arc<Bell>,
    reader: Option<JoinHandle<()>>,
}

impl Watch {
    /// Gives the command the variables that load a probe, and starts to listen. `helpers` is the run's private
    /// folder. There is no watch over a command in which no probe could turn up.
    pub fn begin(setup: Setup, helpers: &Path, command: &mut Command) -> io::Result<Option<Self>> {
        let folder = helpers.join(probes::FOLDER);
        let mut supervisor = Supervisor::new(setup, folder.clone()).map_err(io::Error::other)?;
        let variables = supervisor.start_command(command);
        if variables.is_empty() {
            return Ok(None);
        }
        let log = Log::create(&folder)?;
        probes::unpack(&folder)?;
        let (supervisor, is_over) = (Arc::new(Mutex::new(supervisor)), Arc::<AtomicBool>::default());
        let questions = mpsc::channel();
        let bell = Arc::new(Bell::hang(&folder));
        let reader = thread::Builder::new().spawn({
            let (supervisor, asked) = (supervisor.clone(), questions.0.clone());
            let (is_over, bell) = (is_over.clone(), bell.clone());
            move || read(log, &bell, &supervisor, &asked, &is_over)
        })?;
        command.envs(variables);
        Ok(Some(Self { supervisor, questions, is_over, bell, reader: Some(reader) }))
    }

    /// Has the helpers' questions answered until `wait` has seen the command end.
    pub fn answer_during<T: Send>(
        &self,
        wait: impl FnOnce() -> io::Result<T> + Send,
        mut answer: impl FnMut(&Question),
    ) -> io::Result<T> {
        let (sender, questions) = &self.questions;
        thread::scope(|scope| {
            let waiter = thread::Builder::new().spawn_scoped(scope, move || {
                let ended = wait();
                let _ = sender.send(None);
                ended
            })?;
            questions.iter().map_while(|question| question).for_each(|question| answer(&question));
            waiter.join().map_err(|_| io::Error::other("the command's end was missed"))?
        })
    }

    /// Call it once the command has ended. There are no findings if no probe has spoken.
    pub fn finish(mut self) -> Option<Findings> {
        let ended = Instant::now();
        while self.supervisor.lock().processes.survivor().is_some() && ended.elapsed() < GRACE {
            thread::sleep(Duration::from_millis(2));
        }
        let has_read_all = self.stop();
        self.supervisor.lock().findings(has_read_all)
    }

    fn stop(&mut self) -> bool {
        self.is_over.store(true, SeqCst);
        self.bell.ring();
        self.reader.take().is_some_and(|reader| reader.join().is_ok())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.stop();
    }
}

fn read(
    mut log: Log,
    bell: &Bell,
    supervisor: &Arc<Mutex<Supervisor>>,
    asked: &mpsc::Sender<Option<Question>>,
    is_over: &AtomicBool,
) {
    let mut busy_at = Instant::now();
    loop {
        let is_last = is_over.load(SeqCst);
        let asks = supervisor.lock().catch_up(&mut log, is_last);
        if asks.is_some() {
            busy_at = Instant::now();
        }
        for ask in asks.into_iter().flatten() {
            let _ = asked.send(Some(Question {
                runner: ask.runner,
                file: ask.file,
                delay: ask.delay,
                witness: supervisor.clone(),
                release: Box::new(move || _ = std::fs::write(&ask.answered, "")),
            }));
        }
        if is_last {
            return;
        }
        bell.sleep(busy_at.elapsed());
    }
}
