//! What a command would have taken without Click, worked out from the run that Click slowed down.
//!
//! The observer's delay and the time of a helper's questions are measured. So is all that a helper does
//! between two tests. What it adds to the tests and imports themselves cannot be told from them, and is
//! taken to be in proportion to that. `bench/savings.py` holds the result against a stopwatch.

use std::time::{Duration, Instant};

/// For each second that a helper works between tests, what it adds to them, and to the runner's start.
const WITHIN_TESTS: f64 = 0.5;
const BEFORE_TESTS: f64 = 2.2;
/// Neither is taken to be more than this share of the recorded time that it is part of.
const MOST_UNSEEN: f64 = 0.5;
/// Where starting a worker for each file takes longer than its tests, less than one test runs at a time.
const LEAST_WIDTH: f64 = 0.2;
const MARGIN: f64 = 0.1;

/// The runners of one command, as their helpers' questions show them.
#[derive(Default)]
pub struct Timeline(Vec<Stretch>);

/// One runner, from its first question to its last. Amounts are in seconds.
#[derive(Debug)]
struct Stretch {
    runner: u32,
    /// It runs one test after another, so any time between them is its helper's.
    is_serial: bool,
    began: Instant,
    ended: Instant,
    /// The observer's delay of the whole command when it began, and then what came on top.
    delay_before: f64,
    delay: f64,
    waited: f64,
    /// `None` until it has told of its tests.
    between_tests: Option<f64>,
    /// What the tests that ran, and those that were handed to it, take without Click.
    ran: f64,
    spared: f64,
}

/// The whole of a command's run.
pub struct Measured {
    pub wall_ms: u64,
    pub processor_ms: u64,
    pub observer_delay: Duration,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    pub bare_ms: u64,
    /// The part of the run that went to following single tests.
    pub helper_ms: u64,
    /// How many tests ran side by side on average, if the run was whole and so can tell.
    pub width: Option<f64>,
}

impl Timeline {
    pub fn begin(&mut self, runner: u32, is_serial: bool, asked: Instant, delay: Duration) {
        self.0.push(Stretch {
            runner,
            is_serial,
            began: asked,
            ended: asked,
            delay_before: delay.as_secs_f64(),
            delay: 0.0,
            waited: 0.0,
            between_tests: None,
            ran: 0.0,
            spared: 0.0,
        });
    }

    pub fn answered(&mut self, runner: u32, asked: Instant, now: Instant) {
        if let Some(stretch) = self.of(runner) {
            stretch.ended = now;
            stretch.waited += (now - asked).as_secs_f64();
        }
    }

    /// Takes what a runner's tests took, in microseconds, and how much of that went on side by side. Gives
    /// the share of it that is their own.
    pub fn tests_took(
        &mut self,
        runner: u32,
        microseconds: u64,
        overlap: u64,
        asked: Instant,
        delay: Duration,
    ) -> f64 {
        let Some(stretch) = self.of(runner) else { return 1.0 };
        let (took, span) = (microseconds as f64 / 1e6, (asked - stretch.began).as_secs_f64());
        stretch.delay = delay.as_secs_f64() - stretch.delay_before;
        let in_turn = microseconds.saturating_sub(overlap) as f64 / 1e6;
        let between = if stretch.is_serial { (span - in_turn - stretch.waited).max(0.0) } else { 0.0 };
        let unseen = (WITHIN_TESTS * between / in_turn).min(MOST_UNSEEN);
        let own = (1.0 - unseen) * (1.0 - (stretch.delay / span.max(took)).min(MOST_UNSEEN));
        tracing::debug!(took, span, between, own, "a runner's tests");
        (stretch.between_tests, stretch.ran) = (Some(between), took * own);
        own
    }

    pub fn spared(&mut self, runner: u32, microseconds: u64) {
        self.of(runner).into_iter().for_each(|stretch| stretch.spared = microseconds as f64 / 1e6);
    }

    fn of(&mut self, runner: u32) -> Option<&mut Stretch> {
        self.0.iter_mut().rfind(|stretch| stretch.runner == runner)
    }

