//! The owner's committed policy.

use std::net::TcpListener;

use super::{CHECK, breaks, settle, spares, unobserved::unobserved, with_script};
use crate::support::Repo;

const POLICY: &str = ".click/policy.toml";
const DOCS_ARE_SAFE: &str = "[[check]]\ncommand = \"./check*\"\nsafe_changes = [\"docs/**\", \"*.md\"]\n";

#[test]
fn declared_changes_are_safe_without_an_observer() {
    let by_inputs = "[[check]]\ncommand = \"./check\"\ninputs = [\"src\", \"check\"]\n";
    let from_windows = format!("\u{feff}{}", DOCS_ARE_SAFE.replace('\n', "\r\n"));
    for policy in [DOCS_ARE_SAFE, by_inputs, &from_windows] {
        let repo = unobserved("true", &[(POLICY, policy), ("src/a", "")]);
        let answer = spares(&repo, CHECK, "echo b >> README.md; mkdir docs; touch docs/x");
        assert_eq!(answer.groups()[0]["reason"], "owner-policy");
        repo.write("src/a", "x");
        repo.ask(CHECK).ran("workspace-changed").naming("src/a");
    }
}

#[test]
fn an_observed_input_beats_the_policy() {
    breaks(&with_script("grep -qx a README.md", &[(POLICY, DOCS_ARE_SAFE)]), CHECK, "echo b > README.md");
}

#[test]
fn an_uncommitted_policy_grants_nothing_and_is_warned_of() {
    let repo = unobserved("true", &[]);
    repo.click(&["init"]).ok();
    assert_eq!(repo.sh("git status --porcelain -uall"), "?? .click/policy.toml\n");
    repo.write(POLICY, DOCS_ARE_SAFE);
    repo.click(&["init"]).exits(1);
    settle(&repo, CHECK);
    repo.write("README.md", "b");
    assert!(repo.ask(CHECK).ran("workspace-changed").done.stderr.contains("uncommitted"));
}

#[test]
fn a_mistake_gives_file_line_and_cause_and_grants_nothing() {
    for (mistake, cause) in [
        ("safe_change = []", "unknown field"),
        ("max_age = \"soon\"", "length of time"),
        ("safe_changes = [\"a[\"]", "unclosed"),
        ("safe_changes = [\"../x\"]", "inside the repository"),
        ("inputs = []", "empty"),
        ("split = yes", "quoted"),
    ] {
        let repo = with_script("true", &[(POLICY, &format!("[[check]]\ncommand = \"*\"\n{mistake}\n"))]);
        repo.ask(CHECK);
        let said = repo.ask(CHECK).ran("always-run").exits(0).done.stderr;
        assert!(said.contains(".click/policy.toml:3: ") && said.contains(cause), "{said}");
    }
}

#[test]
fn every_line_of_the_starter_policy_is_valid() {
    let uncommented =
        click::reuse::STARTER_POLICY.lines().skip(2).map(|line| line.strip_prefix("# ").unwrap_or(line));
    let policy = click::reuse::Policy::parse(uncommented.collect::<Vec<_>>().join("\n").as_bytes()).unwrap();
    assert_eq!(policy.programs(), ["make", "pytest"]);
}

#[test]
fn a_declared_service_spares_a_pass_and_never_a_failure() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let repo = with_script(
        "",
        &[(POLICY, &format!("[[check]]\ncommand = \"bash *\"\nservices = [\"localhost:{port}\"]\n"))],
    );
    let script = format!("exec 3<>/dev/tcp/127.0.0.1/{port}; exit $0");
    settle(&repo, &["bash", "-c", &script, "0"]);
    repo.ask(&["bash", "-c", &script, "1"]);
    repo.ask(&["bash", "-c", &script, "1"]).ran("external-service");
}

#[test]
fn it_sets_lifetimes_and_ignores_variables() {
    for (line, reason) in [("always_run = true", "always-run"), ("max_age = \"1ms\"", "expired")] {
        let repo = with_script("true", &[(POLICY, &format!("[[check]]\ncommand = \"./check\"\n{line}\n"))]);
        repo.ask(CHECK);
        repo.ask(CHECK).ran(reason);
    }
    let mut repo = with_script("true", &[(POLICY, "[env]\nignore = [\"BUILD_*\"]\n")]);
    settle(&repo, CHECK);
    repo.set("BUILD_ID", "7");
    repo.ask(CHECK).reused();
}

#[test]
fn a_command_that_it_names_is_intercepted() {
    let repo = with_script("true", &[(POLICY, DOCS_ARE_SAFE), ("other", "#!/bin/sh\n")]);
    repo.click(&["run", "--auto", "--", "./other"]).ok();
    assert!(repo.log().is_empty());
    repo.ask_with(&["--auto"], CHECK).ran("no-receipt");
    repo.ask_with(&["--auto"], CHECK).reused();
}

