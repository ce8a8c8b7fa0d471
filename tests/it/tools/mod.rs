//! Each supported tool, with the real program: reused from cold, and never past a breaking edit.

mod cargo;
mod dotnet;
mod go;
mod javascript;
mod jvm;
mod native;
mod python;
mod scripts;

use crate::support::{Answer, Repo};

/// One command line in one repository.
struct Check<'a> {
    repo: &'a Repo,
    line: &'a str,
}

fn check<'a>(repo: &'a Repo, line: &'a str) -> Check<'a> {
    Check { repo, line }
}

impl Check<'_> {
    #[track_caller]
    fn ask(&self) -> Answer {
        let words = shlex::split(self.line).unwrap();
        self.repo.ask_with(&["--output", "brief"], &words.iter().map(String::as_str).collect::<Vec<_>>())
    }

    #[track_caller]
    fn runs(&self) -> Answer {
        let answer = self.ask();
        assert!(answer.groups().iter().any(|group| group["decision"] == "ran"), "{answer:#?}");
        answer
    }

    /// It passes, and the very next request is answered with the tool's `summary`.
    #[track_caller]
    fn is_reused(&self, summary: &str) -> &Self {
        self.runs().exits(0);
        let answer = self.ask().reused().exits(0);
        assert!(answer.done.stdout.contains(summary), "expected {summary}: {answer:#?}");
        self
    }

    #[track_caller]
    fn outlasts_a_readme_edit(&self) -> &Self {
        self.repo.write("README.md", self.repo.read("README.md") + "More.\n");
        self.ask().reused().exits(0);
        self
    }

    /// It fails once `old` is replaced by `new` in `file`.
    #[track_caller]
    fn catches(&self, file: &str, old: &str, new: &str) -> &Self {
        let text = self.repo.read(file);
        assert!(text.contains(old), "{file} has no {old}");
        self.repo.write(file, text.replace(old, new));
        self.fails()
    }

    /// It fails once `file` is there.
    #[track_caller]
    fn catches_new(&self, file: &str, text: &str) -> &Self {
        self.repo.write(file, text);
        self.fails();
        std::fs::remove_file(self.repo.root.join(file)).unwrap();
        self
    }

    #[track_caller]
    fn fails(&self) -> &Self {
        let answer = self.runs();
        assert_ne!(answer.done.code, 0, "{answer:#?}");
        self
    }

    /// It runs once `output` is deleted, and makes it again.
    #[track_caller]
    fn rebuilds(&self, output: &str) -> &Self {
        std::fs::remove_file(self.repo.root.join(output)).unwrap();
        self.runs().exits(0);
        assert!(self.repo.root.join(output).exists());
        self
    }
}

fn project(files: &[(&str, &str)]) -> Repo {
    let ignored =
        "node_modules\n__pycache__/\n.venv/\n.coverage\ntarget/\nbuild/\ndist/\nbin/\nobj/\n.gradle/\n*.o\n";
    Repo::new(&[&[("README.md", "A project.\n"), (".gitignore", ignored)], files].concat())
}
