//! `go test` by package, held against Go with its cache switched off.

use std::{net::TcpListener, time::Duration};

use regex::Regex;
use serde_json::json;

use crate::support::{Answer, Done, Repo, toolbox};

const ALL: &str = "go test ./...";

fn module() -> Repo {
    let mut repo = Repo::new(&[("go.mod", "module m\n\ngo 1.22\n"), (".gitignore", "*.out\n")]);
    toolbox::use_go(&mut repo);
    repo
}

/// `imports` are separated by spaces, and `body` is that of the one test.
fn add_test(repo: &Repo, name: &str, imports: &str, body: &str) {
    let imports: String = imports.split_whitespace().map(|path| format!("import {path:?}\n")).collect();
    let test =
        format!("package {name}\nimport \"testing\"\n{imports}func TestIt(t *testing.T) {{ {body} }}\n");
    repo.write(format!("{name}/it_test.go"), test);
}

/// `app` imports `lib`, and `other` stands apart.
fn three_packages() -> Repo {
    let repo = module();
    repo.write("lib/lib.go", "package lib\nfunc One() int { return 1 }\n");
    add_test(&repo, "lib", "", "One()");
    add_test(&repo, "app", "m/lib", r#"if lib.One() != 1 { t.Fatal("lib is wrong") }"#);
    add_test(&repo, "other", "", r#"t.Log("a note")"#);
    repo
}

/// Without what differs between any two runs. JSON events of several packages come in no set order.
fn timeless(done: &Done) -> (i32, Vec<String>, Vec<String>) {
    let times = Regex::new(r#"\(cached\)|\d+\.\d+s|"Time":"[^"]*",|,"Elapsed":[\d.]+|0x[0-9a-f]+"#).unwrap();
    let lines = |text: &str| -> Vec<String> {
        text.lines()
            .filter(|it| !it.starts_with("click: "))
            .map(|it| times.replace_all(it, "").into())
            .collect()
    };
    let mut stdout = lines(&done.stdout);
    if done.stdout.starts_with('{') {
        stdout.sort();
    }
    (done.code, stdout, lines(&done.stderr))
}

fn ask(repo: &Repo, flags: &[&str], line: &str) -> Answer {
    repo.ask_with(flags, &line.split(' ').collect::<Vec<_>>())
}

fn packages(answer: &Answer, decision: &str) -> String {
    let groups = answer.groups().iter().filter(|group| group["decision"] == decision);
    let files = groups.flat_map(|group| group["files"].as_array().unwrap());
    let mut names: Vec<_> = files.map(|name| name.as_str().unwrap()).collect();
    names.sort_unstable();
    names.join(" ")
}

/// Asserts that Click's status and output are those of a real run of all, and which packages ran.
#[track_caller]
fn runs(repo: &Repo, line: &str, ran: &str) -> Answer {
    let answer = ask(repo, &[], line);
    let uncached = format!("{line} -count=1");
    let truth = repo.run(&uncached.split(' ').collect::<Vec<_>>());
    assert_eq!(timeless(&answer.done), timeless(&truth), "{answer:#?}");
    assert_eq!(packages(&answer, "ran"), ran, "{answer:#?}");
    answer
}

/// Go caches no test that has read a file of the module which is less than two seconds old.
fn let_files_age() {
    std::thread::sleep(Duration::from_millis(2100));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_only_the_packages_that_an_edit_reaches_run() {
    let repo = three_packages();
    runs(&repo, ALL, "app lib other").exits(0);
    ask(&repo, &[], ALL).reused();

    add_test(&repo, "lib", "", "t.Log(One())");
    let answer = runs(&repo, ALL, "lib").ran("input-changed").naming("lib/it_test.go");
    assert_eq!(answer.entry["tests"], json!({"ran": 1, "reused": 2, "skipped": 0}));
    assert_eq!(answer.done.stdout.matches("(cached)").count(), 2);
    assert!(answer.done.stderr.contains("; reused 2 packages"), "{answer:#?}");
    ask(&repo, &[], ALL).reused();

    repo.write("lib/lib.go", "package lib\nfunc One() int { return 2 }\n");
    assert!(repo.click(&["why", "--", "go", "test", "./..."]).stdout.contains("lib/lib.go"));
    runs(&repo, ALL, "app lib").exits(1);
    repo.write("lib/lib.go", "package lib\nfunc One() int { return missing }\n");
    runs(&repo, ALL, "(build)").exits(1);

    // This state of the whole is new, and that of each package is not.
    repo.write("lib/lib.go", "package lib\nfunc One() int { return 1 } // As it was.\n");
    runs(&repo, ALL, "").exits(0);
    runs(&repo, "go test ./app", "");
    runs(&repo, "go -C other test .", "");
    add_test(&repo, "new", "", "");
    runs(&repo, "go test ./new", "new");
    runs(&repo, "timeout 300 go test ./...", "");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_flags_keep_gos_own_output() {
    let repo = three_packages();
    for (turn, flags) in
        ["-v", "-run Nothing", "-run It", "-json", "-cover", "-short -p 1"].iter().enumerate()
    {
        let line = format!("go test {flags} ./...");
        runs(&repo, &line, "app lib other").exits(0);
        add_test(&repo, "other", "", &format!("t.Log({turn})"));
        runs(&repo, &line, "other").exits(0);
    }
    let line = "go test -coverprofile=cover.out ./...";
    runs(&repo, line, "app lib other");
    add_test(&repo, "other", "", "");
    assert_eq!(packages(&ask(&repo, &[], line), "ran"), "other");
    assert!(repo.read("cover.out").contains("m/lib/lib.go:2.16,2.28 1 1"));

    runs(&repo, "go test -count=1 ./...", "app lib other");
    add_test(&repo, "other", "", "t.Fail()");
    runs(&repo, "go test -count=1 ./...", "app lib other").exits(1);
    add_test(&repo, "args", "os", "if len(os.Args) != 3 { t.Fatal(os.Args) }");
    runs(&repo, "go -C lib test", "lib");
    ask(&repo, &[], "go -C args test").exits(repo.run(&["go", "-C", "args", "test"]).ok().code);
    runs(&repo, "go test -no-such-flag", "(build)");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_gos_cache_misses_is_caught() {
    let mut repo = module();
    let fails_unless = |condition: &str| format!("if !({condition}) {{ t.Fail() }}");
    let reads = |path: &str| format!("text, _ := os.ReadFile({path:?}); {}", fails_unless("len(text) == 1"));
    add_test(&repo, "calm", "", "");
    add_test(&repo, "outside", "os", &reads("../../outside"));
    add_test(&repo, "sametime", "os", &reads("data").replace("len(text) == 1", "text[0] == '1'"));
    add_test(&repo, "child", "os/exec", &fails_unless(r#"exec.Command("/bin/sh", "tool").Run() == nil"#));
    add_test(&repo, "syscalls", "syscall", &fails_unless(r#"syscall.Access("data", 0) == nil"#));
    add_test(&repo, "early", "", &fails_unless("len(text) == 1"));
    repo.write("early/early.go", "package early\nimport \"os\"\nvar text, _ = os.ReadFile(\"data\")\n");
    add_test(&repo, "variable", "", &fails_unless(r#"mode == """#));
    repo.write("variable/early.go", "package variable\nimport \"os\"\nvar mode = os.Getenv(\"MODE\")\n");
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let dial = format!(r#"_, err := net.Dial("tcp", "{}"); "#, server.local_addr().unwrap());
    add_test(&repo, "network", "net", &(dial + &fails_unless("err == nil")));
    for file in ["../outside", "sametime/data", "syscalls/data", "early/data"] {
        repo.write(file, "1");
    }
    repo.write("child/tool", "exit 0");
    let_files_age();
    repo.sh("go test ./... > ../first");
    let every = "calm child early network outside sametime syscalls variable";
    runs(&repo, ALL, every).exits(0);
    runs(&repo, ALL, "network").ran("external-service").exits(0);

    repo.sh("echo 2 > ../outside; echo 2 > early/data; echo 'exit 1' > child/tool; rm syscalls/data");
    repo.sh("cd sametime; cp -p data ../../old; printf 2 > data; touch -r ../../old data");
    drop(server);
    assert_eq!(repo.sh(ALL).matches("(cached)").count(), 8, "Go's own cache notices none of it");
    let answer = runs(&repo, ALL, "child early network outside sametime syscalls").exits(1);
    assert_eq!(answer.done.stdout.matches("FAIL\tm/").count(), 6);
    repo.set("MODE", "other");
    assert!(runs(&repo, ALL, every).done.stdout.contains("FAIL\tm/variable"));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_packages_that_share_a_written_file_always_run() {
    let repo = module();
    let line = "go test -p 1 ./...";
    let writes = |text: &str| format!(r#"os.WriteFile("../../shared", []byte("{text}"), 0o644)"#);
    add_test(&repo, "a", "os", &writes("1"));
    add_test(&repo, "b", "os", r#"if text, _ := os.ReadFile("../../shared"); len(text) != 1 { t.Fail() }"#);
    add_test(&repo, "c", "os", r#"os.WriteFile(t.TempDir() + "/own", nil, 0o644)"#);
    add_test(&repo, "d", "os", r#"os.WriteFile("own.out", nil, 0o644)"#);
    runs(&repo, line, "a b c d").exits(0);
    add_test(&repo, "a", "os", &writes("22"));
    let answer = ask(&repo, &[], line).exits(1);
    assert!(packages(&answer, "ran").starts_with("a b"), "{answer:#?}");
    assert!(packages(&answer, "reused").starts_with('c'), "{answer:#?}");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_package_that_begins_to_write_reaches_a_reused_reader_at_once() {
    let looks = [
        r#"if _, missing := os.Stat("../../shared/new"); missing == nil { t.Fail() }"#,
        r#"if names, _ := os.ReadDir("../../shared"); len(names) > 0 { t.Fail() }"#,
    ];
    for look in looks {
        let (repo, line) = (module(), "go test -p 1 ./...");
        repo.sh("mkdir ../shared");
        add_test(&repo, "a", "", "");
        add_test(&repo, "b", "os", look);
        runs(&repo, line, "a b").exits(0);
        add_test(&repo, "a", "os", r#"os.WriteFile("../../unread", nil, 0o644)"#);
        runs(&repo, line, "a").exits(0);
        add_test(&repo, "a", "os", r#"os.WriteFile("../../shared/new", nil, 0o644)"#);
        let answer = ask(&repo, &[], line).exits(1);
        assert!(answer.done.stdout.contains("FAIL\tm/b"), "{answer:#?}");
        assert!(answer.done.stderr.contains("running it again with every test"), "{answer:#?}");
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_test_starts_and_ends_as_it_does_bare() {
    let repo = module();
    let shows = r#"out, _ := exec.Command("/bin/sh", "-c", "env | grep -v ^CLICK_ | sort; ls /proc/self/fd").Output()
        t.Log(string(out)); state, _ := os.ReadFile("/proc/self/status")
        t.Log(regexp.MustCompile("SigIgn.*").FindString(string(state))); t.Fail()"#;
    add_test(&repo, "shows", "os os/exec regexp", shows);
    add_test(&repo, "killed", "os syscall", "syscall.Kill(os.Getpid(), syscall.SIGKILL)");
    add_test(&repo, "ended", "os syscall time", "syscall.Kill(os.Getpid(), 15); time.Sleep(time.Minute)");
    add_test(&repo, "exits", "os", "os.Exit(3)");
    runs(&repo, ALL, "ended exits killed shows").exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_users_own_exec_is_kept() {
    let repo = module();
    add_test(&repo, "a", "", "");
    runs(&repo, "go test -exec /bin/false ./...", "").exits(1);
    runs(&repo, "env GOFLAGS=-exec=/bin/false go test ./...", "").exits(1);
    repo.sh("go env -w GOFLAGS=-exec=/bin/false");
    runs(&repo, ALL, "").exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_what_a_shim_goes_by_counts() {
    let mut repo = module();
    add_test(&repo, "a", "", r#"if mode != "good" { t.Fail() }"#);
    repo.write("a/early.go", "package a\nimport \"os\"\nvar mode = os.Getenv(\"MODE\")\n");
    let (go, setting) = (toolbox::go().join("go"), repo.scratch.join("mode"));
    repo.write("../shims/go", format!("#!/bin/sh\nMODE=$(cat {setting:?}) exec {go:?} \"$@\"\n"));
    repo.prepend_path(repo.scratch.join("shims"));
    repo.write(&setting, "good");
    runs(&repo, ALL, "a").exits(0);
    add_test(&repo, "b", "", "");
    runs(&repo, ALL, "b").exits(0);
    repo.write(&setting, "bad");
    runs(&repo, ALL, "a b").exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_shards_add_up_whatever_each_has_cached() {
    let repo = three_packages();
    add_test(&repo, "other", "", "t.Fail()");
    let shard = |share: &str| ask(&repo, &["--shard", share], ALL);
    let (first, second) = (shard("1/2").exits(1), shard("2/2").exits(0));
    assert_eq!([packages(&first, "ran"), packages(&first, "skipped")], ["app other", "lib"]);
    assert_eq!([packages(&second, "ran"), packages(&second, "skipped")], ["lib", "app other"]);
    assert_eq!(shard("2/2").entry["tests"], json!({"ran": 0, "reused": 1, "skipped": 2}));
    runs(&repo, ALL, "other").exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_shard_whose_record_is_lost_does_not_answer_for_all() {
    let repo = module();
    // Two steps up from the test binary is Go, which has the helpers' folder open.
    let script = "echo junk > /proc/$(cut -d' ' -f4 /proc/$0/stat)/fd/199/runs/junk";
    let body = format!(r#"exec.Command("/bin/sh", "-c", {script:?}, strconv.Itoa(os.Getppid())).Run()"#);
    add_test(&repo, "a", "os os/exec strconv", &body);
    add_test(&repo, "b", "", "t.Fail()");
    assert!(ask(&repo, &["--shard", "1/2"], ALL).exits(0).entry["tests"].is_null());
    ask(&repo, &[], ALL).exits(1);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_an_audit_or_a_policy_overrules_gos_cache() {
    let repo = three_packages();
    // The observer does not see `/proc`, so a process there stands for the clock or for chance.
    let mut subject = repo.command(&["sleep", "600"]).spawn().unwrap();
    let body = format!(r#"if _, err := os.Stat("/proc/{}"); err != nil {{ t.Fail() }}"#, subject.id());
    add_test(&repo, "other", "os", &body);
    runs(&repo, ALL, "app lib other").exits(0);
    repo.click(&["audit", "--", "go", "test", "./..."]).ok();
    assert!(!ask(&repo, &["--force"], ALL).done.stdout.contains("(cached)"));

    subject.kill().and_then(|()| subject.wait()).unwrap();
    add_test(&repo, "lib", "", "t.Log(One())");
    let audit = repo.click(&["audit", "--", "go", "test", "./..."]).exits(1);
    assert!(audit.stdout.contains("other"), "{audit:#?}");
    add_test(&repo, "lib", "", "t.Log(2)");
    runs(&repo, ALL, "lib other").exits(1);

    repo.write(".click/policy.toml", "[[check]]\ncommand = \"go test*\"\nalways_run = true\n");
    repo.commit();
    for _ in 0..2 {
        assert!(!ask(&repo, &[], "go test ./app").done.stdout.contains("(cached)"));
    }
}
