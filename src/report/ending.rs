//! How a request ended. One that was stopped has no verdict, and so is no failure.

use anstyle::Style;

use super::text::{self, BAD, FAINT, GOOD};
use crate::{
    model::{Exit, Reason, Receipt, Request, Signed},
    store::Store,
};

/// SIGILL, SIGTRAP, SIGABRT, SIGBUS on Linux and on macOS, SIGFPE and SIGSEGV: a program's own doing.
const CRASHES: [i32; 7] = [4, 5, 6, 7, 10, 8, 11];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Passed,
    Failed,
    Interrupted,
}

impl Ending {
    /// A runner that catches Ctrl-C exits as it likes, so only the receipt can tell.
    pub fn of(request: &Request, store: &Store) -> Self {
        let was_cut_short = |id| {
            let obstacle = store.get::<Signed<Receipt>>(id).ok().and_then(|signed| signed.body.obstacle);
            obstacle.is_some_and(|cause| cause.reason == Reason::Interrupted)
        };
        match request.exit {
            Exit::Code(0) => Self::Passed,
            Exit::Signal(signal) if CRASHES.contains(&signal) => Self::Failed,
            Exit::Signal(_) => Self::Interrupted,
            _ if request.main_group().and_then(|group| group.receipt).is_some_and(was_cut_short) => {
                Self::Interrupted
            }
            _ => Self::Failed,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
        }
    }

    /// With the status, as in "failed (exit 1)".
    pub fn words(self, exit: Exit) -> String {
        match (self, exit) {
            (Self::Interrupted, Exit::Code(code)) => format!("interrupted (exit {code})"),
            (Self::Interrupted, Exit::Signal(signal)) => format!("interrupted (signal {signal})"),
            _ => text::outcome(exit),
        }
    }

    pub fn style(self) -> Style {
        match self {
            Self::Passed => GOOD,
            Self::Failed => BAD,
            Self::Interrupted => FAINT,
        }
    }
}
