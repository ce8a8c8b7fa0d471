//! What the runtime observer cannot see, it must know of.

use std::net::TcpListener;

use super::{observe, project};

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn each_way_out_of_sight_is_a_gap() {
    let repo = project(&[
        (
            "attaches.py",
            "import sqlite3\nsqlite3.connect(':memory:').execute(\"ATTACH ':memory:' AS other\")\n",
        ),
        ("../bin/python9", "#!/bin/sh\ntest -e x\n"),
    ]);
    repo.sh("cp /bin/true ../bin/python8");
    for (program, code, gap) in [
        ("python", "import subprocess; subprocess.run(['cat', '/dev/null'])", "it started cat"),
        ("python", "import subprocess; subprocess.run('python9')", "it started python9"),
        ("python", "import subprocess; subprocess.run('python8')", "did not load"),
        ("python", "import subprocess; subprocess.run(['python', '-Ic', ''])", "it started python"),
        (
            "python",
            "import subprocess; subprocess.run('python -V < attaches.py', shell=True)",
            "it started sh",
        ),
        ("python", "import os; os.system('true')", "os.system"),
        ("python", "import ctypes; ctypes.CDLL(None).access", "ctypes"),
        ("python", "import attaches", "SQLite"),
        ("python", "open('/dev/stdin')", "/dev/stdin"),
        (
            "python",
            "import os; os.remove(os.path.dirname(os.readlink('/proc/self/fd/180')) + '/heard')",
            "could not tell",
        ),
        ("node", "child_process.execSync('echo $HOME')", "it started sh"),
        ("node", "child_process.execSync('NODE_OPTIONS= node -e 0')", "did not load"),
        ("node", "require('node:sqlite')", "node:sqlite"),
        ("node", "child_process.spawn('sleep', ['2'], { stdio: 'ignore' }).unref()", "outlived"),
    ] {
        let flag = if program == "node" { "-e" } else { "-c" };
        let found = observe(&repo, &[program, flag, code]).and_then(|observation| observation.gap);
        assert!(found.as_ref().is_some_and(|found| found.contains(gap)), "{code}: {found:?}");
    }
    assert_eq!(observe(&repo, &["cat", "attaches.py"]), None);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn a_native_module_is_judged_by_what_it_imports() {
    let source = "#include <stdio.h>\nvoid *PyInit_native(void) {\n#ifdef OPENS\nfopen(\"data\", \"r\");\n#endif\nreturn 0; }\n";
    let repo =
        project(&[("native.c", source), ("load.py", "try: import native\nexcept SystemError: pass\n")]);
    for (flag, gap) in [("-DOPENS", Some("it loaded native.so, which imports fopen")), ("", None)] {
        repo.sh(&format!("cc -shared -fPIC {flag} -o native.so native.c"));
        assert_eq!(observe(&repo, &["python", "load.py"]).unwrap().gap.as_deref(), gap);
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn an_outside_socket_is_a_service_and_the_runs_own_is_none() {
    let repo = project(&[]);
    let outside = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = outside.local_addr().unwrap();
    let python = "import socket, sys
own = socket.create_server(('127.0.0.1', 0))
for port in own.getsockname()[1], int(sys.argv[1]): socket.create_connection(('127.0.0.1', port))";
    let node = "const own = net.createServer().listen(0, '127.0.0.1', async () => {
for (const port of [own.address().port, process.argv[1]]) await events.once(net.connect(port, '127.0.0.1'), 'connect');
process.exit() })";
    for command in [["python", "-c", python], ["node", "-e", node]] {
        let observation = observe(&repo, &[&command[..], &[&address.port().to_string()]].concat()).unwrap();
        assert_eq!((observation.services, observation.gap), (vec![address.to_string()], None));
    }
}
