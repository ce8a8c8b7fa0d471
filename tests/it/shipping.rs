//! Click as users get it: from its packages, its crate or its repository, far from this checkout.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::{
    Done, Repo, demo,
    host::{Conversation, Host, shell},
    toolbox,
};

/// Runs a script with the developer's own environment, since cargo needs its registry and toolchain.
#[track_caller]
fn build(script: &str, scratch: &Path) -> String {
    let mut command = Command::new("bash");
    command.args(["-euo", "pipefail", "-c", script]).current_dir(scratch);
    command.env("CARGO", env!("CARGO")).env("CHECKOUT", env!("CARGO_MANIFEST_DIR"));
    command.env("CARGO_TARGET_DIR", target_folder()).env("CARGO_INCREMENTAL", "0");
    Done::from(command.output().unwrap()).ok().stdout
}

/// Its own, so that no other test's binary is replaced, and lasting, so that dependencies stay built.
fn target_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("shipping")
}

/// Starts the target folder with the dependencies that were built for these tests.
const WARM_UP: &str = r#"
    if [[ ! -d $CARGO_TARGET_DIR/debug ]]; then
        mkdir -p "$CARGO_TARGET_DIR/debug"
        cp -a "$CARGO_TARGET_DIR"/../../debug/{.fingerprint,build,deps} "$CARGO_TARGET_DIR/debug"
    fi
    "$CARGO" clean --quiet --locked --manifest-path "$CHECKOUT/Cargo.toml" --package click-receipts
"#;

const FROM_CRATE: &str = r#"
    "$CARGO" package --quiet --locked --no-verify --allow-dirty --manifest-path "$CHECKOUT/Cargo.toml" --target-dir source
    cp source/package/*.crate packed
    tar -xzf packed -C source --strip-components 1
    "$CARGO" install --quiet --locked --debug --root from-crate --path source
    rm -rf source
"#;

/// The working tree is committed anew, so that the test is of the files as they are now.
const FROM_GIT: &str = r#"
    name=$(basename "$PWD")
    trap 'rm -rf "$name" "${CARGO_HOME:-$HOME/.cargo}"/git/{db,checkouts}/"$name"-*' EXIT
    git init -q "$name"
    git -C "$CHECKOUT" ls-files -z --cached --others --exclude-standard |
        tar -C "$CHECKOUT" --null --ignore-failed-read -cT - | tar -xC "$name"
    git -C "$name" add -A
    git -C "$name" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm state
    "$CARGO" install --quiet --locked --debug --root from-git --git "file://$PWD/$name"
"#;

/// A project in an empty home, with neither Click nor Rust on `PATH`.
fn newcomer() -> Repo {
    let mut repo = Repo::new(&[("Makefile", "test:\n\t@grep good state\n"), ("state", "good\n")]);
    repo.set("PATH", "/usr/bin:/bin");
    repo
}

fn installs_its_plugin_and_reuses_a_check(repo: &Repo, host: Host) -> Conversation<'_> {
    let mut talk = Conversation::new(repo, host).without_plugin();
    talk.terminal(&format!("click install {}", host.name())).ok();
    talk.trust_hooks();
    let calls = ["make test", "make test", "echo bad > state", "make test"].map(shell);
    let turn = talk.say("go", &calls);
    turn.calls[0].shows("good").lacks("reused");
    turn.calls[1].shows("click: reused pass");
    assert_eq!(turn.calls[3].lacks("reused").exit_code(), Some(2));
    let findings = talk.terminal("click doctor").ok().stdout;
    assert!(!findings.contains("warn binary"), "{findings}");
    talk
}

/// How a user installs the packages in `$PACKAGES` and upgrades them, and where `click` then is.
const INSTALLERS: [(&str, &str, Host); 3] = [
    (
        "python3 -m venv ~/venv; ~/venv/bin/pip install -q --no-index --force-reinstall -f $PACKAGES click-receipts",
        "home/venv/bin",
        Host::Claude,
    ),
    (
        "uv tool install -q --offline --no-index --reinstall -f $PACKAGES click-receipts",
        "home/.local/bin",
        Host::Codex,
    ),
    (
        "npm install -g --prefix ~/npm --offline --ignore-scripts $PACKAGES/*.tgz",
        "home/npm/bin",
        Host::Claude,
    ),
];

#[test]
#[ignore = "runs with tests/run --full"]
fn full_each_package_installs_offline_runs_the_demonstration_and_serves_a_host() {
    let packages = tempfile::tempdir().unwrap();
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/package"));
    Done::from(command.arg(packages.path()).output().unwrap()).ok();
    for (install, programs, host) in INSTALLERS {
        let mut repo = newcomer();
        repo.set("PACKAGES", packages.path());
        for folder in [toolbox::python(), toolbox::node(), repo.scratch.join(programs)] {
            repo.prepend_path(folder);
        }
        repo.sh(install);
        demo::assert_works(&repo);
        repo.run(&["click", "run", "--", "sh", "-c", "exit 7"]).exits(7);
        repo.run(&["sh", "-c", "exec click run -- sh -c \"kill $$; exec sleep 60\""]).exits(143);

        let mut talk = installs_its_plugin_and_reuses_a_check(&repo, host);
        let hooked = repo.read("../home/.local/state/click/hosts/binary");
        assert!(fs::read(hooked.trim_end()).unwrap().starts_with(b"\x7fELF"), "{hooked}");
        repo.sh(install);
        let turn = talk.say("again", &["echo good > state", "make test"].map(shell));
        turn.calls[1].shows("click: reused pass");
    }
    the_wheel_suits_old_glibc_and_musl(packages.path());
}

/// pip takes it for both, and its binary starts where there is no C library at all.
fn the_wheel_suits_old_glibc_and_musl(packages: &Path) {
    let mut repo = Repo::without_git();
    repo.prepend_path(toolbox::python());
    repo.set("PACKAGES", packages);
    for libc in ["manylinux2014", "musllinux_1_1"] {
        let version = repo.sh(&format!(
            "pip install -q --no-index -f $PACKAGES --platform {libc}_$(uname -m) --no-deps -t {libc} click-receipts
             bwrap --unshare-all --ro-bind {libc}/bin/click /click /click --version"
        ));
        assert_eq!(version.trim_end(), concat!("click ", env!("CARGO_PKG_VERSION")));
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_crate_and_the_repository_install_and_work_once_their_sources_are_gone() {
    let folder = tempfile::Builder::new().prefix("click-shipping-").tempdir().unwrap();
    let scratch = dunce::canonicalize(&folder).unwrap();
    for (script, root) in [(FROM_CRATE, "from-crate"), (FROM_GIT, "from-git")] {
        build(&format!("{WARM_UP}{script}"), &scratch);
        for host in [Host::Claude, Host::Codex] {
            let mut repo = newcomer();
            repo.prepend_path(scratch.join(root).join("bin"));
            installs_its_plugin_and_reuses_a_check(&repo, host);
        }
    }
    let files = build("tar -tzf packed | cut -d/ -f2-", &scratch);
    assert!(files.lines().any(|file| file == "LICENSE"), "{files}");
    assert!(!files.lines().any(|file| file.starts_with("tests/") || file.ends_with(".pyc")), "{files}");
    assert!(fs::metadata(scratch.join("packed")).unwrap().len() < 2 << 20);
}
