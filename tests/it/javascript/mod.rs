//! Single test files under Vitest, Jest, Mocha and `node --test`, each answer held against the bare command's.

mod definitions;
mod everyday;
mod manifest;
mod mocha;
mod node_test;
mod options;
mod scripts;
mod state;
mod steps;

use crate::support::{Answer, Done, Repo, toolbox};

const VITEST: &str = "vitest run --globals --testTimeout=600000";
const JEST: &str = "jest --testTimeout=600000";
const PASSES: &str = "test('passes', () => {});\n";
const BOTH: &[&str] = &["a.test.js", "b.test.js"];

/// Two modules, each with a test file that both runners take.
const PAIR: &[(&str, &str)] = &[
    ("a.cjs", "exports.f = () => 1;\n"),
    ("b.cjs", "exports.f = () => 2;\n"),
    (
        "a.test.js",
        "test('a', () => expect(require('./a.cjs').f()).toBe(1));\ntest.skip('later', () => {});\n",
    ),
    ("b.test.js", "test('b', () => expect(require('./b.cjs').f()).toMatchInlineSnapshot(`2`));\n"),
];

struct Project {
    repo: Repo,
    /// What `runs` runs.
    line: String,
}

impl Project {
    fn new(line: &str, files: &[(&str, &str)]) -> Self {
        Self::with("main", line, files)
    }

    fn with(packages: &str, line: &str, files: &[(&str, &str)]) -> Self {
        let manifest = serde_json::json!({"name": "sample", "license": "MIT", "scripts": {"test": line}});
        let own = [("package.json", &*manifest.to_string()), (".gitignore", "node_modules\ncoverage\nout\n")];
        let mut repo = Repo::new(&[&own, files].concat());
        toolbox::use_node(&mut repo, packages);
        repo.prepend_path(repo.root.join("node_modules/.bin"));
        Self { repo, line: line.into() }
    }

    #[track_caller]
    fn edit(&self, file: &str, from: &str, to: &str) -> &Self {
        let text = self.repo.read(file);
        assert!(text.contains(from), "{file} has no {from}");
        self.repo.write(file, text.replacen(from, to, 1));
        self
    }

    fn ask(&self, line: &str) -> Answer {
        self.repo.ask_with(&["--output", "full"], &words(line))
    }

    /// Asserts which files run, and that the command passes.
    #[track_caller]
    fn runs(&self, files: &[&str]) -> Answer {
        having_run(self.ask(&self.line), files).exits(0)
    }

    /// Asserts which files run, and that the status, the counts and the failures are the bare ones.
    #[track_caller]
    fn runs_as_bare(&self, files: &[&str]) -> Answer {
        having_run(self.answers_as_bare(), files)
    }

    #[track_caller]
    fn answers_as_bare(&self) -> Answer {
        let answer = self.ask(&self.line);
        assert_eq!(gist(&answer.done), gist(&self.repo.run(&words(&self.line))), "{answer:#?}");
        answer
    }
}

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

fn files_that<'a>(answer: &'a Answer, decision: &str) -> Vec<&'a str> {
    let groups = answer.groups().iter().filter(|group| group["decision"] == decision);
    let mut files: Vec<_> =
        groups.flat_map(|group| group["files"].as_array().unwrap()).map(|it| it.as_str().unwrap()).collect();
    files.sort_unstable();
    files
}

#[track_caller]
fn having_run(answer: Answer, files: &[&str]) -> Answer {
    assert_eq!(files_that(&answer, "ran"), files, "{answer:#?}");
    assert_eq!(answer.entry["decision"] == "reused", files.is_empty(), "{answer:#?}");
    answer
}

/// The status, and the lines with counts, coverage totals and the titles of failures.
fn gist(done: &Done) -> (i32, Vec<String>) {
    let starts = "Test Files,Test Suites,Tests,Snapshots,Errors,●,FAIL  ,All files,ℹ tests,ℹ pass,ℹ fail";
    let text = anstream::adapter::strip_str(&format!("{}{}", done.stdout, done.stderr)).to_string();
    let lines =
        text.lines().map(str::trim).filter(|line| starts.split(',').any(|start| line.starts_with(start)));
    let of_mocha = regex::Regex::new(r"(?m)^  \d+ (passing|pending|failing|\) .*)").unwrap();
    let lines = lines.chain(of_mocha.find_iter(&text).map(|found| found.as_str()));
    let mut lines: Vec<_> = lines.map(str::to_owned).collect();
    lines.sort();
    lines.dedup();
    (done.code, lines)
}

