//! The worker's limits: time, failure, confinement and its own end.

use std::{net::TcpListener, os::unix::net::UnixListener, thread, time::Duration};

use super::{assert_errors, next_reply, project, warm_agent};
use crate::{
    context::agent::Agent,
    support::{Repo, host::Host},
};

const CONFIG: &str = "module.exports = [{ rules: { eqeqeq: 'error' } }];\n";
const BROKEN: &str = "f(1 == 2);\n";

fn linted(config: &str) -> Repo {
    project("main", &[("eslint.config.cjs", config), ("a.js", "f();\n")])
}

/// The processes that run in the repository: the worker and its helpers.
fn processes(repo: &Repo) -> Vec<String> {
    let all = std::fs::read_dir("/proc").unwrap().flatten();
    let inside =
        all.filter(|process| process.path().join("cwd").read_link().is_ok_and(|cwd| cwd == repo.root));
    inside.map(|process| process.file_name().into_string().unwrap()).collect()
}

fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let came_true = (0..600).any(|_| {
        thread::sleep(Duration::from_millis(50));
        is_so()
    });
    assert!(came_true, "{what}");
}

#[test]
fn without_a_checker_nothing_is_said_or_started() {
    let repo = Repo::new(&[("a.ts", "")]);
    assert_eq!(Agent::new(&repo, Host::Claude).write("a.ts", "const n: number = '';\n"), "");
    assert_eq!(repo.sh("find ~ -name 'checker-*'"), "");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn the_switch_and_other_files_start_nothing() {
    let repo = linted(CONFIG);
    let agent = Agent::new(&repo, Host::Claude);
    assert_eq!(agent.write("a.py", BROKEN) + &agent.write("../outside.js", BROKEN), "");
    repo.click(&["config", "set", "new_errors", "false"]).ok();
    assert_eq!(agent.write("a.js", BROKEN), "");
    assert_eq!(repo.sh("find ~ -name 'checker-*'"), "");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_check_that_hangs_or_fails_is_never_taken_for_clean() {
    let repo = linted("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);\n");
    let agent = Agent::new(&repo, Host::Claude);
    let told = agent.write("a.js", BROKEN);
    assert!(told.contains("a.js not checked by") && told.contains("ESLint: it took more than 7 s"), "{told}");
    repo.sh(&format!("kill -9 {}", processes(&repo).join(" ")));
    assert_eq!(next_reply(&agent), "click: a.js not checked by ESLint: its worker has ended");
    for (config, why) in
        [("throw new Error('bad config');", "bad config"), ("process.exit(3);", "it crashed")]
    {
        repo.write("eslint.config.cjs", config);
        let told = agent.write("a.js", BROKEN);
        assert!(told.contains("not checked by ESLint") && told.contains(why), "{told}");
    }
    assert!(agent.finish_edit("never-announced.js").contains("not checked"));

    repo.write("eslint.config.cjs", format!("console.log('noise');\n{CONFIG}"));
    assert_errors(&warm_agent(&repo, "a.js").write("a.js", &BROKEN.repeat(2)), &["a.js:2 eqeqeq"]);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_late_result_comes_with_a_later_reply_and_leaves_out_old_errors() {
    let held_back = "while (!require('fs').existsSync('../go')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);";
    let repo = linted(&format!("{held_back}\n{CONFIG}"));
    repo.write("a.js", BROKEN);
    let agent = Agent::new(&repo, Host::Claude);
    agent.start_edit("a.js");
    assert_eq!(processes(&repo), [""; 0], "nothing is waited for before the edit");
    repo.write("a.js", format!("{BROKEN}g(3 == 4);\n"));
    let told = agent.finish_edit("a.js");
    assert!(told.contains("ESLint: it took more than 7 s. The result will come"), "{told}");
    repo.write("../go", "");
    assert_errors(&next_reply(&agent), &["a.js:2 eqeqeq"]);
    assert_eq!(agent.write("a.js", BROKEN), "", "it is told once");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn what_was_checked_before_a_failure_is_still_reported() {
    let rule = "{ create(context) { if (context.filename.endsWith('user.js')) throw new Error('broken rule'); return {}; } }";
    let repo = linted(&format!(
        "module.exports = [{{ plugins: {{ own: {{ rules: {{ rule: {rule} }} }} }}, rules: {{ eqeqeq: 2, 'own/rule': 2 }} }}];"
    ));
    let agent = warm_agent(&repo, "a.js");
    repo.write("user.js", "import './a.js';\n");
    let told = agent.write("a.js", BROKEN);
    assert!(told.contains("a.js:1: Expected '==='"), "{told}");
    assert!(told.contains("click: user.js not checked by ESLint") && told.contains("broken rule"), "{told}");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_killed_worker_is_replaced_and_one_without_a_mailbox_leaves() {
    let repo = linted(CONFIG);
    warm_agent(&repo, "a.js");
    repo.sh(&format!("kill -9 {}", processes(&repo).join(" ")));
    assert_errors(&warm_agent(&repo, "a.js").write("a.js", BROKEN), &["a.js:1 eqeqeq"]);
    assert!(!processes(&repo).is_empty());
    repo.sh("rm -r ~/.local/state/click/workspaces");
    wait_until("the worker and its helpers leave", || processes(&repo).is_empty());
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_config_can_neither_write_nor_connect() {
    let repo = linted(CONFIG);
    let (tcp, socket) = (TcpListener::bind("127.0.0.1:0").unwrap(), repo.scratch.join("socket"));
    let _unix = UnixListener::bind(&socket).unwrap();
    let config = format!(
        "const fs = require('fs'), net = require('net'), os = require('os');
         const connect = (to) => new Promise((done, fail) => net.connect(to, done).on('error', fail));
         const attempts = {{
           scratch: () => fs.writeFileSync(os.tmpdir() + '/note', ''),
           create: () => fs.writeFileSync('made', ''),
           home: () => fs.writeFileSync(os.homedir() + '/made', ''),
           append: () => fs.appendFileSync('a.js', 'x'),
           remove: () => fs.unlinkSync('a.js'),
           chmod: () => fs.chmodSync('a.js', 0o777),
           child: () => require('child_process').execSync('touch made'),
           tcp: () => connect({{ host: '127.0.0.1', port: {} }}),
           unix: () => connect({{ path: {socket:?} }}),
         }};
         module.exports = (async () => {{
           const allowed = [];
           for (const [name, attempt] of Object.entries(attempts)) {{
             try {{ await attempt(); allowed.push(name); }} catch {{}}
           }}
           const message = `allowed: ${{allowed}}.`;
           return [{{ rules: {{ 'no-restricted-syntax': ['error', {{ selector: 'BinaryExpression', message }}] }} }}];
         }})();",
        tcp.local_addr().unwrap().port()
    );
    repo.write("eslint.config.cjs", config);
    let told = warm_agent(&repo, "a.js").write("a.js", BROKEN);
    assert!(told.contains("a.js:1: allowed: scratch. "), "{told}");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn without_landlock_nothing_runs_that_an_agent_could_have_changed() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    // Binds this test's thread and what it starts, as an old kernel would.
    let calls = [(libc::SYS_landlock_create_ruleset, vec![])].into();
    let missing = SeccompAction::Errno(libc::ENOSYS as u32);
    let filter =
        SeccompFilter::new(calls, SeccompAction::Allow, missing, std::env::consts::ARCH.try_into().unwrap());
    let filter: BpfProgram = filter.unwrap().try_into().unwrap();
    let on_old_kernel = || {
        seccompiler::apply_filter(&filter).unwrap();
        let repo = linted("require('fs').writeFileSync('ran', '');");
        let agent = Agent::new(&repo, Host::Claude);
        let told = agent.write("a.js", BROKEN);
        assert!(
            told.contains("edits are not checked by TypeScript or ESLint: it cannot be confined"),
            "{told}"
        );
        assert_eq!(agent.write("a.js", ""), "", "once is enough");
        assert!(!repo.root.join("ran").exists());

        repo.write(".venv/pyvenv.cfg", "");
        repo.write(".venv/bin/ruff", "#!/bin/sh\ntouch ran\n");
        assert!(agent.write("a.py", "").contains("not checked by Ruff: it cannot be confined"));
        assert!(!repo.root.join("ran").exists());
    };
    thread::scope(|scope| scope.spawn(on_old_kernel).join().unwrap());
}
