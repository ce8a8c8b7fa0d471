//! Caches, products and leftovers: what a run finds on disk because an earlier one was there.

use super::{CHECK, breaks, passes_only_once, settle, spares, with_script};
use crate::support::{Repo, toolbox};

#[test]
fn a_cold_cache_of_the_projects_own_does_not_answer_for_the_warm_one() {
    for folder in ["~/.cache/app", ".pytest_cache/d/app", "build/tagged"] {
        let script = format!("test ! -e {folder}/rates && mkdir -p {folder} && echo 1 > {folder}/rates");
        let repo = with_script(&script, &[("build/tagged/CACHEDIR.TAG", "")]);
        passes_only_once(&repo, CHECK);
    }
}

#[test]
fn what_was_read_in_a_cache_is_an_input_however_it_was_opened() {
    for file in
        ["~/.cache/app/db", "~/.cache/pip/db", ".hypothesis/examples/a", ".coverage", "__pycache__/a.nbi"]
    {
        let repo = with_script(&format!("read -r line <> {file}; test $line = 1"), &[]);
        repo.sh(&format!("mkdir -p $(dirname {file}); echo 1 > {file}"));
        breaks(&repo, CHECK, &format!("echo 2 > {file}")).ran("input-changed");
    }
}

#[test]
fn a_folder_in_a_cache_and_a_missing_example_are_inputs() {
    let repo = with_script("test -d ~/.cache/models", &[]);
    repo.sh("mkdir -p ~/.cache/models");
    breaks(&repo, CHECK, "rmdir ~/.cache/models");
    let repo = with_script("mkdir -p .hypothesis/constants; test ! -e .hypothesis/examples/key", &[]);
    breaks(&repo, CHECK, "mkdir -p .hypothesis/examples/key");
}

#[test]
fn nothing_in_a_virtual_environment_is_a_cache() {
    let site = "~/.cache/uv/environments/one/lib";
    let repo = with_script(&format!("test -d {site}/needed"), &[]);
    repo.sh(&format!("mkdir -p {site}/needed; touch {site}/../pyvenv.cfg"));
    breaks(&repo, CHECK, &format!("rmdir {site}/needed"));
}

#[test]
fn a_pass_on_top_of_a_tools_cache_ends_with_that_cache() {
    let repo = with_script("cat ~/.npm/kept && date +%N >> ~/.npm/kept", &[]);
    repo.sh("mkdir ~/.npm; echo 1 > ~/.npm/kept");
    breaks(&repo, CHECK, "rm -r ~/.npm").naming(".npm/kept");
}

#[test]
fn a_tools_cache_that_the_run_only_fills_may_go() {
    spares(
        &with_script("mkdir -p ~/.cache/pip && date +%N >> ~/.cache/pip/log", &[]),
        CHECK,
        "rm -r ~/.cache",
    );
}

#[test]
fn a_listing_counts_caches_too() {
    let repo = with_script(r#"test "$(ls templates)" = a"#, &[("templates/a", "")]);
    breaks(&repo, CHECK, "mkdir templates/__pycache__").naming("__pycache__");
    let repo =
        with_script(r#"test "$(ls plugins)" = a.py && mkdir plugins/__pycache__"#, &[("plugins/a.py", "")]);
    passes_only_once(&repo, CHECK);
}

#[test]
fn a_fixed_name_in_the_temp_folder_is_no_random_one() {
    for name in ["test_s3_bucket", "tmpfolder1", "MyAppData"] {
        passes_only_once(&with_script(&format!("mkdir $TMPDIR/{name}"), &[]), CHECK);
    }
    let repo = with_script("mkdir $TMPDIR/lock && rmdir $TMPDIR/lock", &[]);
    breaks(&repo, CHECK, "mkdir $TMPDIR/lock");
}

#[test]
fn what_a_run_leaves_in_the_temp_folder_is_there_after_every_request() {
    for script in ["echo made > $TMPDIR/report.xml", "echo made > $(mktemp $TMPDIR/report.XXXXXXXXXXXXXXXX)"]
    {
        let repo = with_script(script, &[]);
        settle(&repo, CHECK);
        repo.sh("rm $TMPDIR/report.*");
        repo.ask(CHECK).ran("output-changed");
        assert_eq!(repo.sh("cat $TMPDIR/report.*"), "made\n");
    }
}

#[test]
fn a_compilers_product_is_excused_only_to_the_build() {
    let source = ("a.c", "int x;\n");
    let repo = Repo::new(&[source, ("Makefile", "test:\n\ttest ! -e a.o\n\tcc -c a.c\n")]);
    passes_only_once(&repo, &["make", "test"]);
    settle(&Repo::new(&[source, ("Makefile", "test: a.o\n")]), &["make", "test"]);
}

#[test]
fn coverage_data_describes_the_present_code() {
    let mut repo = Repo::new(&[
        ("app.py", "def f(x):\n    if x:\n        return 1\n    return 2\n"),
        ("test_a.py", "import app\ndef test_a(): assert app.f(1) == 1\n"),
    ]);
    repo.prepend_path(toolbox::python_plugins());
    let pytest = ["pytest", "-q", "--cov=app"];
    settle(&repo, &pytest);
    repo.sh("echo 'def test_b(): assert app.f(0) == 2' >> test_a.py");
    repo.ask(&pytest).exits(0);
    repo.sh("git checkout -q test_a.py");
    repo.ask(&pytest).exits(0);
    assert_eq!(repo.sh("coverage report --format=total"), "75\n");
    let gate = ["coverage", "report", "--fail-under=75"];
    breaks(&repo, &gate, "coverage run --source=app -m pytest -q -k nothing || :").naming(".coverage");
}