fn follows_edits(project: &Project) {
    assert_eq!(project.runs(BOTH).entry["tests"]["ran"], 3);
    let answer = project.edit("b.cjs", "2", "3").runs_as_bare(&["b.test.js"]).exits(1);
    assert_eq!(answer.entry["tests"], serde_json::json!({"ran": 1, "reused": 2, "skipped": 0}));
    project.edit("b.cjs", "3", "2").edit("a.cjs", "1", "2 - 1").runs_as_bare(&["a.test.js"]).exits(0);
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn vitest_reruns_only_what_changed() {
    follows_edits(&Project::new(VITEST, PAIR));
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn jest_reruns_only_what_changed() {
    follows_edits(&Project::new(JEST, PAIR));
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_every_version_and_kind_of_worker() {
    let in_workers = format!("{JEST} --maxWorkers=2 --workerIdleMemoryLimit=2GB");
    for (packages, line) in [
        ("older", VITEST),
        ("older", &format!("{VITEST} --pool=threads")),
        ("main", &format!("{VITEST} --pool=threads --maxWorkers=2")),
        ("older", JEST),
        ("older", &in_workers),
        ("main", &in_workers),
        ("main", &format!("{JEST} --maxWorkers=2 --no-cache --workerThreads")),
    ] {
        follows_edits(&Project::with(packages, line, PAIR));
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_files_come_and_go_without_disturbing_the_others() {
    for (packages, line) in [("main", VITEST), ("older", VITEST), ("main", JEST)] {
        let project = Project::with(packages, line, PAIR);
        project.runs(BOTH);
        project.repo.write("new/c.test.js", PASSES);
        project.repo.write("notes.js", "");
        project.runs_as_bare(&["new/c.test.js"]);
        project.repo.sh("rm a.test.js");
        project.runs_as_bare(&[]);
        project.repo.write("../notes.txt", "");
        assert_eq!(project.runs(&[]).entry["split"], false, "the runner started");
    }
}

#[test]
#[ignore = "runs with tests/run --full"]
fn full_why_audit_shards_and_the_policy() {
    for line in [VITEST, JEST] {
        let project = Project::new(line, PAIR);
        let click = |verb: &[&str]| project.repo.click(&[verb, &["--"], &words(line)].concat()).ok();
        for (shard, own, other) in [("1/2", "a.test.js", "b.test.js"), ("2/2", "b.test.js", "a.test.js")] {
            let answer =
                having_run(project.repo.ask_with(&["--shard", shard], &words(line)), &[own]).exits(0);
            assert_eq!(files_that(&answer, "skipped"), [other]);
        }
        project.repo.ask_with(&["--shard", "3/3"], &words(line)).exits(0);
        project.runs_as_bare(&[]);

        project.edit("b.cjs", "2", "1 + 1");
        let why: serde_json::Value = serde_json::from_str(&click(&["why", "--json"]).stdout).unwrap();
        let files = |reason: &str| {
            why["groups"]
                .as_array()
                .unwrap()
                .iter()
                .find(|it| it["reason"] == reason)
                .map(|it| it["files"].clone())
        };
        assert_eq!(files("input-changed"), Some(serde_json::json!(["b.test.js"])), "{why}");
        assert!(click(&["why"]).stdout.contains("run   1 file: b.test.js\n"));
        click(&["audit"]);
        assert_eq!(project.repo.log()[0]["tests"]["ran"], 3);

        let entry = "[[check]]\ncommand = \"*\"\nfiles = [\"a.test.js\"]\nalways_run = true\n";
        project.repo.write(".click/policy.toml", entry);
        project.repo.commit();
        assert!(files_that(&project.ask(line), "ran").contains(&"a.test.js"));
    }
}
