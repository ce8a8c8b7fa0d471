//! A check that is repeated to catch a flaky test runs each time.

use super::{history, lines::Agent};
use crate::support::{Repo, host::Host};

/// `make test` writes a dot to descriptor 9, which is no input.
fn project() -> Repo {
    let makefile = "test:\n\t@printf . >&9\n";
    Repo::new(&[("Makefile", makefile), ("sub/Makefile", makefile)])
}

/// How often the line made the check really run.
fn runs(repo: &Repo, line: &str, run: impl Fn(&str)) -> usize {
    repo.write("../ran", "");
    run(&format!("exec 9>> ../ran\n{line}"));
    repo.read("../ran").len()
}

fn by_user(repo: &Repo, line: &str) -> usize {
    runs(repo, line, |line| drop(repo.sh(line)))
}

#[test]
fn an_agents_loop_runs_as_often_as_the_bare_one() {
    for host in Host::ALL {
        let repo = project();
        let agent = Agent::start(&repo, host);
        let by_agent = |line: &str| runs(&repo, line, |line| drop(agent.run(line).ok()));
        assert_eq!([by_agent("make test"), by_agent("true; make test")], [1, 0]);
        for line in [
            "for i in 1 2 3; do make test > /dev/null || exit 1; done",
            "for ((i = 0; i < 3; i++)); do (cd . && make test) | tail -1; done",
            "i=0; while make test && ((++i < 3)); do :; done",
            "i=0; until ! make test || ((++i == 3)); do :; done",
            "for i in 1 2 3; do make test & done; wait",
            "make test && echo again && make test",
            "t() { make test; }; u() { t; }; for i in 1 2; do u; done",
            "repeat() { for i in $(seq $1); do \"${@:2}\"; done; }; repeat 3 make test",
            "seq 3 | xargs -I{} make test",
            "t=test; for i in 1 2 3; do make $t | cat; done",
        ] {
            assert_eq!(by_agent(line), by_user(&repo, line), "{host:?}: {line}");
        }
        assert_eq!(by_agent("click run -- make test; click run -- make test"), 2, "{host:?}");
        assert_eq!(history(&repo).last().unwrap(), "repeated");

        // Only the second turn shows that these words stay the same.
        assert_eq!(by_agent("for t in test test test; do make $t | cat; done"), 2, "{host:?}");
        let over_folders = "for d in . sub; do (cd $d && make test); done";
        assert_eq!([by_agent(over_folders), by_agent(&format!("true; {over_folders}"))], [1, 0], "{host:?}");
    }
}

#[test]
fn a_users_loop_runs_each_time_and_separate_requests_do_not() {
    let repo = project();
    assert_eq!(by_user(&repo, "click run -- make test; click run -- make test"), 1);
    let hunt = "for i in 1 2 3; do timeout 60 click run --output full -- make test | cat; done";
    repo.write("../hunt", format!("#!/bin/sh\ncd \"$PWD\"\n{hunt}\n"));
    repo.write("../any", "#!/bin/bash\nfor i in 1 2 3; do click run -- \"$@\"; done\n");
    repo.write("../plain", "#!/bin/sh\nt() { click run -- make test; }\nt\nt\n");
    for line in [
        hunt,
        "../hunt",
        "../any make test",
        "seq 3 | xargs -I{} click run -- make test",
        "seq 3 | xargs -I{} sh -c 'click run -- make test; true'",
    ] {
        assert_eq!(by_user(&repo, line), 3, "{line}");
    }
    assert_eq!(by_user(&repo, "../plain"), 0);
    assert_eq!(by_user(&repo, "for target in test; do click run -- make $target; done"), 0);
}

#[test]
fn a_loop_that_is_typed_at_a_prompt_runs_from_its_second_turn() {
    let repo = project();
    let typed = |line: &str| {
        repo.write("../typed", format!("{line}\nexit\n"));
        by_user(&repo, "script -qec 'bash --norc -i' /dev/null < ../typed")
    };
    assert_eq!(typed("click run -- make test; sleep 0.5; click run -- make test; sleep 0.5"), 1);
    assert_eq!(typed("for i in 1 2 3; do click run -- make test; done"), 2);
}
