//! unittest.

use crate::{
    command::{Command, Names, Stop},
    runners::{
        profile::Profile,
        python,
        tool::{Adapted, Tool},
    },
};

pub const TOOL: Tool = Tool {
    routine: ROUTINE,
    source_reader: Some(&python::READER),
    ..Tool::check(Names { programs: "", ..Names::python("unittest") }, unittest)
};

#[rustfmt::skip]
const ROUTINE: &[&str] = &[
    r"\.+", r"-{70}", r"Ran \d+ tests? in [\d.]+s", "OK",
];

fn unittest(command: &Command) -> Adapted {
    match command.flag("-h --help --pdb") {
        Some(flag) => Err(Stop::Untouched(format!("unittest {flag} is no plain test run"))),
        None => Ok(Profile { summary, ..python::runner("unittest", command) }),
    }
}

pub fn summary(tail: &str) -> Option<String> {
    let (_, end) = tail.rsplit_once("\nRan ")?;
    let mut lines = end.lines().map(str::trim).filter(|line| !line.is_empty());
    let (tests, _) = lines.next()?.split_once(" in ")?;
    Some(format!("{tests}, {}", lines.next()?))
}
