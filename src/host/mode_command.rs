//! `/click:mode`. The hook answers it, since a command would run in the host's sandbox, which
//! cannot write the mode.

use std::path::Path;

use anyhow::Context;

use crate::{
    guard,
    model::hook::Verdict,
    settings::{Home, Mode},
};

/// To be called after the guard, which alone may leave Guarded mode.
pub fn answer(prompt: &str, home: &Home, root: Option<&Path>) -> Verdict {
    let mut words = prompt.split_whitespace();
    if words.next() != Some("/click:mode") {
        return Verdict::default();
    }
    let note = match apply(&words.collect::<Vec<_>>().join(" "), home, root) {
        Ok(mode) => format!("Click: this workspace's mode is {mode}."),
        Err(error) => format!("Click did not change the mode: {error:#}."),
    };
    Verdict { for_user: vec![note.clone()], ..Verdict::tell_agent(note) }
}

fn apply(wanted: &str, home: &Home, root: Option<&Path>) -> anyhow::Result<Mode> {
    let root = root.context("this folder is not in a git repository")?;
    if !wanted.is_empty() {
        let wanted = wanted.parse().map_err(anyhow::Error::msg)?;
        if home.mode(root)? != Mode::Guarded {
            home.set_mode(root, wanted)?;
            guard::mode_changed(home, root);
        }
    }
    home.mode(root)
}
