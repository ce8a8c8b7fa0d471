mod packages;

use super::{check, project};
use crate::support::{Repo, toolbox};

const TEST: &str = "package main\n\nimport (\n\t\"os\"\n\t\"testing\"\n)\n\n\
    func TestAdd(t *testing.T) {\n\tif text, _ := os.ReadFile(\"../answer.txt\"); add(1, 2) != len(text) {\n\t\tt.Fail()\n\t}\n}\n";

fn calculator() -> Repo {
    let mut repo = project(&[
        ("go.mod", "module example.com/calc\n\ngo 1.22\n"),
        (
            "main.go",
            "package main\n\nfunc add(a, b int) int { return a + b }\n\nfunc main() { println(add(1, 2)) }\n",
        ),
        ("main_test.go", TEST),
        ("../answer.txt", "123"),
        ("Makefile", "test:\n\tgo test ./...\n"),
    ]);
    toolbox::use_go(&mut repo);
    repo
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_test() {
    check(&calculator(), "go test ./...")
        .is_reused("1 package ok")
        .outlasts_a_readme_edit()
        .catches_new("sub/new_test.go", "package sub\n\nvar _ int = \"\"\n")
        .catches("main.go", "a + b", "a - b");
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_gos_own_test_cache_hides_no_input() {
    let cache = tempfile::tempdir().unwrap();
    for line in ["make test", "make check"] {
        let mut repo = calculator();
        // Clearing the shared cache would disturb other tests.
        repo.set("GOCACHE", cache.path());
        repo.write("Makefile", "test:\n\tgo test ./...\ncheck:\n\t@go test ./... > /dev/null\n");
        // Go does not notice a change outside the module, and answers from the first run.
        repo.sh(&format!("{line} > ../first"));
        for _ in 0..2 {
            check(&repo, line).runs().exits(0);
        }
        repo.write("../answer.txt", "12");
        check(&repo, line).runs().exits(0);
        repo.sh(&format!("{line} > ../stale; go clean -testcache; ! {line}"));
        check(&repo, line).fails();
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_a_makefiles_own_goflags_hold() {
    let repo = calculator();
    repo.write("tagged_test.go", "//go:build extra\n\npackage main\n\nvar _ int = \"\"\n");
    repo.write(
        "Makefile",
        "GOFLAGS ?= -tags=extra\ntest:\n\tgo test $(GOFLAGS)\ncheck:\n\tgo build $(GOFLAGS) -o bin/calc\n",
    );
    for line in ["make test", "make check"] {
        check(&repo, line).runs().exits(repo.run(&["sh", "-c", line]).code);
    }
    check(&repo, "make check").ask().exits(0);
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_flags_saved_with_go_env_still_apply() {
    let repo = calculator();
    repo.write("tagged_test.go", "//go:build extra\n\npackage main\n\nvar _ int = \"\"\n");
    repo.sh("go env -w GOFLAGS=-tags=extra");
    check(&repo, "go test").fails();
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_vet() {
    check(&calculator(), "go vet ./...").is_reused("").outlasts_a_readme_edit().catches(
        "main.go",
        "return a",
        "a = a; return a",
    );
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_build() {
    let repo = calculator();
    check(&repo, "go build -o bin/calc .")
        .is_reused("")
        .rebuilds("bin/calc")
        .catches("main.go", "a + b", "a + c");
}
