//! Guarded mode: an agent changes files only under a contract that the user has approved.
//!
//! An agent can write anything in `.click`, so that folder only carries a staged contract out of
//! the sandbox, and holds the history. Every decision rests on the [`state`] in the user's home,
//! which hooks and the user's terminal write. An approval names the copy there that the user was
//! shown.
//!
//! This is a guard rail and no sandbox: see `docs/limits.md` for what it cannot see.

mod boundary;
mod caller;
mod commands;
pub mod effects;
mod fulfilment;
mod gate;
mod ledger;
mod order;
mod process;
mod prompt;
mod protected;
mod state;
mod stop;
mod temporary;
mod terms;
mod text;
mod transcript;
mod watch;

use std::path::Path;

pub use caller::require_user;
pub use commands::{Status, approve, cancel, mode_changed, stage, status};
use ledger::Ledger;
pub use terms::Draft;

use crate::{
    model::hook::{Call, Event, Moment, Verdict},
    settings::Home,
    workspace::paths,
};

/// Answers a hook call for the guarded workspace at `root`.
pub fn handle(event: &Event, home: &Home, root: &Path) -> Verdict {
    let hook = Hook { event, home, root };
    let is_new = caller::note_guarded(event, home, root);
    let answer = match &event.moment {
        Moment::BeforeTool(call) => return gate::before(&hook, call),
        Moment::AfterTool(call, _) => hook.with_ledger(|ledger| hook.after(ledger, call)),
        Moment::SessionStart(_) => hook.with_ledger(|ledger| hook.start(ledger)),
        Moment::Prompt(text) => prompt::submitted(&hook, text, is_new),
        Moment::Stop { scheduled, .. } => hook.with_ledger(|ledger| stop::stopping(&hook, ledger, scheduled)),
        Moment::Compaction | Moment::SessionEnd => return Verdict::default(),
    };
    answer.unwrap_or_else(|error| tell_both(text::trouble(&error)))
}

struct Hook<'a> {
    event: &'a Event,
    home: &'a Home,
    root: &'a Path,
}

impl Hook<'_> {
    fn with_ledger<T>(&self, work: impl FnOnce(&mut Ledger) -> anyhow::Result<T>) -> anyhow::Result<T> {
        Ledger::with(self.home, self.root, &self.event.agent(), |ledger| {
            // A contract that turns up with a prompt was staged in the turn before it.
            let is_prompt = matches!(self.event.moment, Moment::Prompt(_));
            if !is_prompt {
                ledger.enter_turn(self.event);
            }
            ledger.adopt_staged();
            ledger.enter_turn(self.event);
            work(ledger)
        })
    }

    /// Also after a resume or a compaction, when the agent may have lost the contract.
    fn start(&self, ledger: &mut Ledger) -> anyhow::Result<Verdict> {
        Ok(Verdict::tell_agent(text::briefing(&ledger.state, ledger.root))
            .and(ledger.show_staged(self.event)))
    }

    fn after(&self, ledger: &mut Ledger, call: &Call) -> anyhow::Result<Verdict> {
        prompt::note_scheduled(ledger, self.event, call);
        Ok(watch::finish(ledger, self.event, call)?.and(ledger.show_staged(self.event)))
    }
}

fn tell_user(text: String) -> Verdict {
    Verdict { for_user: vec![text], ..Verdict::default() }
}

fn tell_both(text: String) -> Verdict {
    Verdict::tell_agent(text.clone()).and(tell_user(text))
}
