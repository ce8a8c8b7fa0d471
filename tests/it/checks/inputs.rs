//! What counts as an input or an output of an observed run.

use std::{io::Write, net::TcpListener, os::unix::net::UnixListener, process::Stdio};

use super::{CHECK, breaks, eventually, settle, spares, with_script};

const READS_DATA: &str = r#"test "$(cat data)" = 1"#;

#[test]
fn each_kind_of_input_is_caught_and_named() {
    let cases = [
        (READS_DATA, ":", "printf 2 > data", "data"),
        (READS_DATA, ":", "rm data", "data"),
        (READS_DATA, ":", "printf 2 > data; git commit -qam x", "data"),
        (
            READS_DATA,
            "touch -d '1 hour ago' data",
            "cp -p data ../was; printf 2 > data; touch -r ../was data",
            "data",
        ),
        ("test -x data", "chmod +x data", "chmod -x data", "data"),
        ("test -s data", ":", ": > data", "data"),
        ("grep -q 1 .env", "echo 1 > .env", "echo 2 > .env", ".env"),
        ("test ! -e .env", ":", "touch .env", ".env"),
        ("test ! -e build/deep/flag", ":", "mkdir -p build/deep; touch build/deep/flag", "build/deep/flag"),
        ("test $(ls vendor | wc -l) = 1", "mkdir vendor; touch vendor/a", "touch vendor/b", "vendor/b"),
        ("test $(ls vendor | wc -l) = 1", "mkdir vendor; touch vendor/a", "rm vendor/a", "vendor/a"),
        ("grep -q 1 ~/rc", "echo 1 > ~/rc", "echo 2 > ~/rc", "~/rc"),
        ("grep -q 1 ~/.cache/x", "mkdir ~/.cache; echo 1 > ~/.cache/x", "echo 2 > ~/.cache/x", "~/.cache/x"),
        ("grep -q 1 $TMPDIR/left", "echo 1 > $TMPDIR/left", "echo 2 > $TMPDIR/left", "left"),
        ("grep -q 1 .env", "ln -s data .env", "ln -sfn README.md .env", ".env"),
        (
            "grep -q 1 build/x/../f",
            "mkdir -p build ../a/b ../c/d; echo 1 > ../a/f; echo 2 > ../c/f; ln -s ../../a/b build/x",
            "ln -sfn ../../c/d build/x",
            "build/x",
        ),
        ("cd build && grep -q 1 ../data", "mkdir build", "rmdir build", "build"),
        ("grep -q 1 /proc/self/cwd/data", ":", "printf 2 > data", "data"),
        ("grep -q 1 ./$(printf 'n\\377')", "echo 1 > $'n\\377'", "echo 2 > $'n\\377'", "n\u{fffd}"),
        ("echo x > build/t && rm build/t", "mkdir build", "rmdir build", "build"),
        ("env true", ":", "printf '#!/bin/sh\\nexit 1' > ../bin/true; chmod +x ../bin/true", "bin/true"),
        (
            "./tool",
            "cp /bin/true ../bin/it; echo \"#!$PWD/../bin/it\" > tool; chmod +x tool",
            "cp /bin/false ../bin/it",
            "bin/it",
        ),
    ];
    for (script, setup, change, cause) in cases {
        let repo = with_script(script, &[("data", "1")]);
        repo.sh(setup);
        breaks(&repo, CHECK, change).ran("input-changed").naming(cause);
    }
}

#[test]
fn a_static_program_is_seen_too() {
    let repo = with_script("reader", &[("data", "1")]);
    repo.write(
        "../r.c",
        "#include <stdio.h>\nint main(void) { return fgetc(fopen(\"data\", \"r\")) != '1'; }\n",
    );
    repo.sh("cc -static -o ../bin/reader ../r.c");
    breaks(&repo, CHECK, "printf 2 > data").naming("data");
}

#[test]
fn what_the_run_never_looked_at_may_change() {
    for (change, route) in [
        ("echo b >> README.md", "inputs-unchanged"),
        ("echo x > NOTES.md; git add -A; git commit -qm x", "inputs-unchanged"),
        ("git ls-files -z | xargs -0 touch", "exact-state"),
        ("printf 2 > data; git checkout -q data", "exact-state"),
        ("mkdir vendor; echo x > vendor/unused", "exact-state"),
    ] {
        let answer = spares(&with_script(READS_DATA, &[("data", "1")]), CHECK, change);
        assert_eq!(answer.groups()[0]["reason"], route, "{change}");
    }
}

#[test]
fn an_earlier_state_is_found_again() {
    let repo = with_script("cat data", &[("data", "1")]);
    for text in ["1", "2", "3"] {
        repo.write("data", text);
        assert_eq!(repo.ask(CHECK).entry["decision"], "ran");
    }
    repo.write("data", "1");
    assert_eq!(repo.ask_with(&["--output", "full"], CHECK).reused().done.stdout, "1");
}

