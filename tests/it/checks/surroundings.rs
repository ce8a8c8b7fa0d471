//! What a run depends on besides files and variables.

use std::net::TcpListener;

use super::{CHECK, breaks, settle, with_script};
use crate::support::{Repo, toolbox};

/// Asks behind a shell line such as `umask 077;`, and holds the status against the bare command's there.
#[track_caller]
fn fails_behind(repo: &Repo, line: &str) -> String {
    let behind = |command: &str| repo.run(&["bash", "-c", &format!("{line} {command}")]);
    let (asked, bare) = (behind("click run -- ./check"), behind("./check"));
    assert_ne!(bare.code, 0, "`{line}` does not break the bare command");
    asked.exits(bare.code).stderr
}

#[test]
fn the_umask_and_the_limits_count() {
    for (script, line, cause) in [
        ("test $(umask) != 0077", "umask 077;", "the umask"),
        ("test $(ulimit -n) -gt 256", "ulimit -Sn 256;", "the limit on open files"),
        ("test $(ulimit -s) != 2048", "ulimit -s 2048;", "the limit on stack size"),
    ] {
        let repo = with_script(script, &[]);
        settle(&repo, CHECK);
        assert!(fails_behind(&repo, line).contains(cause), "{cause}");
    }
}

#[test]
fn being_root_counts() {
    let is_root = rustix::process::geteuid().is_root();
    let repo = with_script(&format!("test $(id -u) {} 0", if is_root { "=" } else { "!=" }), &[]);
    settle(&repo, CHECK);
    let other = format!("unshare --user --map-user={}", if is_root { 1000 } else { 0 });
    assert!(fails_behind(&repo, &other).contains("being root"));
}

#[test]
fn a_port_that_was_taken_or_freed_counts() {
    let mut repo = with_script("", &[]);
    repo.prepend_path(toolbox::python());
    let holder = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = holder.local_addr().unwrap();
    let script = format!("import socket; socket.socket().bind(('127.0.0.1', {}))", address.port());
    let argv = ["python", "-c", &script];
    repo.ask(&argv).exits(1);
    drop(holder);
    repo.ask(&argv).ran("input-changed").naming("it is free now").exits(0);
    repo.ask(&argv).reused();
    let _holder = TcpListener::bind(address).unwrap();
    repo.ask(&argv).exits(1);
}

#[test]
fn the_runs_own_server_hides_no_other_on_the_same_port() {
    let mut repo = with_script("", &[]);
    repo.prepend_path(toolbox::python());
    let outside = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = outside.local_addr().unwrap().port();
    for own in [
        "create_server(('127.0.0.2', port))",
        "create_server(('127.0.0.2', port)); create_connection(('127.0.0.2', port))",
        "socket(type=SOCK_DGRAM); own.bind(('', port))",
    ] {
        let script = format!(
            "from socket import *; port = {port}; own = {own}; create_connection(('127.0.0.1', port))"
        );
        repo.ask(&["python", "-c", &script]).exits(0);
        repo.ask(&["python", "-c", &script]).ran("external-service").exits(0);
    }
}

const NO_NETWORK: &str = "#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
  struct sock_filter rules[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_connect, 0, 1),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog filter = {4, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) return 125;
  return execvp(argv[1], argv + 1);
}
";

fn with_network_block(script: &str) -> Repo {
    let mut repo = with_script(script, &[]);
    repo.prepend_path(toolbox::python());
    repo.write("../block.c", NO_NETWORK);
    repo.sh("cc -o ../bin/no-network ../block.c");
    repo
}

#[test]
fn a_pass_under_a_network_block_stays_there() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let repo = with_network_block(&format!("! bash -c 'exec 3<>/dev/tcp/127.0.0.1/{port}'"));
    repo.sh("no-network click run -- ./check; no-network click run -- ./check");
    assert_eq!(repo.log()[0]["decision"], "reused");
    assert!(fails_behind(&repo, "").contains("sandbox-changed"));
}

#[test]
fn a_pass_that_needed_sockets_does_not_enter_a_network_block() {
    let repo = with_network_block(
        r#"python -c 'import socket as s; a = s.create_server(("127.0.0.1", 0)); s.create_connection(a.getsockname())'"#,
    );
    settle(&repo, CHECK);
    assert!(fails_behind(&repo, "no-network").contains("sockets"));
}

#[test]
fn under_a_foreign_proc_there_is_no_observer() {
    let repo = with_script("grep -q good data", &[("data", "good")]);
    let inside = "unshare --user --map-root-user --pid --fork";
    repo.sh(&format!("{inside} click run -- ./check; echo bad > data"));
    assert!(fails_behind(&repo, inside).contains("workspace-changed"));
}

