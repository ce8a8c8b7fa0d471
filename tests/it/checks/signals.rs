//! Each signal reaches the command once.

use std::{
    io::{BufRead, BufReader, Read},
    os::unix::process::CommandExt,
    process::Stdio,
};

use crate::support::{Repo, toolbox};

/// Prints the signals that it gets until none has come for a while.
const LISTENER: &str = r#"
import os, signal, sys
wanted = [signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGUSR1, signal.SIGALRM]
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
got = [signal.sigtimedwait(wanted, 30)]
while got[-1]:
    got.append(signal.sigtimedwait(wanted, 1.5))
print(*sorted(signal.Signals(it.si_signo).name[3:] for it in got[:-1]))
"#;

/// Runs its arguments as a foreground job of a terminal, and presses Ctrl-Z and then Ctrl-C.
const TERMINAL: &str = r#"
import os, pty, signal, sys
shell, keys = pty.fork()
if shell == 0:
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    job = os.fork()
    if job == 0:
        os.setpgid(0, 0)
        os.tcsetpgrp(0, os.getpid())
        os.execvp("env", ["env", "--default-signal", *sys.argv[1:]])
    assert os.WIFSTOPPED(os.waitpid(job, os.WUNTRACED)[1])
    os.killpg(job, signal.SIGCONT)
    print("continued", flush=True)
    os.waitpid(job, 0)
    print("ended", flush=True)
    os._exit(0)
screen = os.fdopen(keys, "rb", 0)
for awaited, key in (b"ready", b"\x1a"), (b"continued", b"\x03"):
    while awaited not in screen.readline(): pass
    os.write(keys, key)
print(screen.readline().decode().replace("^C", "").strip())
screen.readline()
"#;

fn project() -> Repo {
    let mut repo = Repo::new(&[("listen.py", LISTENER), ("terminal.py", TERMINAL)]);
    repo.prepend_path(toolbox::python());
    repo
}

/// What the listener got from `sender`, a script in which `$pid` leads the command's group.
fn heard(repo: &Repo, argv: &[&str], sender: &str) -> String {
    let mut command = repo.command(&[&["env", "--default-signal"], argv].concat());
    let mut child = command.process_group(0).stdout(Stdio::piped()).spawn().unwrap();
    let (mut output, mut text) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    output.read_line(&mut text).unwrap();
    repo.sh(&format!("pid={}; {sender}", child.id()));
    output.read_to_string(&mut text).unwrap();
    child.wait().unwrap();
    text.replace("ready", "").trim().to_owned()
}

#[track_caller]
fn hears_like_bare(argv: &[&str], sender: &str, signals: &str) {
    let repo = project();
    assert_eq!(heard(&repo, argv, sender), signals, "bare");
    assert_eq!(heard(&repo, &[&["click", "run", "--"], argv].concat(), sender), signals);
}

const LISTEN: &[&str] = &["python", "listen.py"];
const ALL: &str = "ALRM HUP INT QUIT TERM USR1";

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_signal_to_the_group_or_to_click_alone_arrives_once() {
    for target in ["-$pid", "$pid"] {
        hears_like_bare(LISTEN, &format!("for name in {ALL}; do kill -$name -- {target}; done"), ALL);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn one_signal_does_not_hide_the_next() {
    let sender = "for target in -$pid $pid -$pid; do kill -INT -- $target; sleep 0.5; done";
    hears_like_bare(LISTEN, sender, "INT INT INT");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_signal_to_click_and_then_to_its_group_is_one_as_under_timeout() {
    let argv = [&["click", "run", "--"], LISTEN].concat();
    assert_eq!(heard(&project(), &argv, "kill -TERM $pid -$pid"), "TERM");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_command_that_makes_its_own_group_still_gets_it() {
    let script = "import os; os.setpgid(0, 0); import listen";
    hears_like_bare(&["python", "-c", script], "kill -TERM -- -$pid", "TERM");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_child_that_outlasts_the_command_gets_it_once_and_ends_in_its_own_time() {
    hears_like_bare(&["sh", "-c", "python listen.py; true"], "kill -TERM -- -$pid", "TERM");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_terminal_stops_continues_and_interrupts_the_job() {
    let repo = project();
    for click in ["", "click run --"] {
        assert_eq!(repo.sh(&format!("timeout 60 python terminal.py {click} python listen.py")), "INT\n");
    }
}
