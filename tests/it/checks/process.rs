//! A command behaves under Click as it does without it.

use std::{
    io::{BufRead, BufReader},
    os::unix::process::ExitStatusExt,
    path::Path,
    process::Stdio,
};

use super::{CHECK, eventually, settle, with_script};
use crate::support::Repo;

pub fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(Path::new("/proc").join(pid.trim()).join("stat"))
        .is_ok_and(|stat| !stat.contains(") Z"))
}

#[test]
fn the_exit_status_is_the_commands() {
    let repo = Repo::new(&[("plain", "no program")]);
    for code in [1, 2, 5, 125, 127, 255] {
        repo.ask(&["sh", "-c", &format!("exit {code}")]).exits(code);
    }
    assert!(repo.click(&["run", "--", "no-such-program"]).exits(127).stderr.contains("no-such-program"));
    repo.click(&["run", "--", "./plain"]).exits(126);
    repo.click(&["run", "--no-such-flag", "--", "true"]).exits(125);
    repo.click(&["run"]).exits(125);
}

#[test]
fn death_by_a_signal_is_passed_on_and_never_replayed() {
    let repo = with_script("kill -SEGV $$", &[]);
    assert_eq!(repo.command(&["click", "run", "--", "./check"]).status().unwrap().signal(), Some(11));
    repo.ask(CHECK).ran("interrupted").exits(139);
    let timed_out = ["timeout", "0.05", "sleep", "5"];
    repo.ask(&timed_out).exits(124);
    repo.ask(&timed_out).ran("interrupted");
}

#[test]
fn a_run_that_traps_a_signal_and_exits_zero_leaves_no_pass_and_no_orphan() {
    for (signal, observer) in [("INT", "on"), ("TERM", "on"), ("TERM", "off")] {
        let script = "trap 'exit 0' INT TERM; (setsid sleep 60 & echo $!) > $TMPDIR/a; sleep 60 & echo $! > $TMPDIR/b; echo up; wait";
        let mut repo = with_script(script, &[]);
        repo.set("CLICK_OBSERVER", observer);
        let mut click = repo
            .command(&["env", "--default-signal", "click", "run", "--", "./check"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(click.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "up", "output is live");
        repo.sh(&format!("kill -{signal} {}", click.id()));
        assert!(click.wait().unwrap().success());
        eventually(|| !is_alive(&repo.read("../tmp/a")) && !is_alive(&repo.read("../tmp/b")));
        assert!(repo.click(&["why", "--", "./check"]).stdout.contains("interrupted"));
    }
}

#[test]
fn a_run_that_read_stdin_is_not_reusable() {
    for observer in ["on", "off"] {
        for reader in ["cat", "cat /dev/stdin", "exec 5<&0; exec </dev/null; cat <&5"] {
            let mut repo = with_script(reader, &[]);
            repo.set("CLICK_OBSERVER", observer);
            settle(&repo, CHECK);
            for text in ["1", "2"] {
                assert_eq!(repo.sh(&format!("printf {text} | click run -- ./check")), text);
                assert_eq!(repo.sh(&format!("(sleep 0.1; printf {text}) | click run -- ./check")), text);
                assert_eq!(repo.sh(&format!("printf {text} > ../in; click run -- ./check < ../in")), text);
            }
        }
    }
}

#[test]
fn a_run_that_left_stdin_alone_is_reused_and_takes_none_of_it() {
    let repo = with_script("true", &[]);
    let with_waiting_bytes = "echo kept | (sleep 0.1; click run -- ./check; cat)";
    assert_eq!(repo.sh(with_waiting_bytes), "kept\n");
    // That run was not observed, so only this one can show that the bytes are not read.
    repo.ask_with(&["--force"], CHECK).exits(0);
    assert_eq!(repo.sh(with_waiting_bytes), "kept\n");
    assert_eq!(repo.log()[0]["decision"], "reused");
}

#[test]
fn bytes_through_another_inherited_descriptor_are_not_reused_over() {
    let repo = Repo::new(&[]);
    for text in ["1", "2"] {
        assert_eq!(repo.sh(&format!("click run -- cat <(printf {text})")), text);
    }
}

#[test]
fn the_two_streams_keep_their_order_when_they_share_a_place() {
    let mut repo = with_script("for n in $(seq 200); do echo out $n; echo err $n >&2; done", &[]);
    let bare = repo.sh("./check 2>&1");
    for observer in ["on", "off"] {
        repo.set("CLICK_OBSERVER", observer);
        assert_eq!(repo.sh("click run --force -- ./check 2>&1"), bare);
        assert!(repo.sh("click run --output full -- ./check 2>&1").ends_with(&bare));
    }
}

#[test]
fn a_terminal_stays_a_terminal() {
    let repo = with_script(r"if [ -t 1 ]; then printf '\033[32mgreen\033[0m\n'; else echo plain; fi", &[]);
    assert_eq!(repo.sh("script -qec 'click run -- ./check' /dev/null"), "\x1b[32mgreen\x1b[0m\r\n");
    assert_eq!(repo.ask_with(&["--output", "full"], CHECK).ran("output-unavailable").done.stdout, "plain\n");
}

#[test]
fn a_closed_or_full_stdout_leaves_no_receipt_and_hides_no_failure() {
    let repo = with_script("seq 500000; exit 3", &[]);
    let status = repo.sh("click run -- ./check | head -1 > /dev/null; echo ${PIPESTATUS[0]}");
    assert_eq!(status, "3\n");
    assert_eq!(repo.sh("click run -- ./check > /dev/full || echo $?"), "3\n");
    repo.ask(CHECK).ran("no-receipt");
    assert_eq!(repo.sh("click run -- ./check > /dev/full || echo $?"), "3\n");
    assert_eq!(repo.sh("click run -- echo lost > /dev/full || echo $?"), "1\n");
}

#[test]
fn much_output_takes_little_memory() {
    let repo = Repo::new(&[]);
    let limited = "ulimit -d 200000; RAYON_NUM_THREADS=2 click run --output full -- head -c 300000000 /dev/zero | wc -c";
    assert_eq!((repo.sh(limited), repo.sh(limited)), ("300000000\n".into(), "300000000\n".into()));
    assert_eq!(repo.log()[0]["decision"], "reused");
}

#[test]
fn a_daemon_that_outlives_the_run_goes_on_working() {
    let script = "(until [ -e ../go ]; do sleep 0.02; done; cat data > ../copied) > /dev/null 2>&1 &";
    let repo = with_script(script, &[("data", "1")]);
    repo.ask(CHECK).exits(0);
    repo.write("../go", "");
    eventually(|| std::fs::read(repo.scratch.join("copied")).is_ok_and(|bytes| bytes == b"1"));
    repo.sh("rm ../go; echo b >> README.md");
    assert!(repo.click(&["why", "--", "./check"]).stdout.contains("observation-incomplete"));
}

#[test]
fn late_output_still_arrives() {
    let repo = with_script("(sleep 0.6; echo late) &\necho early", &[]);
    assert_eq!(repo.sh("click run -- ./check"), "early\nlate\n");
    assert_eq!(repo.ask(CHECK).entry["decision"], "ran");
}

#[test]
fn a_check_that_the_observer_hinders_goes_unobserved_from_then_on() {
    let repo = with_script("click doctor 2>&1 | grep -q 'another seccomp listener' && exit 9; exit 0", &[]);
    assert!(repo.ask(CHECK).exits(0).done.stderr.contains("again without the observer"));
    assert!(repo.ask_with(&["--force"], CHECK).exits(0).done.stderr.contains("not observed"));
}
