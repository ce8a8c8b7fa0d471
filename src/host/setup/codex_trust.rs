//! Whether the user has approved the plugin's hooks in Codex, which skips the others in silence.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::Stdio,
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::Context;
use serde_json::{Value, json};

use super::{PLUGIN, Program};

const PATIENCE: Duration = Duration::from_secs(30);

/// For each of the plugin's hooks, whether Codex will run it. Only its app server can tell, since
/// an approval is bound to hashes of its own.
pub fn hooks_that_run(codex: &Program, cwd: &Path) -> anyhow::Result<Vec<bool>> {
    let mut command = codex.command();
    command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut server = command.spawn().context("cannot start `codex app-server`")?;
    let (mut input, output) =
        server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
    let client = json!({"name": "click", "version": env!("CARGO_PKG_VERSION")});
    let greeting = json!({"id": 1, "method": "initialize", "params": {"clientInfo": client}});
    let question = json!({"id": 2, "method": "hooks/list", "params": {"cwds": [cwd.to_string_lossy()]}});
    // A server that has gone shows as a missing answer.
    let _ = writeln!(input, "{greeting}\n{question}");

    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let lines = BufReader::new(output).lines().map_while(Result::ok);
        let answer =
            lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok()).find(|it| it["id"] == 2);
        let _ = sender.send(answer);
    });
    let answer = receiver.recv_timeout(PATIENCE).ok().flatten();
    // Killing npm's launcher leaves the server itself, which ends with its input.
    drop(input);
    let _ = server.kill();
    let _ = server.wait();

    let hooks = answer.as_ref().and_then(|answer| answer["result"]["data"][0]["hooks"].as_array());
    let own = hooks
        .context("`codex app-server` did not list the hooks")?
        .iter()
        .filter(|hook| hook["pluginId"] == PLUGIN);
    Ok(own.map(|hook| hook["enabled"] == true && hook["trustStatus"] == "trusted").collect())
}
