//! Which commands of a line are worth sending to `click run --auto`.
//!
//! This only has to be a good guess: `click run` sees the expanded words in the real folder, and
//! executes untouched whatever is not a check.

use std::{cell::OnceCell, collections::HashMap, ffi::OsString, path::Path};

use bstr::ByteSlice;

use crate::{
    command::{is_named_like_check, program_name},
    host::notes,
    model::spelling::native_path,
    reuse::{POLICY_PATH, Policy},
    runners::{self, Recognition},
    settings::{Home, Mode},
    shell::{self, Command, Line, Word},
    workspace::find_root,
};

/// The leading literal words of each command that may be a check, the program as it is spelt.
pub fn checks(text: &str, line: Option<&Line>, cwd: &Path, home: &Home) -> Vec<Vec<String>> {
    let Some(line) = line else { return guess(text, cwd, home) };
    let mut policies = HashMap::new();
    let check = |command: &Command| {
        let (words, complete) = leading_words(&command.words);
        let folder = command.folder.as_ref().map(|folder| cwd.join(native_path(&folder.to_string_lossy())));
        let known = folder.filter(|folder| folder.is_dir());
        let folder = known.as_deref().unwrap_or(cwd);
        let argv: Vec<OsString> = words.iter().map(Into::into).collect();
        let is_check = (is_known_program(words.first()?) && (!complete || known.is_none()))
            || match runners::recognise(&argv, folder) {
                Recognition::Check(_) => true,
                Recognition::Untouched { .. } => false,
                // The script may be there when the line gets to it, or where the host really runs it.
                Recognition::Unknown => {
                    is_known_program(&words[0]) && words[1..].iter().any(|word| is_named_like_check(word))
                }
            };
        let root = find_root(folder)?;
        let policy = policies.entry(root.clone()).or_insert_with(|| PolicyOnDisk::read(&root));
        let is_named = !is_check
            && policy.mentioning(&words[0]).is_some_and(|policy| {
                if complete { policy.names(&argv) } else { policy.programs().contains(&words[0]) }
            });
        ((is_check || is_named) && is_active(home, &root)).then_some(words)
    };
    line.commands.iter().filter_map(check).collect()
}

/// Whether a line asks what a name is. With a function, a program that is missing would be found.
pub fn asks_for_programs(text: &str, line: Option<&Line>) -> bool {
    let asks = |command: &Command| match command.program() {
        Some("command") => command.words.get(1).and_then(Word::literal).is_some_and(|it| it.starts_with('-')),
        // In zsh, `which` is a builtin.
        Some("which") => std::env::var("SHELL").is_ok_and(|shell| shell.ends_with("zsh")),
        program => matches!(program, Some("type" | "hash" | "whence")),
    };
    line.map_or_else(|| text.contains("command -"), |line| line.commands.iter().any(asks))
}

/// For a line that is not understood: any word that is a known program.
fn guess(text: &str, cwd: &Path, home: &Home) -> Vec<Vec<String>> {
    if text.len() > shell::MAX_LINE_BYTES || !find_root(cwd).is_some_and(|root| is_active(home, &root)) {
        return Vec::new();
    }
    let words = text.split(|c: char| c.is_whitespace() || ";&|()`".contains(c));
    words.filter(|word| is_known_program(word)).map(|word| vec![word.to_owned()]).collect()
}

/// The words up to the first that the shell expands, and whether that is all of them.
fn leading_words(words: &[Word]) -> (Vec<String>, bool) {
    let words = shell::without_keywords(words);
    let text = |word: &Word| match word {
        Word::Literal(text) => Some(text.clone()),
        Word::Home(path) => notes::shell_path(&std::env::home_dir()?.join(path)).ok(),
        Word::Pattern(_) | Word::Dynamic(_) => None,
    };
    let leading: Vec<_> = words.iter().map_while(text).collect();
    let complete = leading.len() == words.len();
    (leading, complete)
}

pub fn is_known_program(spelling: &str) -> bool {
    runners::is_known_program(program_name(spelling))
}

/// Stands in for the committed policy, which only `click run` has the time to read.
struct PolicyOnDisk {
    text: Vec<u8>,
    parsed: OnceCell<Option<Policy>>,
}

impl PolicyOnDisk {
    fn read(root: &Path) -> Self {
        let path = root.join(POLICY_PATH);
        let is_small_file = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= 1 << 20);
        let text = is_small_file.then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
        Self { text, parsed: OnceCell::new() }
    }

    /// Most lines are spared the compiling of its globs.
    fn mentioning(&self, program: &str) -> Option<&Policy> {
        let name = program.rsplit(['/', '\\']).next()?;
        self.text
            .contains_str(name)
            .then(|| self.parsed.get_or_init(|| Policy::parse(&self.text).ok()))?
            .as_ref()
    }
}

fn is_active(home: &Home, root: &Path) -> bool {
    home.mode(root).is_ok_and(|mode| mode != Mode::Off)
}