#[test]
fn a_limit_on_some_files_binds_the_whole_command_and_a_grant_does_not() {
    let for_part = |line| format!("[[check]]\ncommand = \"./check\"\nfiles = [\"live/**\"]\n{line}\n");
    for (line, reason) in [("always_run = true", "always-run"), ("max_age = \"1ms\"", "expired")] {
        let repo = with_script("true", &[(POLICY, &for_part(line))]);
        repo.ask(CHECK);
        repo.ask(CHECK).ran(reason);
    }
    let repo = with_script("true", &[(POLICY, &for_part("max_age = \"7d\""))]);
    repo.click(&["config", "set", "pass_lifetime", "1ms"]).ok();
    repo.ask(CHECK);
    repo.ask(CHECK).ran("expired");
}

const ALWAYS_RUN: &str = "[[check]]\ncommand = \"./check\"\nalways_run = true\n";

#[test]
fn a_policy_that_cannot_be_read_is_not_an_absent_one() {
    let object = |name: &str| format!("f=.git/objects/$(git rev-parse {name} | sed 's,..,&/,')");
    let sparse = "git config uploadpack.allowFilter true; mv ../repo ../origin; cd ..
                  git clone -q --filter=blob:none --sparse file://$PWD/origin repo";
    let reftable = "rm -rf .git; git init -q --ref-format=reftable; git add -A; git commit -qm state";
    let changes = [
        sparse.to_owned(),
        reftable.to_owned(),
        format!("{reftable}; for f in .git/reftable/*.ref; do echo junk > $f; done"),
        format!("{}; rm -f $f", object("HEAD:.click/policy.toml")),
        format!("{}; rm -f $f; echo junk > $f", object("HEAD:.click")),
        format!("{}; rm -f $f", object("HEAD")),
        "echo junk > .git/refs/heads/main".to_owned(),
    ];
    for change in &changes {
        let repo = with_script("echo ran", &[(POLICY, ALWAYS_RUN)]);
        if repo.run(&["bash", "-ec", change]).stderr.contains("unknown option") {
            // A git before 2.45 makes no reftable.
            continue;
        }
        repo.ask(CHECK);
        assert_eq!(repo.ask(CHECK).ran("always-run").done.stdout, repo.run(CHECK).stdout, "{change}");
    }
    for change in [sparse, reftable] {
        let repo = with_script("true", &[]);
        if repo.run(&["bash", "-ec", change]).code == 0 {
            let said = settle(&repo, CHECK).done.stderr;
            assert!(said.starts_with("click: reused") && said.lines().count() == 1, "{change}: {said}");
        }
    }
}

/// `pytest`, `jest` and `live.sh` only print, and the wrappers only need to be found.
fn with_tools(policy: &str) -> Repo {
    let scripts = r#"{"scripts": {"test": "jest", "e2e": "echo start && pytest -q"}}"#;
    let repo = with_script("", &[(POLICY, policy), ("package.json", scripts), ("live.sh", "#!/bin/sh\n")]);
    for name in "pytest py.test jest python python3 uv coverage npm npx yarn ruff xvfb-run".split(' ') {
        repo.write(format!("../bin/{name}"), "#!/bin/sh\necho ran\n");
    }
    repo
}

#[test]
fn what_an_entry_forbids_binds_every_spelling_of_its_command() {
    let cases: [(&str, &[&str], &[&str]); 5] = [
        (
            "pytest*",
            &[
                "python -m pytest -q",
                "python3 -Bmpytest",
                "../bin/pytest",
                "py.test",
                "timeout 9 uv run --new-flag pytest",
                "coverage run -m pytest",
                "xvfb-run -a python -m pytest",
                "sh -c 'cd . && pytest -q'",
                "npm run e2e",
            ],
            &["ruff check pytest", "cat pytest.ini", "npm test"],
        ),
        ("python -m pytest live*", &["pytest live/a.py", "uv run pytest live"], &["pytest unit"]),
        ("npx jest*", &["jest", "npm test", "yarn jest"], &["pytest"]),
        ("npm test", &["npm run test", "npm t", "yarn test"], &["npm run e2e"]),
        ("./live.sh", &["sh live.sh", "env A=1 ./live.sh"], &["cat live.sh"]),
    ];
    for (command, bound, free) in cases {
        let repo = with_tools(&format!("[[check]]\ncommand = '{command}'\nalways_run = true\n"));
        for line in bound.iter().chain(free) {
            let why = repo.sh(&format!("click why -- {line}"));
            assert_eq!(why.contains("always-run"), bound.contains(line), "{command}: {line}: {why}");
        }
        repo.sh(&format!("click run -- {}", bound[0]));
        assert_eq!(repo.sh(&format!("click run -- {}", bound[0])), repo.sh(bound[0]));
    }
}

#[test]
fn a_grant_is_for_its_own_spelling_only() {
    let module = ["python", "-m", "pytest"];
    let mut repo = with_tools("[[check]]\ncommand = 'pytest*'\nsafe_changes = ['*.md']\nmax_age = '7d'\n");
    repo.set("CLICK_OBSERVER", "off");
    spares(&repo, &["pytest"], "echo b > README.md");
    settle(&repo, &module);
    repo.write("README.md", "c");
    repo.ask(&module).ran("workspace-changed");
    repo.click(&["config", "set", "unobserved_lifetime", "1ms"]).ok();
    repo.ask(&module).ran("expired");

    let repo = with_tools("[[check]]\ncommand = 'pytest*'\nmax_age = '1ms'\n");
    repo.ask(&module);
    repo.ask(&module).ran("expired");
}
