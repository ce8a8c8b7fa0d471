//! Receipts where there is no observer.

use super::{CHECK, breaks, settle, spares, with_script};
use crate::support::Repo;

pub fn unobserved(script: &str, files: &[(&str, &str)]) -> Repo {
    let mut repo = with_script(script, files);
    repo.set("CLICK_OBSERVER", "off");
    repo
}

/// Runs a test as on macOS and Windows, where the observer is switched on and cannot start.
pub fn where_no_observer_starts(test: impl FnOnce() + Send) {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let (calls, missing) = ([(libc::SYS_seccomp, vec![])].into(), SeccompAction::Errno(libc::ENOSYS as u32));
    let filter =
        SeccompFilter::new(calls, SeccompAction::Allow, missing, std::env::consts::ARCH.try_into().unwrap());
    let filter: BpfProgram = filter.unwrap().try_into().unwrap();
    // The filter binds one thread and what it starts.
    std::thread::scope(|scope| {
        scope.spawn(|| {
            seccompiler::apply_filter(&filter).unwrap();
            test();
        });
    });
}

#[test]
fn an_observer_that_cannot_start_is_as_one_switched_off() {
    where_no_observer_starts(|| {
        let repo = with_script("true", &[]);
        settle(&repo, CHECK);
        repo.write("README.md", "b");
        repo.ask(CHECK).ran("workspace-changed").naming("README.md");
    });
}

#[test]
fn only_the_same_workspace_is_reused() {
    for (change, cause) in [
        ("echo b >> README.md", "README.md"),
        ("touch new", "new"),
        ("chmod +x README.md", "README.md"),
        ("git commit -q --allow-empty -m x", "HEAD"),
        ("echo 2 > .env", "an ignored file"),
        ("mkdir -p vendor/a; touch vendor/a/b", "an ignored file"),
    ] {
        let repo = unobserved("true", &[]);
        settle(&repo, CHECK);
        repo.sh(change);
        repo.ask(CHECK).ran("workspace-changed").naming(cause);
    }
}

#[test]
fn caches_and_touches_do_not_count() {
    spares(
        &unobserved("true", &[]),
        CHECK,
        "touch README.md; mkdir __pycache__ .mypy_cache; touch __pycache__/a .mypy_cache/b",
    );
}

#[test]
fn path_counts_by_its_text() {
    let mut repo = unobserved("true", &[]);
    settle(&repo, CHECK);
    repo.prepend_path("/nowhere");
    repo.ask(CHECK).ran("environment-changed").naming("PATH");
}

#[test]
fn a_run_that_touches_the_tree_is_not_reused() {
    let repo = unobserved("cp data ../was; printf 2 > data; cp ../was data", &[("data", "1")]);
    repo.ask(CHECK);
    repo.ask(CHECK).ran("changed-during-run").naming("data");
}

#[test]
fn a_failed_test_is_not_replayed_and_a_failed_build_is() {
    let repo = unobserved("false", &[("Makefile", "check:\n\tfalse\n")]);
    repo.ask(CHECK);
    repo.ask(CHECK).ran("observation-incomplete");
    repo.write("../bin/mypy", "#!/bin/sh\nexit 1\n");
    repo.ask(&["mypy", "."]).exits(1);
    repo.ask(&["mypy", "."]).reused().exits(1);
}

#[test]
fn a_version_managers_choice_counts() {
    let mut repo = unobserved("", &[]);
    repo.write("../home/.manager/shims/tool", "#!/bin/sh\nexec \"$(cat ~/.manager/version)\"\n");
    repo.write("../home/.manager/version", "/bin/true");
    repo.prepend_path(repo.scratch.join("home/.manager/shims"));
    breaks(&repo, &["tool"], "printf /bin/false > ~/.manager/version").naming(".manager/version");
}

#[test]
fn it_has_a_lifetime_of_its_own() {
    let repo = unobserved("true", &[]);
    settle(&repo, CHECK);
    repo.click(&["config", "set", "unobserved_lifetime", "1ms"]).ok();
    repo.ask(CHECK).ran("expired");
}
