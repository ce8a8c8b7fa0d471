//! How long a run is held up by the observer, and by loading a helper.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Call;
use crate::observe::calls::Task;

/// What the kernel takes to bring a call to the supervisor and back.
const HANDOVER: Duration = Duration::from_micros(6);

#[derive(Default)]
pub struct Delay {
    /// Of all threads together.
    pub total: Duration,
    /// When each thread came to one of a helper's files, if that is the last file that it came to.
    loading: FxHashMap<Task, Instant>,
    /// From its first question on, a helper's time is the engine's to tell.
    pub has_asked: bool,
}

impl Delay {
    /// Takes a call that has just been handled. Between two of its own files, a helper is being compiled.
    pub fn add(&mut self, call: &Call, received: Instant) {
        let now = Instant::now();
        self.total += now - received + HANDOVER;
        match call.names_helper.get().filter(|_| !self.has_asked) {
            Some(true) => {
                self.total +=
                    self.loading.insert(call.task, now).map_or(Duration::ZERO, |last| received - last)
            }
            Some(false) => _ = self.loading.remove(&call.task),
            None => {}
        }
    }
}
