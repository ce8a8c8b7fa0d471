//! Outside text made safe for a terminal, and the styles of Click's own.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};
use bstr::BString;
use jiff::tz::TimeZone;

pub use crate::model::text::{Inert, count, grouped, some_of};
use crate::model::{Check, Exit, Time};

pub const ID: Style = AnsiColor::Yellow.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const REUSED: Style = AnsiColor::Cyan.on_default();
pub const RAN: Style = AnsiColor::Magenta.on_default();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

/// Inert text in a style. A width applies to the text alone.
pub fn paint(style: Style, text: impl Display) -> impl Display {
    fmt::from_fn(move |f| {
        write!(f, "{style}")?;
        Inert(&text).fmt(f)?;
        write!(f, "{style:#}")
    })
}

pub fn strings(names: &[BString]) -> Vec<String> {
    names.iter().map(BString::to_string).collect()
}

/// A command line with its folder, where that is not the workspace's root.
pub fn command_line(check: &Check) -> String {
    if check.folder.is_empty() { check.to_string() } else { format!("{check}  (in {})", check.folder) }
}

pub fn outcome(exit: Exit) -> String {
    match exit {
        Exit::Code(0) => "passed".to_owned(),
        Exit::Code(code) => format!("failed (exit {code})"),
        Exit::Signal(signal) => format!("killed (signal {signal})"),
    }
}

/// Numbers with their words, less those that are zero, as in "2 ran, 1,200 reused".
pub fn tally<'a>(numbers: impl IntoIterator<Item = (usize, &'a str)>) -> String {
    let some = numbers.into_iter().filter(|&(number, _)| number > 0);
    some.map(|(number, word)| format!("{} {word}", grouped(number))).collect::<Vec<_>>().join(", ")
}

/// As in "12 tests in 3 files".
pub fn tests_in_files(tests: usize, files: usize) -> String {
    format!("{} in {}", count(tests, "test"), count(files, "file"))
}

/// The local time to the second, as in "Fri 2026-01-02 03:04:05 +0100".
pub fn date(time: Time) -> String {
    in_local_time(time, "%a %Y-%m-%d %H:%M:%S %z")
}

/// The local time to the minute, as in "Jan 2, 03:04".
pub fn local(time: Time) -> String {
    in_local_time(time, "%b %-d, %H:%M")
}

fn in_local_time(time: Time, format: &str) -> String {
    time.timestamp().to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

/// Writes a line of a header, as in `Agent:   claude:8f60c`.
pub fn field(out: &mut dyn std::io::Write, name: &str, value: impl Display) -> std::io::Result<()> {
    writeln!(out, "{:<9}{value}", format!("{name}:"))
}
