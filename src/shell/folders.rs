//! The folders that the shell can be in at one point of a line.

use std::path::PathBuf;

use super::Word;

/// Past this many possibilities the folder counts as unknown.
const MAX_FOLDERS: usize = 16;

/// Empty where the line cannot get to, as after `exit`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Folders(Vec<Possibility>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Possibility {
    path: Option<PathBuf>,
    after_failed_cd: bool,
}

impl Folders {
    pub fn start() -> Self {
        Self(vec![Possibility { path: Some(PathBuf::new()), after_failed_cd: false }])
    }

    pub fn unknown() -> Self {
        Self(vec![Possibility { path: None, after_failed_cd: false }])
    }

    pub fn or(mut self, other: Self) -> Self {
        for possibility in other.0 {
            if !self.0.contains(&possibility) {
                self.0.push(possibility);
            }
        }
        if self.0.len() > MAX_FOLDERS { Self::unknown() } else { self }
    }

    /// The folders after a command has succeeded, and after it has failed.
    pub fn after(&self, words: &[Word]) -> (Self, Self) {
        let skipped =
            words.iter().take_while(|word| matches!(word.literal(), Some("builtin" | "command" | "time")));
        let Some((program, arguments)) = words[skipped.count()..].split_first() else {
            return (self.clone(), self.clone());
        };
        match program.literal() {
            Some("cd" | "pushd") => {
                let target = cd_target(arguments);
                let moved = |from: &Possibility| Possibility {
                    path: from.path.as_ref().zip(target).map(|(from, target)| from.join(target)),
                    ..*from
                };
                let stayed = |from: &Possibility| Possibility { after_failed_cd: true, ..from.clone() };
                (Self(self.0.iter().map(moved).collect()), Self(self.0.iter().map(stayed).collect()))
            }
            Some("popd" | "eval") => (Self::unknown(), Self::unknown()),
            Some("exit") => (Self::default(), Self::default()),
            _ => (self.clone(), self.clone()),
        }
    }

    /// The one expected folder, if there is one, and the others that a failed `cd` leaves.
    pub fn resolve(&self) -> (Option<PathBuf>, Vec<PathBuf>) {
        let only_after_failure = self.0.iter().all(|it| it.after_failed_cd);
        let mut expected = self.0.iter().filter(|it| only_after_failure || !it.after_failed_cd);
        let first = expected.next().and_then(|it| it.path.clone());
        if expected.any(|it| it.path != first) || self.0.iter().any(|it| it.path.is_none()) {
            return (None, Vec::new());
        }
        let others = self.0.iter().filter(|it| it.path != first).filter_map(|it| it.path.clone()).collect();
        (first, others)
    }
}

fn cd_target(arguments: &[Word]) -> Option<&str> {
    match arguments {
        [target] => target.literal().filter(|target| !target.starts_with(['-', '+'])),
        [flag, target] if matches!(flag.literal(), Some("--" | "-P" | "-L")) => {
            cd_target(std::slice::from_ref(target))
        }
        _ => None,
    }
}
