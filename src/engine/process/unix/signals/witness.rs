//! Telling a signal to Click's process group from one to Click alone.
//!
//! No kernel says which it was, so an idle shell in the same group reports what it receives. It is
//! not a second Click, which `pkill click` would reach too.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

/// Signals this close together are one, as when `timeout` signals its child and then its group.
pub const AT_ONCE: Duration = Duration::from_millis(50);
/// How late a busy machine may let Click or the witness take a signal.
const LATEST: Duration = Duration::from_secs(1);

/// Answers each line with an empty one, after the traps that are due. A trap can interrupt `read`.
const ECHO: &str = r#"while :; do if read -r _; then echo; elif [ "$hit" ]; then hit=; else exit; fi; done"#;

pub struct Witness {
    shell: Child,
    /// A signal, or `None` for an answer.
    reports: mpsc::Receiver<(Option<i32>, Instant)>,
    unanswered: usize,
    sightings: BTreeMap<i32, Sighting>,
}

struct Sighting {
    at: Instant,
    /// It has been matched with a signal to Click.
    is_matched: bool,
}

impl Witness {
    pub fn start(signals: &[i32]) -> io::Result<Self> {
        let traps: String = signals.iter().map(|it| format!("trap 'hit=1; echo {it}' {it}; ")).collect();
        let ((heard, said), (sender, reports)) = (io::pipe()?, mpsc::channel());
        thread::Builder::new().spawn(move || {
            let mut lines = BufReader::new(heard).lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send((line.parse().ok(), Instant::now())))
        })?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &(traps + ECHO)]).env_clear();
        let shell = shell.stdin(Stdio::piped()).stdout(said).stderr(Stdio::null()).spawn()?;
        Ok(Self { shell, reports, unanswered: 0, sightings: BTreeMap::new() })
    }

    /// Whether the group got the signal that Click received at that time.
    pub fn shared(&mut self, signal: i32, received: Instant) -> bool {
        self.catch_up();
        self.sightings.get_mut(&signal).is_some_and(|sighting| {
            let was_matched = std::mem::replace(&mut sighting.is_matched, true);
            received.duration_since(sighting.at) <= if was_matched { AT_ONCE } else { LATEST }
        })
    }

    pub fn has_seen(&mut self, signal: i32) -> bool {
        self.catch_up();
        self.sightings.contains_key(&signal)
    }

    fn catch_up(&mut self) {
        let asked = self.shell.stdin.as_mut().is_some_and(|stdin| stdin.write_all(b"\n").is_ok());
        self.unanswered += usize::from(asked);
        while self.unanswered > 0
            && let Ok((signal, at)) = self.reports.recv_timeout(LATEST)
        {
            match signal {
                Some(signal) => _ = self.sightings.insert(signal, Sighting { at, is_matched: false }),
                None => self.unanswered -= 1,
            }
        }
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}
