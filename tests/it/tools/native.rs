use super::{check, project};
use crate::support::Repo;

const MAKEFILE: &str = "test: main\n\t./main\n\nmain: main.o add.o\n";
const CMAKE: &str = "cmake_minimum_required(VERSION 3.16)\nproject(calc C)\nenable_testing()\n\
    add_executable(calc main.c add.c)\nadd_test(NAME adds COMMAND calc)\n";

fn calculator() -> Repo {
    project(&[
        ("Makefile", MAKEFILE),
        ("CMakeLists.txt", CMAKE),
        ("add.c", "int add(int a, int b) { return a + b; }\n"),
        ("main.c", "int add(int, int);\nint main(void) { return add(1, 2) != 3; }\n"),
    ])
}

#[test]
fn make() {
    check(&calculator(), "make test")
        .is_reused("")
        .outlasts_a_readme_edit()
        .rebuilds("main")
        .catches("add.c", "a + b", "a - b");
}

#[test]
fn a_pass_on_an_older_source_does_not_outlive_its_timestamp() {
    let repo = calculator();
    repo.sh("make test && sed -i 's/a + b/a - b/' add.c && touch -d '1 hour ago' add.c");
    let tests = check(&repo, "make test");
    // make itself is fooled, and passes on the old object file.
    tests.runs().exits(0);
    repo.sh("touch add.c");
    tests.fails();
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_cmake_and_ctest() {
    let repo = calculator();
    repo.sh("cmake -B build");
    let (build, tests) = (check(&repo, "cmake --build build"), check(&repo, "ctest --test-dir build"));
    build.is_reused("").outlasts_a_readme_edit().rebuilds("build/calc");
    tests.is_reused("100% tests passed").outlasts_a_readme_edit();
    repo.write("add.c", "int add(int a, int b) { return a - b; }\n");
    build.is_reused("");
    tests.fails();
    build.catches("add.c", "a - b", "a - c");
}
