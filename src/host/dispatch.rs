//! One hook call from start to end.

use std::{
    env,
    io::Read,
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
};

use anyhow::{anyhow, ensure};
use serde_json::Value;

use super::{conversation::Conversation, edits, intercept, mode_command, notes, payload::Payload, reply};
use crate::{
    context, guard,
    model::{
        hook::{Call, Event, Host, Moment, Start, Tool, Verdict},
        spelling::native_path,
    },
    settings::{Home, Mode},
    workspace::find_root,
};

const MAX_PAYLOAD_MIB: u64 = 64;

/// The reply to one payload, if there is anything to say. Trouble never gets out of here: it is
/// noted for `click doctor`, and refuses the call only where the workspace may be guarded.
pub fn answer(host: Host, home: &Home, input: impl Read) -> Option<Value> {
    let mut payload = None;
    let answered = catching_panics(|| {
        let payload = payload.insert(read(input)?);
        let Some(event) = payload.event(host)? else { return Ok(None) };
        let (verdict, rewrite) = Hook { event: &event, home }.decide();
        Ok(reply::render(&payload.hook_event_name, verdict, rewrite))
    });
    answered.unwrap_or_else(|error| answer_blindly(host, home, payload.as_ref(), &error))
}

fn read(mut input: impl Read) -> anyhow::Result<Payload> {
    let mut bytes = Vec::new();
    input.by_ref().take((MAX_PAYLOAD_MIB << 20) + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_PAYLOAD_MIB << 20, "the payload is larger than {MAX_PAYLOAD_MIB} MiB");
    Payload::read(&bytes)
}

fn catching_panics<T>(work: impl FnOnce() -> anyhow::Result<T>) -> anyhow::Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(anyhow!("Click panicked: {}", message.unwrap_or("no message")))
    })
}

/// For a payload that could not be handled: it may have been a guarded agent's edit.
fn answer_blindly(
    host: Host,
    home: &Home,
    payload: Option<&Payload>,
    error: &anyhow::Error,
) -> Option<Value> {
    let cwd = payload.and_then(|it| it.cwd.as_deref()).map(native_path).or_else(|| env::current_dir().ok());
    let origin = origin(host, home, payload.and_then(|it| it.session_id.as_deref()));
    let roots = origin.into_iter().chain(cwd).filter_map(|folder| find_root(&folder));
    let modes: Vec<_> = roots.map(|root| home.mode(&root).unwrap_or(Mode::Guarded)).collect();
    if modes.first() != Some(&Mode::Off) {
        notes::note_trouble(home, host, &format!("{error:#}"));
    }
    let before_tool = payload.is_none_or(|it| it.hook_event_name == "PreToolUse");
    (before_tool && modes.contains(&Mode::Guarded))
        .then(|| reply::render("PreToolUse", fail_closed(error), None))?
}

fn fail_closed(error: &anyhow::Error) -> Verdict {
    Verdict::refuse(format!(
        "Click cannot tell whether Guarded mode allows this call: {error:#}. Tell the user, who can run \
         `click doctor`, or `click mode evidence` to leave Guarded mode, in their own terminal."
    ))
}

/// The folder that the host was started in.
fn origin(host: Host, home: &Home, session: Option<&str>) -> Option<PathBuf> {
    let project = env::var("CLAUDE_PROJECT_DIR").ok().filter(|_| host == Host::Claude);
    project.as_deref().map(native_path).or_else(|| Conversation::of(home, session?).origin())
}

struct Hook<'a> {
    event: &'a Event,
    home: &'a Home,
}

