//! Who is asking `click run`.

use std::{env, ffi::OsString, path::Path, time::Duration};

use super::{
    conversation::{CheckCall, Conversation},
    repetition,
};
use crate::{
    engine::Asker,
    model::{
        Decision, LogEvent, Request, Time, bytes_of,
        hook::{Host, agent_name},
    },
    settings::{Home, hosts::variable},
    store::Store,
};

/// Nobody types a command again this soon after it has ended.
const FASTER_THAN_TYPING: Duration = Duration::from_millis(250);

/// Who asks, and whether the request repeats one, so that only a real run can answer it.
pub fn asker(root: &Path, argv: &[OsString]) -> Asker {
    asker_in_line(root, argv, None)
}

/// As [`asker`]. `line_id` names the agent's shell line, if the request was intercepted in one.
pub fn asker_in_line(root: &Path, argv: &[OsString], line_id: Option<&str>) -> Asker {
    let (host, name, call) = match agent_call(argv) {
        Some((host, name, call)) => (Some(host), Some(name), call),
        None => (None, variable("USER").or_else(|| variable("USERNAME")), None),
    };
    let agent = variable("CLICK_AGENT").or(name).unwrap_or_else(|| "user".into());
    let is_intercepted = line_id.is_some();
    let doubts_a_reuse = |call: &CheckCall| {
        let previous = call.repeats.and_then(|start| last_request(root, argv, &agent, start, call.time));
        previous.is_some_and(|request| request.decision() == Decision::Reused)
            && Home::locate().settings().repeat
    };
    let is_looped_at_a_prompt = || {
        let now = Time::now();
        let start = Time(now.0.saturating_sub(FASTER_THAN_TYPING.as_millis() as u64));
        repetition::is_started_from_a_prompt() && last_request(root, argv, &agent, start, now).is_some()
    };
    let repeated = line_id.is_some_and(|id| repetition::is_asked_again(root, id, argv))
        || call.is_some_and(|call| call.loops_over(argv) || (is_intercepted && doubts_a_reuse(&call)))
        || is_looped_at_a_prompt()
        || repetition::is_looped_by_ancestor(argv, is_intercepted);
    Asker { agent, host, repeated }
}

/// The host and agent whose shell this is, with what the hook noted about the call.
fn agent_call(argv: &[OsString]) -> Option<(Host, String, Option<CheckCall>)> {
    let home = Home::locate();
    let codex = variable("CODEX_THREAD_ID").map(|thread| {
        let session = variable("CODEX_SESSION_ID").unwrap_or_else(|| thread.clone());
        (Host::Codex, Conversation::of(&home, &session).last_call(&thread), thread)
    });
    // Claude Code's subagents share one environment, so the command has to tell them apart.
    let claude = variable("CLAUDE_CODE_SESSION_ID").map(|session| {
        let conversation = Conversation::of(&home, &session);
        let call = conversation.last_calls().filter(|call| call.may_run(argv)).max_by_key(|call| call.time);
        (Host::Claude, call, session)
    });
    // Where one host was started from the other, the inner one made the later call.
    let (host, call, id) =
        claude.into_iter().chain(codex).max_by_key(|it| it.1.as_ref().map(|call| call.time))?;
    let name = call.as_ref().map_or_else(|| agent_name(host.name(), &id), |call| call.agent.clone());
    Some((host, name, call))
}

/// The agent's last request for `argv` that ended between two times.
fn last_request(root: &Path, argv: &[OsString], agent: &str, start: Time, end: Time) -> Option<Request> {
    let here = env::current_dir().and_then(dunce::canonicalize).unwrap_or_default();
    let store = Store::open(root);
    let entries =
        store.log().map_while(Result::ok).map(|(_, entry)| entry).take_while(|entry| entry.time >= start);
    let mut requests =
        entries.filter(|entry| entry.time <= end && entry.agent == agent).filter_map(|entry| {
            let LogEvent::Request(request) = entry.event else { return None };
            let same = request.check.argv_at(bytes_of(root)).iter().eq(argv.iter().map(bytes_of))
                && root.join(request.check.folder.to_string()) == here;
            same.then_some(request)
        });
    requests.next()
}
