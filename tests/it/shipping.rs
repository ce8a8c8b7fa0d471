//! Click as users get it: built from its crate or its repository, far from this checkout.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::{
    Done, Repo,
    host::{Conversation, Host, shell},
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

fn installs_its_plugin_and_reuses_a_check(installed: &Path, host: Host) {
    let mut repo = Repo::new(&[("Makefile", "test:\n\t@grep good state\n"), ("state", "good\n")]);
    fs::remove_file(repo.scratch.join("bin/click")).unwrap();
    repo.prepend_path(installed.join("bin"));
    let mut talk = Conversation::new(&repo, host).without_plugin();
    talk.terminal(&format!("click install {}", host.name())).ok();
    talk.trust_hooks();
    let calls = ["make test", "make test", "echo bad > state", "make test"].map(shell);
    let turn = talk.say("go", &calls);
    turn.calls[0].shows("good").lacks("reused");
    turn.calls[1].shows("click: reused pass");
    assert_eq!(turn.calls[3].lacks("reused").exit_code(), Some(2));
    talk.terminal("click doctor").ok();
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_the_crate_and_the_repository_install_and_work_once_their_sources_are_gone() {
    let folder = tempfile::Builder::new().prefix("click-shipping-").tempdir().unwrap();
    let scratch = dunce::canonicalize(&folder).unwrap();
    for (script, root) in [(FROM_CRATE, "from-crate"), (FROM_GIT, "from-git")] {
        build(&format!("{WARM_UP}{script}"), &scratch);
        for host in [Host::Claude, Host::Codex] {
            installs_its_plugin_and_reuses_a_check(&scratch.join(root), host);
        }
    }
    let files = build("tar -tzf packed | cut -d/ -f2-", &scratch);
    assert!(files.lines().any(|file| file == "LICENSE"), "{files}");
    assert!(!files.lines().any(|file| file.starts_with("tests/") || file.ends_with(".pyc")), "{files}");
    assert!(fs::metadata(scratch.join("packed")).unwrap().len() < 2 << 20);
}
