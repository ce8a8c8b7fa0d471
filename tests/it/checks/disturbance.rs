//! What does not work under the observer still ends with the bare verdict.

use super::{CHECK, with_script};
use crate::support::toolbox;

const TICKING: &str = "import os, signal
print('once', flush=True)
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
missing = sum(not os.path.exists(__file__) for _ in range(40000))
signal.setitimer(signal.ITIMER_REAL, 0)
assert missing == 0
";

#[test]
fn a_timer_never_makes_a_file_look_missing() {
    let mut repo = with_script("python ticking.py", &[("ticking.py", TICKING)]);
    repo.prepend_path(toolbox::python());
    repo.sh("click run -- ./check > ../out");
    assert_eq!(repo.read("../out"), "once\n");
    repo.ask(CHECK).exits(0);
}

#[test]
fn a_shell_with_background_jobs_is_not_disturbed() {
    let script = "for i in $(seq 300); do /bin/true & for j in $(seq 30); do test -f check || exit 1; done; done; wait";
    let repo = with_script("", &[]);
    let argv = ["dash", "-c", script];
    assert_eq!(repo.ask(&argv).exits(0).done.stderr, "");
    repo.write("README.md", "b");
    repo.ask(&argv).reused();
}

#[test]
fn io_uring_works_and_makes_the_whole_workspace_count() {
    let repo = with_script("ring", &[]);
    repo.write(
        "../r.c",
        "#include <unistd.h>\nint main(void) { char p[120] = {0}; return syscall(425, 4, p) < 0; }\n",
    );
    repo.sh("cc -o ../bin/ring ../r.c");
    let bare = repo.run(CHECK).code;
    repo.ask(CHECK).exits(bare);
    repo.write("README.md", "b");
    repo.ask(CHECK).ran("observation-incomplete").naming("io_uring").exits(bare);
}

#[test]
fn a_program_that_needs_privileges_has_them_from_the_first_request() {
    // Root may have a filter without giving up privileges. Anyone else runs the check again.
    let users: &[&str] = match rustix::process::geteuid().is_root() {
        true => &["", "setpriv --reuid 65534 --regid 65534 --clear-groups"],
        false => &[""],
    };
    for user in users {
        let repo = with_script("/usr/bin/chage --help; grep -q 'NoNewPrivs:.0' /proc/self/status", &[]);
        if !user.is_empty() {
            repo.sh("cp --remove-destination $(readlink ../bin/click) ../bin/click; chown -R 65534:65534 ..");
        }
        let status = |command: &str| repo.run(&["sh", "-c", &format!("{user} {command}")]).code;
        assert_eq!(status("click run -- ./check"), status("./check"), "{user}");
    }
}

#[test]
fn a_question_to_the_user_database_is_no_outside_service() {
    let mut repo = with_script("python -c 'import pwd; pwd.getpwuid(0)'", &[]);
    repo.prepend_path(toolbox::python());
    let inside = r#"mount -n -t tmpfs none /run; mkdir /run/nscd
        timeout 60 python -c 'import socket
server = socket.create_server("/run/nscd/socket", family=socket.AF_UNIX)
while True: server.accept()[0].close()' > /dev/null 2>&1 &
        until test -S /run/nscd/socket; do sleep 0.02; done
        click run -- ./check; click run -- ./check; kill $!"#;
    repo.run(&["unshare", "--user", "--map-root-user", "--mount", "bash", "-ec", inside]).ok();
    assert_eq!(repo.log()[0]["decision"], "reused");
}
