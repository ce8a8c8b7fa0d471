//! Lengths of time as people write them.

use std::time::Duration;

/// Reads `90s`, `30m`, `1h 30m`, `7d` or `2 weeks`. A day is 24 hours.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let days_are_fixed = jiff::SpanRelativeTo::days_are_24_hours();
    text.trim()
        .parse::<jiff::Span>()
        .and_then(|span| span.to_duration(days_are_fixed))
        .ok()
        .and_then(|duration| Duration::try_from(duration).ok())
        .ok_or_else(|| format!("{text:?} is not a length of time such as 30m, 24h or 7d"))
}
