//! Which entries of the log to show.

use jiff::{Timestamp, ZonedDateTime, civil::DateTime, tz::TimeZone};

use super::ending::Ending;
use crate::{
    model::{LogEntry, LogEvent, ObjectId, Reason, Request, Time},
    reuse::parse_duration,
    store::{ReadError, Store},
};

/// A clock that was set back leaves newer entries behind older ones, so the search for recent
/// entries ends only after this many old ones in a row.
const OLD_IN_A_ROW: usize = 100;

#[derive(Debug, Default)]
pub struct Filter {
    pub limit: Option<usize>,
    pub since: Option<Time>,
    /// Any one of these, in any group.
    pub reasons: Vec<Reason>,
    /// Part of the command line.
    pub command: Option<String>,
    /// Part of the agent's name.
    pub agent: Option<String>,
    pub failed: bool,
    /// Edits, helps and contract steps too. The conditions on requests do not apply to them.
    pub events: bool,
}

impl Filter {
    /// The matching entries, newest first. No more of the log is read than they need.
    pub fn entries<'a>(
        &'a self,
        store: &'a Store,
    ) -> impl Iterator<Item = Result<(ObjectId, LogEntry), ReadError>> + 'a {
        let mut old = 0;
        let recent = store.log().take_while(move |read| {
            old = if read.as_ref().is_ok_and(|(_, entry)| self.is_too_old(entry)) { old + 1 } else { 0 };
            old <= OLD_IN_A_ROW
        });
        let matching =
            recent.filter(|read| read.as_ref().map_or(true, |(_, entry)| self.admits(entry, store)));
        matching.take(self.limit.unwrap_or(usize::MAX))
    }

    fn is_too_old(&self, entry: &LogEntry) -> bool {
        self.since.is_some_and(|since| entry.time < since)
    }

    fn admits(&self, entry: &LogEntry, store: &Store) -> bool {
        !self.is_too_old(entry)
            && self.agent.as_ref().is_none_or(|part| entry.agent.contains(part))
            && match &entry.event {
                LogEvent::Request(request) => self.admits_request(request, store),
                _ => self.events,
            }
    }

    fn admits_request(&self, request: &Request, store: &Store) -> bool {
        let has_reason = request.groups.iter().any(|group| self.reasons.contains(&group.cause.reason));
        // Both as it is shown and without the quotes, since people search by either.
        let in_command = |part: &String| {
            request.check.to_string().contains(part) || request.check.words().join(" ").contains(part)
        };
        (self.reasons.is_empty() || has_reason)
            && (!self.failed || Ending::of(request, store) == Ending::Failed)
            && self.command.as_ref().is_none_or(in_command)
    }
}

/// Reads `2h`, `3 days ago`, `today`, `yesterday`, a local date or time, or an RFC 3339 time.
pub fn parse_since(text: &str) -> Result<Time, String> {
    let text = text.trim();
    if let Ok(age) = parse_duration(text.trim_end_matches("ago")) {
        return Ok(Time(Time::now().0.saturating_sub(age.as_millis() as u64)));
    }
    let local = || match text {
        "today" => ZonedDateTime::now().start_of_day(),
        "yesterday" => ZonedDateTime::now().yesterday()?.start_of_day(),
        _ => text.parse::<DateTime>()?.to_zoned_datetime(TimeZone::system()),
    };
    let moment = text.parse::<Timestamp>().or_else(|_| local().map(|zoned| zoned.timestamp()));
    moment
        .map(|moment| Time(moment.as_millisecond().max(0) as u64))
        .map_err(|_| "expected an age or a date, such as 2h, \"3 days ago\", today or 2026-01-31".to_owned())
}