    /// `width` is how many tests a runner with workers of its own is known to run side by side.
    pub fn estimate(&self, run: &Measured, width: f64) -> Estimate {
        let wall = run.wall_ms as f64 / 1e3;
        // The observer holds up one thread at a time, and the others go on.
        let busy = (run.processor_ms as f64 / 1e3 / wall).max(1.0);
        let delay = run.observer_delay.as_secs_f64() / busy;
        let (mut outside, mut unseen, mut ran, mut whole) = (wall - delay, 0.0, 0.0, 0.0);
        let mut seen_width = None;
        for team in self.teams() {
            let most = |amount: fn(&Stretch) -> f64| team.iter().map(|it| amount(it)).fold(0.0, f64::max);
            let sum = |amount: fn(&Stretch) -> f64| team.iter().map(|it| amount(it)).sum::<f64>();
            let ended = team.iter().map(|it| it.ended).fold(team[0].ended, Instant::max);
            let window = (ended - team[0].began).as_secs_f64() - most(|it| it.delay) / busy;
            let (phase, width) = if team.iter().all(|it| it.is_serial) {
                // A worker with more time between its tests was waiting for the others.
                let between = team.iter().filter_map(|it| it.between_tests).fold(f64::MAX, f64::min);
                // Workers start side by side, after the runner that starts them.
                unseen += BEFORE_TESTS * between * team.len().min(2) as f64;
                (most(|it| it.ran), team.len() as f64)
            } else {
                let phase = (window - most(|it| it.waited)).max(0.0);
                seen_width =
                    (sum(|it| it.spared) == 0.0).then(|| (sum(|it| it.ran) / phase).max(LEAST_WIDTH));
                (phase, seen_width.unwrap_or(width))
            };
            outside -= window;
            ran += phase;
            whole += phase.max(sum(|it| it.ran + it.spared) / width);
        }
        let outside = outside.max(0.0);
        let rest = outside - unseen.min(outside * MOST_UNSEEN);
        tracing::debug!(wall, delay, busy, outside, unseen, ran, whole, "the bare time");
        // A gain within the estimate's own error may be a loss, and is not claimed.
        let bare = rest + whole;
        let bare = if bare * (1.0 - MARGIN) < wall { bare.min(wall) } else { bare };
        let millis = |seconds: f64| (seconds * 1e3) as u64;
        Estimate { bare_ms: millis(bare), helper_ms: millis(wall - delay - rest - ran), width: seen_width }
    }

    /// The runners that worked at the same time, each group in the order in which they began.
    fn teams(&self) -> Vec<Vec<&Stretch>> {
        let mut teams: Vec<Vec<&Stretch>> = Vec::new();
        for stretch in self.0.iter().filter(|stretch| stretch.between_tests.is_some()) {
            match teams.last_mut() {
                Some(team) if team.iter().any(|other| other.ended > stretch.began) => team.push(stretch),
                _ => teams.push(vec![stretch]),
            }
        }
        teams
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each runner is its start, its end, and the seconds of the tests that it ran and was spared.
    fn bare_seconds(wall: u64, is_serial: bool, runners: &[[u64; 4]]) -> f64 {
        let (mut timeline, start) = (Timeline::default(), Instant::now());
        let at = |seconds| start + Duration::from_secs(seconds);
        for (runner, &[began, ended, ran, spared]) in (0..).zip(runners) {
            timeline.begin(runner, is_serial, at(began), Duration::ZERO);
            timeline.tests_took(runner, ran * 1_000_000, 0, at(ended), Duration::ZERO);
            timeline.answered(runner, at(ended), at(ended));
            timeline.spared(runner, spared * 1_000_000);
        }
        let run = Measured { wall_ms: wall * 1_000, processor_ms: 0, observer_delay: Duration::ZERO };
        timeline.estimate(&run, 4.0).bare_ms as f64 / 1e3
    }

    #[test]
    fn spared_tests_count_as_they_would_have_been_run() {
        assert_eq!(bare_seconds(3, true, &[[1, 3, 2, 8]]), 11.0);
        assert_eq!(bare_seconds(3, true, &[[1, 3, 2, 0], [1, 3, 0, 8]]), 6.0, "by two workers");
        assert_eq!(bare_seconds(6, true, &[[1, 3, 2, 8], [4, 6, 2, 8]]), 22.0, "by one runner after another");
        assert_eq!(bare_seconds(3, false, &[[1, 3, 2, 18]]), 6.0, "by a runner's own four workers");
        assert_eq!(bare_seconds(3, false, &[[1, 3, 2, 4]]), 3.0, "beside the one that ran, for nothing");
    }

    #[test]
    fn starting_workers_counts_towards_what_a_file_takes() {
        let (mut timeline, start) = (Timeline::default(), Instant::now());
        let end = start + Duration::from_secs(4);
        timeline.begin(0, false, start, Duration::ZERO);
        timeline.tests_took(0, 1_000_000, 0, end, Duration::ZERO);
        timeline.answered(0, end, end);
        let run = Measured { wall_ms: 4_000, processor_ms: 0, observer_delay: Duration::ZERO };
        assert_eq!(timeline.estimate(&run, 2.0).width, Some(0.25));
    }

    #[test]
    fn a_doubtful_gain_is_not_claimed() {
        assert_eq!([1, 5].map(|spared| bare_seconds(20, true, &[[1, 20, 19, spared]])), [20.0, 25.0]);
    }

    #[test]
    fn recording_is_no_part_of_the_bare_time() {
        assert!(bare_seconds(13, true, &[[1, 13, 10, 0]]) < 11.0);
        let run =
            Measured { wall_ms: 1_000, processor_ms: 2_000, observer_delay: Duration::from_millis(500) };
        assert_eq!(Timeline::default().estimate(&run, 1.0).bare_ms, 750);
    }
}