#[test]
fn a_deleted_or_altered_output_means_a_run() {
    let repo = with_script("echo made > out", &[]);
    for change in ["rm out", "echo other > out"] {
        settle(&repo, CHECK);
        repo.sh(change);
        repo.ask(CHECK).ran("output-changed").naming("out");
        assert_eq!(repo.read("out"), "made\n");
    }
}

#[test]
fn a_check_that_passes_only_once_is_never_reused() {
    for script in [
        "test ! -e flag && touch flag",
        "test ! -e $TMPDIR/flag && touch $TMPDIR/flag",
        "mkdir made",
        "mkdir $TMPDIR/made",
        "grep -q 1 data && printf 2 > data",
        "rm data",
        "mv data moved",
        r#"test "$(ls sub)" = a && echo x > sub/b"#,
    ] {
        let repo = with_script(script, &[("data", "1"), ("sub/a", "")]);
        repo.ask(CHECK).exits(0);
        assert_ne!(repo.ask(CHECK).ran("changed-during-run").done.code, 0, "{script}");
    }
}

#[test]
fn temporary_files_and_caches_do_not_prevent_reuse() {
    for script in [
        "f=$(mktemp) && echo x > $f && cat $f",
        "d=$(mktemp -d) && mkdir $d/a && echo x > $d/a/b && ls -R $d",
        "mkdir -p ~/.cache/pip && date +%N >> ~/.cache/pip/log && ls ~/.cache/pip",
        "echo x > scratch && cat scratch && rm scratch",
        "touch data",
    ] {
        settle(&with_script(script, &[("data", "1")]), CHECK);
    }
}

#[test]
fn an_edit_during_the_run_leaves_nothing_to_reuse() {
    for edit in ["printf 2 > data", "cp -p data ../was; printf 2 > data; cp -p ../was data"] {
        let repo = with_script("", &[("data", "1")]);
        let mut gate = repo.command(&["sleep", "60"]).spawn().unwrap();
        let argv = [
            "sh",
            "-c",
            "cat data; : > $TMPDIR/read; while kill -0 $0 2>/dev/null; do sleep 0.02; done",
            &gate.id().to_string(),
        ];
        let mut click = repo.command(&[&["click", "run", "--"], &argv[..]].concat());
        let mut running = click.stdout(Stdio::null()).spawn().unwrap();
        eventually(|| repo.scratch.join("tmp/read").exists());
        repo.sh(edit);
        gate.kill().and_then(|()| gate.wait()).unwrap();
        assert!(running.wait().unwrap().success());
        repo.ask(&argv).ran("changed-during-run").naming("data");
    }
}

#[test]
fn make_passing_on_an_older_source_does_not_outlive_its_timestamp() {
    for also_reads in ["", "\n\tcat src > /dev/null"] {
        let makefile = format!("test: built{also_reads}\nbuilt: src\n\tgrep -q good src\n\ttouch built\n");
        let repo = with_script("", &[("Makefile", &makefile), ("src", "good")]);
        repo.sh("make test; echo bad > src; touch -d '1 hour ago' src");
        breaks(&repo, &["make", "test"], "touch -d '1 second' src").naming("src");
    }
}

#[test]
fn an_outside_service_is_never_reused_over() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let repo = with_script("", &[]);
    let script = format!("exec 3<>/dev/tcp/127.0.0.1/{}", address.port());
    let argv = ["bash", "-c", &script];
    repo.ask(&argv).exits(0);
    repo.ask(&argv).ran("external-service").naming(&address.to_string());
    drop(server);
    repo.ask(&argv).exits(1);
    // It failed because the service was down, which is no result to replay.
    let _server = TcpListener::bind(address).unwrap();
    repo.ask(&argv).exits(0);
}

#[test]
fn a_unix_socket_is_a_service_if_it_exists_and_an_absent_path_if_not() {
    let repo = with_script("client", &[]);
    let source = r#"#include <sys/socket.h>
#include <sys/un.h>
int main(void) {
    struct sockaddr_un to = {AF_UNIX, "../socket"};
    return connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&to, sizeof to) == 0;
}
"#;
    repo.write("../c.c", source);
    repo.sh("cc -o ../bin/client ../c.c");
    settle(&repo, CHECK);
    let _server = UnixListener::bind(repo.scratch.join("socket")).unwrap();
    repo.ask(CHECK).ran("input-changed").exits(1);
    repo.ask(CHECK).ran("external-service").naming("socket");
}

#[test]
fn a_named_pipe_from_outside_is_a_service() {
    let repo = with_script("cat ../pipe", &[]);
    repo.sh("mkfifo ../pipe");
    for (text, reason) in [("1", "no-receipt"), ("2", "external-service")] {
        let pipe = repo.scratch.join("pipe");
        let writer =
            std::thread::spawn(move || std::fs::File::create(pipe).unwrap().write_all(text.as_bytes()));
        assert_eq!(repo.ask(CHECK).ran(reason).done.stdout, text);
        writer.join().unwrap().unwrap();
    }
}
