//! Splitting `go test` by package.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    time::Duration,
};

use bstr::ByteSlice;

use crate::{
    command::{Flags, Invocation, listed},
    model::os_string_of,
    runners::{
        profile::{counted, joined},
        suite::{
            Merged, Output, Report, Step, Suite,
            flags::{Given, Sorted, sort},
            output::{Line, append, lines},
        },
    },
};

const FLAGS: Flags = Flags {
    is_bundled: false,
    switches: "-v -short -race -msan -asan -trimpath -fullpath -buildvcs -modcacherw",
    valued: "-run -skip -count -timeout -parallel -cpu -vet -tags -mod -modfile -ldflags -gcflags -shuffle",
    lists: "",
};
/// The flags that decide which packages a pattern matches.
const LIST_FLAGS: &str = "-race -msan -asan -tags -mod -modfile";

struct Go {
    invocation: Invocation,
    flags: Vec<Given>,
    patterns: Vec<String>,
}

pub fn suite(invocation: Invocation) -> Result<Box<dyn Suite>, Option<String>> {
    let args = invocation.all_args();
    let Some((_, args)) = args.split_first().filter(|(verb, _)| *verb == "test") else { return Err(None) };
    let Sorted { flags, operands: patterns } = sort(FLAGS, args)?;
    let preset = std::env::var("GOFLAGS").unwrap_or_default();
    let preset: Vec<_> = preset.split_whitespace().map(OsString::from).collect();
    sort(FLAGS, &preset).map_err(|why| format!("in GOFLAGS, {why}"))?;
    // Go takes the first run of operands for packages, and passes any later one to the tests.
    let is_one_run =
        args.windows(patterns.len().max(1)).any(|run| run.iter().eq(patterns.iter().map(String::as_str)));
    let why = if !invocation.script_args.is_empty() {
        "a script names its packages"
    } else if patterns.len() < 2 && !patterns.iter().any(|pattern| pattern.contains("...")) {
        "it names one package"
    } else if !is_one_run || patterns.iter().any(|pattern| pattern.ends_with(".go")) {
        "not all of its operands are packages"
    } else {
        return Ok(Box::new(Go { invocation, flags, patterns }));
    };
    Err(Some(why.into()))
}

impl Go {
    fn command(&self, packages: impl Iterator<Item = OsString>) -> Vec<OsString> {
        let flags = self.flags.iter().flat_map(|flag| &flag.words).map(OsString::from);
        self.invocation.with_args(["test".into()].into_iter().chain(flags).chain(packages))
    }

    fn package(&self, unit: &Path) -> OsString {
        match unit.strip_prefix(&self.invocation.folder) {
            Ok(below) if below.as_os_str().is_empty() => ".".into(),
            Ok(below) => Path::new(".").join(below).into(),
            Err(_) => unit.into(),
        }
    }
}

impl Suite for Go {
    fn startup_ms(&self) -> u64 {
        320
    }

    fn could_be_test(&self, path: &[u8]) -> bool {
        path.ends_with(b"_test.go")
    }

    fn discovery(&self) -> Step {
        let flags =
            self.flags.iter().filter(|flag| listed(LIST_FLAGS, &flag.name)).flat_map(|flag| &flag.words);
        let words = flags.chain(&self.patterns).map(String::as_str);
        let list = ["list", "-find", "-buildvcs=false", "-f", "{{.Dir}}"];
        Step { argv: self.invocation.with_args(list.into_iter().chain(words)), ..Step::default() }
    }

    fn units(&self, discovered: &Output) -> Result<Vec<PathBuf>, String> {
        let folders: Vec<PathBuf> = discovered.stdout.lines().map(|line| os_string_of(line).into()).collect();
        let is_nameable =
            |folder: &PathBuf| folder.is_absolute() && !folder.to_string_lossy().contains("...");
        match folders.iter().all(is_nameable) && discovered.stderr.is_empty() {
            // Go names folders by `PWD`, which may lead through a symlink.
            true => {
                Ok(folders.into_iter().map(|folder| dunce::canonicalize(&folder).unwrap_or(folder)).collect())
            }
            false => Err("`go list` did not simply name its packages' folders".into()),
        }
    }

    fn group(&self, units: &[PathBuf], cores: usize) -> Step {
        Step {
            argv: self.command(units.iter().map(|unit| self.package(unit))),
            extra_args: vec![format!("-p={}", cores.max(1)).into()],
            ..Step::default()
        }
    }

    fn spellings(&self, unit: &Path) -> Vec<Vec<OsString>> {
        let mut with_slash = self.package(unit);
        with_slash.push("/");
        vec![self.command([with_slash].into_iter())]
    }

    fn read(&self, group: &Output) -> Option<Report> {
        let packages = packages(&group.stdout)?;
        let failed = packages.iter().any(|package| package.verdict == "FAIL");
        // After a package that cannot be loaded, some versions of Go test no other.
        let went_on = !group.stdout.contains_str("[setup failed]");
        (went_on && !packages.is_empty() && group.exit == i32::from(failed)).then_some(Report { failed })
    }

    fn merge(&self, groups: &[&Output], _elapsed: Duration) -> Merged {
        let mut all: Vec<_> = groups.iter().filter_map(|group| packages(&group.stdout)).flatten().collect();
        all.sort_by(|one, other| one.path.cmp(&other.path));
        let count =
            |verdict| counted(all.iter().filter(|package| package.verdict == verdict).count(), "package");
        let failed = count("FAIL").map(|count| count + " failed");
        let mut stdout = Vec::new();
        append(&mut stdout, all.iter().flat_map(|package| &package.lines));
        stdout.extend(failed.iter().flat_map(|_| b"FAIL\n"));

        // Every group that imports a broken package has the compiler's errors about it.
        let mut complaints: Vec<Vec<u8>> = Vec::new();
        for group in groups {
            for block in lines(&group.stderr).chunk_by(|_, next| !next.text.starts_with("# ")) {
                let text: Vec<_> = block.iter().flat_map(|line| line.raw).copied().collect();
                complaints.extend((!complaints.contains(&text)).then_some(text));
            }
        }
        Merged {
            output: Output { stdout, stderr: complaints.concat(), exit: failed.is_some().into() },
            summary: joined([count("ok").map(|count| count + " ok"), failed]).unwrap_or_default(),
        }
    }
}

/// What one package printed, down to the line with its verdict.
struct Package<'a> {
    verdict: &'static str,
    path: String,
    lines: Vec<Line<'a>>,
}

/// `None` if something other than the closing `FAIL` follows the last verdict.
fn packages(stdout: &[u8]) -> Option<Vec<Package<'_>>> {
    let (mut packages, mut pending) = (Vec::new(), Vec::new());
    for line in lines(stdout) {
        let raw = line.raw.to_str_lossy();
        let verdict = ["ok", "FAIL", "?"].into_iter().find_map(|verdict| {
            let path = raw.strip_prefix(&format!("{verdict:<4}\t"))?.split_whitespace().next()?;
            Some((verdict, path.to_owned()))
        });
        pending.push(line);
        if let Some((verdict, path)) = verdict {
            packages.push(Package { verdict, path, lines: std::mem::take(&mut pending) });
        }
    }
    pending.iter().all(|line| line.text == "FAIL").then_some(packages)
}
