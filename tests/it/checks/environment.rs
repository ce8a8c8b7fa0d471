//! Variables, `PATH` and the program itself.

use click::workspace::{CALLERS, HOST_MARKS, NOISE, SANDBOX_NOISE};

use super::{CHECK, settle, with_script};
use crate::support::Repo;

#[test]
fn every_variable_counts_and_is_named() {
    for name in [
        "APP_MODE",
        "CI",
        "TZ",
        "LC_ALL",
        "NODE_OPTIONS",
        "API_TOKEN",
        "HTTP_PROXY",
        "TERM",
        "COLUMNS",
        "USER",
        "SHELL",
    ] {
        let mut repo = with_script("true", &[]);
        settle(&repo, CHECK);
        repo.set(name, "C");
        repo.ask(CHECK).ran("environment-changed").naming(name);
        repo.env.remove(std::ffi::OsStr::new(name));
        repo.ask(CHECK).reused();
    }
}

#[test]
fn noise_does_not_count() {
    let mut repo = with_script("true", &[]);
    settle(&repo, CHECK);
    for name in [
        "SHLVL",
        "TERM_SESSION_ID",
        "SSH_AUTH_SOCK",
        "OLDPWD",
        "GITHUB_RUN_ID",
        "CODEX_THREAD_ID",
        "CLAUDECODE",
    ] {
        repo.set(name, "7");
    }
    repo.ask(CHECK).reused();
}

#[test]
fn noise_counts_for_a_run_that_can_have_used_it() {
    for (script, name) in
        [("test -z $TMUX", "TMUX"), ("test -z $GITHUB_RUN_ID", "GITHUB_RUN_ID"), ("tool", "CLAUDECODE")]
    {
        let mut repo = with_script(script, &[]);
        repo.write("../bin/tool", "#!/bin/sh\ntest -z $CLAUDECODE\n");
        settle(&repo, CHECK);
        repo.set(name, "1");
        repo.ask(CHECK).ran("environment-changed").naming(name).exits(repo.run(CHECK).code);
    }
}

#[test]
fn noise_that_leads_an_installed_tool_to_a_file_counts() {
    let mut repo = with_script("tool", &[]);
    repo.write("../bin/tool", "#!/bin/sh\ngrep -q good $GITHUB_EVENT_PATH\n");
    for (name, code) in [("good", 0), ("bad", 1)] {
        repo.write(format!("../{name}"), name);
        repo.set("GITHUB_EVENT_PATH", repo.scratch.join(name));
        repo.ask(CHECK).exits(code);
    }
}

#[test]
fn the_manual_lists_all_the_noise() {
    let manual = include_str!("../../../docs/reference.md");
    for name in [NOISE, SANDBOX_NOISE, HOST_MARKS, CALLERS].concat() {
        assert!(manual.contains(&format!("`{name}`")), "docs/reference.md lacks {name}");
    }
}

#[test]
fn path_counts_by_what_it_resolves_to() {
    let mut repo = with_script("env true", &[]);
    settle(&repo, CHECK);
    repo.write("../first/unrelated", "#!/bin/sh\n");
    repo.prepend_path(repo.scratch.join("first"));
    repo.ask(CHECK).reused();
    repo.write("../first/true", "#!/bin/sh\nexit 3\n");
    repo.ask(CHECK).ran("executable-changed").naming("true").exits(3);
}

#[test]
fn another_program_behind_the_same_name_or_shim_runs() {
    let repo = Repo::new(&[]);
    repo.write("../bin/tool", "#!/bin/sh\nexec \"$(cat ~/chosen)\"\n");
    repo.write("../home/chosen", "/bin/true");
    settle(&repo, &["tool"]);
    repo.write("../home/chosen", "/bin/false");
    repo.ask(&["tool"]).ran("input-changed").exits(1);
    repo.write("../bin/tool", "#!/bin/sh\nexit 4\n");
    repo.ask(&["tool"]).ran("executable-changed").exits(4);
}

#[test]
fn a_file_in_another_temp_folder_is_another_input() {
    let mut repo = with_script("grep -q 1 $TMPDIR/given", &[]);
    repo.write("../tmp/given", "1");
    repo.write("../other/given", "2");
    settle(&repo, CHECK);
    repo.set("TMPDIR", repo.scratch.join("other"));
    repo.ask(CHECK).ran("environment-changed").exits(1);
}

#[test]
fn the_store_holds_no_value() {
    let mut repo = with_script("true", &[]);
    repo.set("PLAIN", "a-plain-value");
    repo.set("API_TOKEN", "a-secret-value");
    settle(&repo, CHECK);
    for entry in walkdir::WalkDir::new(repo.root.join(".click/objects")).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let bytes = zstd::decode_all(std::fs::File::open(entry.path()).unwrap()).unwrap();
            assert!(!String::from_utf8_lossy(&bytes).contains("-value"), "{:?}", entry.path());
        }
    }
}
