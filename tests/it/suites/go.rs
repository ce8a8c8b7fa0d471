//! `go test`, by package.

use super::{ALWAYS_SPLIT, lines_starting, split, whole};
use crate::support::{Done, Repo, toolbox};

const ALL: &[&str] = &["go", "test", "./..."];

fn add_package(repo: &Repo, name: &str, imports: &str, body: &str) {
    repo.write(format!("{name}/code.go"), format!("package {name}\n\nconst One = 1\n"));
    let test = format!(
        "package {name}\n\nimport ({imports} \"testing\")\n\nfunc TestIt(t *testing.T) {{ {body} }}\n"
    );
    repo.write(format!("{name}/code_test.go"), test);
}

fn module() -> Repo {
    let mut repo = Repo::new(&[ALWAYS_SPLIT, ("go.mod", "module example.com/m\n\ngo 1.22\n")]);
    toolbox::use_go(&mut repo);
    repo
}

/// The output without its times.
fn timeless(done: &Done) -> Vec<String> {
    let without_time = |line: &str| {
        let words = line
            .split_whitespace()
            .filter(|word| !word.trim_start_matches('(').starts_with(char::is_numeric));
        words.collect::<Vec<_>>().join(" ")
    };
    done.stdout.lines().map(without_time).collect()
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_packages_are_run_and_reused_one_by_one() {
    let repo = module();
    add_package(&repo, "a", "", r#"if One != 1 { t.Fatal("a is wrong") }"#);
    add_package(&repo, "b", r#""example.com/m/lib";"#, r#"if lib.One != 1 { t.Fatal("lib is wrong") }"#);
    repo.write("lib/code.go", "package lib\n\nconst One = 1\n");
    let bare = || repo.run(&["go", "test", "-count=1", "./..."]);
    let first = split(repo.ask(ALL), &["a", "b", "lib"], &[]).exits(0);
    assert_eq!(timeless(&first.done), timeless(&bare().ok()));

    repo.write("lib/code.go", "package lib\n\nconst One = 2\n");
    let failing = split(repo.ask(ALL), &["b", "lib"], &["a"]).exits(1);
    assert_eq!(timeless(&failing.done), timeless(&bare().exits(1)));
    assert_eq!(repo.ask(ALL).reused().exits(1).done.stdout, failing.done.stdout);

    repo.write("lib/code.go", "package lib\n\nconst One = missing\n");
    let (broken, expected) = (split(repo.ask(ALL), &["b", "lib"], &["a"]).exits(1).done, bare().exits(1));
    assert_eq!(timeless(&broken), timeless(&expected));
    assert_eq!(lines_starting(&broken, &["#", "lib/"]), lines_starting(&expected, &["#", "lib/"]));

    repo.sh("rm -r b lib");
    add_package(&repo, "c", "", "");
    add_package(&repo, "d", "", "");
    whole(repo.ask(&["go", "test", "./d"]));
    split(repo.ask(ALL), &["c"], &["a", "d"]).exits(0);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_packages_that_write_one_file_are_run_whole() {
    let repo = module();
    for name in ["a", "b"] {
        add_package(&repo, name, r#""os";"#, r#"os.WriteFile("../shared.txt", []byte("same"), 0o644)"#);
    }
    whole(repo.ask(ALL)).ran("split-unsafe").naming("shared.txt").exits(0);
}
