//! Helps that save an agent's context: read memory, outlines, and only the new errors of an edit.
//!
//! They never decide whether work is correct, so their own trouble is traced and the call goes on.

mod checker;
mod conversation;
mod errors;
mod reads;

use std::path::Path;

use bstr::BString;
pub use checker::serve as serve_checks;
pub use conversation::follow;

use crate::{
    model::{
        LogEvent, StoredPath, bytes_of,
        help::Help,
        hook::{Event, Moment, Tool, Verdict},
    },
    settings::{Home, Settings},
    store::Store,
};

/// Answers a tool call that the guard has let through.
pub fn handle(event: &Event, home: &Home, settings: &Settings, root: &Path) -> Verdict {
    let hook = Hook { event, home, settings, root };
    let answer = match &event.moment {
        Moment::BeforeTool(call) => match &call.tool {
            Tool::Shell { .. } | Tool::Read { .. } => reads::before(&hook, call),
            Tool::Edit { paths } => errors::before(&hook, paths),
            _ => Ok(Verdict::default()),
        },
        Moment::AfterTool(call, outcome) => match &call.tool {
            Tool::Shell { .. } | Tool::Read { .. } => reads::after(&hook, call, outcome),
            Tool::Edit { paths } => errors::after(&hook, paths, outcome),
            _ => Ok(Verdict::default()),
        },
        _ => Ok(Verdict::default()),
    };
    let or_nothing = |answer: anyhow::Result<Verdict>| {
        answer.unwrap_or_else(|error| {
            tracing::debug!("no help with this call: {error:#}");
            Verdict::default()
        })
    };
    // A reply to any other event, or to a prompt that is blocked, does not reach the model.
    let is_heard = matches!(event.moment, Moment::BeforeTool(_) | Moment::AfterTool(..));
    let late = if is_heard { or_nothing(errors::late(&hook)) } else { Verdict::default() };
    late.and(or_nothing(answer))
}

struct Hook<'a> {
    event: &'a Event,
    home: &'a Home,
    settings: &'a Settings,
    root: &'a Path,
}

impl Hook<'_> {
    fn log(&self, help: Help) {
        let store = Store::open(self.root);
        let logged =
            store.writer().and_then(|writer| writer.append(&self.event.agent(), LogEvent::Help(help)));
        if let Err(error) = logged {
            tracing::debug!("a help was not logged: {error:#}");
        }
    }

    /// A path as the log and the agent see it: from the workspace's root, if it lies there.
    fn name_of(&self, path: &Path) -> BString {
        StoredPath::below(self.root, path).unwrap_or_else(|| bytes_of(path).into())
    }
}
