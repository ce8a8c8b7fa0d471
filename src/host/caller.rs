//! Who is asking `click run`.

use std::{env, ffi::OsString, path::Path};

use super::conversation::{CheckCall, Conversation};
use crate::{
    model::{
        Decision, LogEvent, Time, bytes_of,
        hook::{Host, agent_name},
    },
    settings::{Home, hosts::variable},
    store::Store,
    verify::Asker,
};

pub fn asker(root: &Path, argv: &[OsString]) -> Asker {
    let chosen = variable("CLICK_AGENT");
    let Some((host, name, call)) = agent_call(argv) else {
        let user = || variable("USER").or_else(|| variable("USERNAME")).unwrap_or_else(|| "user".into());
        return Asker { agent: chosen.unwrap_or_else(user), host: None, repeated: false };
    };
    let agent = chosen.unwrap_or(name);
    let previous_call = call.and_then(|call| call.repeats.map(|start| (start, call.time)));
    let repeated = previous_call.is_some_and(|(start, end)| was_reused(root, argv, &agent, start, end));
    Asker { agent, host: Some(host), repeated }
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

/// Whether the agent's last request for `argv` between two times was wholly reused.
fn was_reused(root: &Path, argv: &[OsString], agent: &str, start: Time, end: Time) -> bool {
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
    requests.next().is_some_and(|request| request.decision() == Decision::Reused)
}
