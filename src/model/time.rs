//! Moments as they are stored.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(pub u64);

impl Time {
    pub fn now() -> Self {
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH);
        Self(since_epoch.unwrap_or_default().as_millis() as u64)
    }

    /// How long after `earlier` this is; zero if it is before.
    pub fn since(self, earlier: Time) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }

    pub fn timestamp(self) -> jiff::Timestamp {
        i64::try_from(self.0)
            .ok()
            .and_then(|millis| jiff::Timestamp::from_millisecond(millis).ok())
            .unwrap_or(jiff::Timestamp::MAX)
    }

    /// How long before `now` this was, as in "4 min ago".
    pub fn ago(self, now: Time) -> String {
        match now.since(self).as_secs() {
            seconds @ 0..60 => format!("{seconds} s ago"),
            seconds @ 60..7_200 => format!("{} min ago", seconds / 60),
            seconds @ 7_200..172_800 => format!("{} h ago", seconds / 3_600),
            seconds => format!("{} days ago", seconds / 86_400),
        }
    }
}

/// A length of time for people, as in "1.2 s".
pub fn human_duration(millis: u64) -> String {
    match (millis, millis.saturating_add(500) / 1_000) {
        (0..1_000, _) => format!("{millis} ms"),
        (1_000..9_950, _) => format!("{:.1} s", millis as f64 / 1e3),
        (_, seconds @ 0..120) => format!("{seconds} s"),
        (_, seconds @ 120..3_600) => format!("{} min {} s", seconds / 60, seconds % 60),
        (_, seconds) => format!("{} h {} min", seconds / 3_600, seconds % 3_600 / 60),
    }
}
