//! A program that is about to be started.

use std::{
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
};

use bstr::ByteSlice;

use crate::model::{HELPERS_FOLDER, bytes_of, os_string_of};

/// The variables whose values a probe tells when its process starts a program.
const PASSED_ON: [&str; 4] = ["PATH", "PYTHONPATH", "NODE_OPTIONS", "BASH_ENV"];

pub struct Invocation {
    pub program: OsString,
    pub args: Vec<String>,
    pub folder: PathBuf,
    /// The values of [`PASSED_ON`].
    variables: Vec<Option<OsString>>,
    /// The parent's probe tells what it reads.
    pub is_followed: bool,
}

impl Invocation {
    pub fn of_command(command: &Command, folder: &Path) -> Self {
        let value = |name: &&str| match command.get_envs().find(|(own, _)| own.eq_ignore_ascii_case(name)) {
            Some((_, value)) => value.map(OsStr::to_owned),
            None => std::env::var_os(name),
        };
        Self {
            program: command.get_program().into(),
            args: command.get_args().map(|arg| arg.to_string_lossy().into_owned()).collect(),
            folder: folder.into(),
            variables: PASSED_ON.iter().map(value).collect(),
            is_followed: false,
        }
    }

    /// The fields are the way, the folder, each variable behind a `=` if it is set, the program and its
    /// arguments. In the way `line`, the one argument is a whole Windows command line.
    pub fn of_record(fields: &[&[u8]]) -> Option<Self> {
        let [way, folder, rest @ ..] = fields else { return None };
        let (variables, words) = rest.split_at_checked(PASSED_ON.len())?;
        let (program, args) = words.split_first()?;
        let mut program = os_string_of(program);
        let mut args: Vec<_> = args.iter().map(|arg| arg.to_str_lossy().into_owned()).collect();
        if *way == b"line" {
            args = windows_words(args.first()?);
            let first = (!args.is_empty()).then(|| args.remove(0))?;
            program = if program.is_empty() { first.into() } else { program };
        }
        Some(Self {
            program,
            args,
            folder: os_string_of(folder).into(),
            variables: variables.iter().map(|text| text.strip_prefix(b"=").map(os_string_of)).collect(),
            is_followed: *way == b"followed",
        })
    }

    pub fn name(&self) -> String {
        name_of(Path::new(&self.program))
    }

    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        self.variables[PASSED_ON.iter().position(|own| *own == name)?].as_deref()
    }

    /// Whether a runner's helper is on its way to whatever this starts. It brings the probe along.
    pub fn carries_helper(&self) -> bool {
        let texts = self.variables.iter().flatten().map(bytes_of).chain(self.args.iter().map(bytes_of));
        { texts }.any(|text| text.contains_str(HELPERS_FOLDER))
    }
}

/// In lower case, and without the ending that Windows gives a program.
pub fn name_of(program: &Path) -> String {
    let name = program.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.trim_end_matches(".exe").trim_end_matches(".cmd").to_owned()
}

/// Near enough to tell the program and its flags. `cmd` takes the rest of its line as it is.
fn windows_words(line: &str) -> Vec<String> {
    let (mut words, mut rest) = (Vec::<String>::new(), line.trim_start());
    while !rest.is_empty() && !words.last().is_some_and(|word| word.eq_ignore_ascii_case("/c")) {
        let mut is_quoted = false;
        let is_end = |letter: char| {
            is_quoted ^= letter == '"';
            letter == ' ' && !is_quoted
        };
        let (word, after) = rest.split_once(is_end).unwrap_or((rest, ""));
        words.push(word.replace('"', ""));
        rest = after.trim_start();
    }
    let inner = rest.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    words.extend((!rest.is_empty()).then(|| inner.unwrap_or(rest).to_owned()));
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_windows_line_is_split_at_spaces_outside_quotes() {
        let words = super::windows_words;
        assert_eq!(
            words(r#""C:\My Python\python.exe"  -I "a b""#),
            [r"C:\My Python\python.exe", "-I", "a b"]
        );
        assert_eq!(words(r#"cmd.exe /c "node "a b" && x""#), ["cmd.exe", "/c", r#"node "a b" && x"#]);
    }
}