impl Hook<'_> {
    /// The verdict, and for Codex the line to run instead.
    fn decide(&self) -> (Verdict, Option<String>) {
        let Self { event, home } = *self;
        if let Moment::SessionStart(start) = event.moment {
            // Even in Off mode, which the user may leave in the middle of the conversation.
            self.attempt(|| self.start(start));
        }
        self.attempt(|| Ok(notes::renew_binary(home)?));
        self.attempt(|| {
            context::follow(event, home);
            Ok(())
        });
        let refuses_call =
            |verdict: &Verdict| verdict.refusal.is_some() && matches!(event.moment, Moment::BeforeTool(_));
        let started_in = origin(event.host, home, Some(&event.session)).and_then(|folder| find_root(&folder));
        let here = find_root(&event.cwd);
        let mut verdict = self.guard(started_in.iter().chain(&here).cloned());
        if refuses_call(&verdict) {
            return (verdict, None);
        }
        if let Moment::Prompt(prompt) = &event.moment {
            verdict =
                verdict.and(mode_command::answer(prompt, home, started_in.as_deref().or(here.as_deref())));
        }
        let root = here.or(started_in);
        if let Some(root) = root.filter(|root| home.mode(root).is_ok_and(|mode| mode != Mode::Off)) {
            verdict = verdict.and(self.attempt(|| Ok(context::handle(event, home, &home.settings(), &root))));
        }
        if refuses_call(&verdict) {
            return (verdict, None);
        }
        let rewrite = self.attempt(|| self.track());
        (verdict, rewrite)
    }

    /// Work whose failure costs only itself.
    fn attempt<T: Default>(&self, work: impl FnOnce() -> anyhow::Result<T>) -> T {
        catching_panics(work).unwrap_or_else(|error| {
            notes::note_trouble(self.home, self.event.host, &format!("{error:#}"));
            T::default()
        })
    }

    fn start(&self, start: Start) -> anyhow::Result<()> {
        let Self { event, home } = *self;
        let conversation = Conversation::of(home, &event.session);
        intercept::prepare(event.host, &conversation)?;
        notes::note_binary(home)?;
        notes::note_start(home, event.host)?;
        if start != Start::Compact {
            conversation.set_origin(&event.cwd)?;
            Conversation::remove_stale(home);
        }
        if !intercept::is_off(home, &event.cwd) {
            // A sandboxed `click run` can read the key, but not create it.
            home.signing_key()?;
        }
        Ok(())
    }

    /// The verdict of the first guarded workspace: the conversation's, the call's or an edited file's.
    fn guard(&self, roots: impl Iterator<Item = PathBuf>) -> Verdict {
        let edited = match &self.event.moment {
            Moment::BeforeTool(Call { tool: Tool::Edit { paths }, .. }) => paths.as_slice(),
            _ => &[],
        };
        for root in roots.chain(edited.iter().filter_map(|path| Some(edits::locate(path)?.0))) {
            match self.home.mode(&root) {
                Ok(Mode::Evidence | Mode::Off) => {}
                Ok(Mode::Guarded) => return guard::handle(self.event, self.home, &root),
                Err(error) => {
                    return match &self.event.moment {
                        Moment::BeforeTool(call) if !matches!(call.tool, Tool::Read { .. }) => {
                            fail_closed(&error)
                        }
                        _ => Verdict::default(),
                    };
                }
            }
        }
        Verdict::default()
    }

    /// Routes a line's checks through `click run`, and logs edits.
    fn track(&self) -> anyhow::Result<Option<String>> {
        let Self { event, home } = *self;
        match &event.moment {
            Moment::BeforeTool(Call { tool: Tool::Shell { line, .. }, .. }) => {
                return intercept::route(event, home, line);
            }
            Moment::BeforeTool(Call { tool: Tool::PowerShell { line }, .. }) => {
                return intercept::powershell::route(event, home, line);
            }
            Moment::AfterTool(Call { tool: Tool::Edit { paths }, .. }, outcome)
                if outcome.succeeded != Some(false) =>
            {
                Conversation::of(home, &event.session).forget_last_call(event.agent_id());
                if home.settings().log_edits {
                    edits::record(home, &event.agent(), paths)?;
                }
            }
            _ => {}
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_noted_and_denies_only_a_guarded_call() {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(&scratch).unwrap();
        std::fs::write(root.join(".git"), "").unwrap();
        let home = Home::at(root.join("home"));
        let payload = serde_json::json!({"hook_event_name": "PreToolUse", "cwd": root}).to_string();
        let payload = Payload::read(payload.as_bytes()).unwrap();
        let error = catching_panics::<()>(|| panic!("out of {}", root.display())).unwrap_err();

        assert_eq!(answer_blindly(Host::Codex, &home, Some(&payload), &error), None);
        assert!(notes::troubles(&home)[0].contains("Click panicked: out of"));
        home.set_mode(&root, Mode::Guarded).unwrap();
        let reply = answer_blindly(Host::Codex, &home, Some(&payload), &error).unwrap();
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    }
}
