//! Whether recording a check's single tests pays. Where it keeps losing, it pauses for some runs.
//!
//! This only steers: a paused check runs all its tests, and is still reused whole.

use serde::{Deserialize, Serialize};

use super::session::Session;
use crate::model::Check;

/// Of a recorded run's processor time, the part that recording takes. `bench/first_request.py` measures it.
const RECORDING_SHARE: f64 = 0.3;
/// A smaller loss is not worth giving up the chance of a gain.
const TRIFLE_MS: f64 = 5_000.0;
const FIRST_PAUSE: u32 = 8;
const LONGEST_PAUSE: u32 = 64;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Payoff {
    /// What the latest runs have gained, less what they have lost.
    balance_ms: f64,
    /// How many more runs go unrecorded.
    paused_for: u32,
    last_pause: u32,
}

/// A recorded run that had earlier results to go by.
pub struct Trial {
    pub wall_ms: u64,
    pub processor_ms: u64,
    /// What the reused tests took when they were recorded.
    pub spared_ms: u64,
}

impl Payoff {
    pub fn load(session: &Session, check: &Check) -> Self {
        session.store.cache(b"").get(&cache_name(check)).unwrap_or_default()
    }

    pub fn save(self, session: &Session, check: &Check) {
        session.store.cache(b"").put(&cache_name(check), &self);
    }

    /// What to say while recording is paused.
    pub fn pause(&self) -> Option<String> {
        let runs = crate::model::text::count(self.paused_for, "more run");
        (self.paused_for > 0)
            .then(|| format!("recording single tests has cost more than it saved, and pauses for {runs}"))
    }

    pub fn after_paused_run(self) -> Self {
        Self { paused_for: self.paused_for.saturating_sub(1), ..self }
    }

    pub fn after(self, trial: &Trial) -> Self {
        let wall = trial.wall_ms.max(1) as f64;
        let cost = RECORDING_SHARE * wall.min(trial.processor_ms as f64);
        let gain = trial.spared_ms as f64 * (1.0 - cost / wall);
        let bare = wall - cost + gain;
        let balance_ms = self.balance_ms + gain - cost;
        if balance_ms < -bare.max(TRIFLE_MS) {
            let pause = (self.last_pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
            Self { balance_ms: 0.0, paused_for: pause, last_pause: pause }
        } else if balance_ms > bare {
            // Old gains must not hide a long run of losses.
            Self { balance_ms: bare, ..Self::default() }
        } else {
            Self { balance_ms, ..self }
        }
    }
}

fn cache_name(check: &Check) -> String {
    format!("payoff-{}", check.id())
}

#[cfg(test)]
mod tests {
    use super::{FIRST_PAUSE, Payoff, Trial};

    /// How many such runs it takes until recording pauses.
    fn runs_until_pause(
        from: Payoff,
        wall_ms: u64,
        processor_ms: u64,
        spared_ms: u64,
    ) -> Option<(usize, Payoff)> {
        let trial = Trial { wall_ms, processor_ms, spared_ms };
        std::iter::successors(Some(from), |payoff| Some(payoff.after(&trial)))
            .take(100)
            .enumerate()
            .find(|(_, it)| it.pause().is_some())
    }

    #[test]
    fn it_pauses_after_real_losses_and_for_longer_each_time() {
        let (runs, paused) = runs_until_pause(Payoff::default(), 30_000, 30_000, 0).unwrap();
        assert_eq!((runs, paused.paused_for), (3, FIRST_PAUSE));
        let resumed = (0..FIRST_PAUSE).fold(paused, |payoff, _| payoff.after_paused_run());
        assert_eq!(resumed.pause(), None);
        assert_eq!(runs_until_pause(resumed, 30_000, 30_000, 0).unwrap().1.paused_for, 2 * FIRST_PAUSE);
    }

    #[test]
    fn it_goes_on_where_it_gains_or_costs_next_to_nothing() {
        assert_eq!(runs_until_pause(Payoff::default(), 15_000, 15_000, 15_000), None);
        assert_eq!(runs_until_pause(Payoff::default(), 30_000, 500, 0), None, "the tests only wait");
        assert!(runs_until_pause(Payoff::default(), 400, 400, 0).unwrap().0 > 40);
    }
}
