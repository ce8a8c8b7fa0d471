use click::model::{Reason, Time};
use serde_json::{Value, json};

use super::past::{MINUTE, START, delete_object, morning, ran, record, reused};
use crate::support::Repo;

fn ids(repo: &Repo, flags: &[&str]) -> Vec<String> {
    let lines = repo.click(&[&["log", "--oneline"], flags].concat()).ok().stdout;
    lines.lines().map(|line| line[..10].to_owned()).collect()
}

#[test]
fn an_empty_log_prints_nothing_and_makes_no_store() {
    let repo = Repo::new(&[]);
    for layout in ["--json", "--oneline", "--all"] {
        let done = repo.click(&["log", layout]).ok();
        assert_eq!((done.stdout.as_str(), done.stderr.as_str()), ("", ""));
    }
    assert!(!repo.root.join(".click").exists());
    assert!(Repo::without_git().click(&["log"]).exits(1).stderr.contains("not in a git repository"));
}

#[test]
fn the_json_is_a_contract() {
    let repo = Repo::new(&[]);
    let [.., edit, newest] = morning(&repo);
    let log = repo.log();
    assert_eq!(log.iter().map(|line| &line["decision"]).collect::<Vec<_>>(), ["partial", "reused", "ran"]);
    let expected = json!({
        "id": newest.to_string(), "kind": "request", "time": "2026-01-02T03:06:05Z", "agent": "claude:1",
        "argv": ["pytest", "-q"], "folder": "", "tree": "ab".repeat(32), "exit_code": 1, "decision": "partial",
        "duration_ms": 2010, "saved_ms": 2000, "parallel_ms": 300, "overhead_ms": 10, "saved_bytes": 4000,
        "split": true, "confirmations": 0,
        "groups": [
            {"files": ["tests/test_b.py"], "decision": "reused", "reason": "inputs-unchanged", "detail": "",
             "receipt": null, "exit_code": 0, "duration_ms": 2000, "flaky": false},
            {"files": ["tests/test_a.py"], "decision": "ran", "reason": "input-changed", "detail": "pkg/a.py",
             "receipt": null, "exit_code": 1, "duration_ms": 2000, "flaky": false},
        ],
    });
    assert_eq!(log[0], expected);

    let all = repo.click(&["log", "--json", "--all"]).ok().stdout;
    let expected = json!({
        "id": edit.to_string(), "kind": "edit", "time": "2026-01-02T03:05:05Z", "agent": "codex:2",
        "event": "edited", "paths": ["pkg/a.py"], "summary": "edited pkg/a.py",
    });
    assert_eq!(serde_json::from_str::<Value>(all.lines().nth(1).unwrap()).unwrap(), expected);
}

#[test]
fn a_request_reads_like_a_commit_in_local_time() {
    let mut repo = Repo::new(&[]);
    repo.set("TZ", "CET-1");
    let [.., newest] = morning(&repo);
    let text = repo.click(&["log", "-n", "1"]).ok().stdout;
    let (header, rest) = text.split_once(" (").unwrap();
    assert_eq!(
        header,
        format!("request {newest}\nAgent:   claude:1\nDate:    Fri 2026-01-02 04:06:05 +0100")
    );
    let expected = "\
Result:  failed (exit 1), partial, took 2.0 s, saved 2.0 s, split into 2 groups

    pytest -q

    ran                 tests/test_a.py  input-changed: pkg/a.py  failed (exit 1)
    reused              tests/test_b.py  inputs-unchanged
";
    assert_eq!(rest.split_once('\n').unwrap().1, expected);
}