#[test]
fn under_a_foreign_proc_an_interruption_ends_no_bystander() {
    let repo = with_script("sleep 60 >/dev/null 2>&1 & touch ../up; wait", &[]);
    // Each process has an id in `/proc` that is some 40 above its own, where a bystander has it.
    let inner = "click run -- ./check & click=$!; until [ -e ../up ]; do sleep 0.2; done
        for _ in $(seq 80); do sleep 60 & all=\"$all $!\"; done
        kill $click; wait $click; sleep 0.2; for one in $all; do kill -0 $one || exit 1; done";
    let outer = "for _ in $(seq 40); do /bin/true; done; unshare --pid --fork bash -c \"$0\"";
    let namespace = ["unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc"];
    repo.run(&[&namespace[..], &["bash", "-c", outer, inner]].concat()).ok();
}

#[test]
fn a_command_runs_where_its_session_and_group_began_outside_the_namespace() {
    let repo = with_script("exit 3", &[]);
    let inside = "unshare --user --map-root-user --pid --fork --mount-proc";
    assert_eq!(repo.sh(&format!("{inside} sh -c 'click run -- ./check; echo $?'")), "3\n");
}

#[test]
fn a_worktree_whose_path_differs_in_kind_runs_for_itself() {
    for (script, path) in
        [("sh $PWD/job", "../my feature"), ("case $PWD in */.*) exit 1; esac", "../.hidden/w")]
    {
        let mut repo = with_script(script, &[("job", "")]);
        settle(&repo, CHECK);
        repo.run(&["git", "worktree", "add", "-q", "-b", "other", path]).ok();
        repo.root = repo.root.join(path);
        assert!(fails_behind(&repo, "").contains("the kind of path"));
    }
}

#[test]
fn an_ignored_file_that_is_edited_during_an_unobserved_run_leaves_nothing_to_reuse() {
    let mut repo = with_script("grep -q 1 .env && sleep 0.05 && echo 2 > .env", &[]);
    repo.set("CLICK_OBSERVER", "off");
    repo.write(".env", "1");
    super::passes_only_once(&repo, CHECK).naming(".env");
}

#[test]
fn a_time_that_something_went_by_counts() {
    let rule = "test: all\nall: locales\n\t! grep -r bad locales\n\ttouch all\n";
    let repo = Repo::new(&[("Makefile", rule), ("locales/en", "good")]);
    repo.sh("make test; sleep 0.05");
    breaks(&repo, &["make", "test"], "echo bad > locales/fr").naming("locales");

    let repo = with_script("cat schema made && test made -nt schema", &[("schema", "")]);
    repo.sh("sleep 0.05; touch made; sleep 0.05");
    breaks(&repo, CHECK, "touch schema").naming("schema");

    let test = "import os\ndef test_fresh():\n    open('a.json').read() + open('b.json').read()\n    \
        assert os.path.getmtime('b.json') >= os.path.getmtime('a.json')\n";
    let mut repo = Repo::new(&[("test_a.py", test), ("a.json", "")]);
    repo.prepend_path(toolbox::python());
    repo.sh("touch b.json; sleep 0.05");
    breaks(&repo, &["pytest", "-q"], "touch a.json").naming("a.json");
}

#[test]
fn attributes_and_lookups_by_descriptor_count() {
    let mut repo = with_script("", &[("data", "")]);
    repo.prepend_path(toolbox::python());
    let set = |value: u8| format!("python -c 'import os; os.setxattr(\"data\", \"user.k\", b\"{value}\")'");
    repo.sh(&set(1));
    breaks(&repo, &["python", "-c", "import os; assert os.getxattr('data', 'user.k') == b'1'"], &set(2));

    let source = "#define _GNU_SOURCE\n#include <fcntl.h>\n#include <sys/stat.h>\n\
        int main(void) { struct stat s; return !!fstatat(open(\".\", O_PATH), \"data\", &s, AT_EMPTY_PATH); }\n";
    repo.write("../s.c", source);
    repo.sh("cc -o ../bin/looks ../s.c");
    breaks(&repo, &["looks"], "rm data");
}

#[test]
fn a_file_that_someone_writes_through_a_mapping_is_read_each_time() {
    let repo = with_script("grep -q A data", &[("data", "A")]);
    let file = std::fs::File::options().read(true).write(true).open(repo.root.join("data")).unwrap();
    // SAFETY: nothing else changes the file while it is mapped.
    let mut mapped = unsafe { memmap2::MmapMut::map_mut(&file) }.unwrap();
    mapped[0] = b'A';
    repo.sh("sleep 0.1");
    settle(&repo, CHECK);
    mapped[0] = b'B';
    repo.ask(CHECK).ran("input-changed").exits(1);
}
