//! Whether a single Python test depends on a function, where that is hard to see.
//!
//! Most tests record a pass, edit `lib.py`, and hold Click's verdict against what the edit does.

mod inspection;
mod outline;
mod processes;
mod recorder;
mod switches;
mod usage;

use std::path::PathBuf;

use crate::support::{Answer, Repo, toolbox};

/// It starts several times faster than pytest, and the recorder is the same.
const UNITTEST: &[&str] = &["python", "-m", "unittest"];

const LIB: &str = "\
def used():
    return 1

def spare():
    return 2
";

struct Project {
    repo: Repo,
    command: &'static [&'static str],
}

/// A test file with one test, which has these statements.
fn test_file(statements: &str) -> String {
    let body: String = statements.lines().map(|line| format!("        {line}\n")).collect();
    format!("import unittest\nimport lib\n\nclass Test(unittest.TestCase):\n    def test(self):\n{body}")
}

impl Project {
    fn new(python: PathBuf, command: &'static [&'static str], files: &[(&str, &str)]) -> Self {
        let mut repo = Repo::new(files);
        repo.prepend_path(python);
        Self { repo, command }
    }

    /// `lib.py` and one test, which has passed once under Python 3.13.
    #[track_caller]
    fn passing(lib: &str, statements: &str) -> Self {
        let files = [("lib.py", lib), ("test_lib.py", &test_file(statements))];
        Self::new(toolbox::python313(), UNITTEST, &files).recorded()
    }

    #[track_caller]
    fn recorded(self) -> Self {
        self.ask().ran("no-receipt").exits(0);
        self
    }

    fn ask(&self) -> Answer {
        self.repo.ask(self.command)
    }

    #[track_caller]
    fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.repo.read(file);
        assert_eq!(text.matches(old).count(), 1, "{old:?} in {text}");
        self.repo.write(file, text.replace(old, new));
    }

    /// Asks after an edit of `lib.py`. It then undoes the edit and the new receipts, so that the
    /// next edit is held against the same pass.
    #[track_caller]
    fn ask_after(&self, old: &str, new: &str) -> Answer {
        self.repo.sh("mkdir ../before && cp -Rp lib.py .click ../before");
        self.edit("lib.py", old, new);
        let answer = self.ask();
        self.repo.sh("rm -rf .click && mv ../before/lib.py ../before/.click . && rmdir ../before");
        answer
    }

    #[track_caller]
    fn is_spared_by(&self, old: &str, new: &str) -> &Self {
        self.ask_after(old, new).reused().exits(0);
        self
    }

    /// The edit breaks the test, and Click finds that out.
    #[track_caller]
    fn is_broken_by(&self, old: &str, new: &str) -> &Self {
        self.ask_after(old, new).exits(1);
        self
    }

    /// The edit breaks the test, which Click runs for this cause.
    #[track_caller]
    fn blames(&self, old: &str, new: &str, cause: &str) -> &Self {
        self.ask_after(old, new).ran("input-changed").naming(cause).exits(1);
        self
    }

    /// The test still passes after the edit, but Click cannot know that.
    #[track_caller]
    fn is_rerun_after(&self, old: &str, new: &str) -> &Self {
        let answer = self.ask_after(old, new).exits(0);
        assert_eq!(answer.entry["decision"], "ran", "{answer:#?}");
        self
    }
}