#[test]
fn filters_combine_and_the_limit_counts_what_passes_them() {
    let repo = Repo::new(&[]);
    let [first, second, edit, third] = morning(&repo).map(|id| id.short());
    let cases: &[(&[&str], &[&String])] = &[
        (&["-n", "0"], &[]),
        (&["-n", "2"], &[&third, &second]),
        (&["--all", "-n", "2"], &[&third, &edit]),
        (&["--command", "make check all", "-n", "1"], &[&second]),
        (&["--command", "-q"], &[&third]),
        (&["--reason", "no-receipt,inputs-unchanged"], &[&third, &first]),
        (&["--agent", "claude", "--command", "make"], &[&first]),
        (&["--failed"], &[&third]),
        (&["--since", "2026-01-02T03:05:00Z"], &[&third, &second]),
        (&["--since", "2026-01-03"], &[]),
    ];
    for (flags, expected) in cases {
        assert_eq!(ids(&repo, flags).iter().collect::<Vec<_>>(), *expected, "{flags:?}");
    }
    assert!(repo.click(&["log", "--reason", "input-chnaged"]).exits(2).stderr.contains("input-changed"));
    assert!(repo.click(&["log", "--since", "lunch"]).exits(2).stderr.contains("an age or a date"));
}

#[test]
fn since_takes_an_age_and_sees_past_a_clock_that_was_set_back() {
    let repo = Repo::new(&[]);
    let recent = record(&repo, Time::now().0 - 90 * MINUTE, "a", reused(&["make"])).short();
    record(&repo, START, "a", reused(&["make"]));
    for age in ["2h", "2 hours ago", "yesterday"] {
        assert_eq!(ids(&repo, &["--since", age]), [recent.as_str()], "{age}");
    }
    assert!(ids(&repo, &["--since", "1h"]).is_empty());
}

#[test]
fn outside_text_cannot_steer_the_terminal_and_stays_whole_in_json() {
    let repo = Repo::new(&[]);
    let text = "a\x1b[2J\r\nb\u{9b}\u{202e}\x7f";
    record(&repo, START, text, ran(&["echo", text], Reason::InputChanged, text));
    for command in [&["log"][..], &["log", "--oneline"], &["show"]] {
        let shown = repo.click(&[command, &["--color", "always"]].concat()).ok().stdout;
        assert!(
            shown.contains(r"a\u{1b}[2J\r\nb\u{9b}\u{202e}\u{7f}") && shown.contains("\x1b[33m"),
            "{shown}"
        );
        assert!(!shown.contains("\x1b[2J") && !shown.contains(['\r', '\u{9b}', '\u{202e}']), "{shown:?}");
    }
    assert_eq!(repo.log()[0]["argv"][1], text);
}

#[test]
fn damage_ends_the_log_with_a_warning() {
    let repo = Repo::new(&[]);
    let [_, second, ..] = morning(&repo);
    delete_object(&repo, second);
    let done = repo.click(&["log", "--oneline"]).ok();
    assert_eq!(done.stdout.lines().count(), 1);
    assert!(done.stderr.contains(&second.short()) && done.stderr.contains("click fsck"), "{done:?}");
}

#[test]
fn a_reader_that_leaves_is_no_error_but_a_full_disk_is() {
    let repo = Repo::new(&[]);
    morning(&repo);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let done = repo.command(&["click", "log"]).stdout(writer).output().unwrap();
    assert!(done.status.success() && done.stderr.is_empty(), "{done:?}");
    #[cfg(target_os = "linux")]
    assert!(repo.run(&["sh", "-c", "click log >/dev/full"]).exits(1).stderr.contains("No space left"));
}

#[test]
fn a_terminal_gets_colour_and_a_pager() {
    use rustix::pty;
    let mut repo = Repo::new(&[("pager", "#!/bin/sh\n{ echo \"$1 $LESS\"; cat; } > paged\n")]);
    repo.set("TERM", "xterm");
    repo.set("PAGER", "./pager 'one word'");
    morning(&repo);
    let paged = |repo: &Repo, args: &[&str]| {
        let master = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        let name = pty::ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
        repo.write("paged", "");
        repo.run(&[&["sh", "-c", r#"click log -n 1 "$@" > "$0""#, &name], args].concat()).ok();
        repo.read("paged")
    };
    assert!(paged(&repo, &[]).starts_with("one word FRX\n\x1b[33mrequest "));
    assert_eq!(paged(&repo, &["--no-pager"]) + &paged(&repo, &["--json"]), "");
    repo.set("NO_COLOR", "1");
    assert!(paged(&repo, &[]).starts_with("one word FRX\nrequest "));
    repo.set("CLICK_PAGER", "no-such-pager");
    assert_eq!(paged(&repo, &[]), "");
}
